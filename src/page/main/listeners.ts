import { noteListener } from "./frames.ts";
import { wrap } from "./shared.ts";

declare const channel: string;

const MOST = 20_000;
const KINDS = new Map([
  ["click", "listens"],
  ["mousedown", "listens"],
  ["pointerdown", "listens"],
  ["dblclick", "listens"],
  ["dragover", "takes-drops"],
  ["drop", "takes-drops"],
  // Only the root of a framework that hears every event for its whole tree listens for this one.
  ["animationiteration", "delegates"],
]);

// Listeners are invisible from another world, and they are all that marks some clickable elements and drop areas.
let unreported: Array<{ weak: WeakRef<Element>; kind: string }> = [];

const delegating = new WeakSet<Element>();

function note(target: unknown, type: string): void {
  const kind = KINDS.get(type);
  if (!kind || !(target instanceof Element) || unreported.length >= MOST) return;
  if (kind === "delegates") delegating.add(target);
  else unreported.push({ weak: new WeakRef(target), kind });
}

wrap(EventTarget.prototype, "addEventListener", (proceed, self, args) => {
  const [type, , options] = args;
  if (!options?.signal) note(self, type);
  noteListener(type);
  return proceed(...args);
});

// React sets `onclick` on each element that has an `onClick`.
for (const type of ["click", "mousedown", "dblclick", "dragover", "drop"]) {
  const property = Object.getOwnPropertyDescriptor(HTMLElement.prototype, `on${type}`) as {
    set(handler: unknown): void;
  };
  wrap(property, "set", (proceed, self, [handler]) => {
    if (handler) note(self, type);
    return proceed(handler);
  });
  Object.defineProperty(HTMLElement.prototype, `on${type}`, property);
}

addEventListener(`${channel}:listeners`, () => {
  unreported = unreported.filter(({ weak, kind }) => {
    const element = weak.deref();
    if (element?.isConnected && !delegating.has(element))
      element.dispatchEvent(new Event(`${channel}:${kind}`, { composed: true }));
    return element && !element.isConnected;
  });
});
