import type { Box, ReadRequest } from "../../protocol/view.ts";
import type { Marking } from "../facts/marking.ts";
import type { Named, Placed, Traits, Writer } from "./writer.ts";

/** What an element inherits from those around it. */
export interface Scope {
  block: Element;
  clip: Box;
  /** The clip of the nearest positioned ancestor, which is the one that an absolute element obeys. */
  floatClip: Box;
  background: string;
  cursor?: string;
  /** What can be scrolled to counts as showing: in a whole page, and in a dialog or an open list. */
  entire?: boolean;
  scroller?: Element;
  layer?: Element;
  /** The box of the nearest ancestor that cuts its content off without a scroll bar. */
  cutTo?: Box;
  /** Inside a table row or a link, where nothing starts a new line. */
  inline?: boolean;
  inControl?: boolean;
  /** Only a control's own words are wanted, without the controls and groups inside it. */
  ownWords?: boolean;
  /** Inside an editor, where an empty line counts. */
  editing?: boolean;
  /** Its words are struck out, marked as new, or highlighted. */
  marking?: Marking;
  pinned?: boolean;
  region?: string;
  /** Under the cover, or under a panel. */
  behind?: boolean;
  /** Text here is see-through, or is said already by a control's name. */
  mute?: boolean;
  /** A search has still to decide which parts of this are worth reading. */
  sifting?: boolean;
}

/** An element that is being read. */
export interface Visit {
  element: Element;
  style: CSSStyleDeclaration;
  display: string;
  box: DOMRect;
  scope: Scope;
}

/** A part of a walk. It yields the parts below it, which are run from a stack of our own, so that depth is no limit. */
export interface Steps extends Generator<Steps, void, void> {}

/** What the code for each kind of element may ask of the walk. */
export interface Reader {
  readonly request: ReadRequest;
  readonly out: Writer;
  /** The whole document is read, and not just the screen. */
  readonly whole: boolean;
  element(element: Element, outer: Scope): Steps;
  inside(visit: Visit, changes?: Partial<Scope>): Steps;
  /** Whether something at this place shows. */
  shows(box: Box, scope: Scope): boolean;
  traits(box: Box, scope: Scope): Traits;
  /** Gives an element a line of its own, or its place in a row. */
  own(
    visit: Visit,
    text: string,
    extras?: Partial<Pick<Placed, "kind" | "level" | "alone">>,
    named?: Omit<Named, "element">,
  ): void;
  lineBreak(scope: Scope): void;
}

/** The words that an element shows, as one run, without writing them. */
export function* wordsShown(
  reader: Reader,
  visit: Visit,
  changes?: Partial<Scope>,
  keepAtoms = true,
): Generator<Steps, string, void> {
  const end = reader.out.capture();
  yield reader.inside(visit, { inline: true, inControl: true, ...changes });
  return end(keepAtoms);
}
