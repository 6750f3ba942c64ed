import type { Point } from "../../protocol/view.ts";
import { closest, elementAt, eventTarget, holds, isFrame } from "../dom/tree.ts";
import { isInDrawnBox } from "../facts/drawn-field.ts";
import { checkedState } from "../facts/state.ts";

const PARTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

/** Whether a click that lands on `hit` is a click on `target`. */
export function counts(target: Element, hit: Element | null): boolean {
  return (
    holds(target, hit) ||
    isInDrawnBox(target, hit) ||
    closest(hit, (one) => one instanceof HTMLLabelElement && one.control === target) !== undefined
  );
}

/** The element that the next press must land on. A press that would land elsewhere is swallowed. */
let expected: { element: Element; missed?: boolean; until: number } | undefined;
let awaited = false;

function guard(event: Event): void {
  if (!event.isTrusted) return;
  awaited = false;
  // Once any part of a click has got through, it must not be reported as swallowed and be sent again.
  if (expected && performance.now() > expected.until) expected = undefined;
  if (!expected) return;
  if (event.type === "pointerdown") expected.missed ??= !counts(expected.element, eventTarget(event));
  if (!expected.missed) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

function listen(): void {
  for (const type of PARTS) addEventListener(type, guard, true);
}
listen();

export function expectPress(element: Element | undefined, point: Point): void {
  // `document.open` removes every listener.
  listen();
  expected = element && { element, until: performance.now() + 2000 };
  const hit = elementAt(point);
  // A press on a frame is that frame's, and one on a player's controls is the browser's.
  awaited = element !== undefined && hit !== null && !isFrame(hit) && !(hit instanceof HTMLMediaElement);
}

/** Whether the last press was swallowed. */
export function missed(): boolean {
  const result = expected?.missed === true;
  expected = undefined;
  return result;
}

/** Whether nothing of the last press has reached this document. */
export const pressLost = (): boolean => awaited;

/** Whether a checkbox, radio or switch is checked, where a click on it should change that. */
export function stateToChange(element: Element): boolean | undefined {
  const control = (element instanceof HTMLLabelElement && element.control) || element;
  const state = checkedState(control);
  const stays = state === "checked" && control.matches("[type=radio],[role$=radio]");
  return stays || (state !== "checked" && state !== "unchecked") ? undefined : state === "checked";
}
