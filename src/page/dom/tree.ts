import type { Point } from "../../protocol/view.ts";

// A form's fields shadow its properties (`<input name="parentNode">`), so these go through the prototypes.
const getter = <T>(prototype: object, name: string) => {
  const get = Object.getOwnPropertyDescriptor(prototype, name)?.get;
  return (node: Node): T => get?.call(node);
};
const parentNode = getter<ParentNode | null>(Node.prototype, "parentNode");
const firstChild = getter<ChildNode | null>(Node.prototype, "firstChild");
const nextSibling = getter<ChildNode | null>(Node.prototype, "nextSibling");

const closedRoots = new WeakMap<Element, ShadowRoot>();

/** An element's shadow root. A closed one is known once the page's world has handed it over, or Chrome has named a frame in it. */
export const rootOf = (host: Element | null): ShadowRoot | undefined =>
  (host && (host.shadowRoot ?? closedRoots.get(host))) ?? undefined;

export function noteRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
}

/** `assignedSlot` keeps the slots of a closed root to itself. */
function slotOf(node: Node, host: ParentNode | null): HTMLSlotElement | undefined {
  const slots = closedRoots.get(host as Element)?.querySelectorAll("slot");
  return slots && [...slots].find((slot) => slot.assignedNodes().includes(node));
}

/** Parents and children as they are drawn: through shadow roots and slots. */
export function parentOf(node: Node): Element | null {
  const own = parentNode(node);
  const parent = (node as Element).assignedSlot ?? slotOf(node, own) ?? own;
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

export function* childrenOf(element: Element): Generator<Node> {
  const assigned =
    element.localName === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : undefined;
  if (assigned?.length) yield* assigned;
  else for (let child = firstChild(rootOf(element) ?? element); child; child = nextSibling(child)) yield child;
}

export const elementsOf = (parent: Element): Element[] =>
  [...childrenOf(parent)].filter((node) => node instanceof Element);

/** The elements and texts below an element as they are drawn, in order. Nothing below an element that `enters` refuses is given. */
export function* descendants(root: Element, enters: (element: Element) => boolean = () => true): Generator<Node> {
  const stack = [childrenOf(root)];
  while (stack.length) {
    const next = stack.at(-1)?.next();
    if (!next || next.done) stack.pop();
    else {
      yield next.value;
      if (next.value instanceof Element && enters(next.value)) stack.push(childrenOf(next.value));
    }
  }
}

export function closest(start: Element | null, test: (element: Element) => unknown): Element | undefined {
  for (let element = start; element; element = parentOf(element)) if (test(element)) return element;
  return undefined;
}

export function ancestor(element: Element, up: number): Element | null {
  let one: Element | null = element;
  for (let step = 0; one && step < up; step++) one = parentOf(one);
  return one;
}

export function holds(outer: Element, inner: Element | null): boolean {
  return closest(inner, (element) => element === outer) !== undefined;
}

export function elementAt({ x, y }: Point): Element | null {
  let hit = document.elementFromPoint(x, y);
  for (;;) {
    const inner = rootOf(hit)?.elementFromPoint(x, y);
    if (!inner || inner === hit) return hit;
    hit = inner;
  }
}

/** What a mouse event is really for. From outside, a closed shadow root shows only its host. */
export function eventTarget(event: Event): Element | null {
  const target = event.composedPath()[0] as Element;
  const closed = closedRoots.has(target) && event instanceof MouseEvent;
  return closed ? elementAt({ x: event.clientX, y: event.clientY }) : target;
}

export function focused(): Element | null {
  let element = document.activeElement;
  for (;;) {
    const inner = rootOf(element)?.activeElement;
    if (!inner) return element;
    element = inner;
  }
}

export const isFrame = (element: Element): boolean =>
  ["iframe", "frame", "object", "embed"].includes(element.localName);

/** Whether something that is drawn inside an element matches. */
export function holdsAny(element: Element, selector: string): boolean {
  for (const node of descendants(
    element,
    (one) => one.checkVisibility() || getComputedStyle(one).display === "contents",
  ))
    if (node instanceof Element && node.matches(selector) && node.checkVisibility()) return true;
  return false;
}
