import type { Box, ReadRequest } from "../../protocol/view.ts";
import type { PageNode, Placement } from "../../view/node.ts";
import type { Grids } from "../facts/grid.ts";
import type { Surroundings } from "../facts/sight.ts";

/** `rows` reads records as data. The others are those of a request. */
export type Mode = ReadRequest["mode"] | "rows";

/** What an element inherits from those around it. */
export interface Scope extends Surroundings {
  depth: number;
  /** The box of the nearest ancestor that cuts its content off without a scroll bar. */
  cutTo?: Box;
  cursor?: string;
  place: Placement;
  marking?: PageNode["marking"];
  /** What can be scrolled to counts as showing: in a whole page, and in a dialog or an open list. */
  entire?: boolean;
  /** Inside a table's row, a heading or a link, where nothing starts a new line. */
  inline?: boolean;
  inControl?: boolean;
  editing?: boolean;
  /** The arrow of the tree's item that this is in. */
  arrow?: Element;
  /** Text here is see-through, or is a label that its control's name says already. */
  textHidden: boolean;
  /** A search has still to decide which parts of this are worth reading. */
  filtering?: boolean;
}

/** An element that is being read, and the node that it becomes. */
export interface Visit {
  element: Element;
  style: CSSStyleDeclaration;
  display: string;
  box: DOMRect;
  scope: Scope;
  node: PageNode;
}

/** A part of a walk. It yields the parts below it, which are run from a stack of our own, so that depth is no limit. */
export interface Steps extends Generator<Steps, void, void> {}

/** What the code for each kind of element may ask of the walk. */
export interface Walk {
  readonly mode: Mode;
  /** The whole document is read, and not just the screen. */
  readonly whole: boolean;
  readonly grids: Grids;
  element(element: Element, outer: Scope, parent: PageNode, box?: DOMRect): Steps;
  /** Collects an element's content under its node. */
  inside(visit: Visit, changes?: Partial<Scope>): Steps;
  /** Whether something at this place shows. */
  shows(box: Box, scope: Scope): boolean;
  /** Adds a node for something at this place. */
  add(parent: PageNode, element: Element, box: Box, scope: Scope, facts: Partial<PageNode>): PageNode;
}

/** Gives an element a further role, as a node inside the one that it has. */
export function nested(walk: Walk, visit: Visit, facts: Partial<PageNode> = {}): Visit {
  const { element, box, scope, node } = visit;
  return { ...visit, node: walk.add(node, element, box, scope, { tag: node.tag, ...facts }) };
}
