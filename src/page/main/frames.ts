import { wrap } from "./shared.ts";

// Learns whether any of the page's code can run as Chrome draws a frame. Where none can, a step need not wait for one.

declare const channel: string;

/** The events that Chrome sends with a frame. */
const WITH_A_FRAME = /^(scroll|animation|transition|contentvisibility)/;

let usesFrames = true;

export function noteListener(type: unknown): void {
  usesFrames ||= typeof type === "string" && WITH_A_FRAME.test(type);
}

function noteCalls<Owner extends object>(owner: Owner, name: keyof Owner): void {
  wrap(owner, name, (proceed, _, args) => {
    usesFrames = true;
    return proceed(...args);
  });
}

noteCalls(globalThis, "requestAnimationFrame");
noteCalls(ResizeObserver.prototype, "observe");
noteCalls(IntersectionObserver.prototype, "observe");
noteCalls(Document.prototype, "startViewTransition");
for (const owner of [globalThis, Document.prototype, HTMLElement.prototype]) {
  const property = Object.getOwnPropertyDescriptor(owner, "onscroll") as { set(handler: unknown): void };
  noteCalls(property, "set");
  Object.defineProperty(owner, "onscroll", property);
}

/** Called once our own listeners are in. The answer "none can" is the event's being cancelled. */
export function answerAboutFrames(): void {
  // What a page did before our script came is not known.
  usesFrames = document.documentElement !== null;
  addEventListener(`${channel}:ignores-frames`, (event) => {
    if (!usesFrames && !window.length && !document.querySelector("[onscroll]")) event.preventDefault();
  });
}
