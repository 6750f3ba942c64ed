import type { PageNode } from "../../view/node.ts";
import { census } from "../dom/census.ts";
import { boxOfElement } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { descendants, holds } from "../dom/tree.ts";
import { recordFacts } from "../facts/record.ts";
import type { Scope } from "./scope.ts";

// A view takes over from an earlier one each block in whose markup nothing has changed. Styles can change with no change
// in the markup, as under `:checked ~ p`, so the place and the look of each of its elements are first compared.

/** The styles by which the walk tells what shows and how, apart from those that move a box; and those that only a box obeys. */
const STYLES = [
  "opacity",
  "color",
  "backgroundColor",
  "backgroundImage",
  "cursor",
  "textDecorationLine",
  "fontSize",
  "clipPath",
] as const;
const BOX_STYLES = ["textIndent", "overflowY", "clip", "contentVisibility"] as const;
/** These say nothing but what is in their own markup. A field has a value, and a name that may stand elsewhere. */
const SELF_CONTAINED = /^(text|break|generic|heading|row|cell|image|link|button|tab|menuitem|clickable)$/;
const NAMED_ELSEWHERE = "label,g *,[aria-labelledby],[aria-owns],button[id]";
const FEWEST_ELEMENTS = 3;

interface Look {
  element: Element;
  /** Without it, only the element's place counts. */
  style?: CSSStyleDeclaration;
  values: unknown[];
  /** The number of the view that last compared it. */
  comparedIn: number;
  holds: boolean;
}

let views = 0;
const kept = new WeakMap<Element, { at: number; key: string; node: PageNode; looks: Look[] }>();

function valuesOf(element: Element, style?: CSSStyleDeclaration, box = boxOfElement(element)): unknown[] {
  const values: unknown[] = [box.left, box.top, box.width, box.height];
  if (!style) return values;
  const { display, visibility } = style;
  values.push(display, visibility);
  if (display === "none") return values;
  for (const name of STYLES) values.push(style[name]);
  if (display !== "inline") for (const name of BOX_STYLES) values.push(style[name]);
  if (!census.undecorated.has(element))
    for (const part of ["::before", "::after"]) {
      const drawn = getComputedStyle(element, part);
      values.push(drawn.content, drawn.display, drawn.opacity, drawn.visibility, drawn.color);
    }
  return values;
}

function revive(node: PageNode, parent: PageNode): PageNode {
  const copy = { ...node, id: idOf(node.source as Element), parent };
  copy.children = node.children.map((child) => revive(child, copy));
  return copy;
}

/** What one view takes over, and what it leaves for the next. */
export class Recall {
  private readonly view = ++views;
  private readonly looks: Look[] = [];
  /** Each block as the walk made it, before any pass. Null for one that cannot be kept. */
  private readonly copies = new Map<PageNode, PageNode | null>();

  /** `setting` is all that any node may depend on, besides its own element and scope. */
  constructor(private readonly setting: string) {}

  /** Where the elements that are met from now on begin. */
  get mark(): number {
    return this.looks.length;
  }

  /** Notes an element that the walk has read, or without a style, has passed over. */
  met(element: Element, style?: CSSStyleDeclaration, box?: DOMRect): void {
    this.looks.push({ element, style, values: valuesOf(element, style, box), comparedIn: this.view, holds: true });
  }

  /** Notes the parts of a control that has been named without a walk through them. */
  metPartsOf(control: Element): void {
    for (const part of descendants(control, ({ localName }) => localName !== "svg"))
      if (part instanceof Element) this.met(part, getComputedStyle(part));
  }

  keep(element: Element, scope: Scope, node: PageNode, mark: number): void {
    if (!node.block || this.looks.length - mark < FEWEST_ELEMENTS) return;
    const copy = this.copy(node, false);
    this.copies.set(node, copy);
    if (copy)
      kept.set(element, { at: census.updates, key: this.keyOf(scope), node: copy, looks: this.looks.slice(mark) });
    else kept.delete(element);
  }

  /** Adds an element's nodes to `parent` as they were, if they would be the same again. */
  takeOver(element: Element, scope: Scope, parent: PageNode): boolean {
    const block = kept.get(element);
    if (!block || census.hasChanged(element, block.at) || block.key !== this.keyOf(scope)) return false;
    if (!block.looks.every((look) => this.isAsItWas(look))) return false;
    // What makes it a record is its siblings.
    if (JSON.stringify(recordFacts(element, block.node.box)) !== JSON.stringify(block.node.record)) return false;
    for (const look of block.looks) this.looks.push(look);
    const node = revive(block.node, parent);
    this.copies.set(node, block.node);
    parent.children.push(node);
    return true;
  }

  private keyOf(scope: Scope): string {
    return this.setting + JSON.stringify(scope);
  }

  private isAsItWas(look: Look): boolean {
    if (look.comparedIn !== this.view) {
      const now = valuesOf(look.element, look.style);
      look.holds = now.length === look.values.length && now.every((value, at) => value === look.values[at]);
      look.comparedIn = this.view;
    }
    return look.holds;
  }

  /** What is clickable has rewritten the blocks in it since they were copied. */
  private copy(node: PageNode, rewritten: boolean): PageNode | null {
    const known = this.copies.get(node);
    if (known === null || (known && !rewritten)) return known;
    const { role, nameSource, source } = node;
    if (!SELF_CONTAINED.test(role) || nameSource === "nearby" || nameSource === "row") return null;
    if (role !== "text" && (source as Element).matches(NAMED_ELSEWHERE)) return null;
    // A cell that reaches down from a row above.
    if (role === "cell" && !holds(node.parent?.source as Element, source as Element)) return null;
    const children = node.children.map((child) => this.copy(child, rewritten || role === "clickable"));
    return children.every((child) => child !== null) ? { ...node, parent: undefined, children } : null;
  }
}
