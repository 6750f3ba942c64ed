import { parentOf } from "./tree.ts";

/** A change this soon after an input may be the page's answer to it. */
const ANSWER_MS = 30_000;
const LONGEST = 120;

let lastInput = Number.NEGATIVE_INFINITY;
/** How often each element has changed since the last input, and when. */
const rewrites = new WeakMap<Element, { count: number; at: number }>();
const ticking = new WeakSet<Element>();

for (const type of ["pointerdown", "click", "keydown", "input", "change", "wheel"])
  addEventListener(type, () => (lastInput = performance.now()), { capture: true, passive: true });

const shapeOf = (text: string): string => text.replace(/\d+/g, "0");

/** Notes words whose digits have changed. An answer to an input comes once, and a clock keeps going. */
export function noteRewrite(element: Element, { target, oldValue, removedNodes, addedNodes }: MutationRecord): void {
  if (!(oldValue || (removedNodes.length && addedNodes.length <= 5)) || element.childElementCount > 5) return;
  const textOf = (nodes: NodeList) => [...nodes].map(({ textContent }) => textContent).join("");
  const [before, after] = oldValue ? [oldValue, target.nodeValue ?? ""] : [textOf(removedNodes), textOf(addedNodes)];
  if (before === after || after.length > LONGEST || shapeOf(before) !== shapeOf(after)) return;
  const [now, last] = [performance.now(), rewrites.get(element)];
  const count = last && last.at > lastInput ? last.count + 1 : 1;
  rewrites.set(element, { count, at: now });
  if (count > 2 || now - lastInput > ANSWER_MS) ticking.add(element);
}

/** Whether an element's words have been seen to change with no input. */
export function ticks(element: Element): boolean {
  for (let [one, up] = [element as Element | null, 0]; one && up < 3; one = parentOf(one), up++)
    if (ticking.has(one)) return one.textContent.length <= LONGEST;
  return false;
}
