import type { ErrorCode } from "../../error-codes.ts";
import { noteRoot } from "./tree.ts";

/** Takes note of a frame element that Chrome has pointed out. */
export function locateFrame(frame: Element): number {
  for (let root = frame.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) noteRoot(root);
  return idOf(frame);
}

const ids = new WeakMap<Element, number>();
const elements = new Map<number, WeakRef<Element>>();
const collected = new FinalizationRegistry<number>((id) => elements.get(id)?.deref() || elements.delete(id));
let lastId = 0;

export function idOf(element: Element): number {
  let id = ids.get(element);
  if (id === undefined) {
    id = ++lastId;
    bindId(id, element);
  }
  return id;
}

/** Makes a number stand for this element from now on, or for none. */
export function bindId(id: number, element?: Element): void {
  const former = elements.get(id)?.deref();
  if (former && ids.get(former) === id) ids.delete(former);
  elements.delete(id);
  if (!element) return;
  elements.delete(ids.get(element) ?? 0);
  ids.set(element, id);
  elements.set(id, new WeakRef(element));
  collected.register(element, id);
}

export function findElement(id: number): Element | undefined {
  const element = elements.get(id)?.deref();
  return element?.isConnected ? element : undefined;
}

/** Reaches the driver as a BridgeError. */
export class Refusal {
  constructor(
    readonly code: ErrorCode,
    readonly fact: string,
    /** The page's words about it. */
    readonly about?: string,
  ) {}
}

export function elementOf(id: number): Element {
  const element = findElement(id);
  if (element) return element;
  throw new Refusal("stale-ref", "That element is no longer on the page. Use a ref from the current view.");
}
