import type { JSX } from "preact";
import { ignore, messageOf } from "../../errors.ts";
import type { Focus, ScreenInput } from "../../protocol/screen.ts";
import { Queue } from "../../waiting.ts";
import { call } from "./api.ts";
import { type Picture, pointIn } from "./picture.ts";
import { request } from "./session.ts";
import { SharedValue } from "./shared-value.ts";

/** Why an input may not have arrived. Nothing more is sent until the owner has seen that: half a password could lock an account. */
export const lostInput = new SharedValue<string | undefined>(undefined);
export const focus = new SharedValue<Focus | undefined>(undefined);

/** The owner's inputs arrive in order. */
export const inputs = new Queue();
let asks = 0;

export async function refreshFocus(): Promise<void> {
  const mine = ++asks;
  const found = await request("/api/screen/focus").then((response) => response.json(), ignore);
  if (mine === asks) focus.set(found);
}

export function send(input: ScreenInput): void {
  if (lostInput.value) return;
  inputs.run(async () => {
    if (lostInput.value) return;
    await call("/api/screen/input", input).catch((error) => lostInput.set(messageOf(error)));
    if (input.type !== "text") refreshFocus();
  });
}

/** Scrolling that comes faster than it can be sent is added up. */
let unsent: Extract<ScreenInput, { type: "scroll" }> | undefined;
function scroll(at: { x: number; y: number }, dx: number, dy: number): void {
  if (unsent) return void Object.assign(unsent, { dx: (unsent.dx ?? 0) + dx, dy: unsent.dy + dy });
  const input = { type: "scroll", ...at, dx, dy } as const;
  unsent = input;
  inputs.run(() => {
    unsent = undefined;
    return call("/api/screen/input", input).catch(ignore);
  });
}

export const focusKeyboard = (): void => document.getElementById("keyboard")?.focus({ preventScroll: true });

let path: Array<{ x: number; y: number }> = [];
let lastClick = { time: 0, x: 0, y: 0, count: 0 };

/** A tap clicks, a mouse drags, and a finger scrolls unless `fingerDrags`. */
export function driveHandlers(picture: Picture, fingerDrags: boolean): JSX.IntrinsicElements["canvas"] {
  const scrolls = (event: PointerEvent) => event.pointerType === "touch" && !fingerDrags;
  const far = (a: { x: number; y: number }, b: { x: number; y: number }) => Math.hypot(a.x - b.x, a.y - b.y) > 12;
  return {
    onPointerDown(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      path = [pointIn(picture, event)];
      // What is typed after a tap in the picture is meant for the page, never for the note.
      if (event.pointerType === "mouse" || document.activeElement instanceof HTMLInputElement) focusKeyboard();
    },
    // The keyboard's field keeps the focus, so that a phone's keyboard stays up between taps.
    onMouseDown: (event) => event.preventDefault(),
    onPointerMove(event) {
      const [first, last, point] = [path[0], path.at(-1), pointIn(picture, event)];
      if (!first || !last || !far(last, point)) return;
      if (scrolls(event)) scroll(first, last.x - point.x, last.y - point.y);
      path = [...path.slice(0, 150), point];
    },
    onPointerUp(event) {
      const [first, ...rest] = path.splice(0);
      if (!first) return;
      if (rest.length)
        return void (scrolls(event) || send({ type: "drag", path: [first, ...rest, pointIn(picture, event)] }));
      const again = Date.now() - lastClick.time < 350 && !far(first, lastClick) && lastClick.count === 1;
      lastClick = { ...first, time: Date.now(), count: again ? 2 : 1 };
      send({ type: "click", ...first, repeat: again });
    },
    onWheel(event) {
      event.preventDefault();
      const unit = event.deltaMode ? 20 : 1;
      scroll(pointIn(picture, event), event.deltaX * unit, event.deltaY * unit);
    },
  };
}

/** The field always holds this, so that a phone's keyboard has something to delete and reports it. Nobody types or pastes one. */
export const FILLER = "\u200b";

export function onKeyDown(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const shortcut = (ctrlKey || metaKey) && !altKey && /^[az]$/i.test(key);
  // Shift+Tab is left alone, as the way out of this field by keyboard.
  if (
    event.isComposing ||
    (key === "Tab" && shiftKey) ||
    !(shortcut || /^(Enter|Tab|Backspace|Delete|Escape|Arrow|Page|Home|End)/.test(key))
  )
    return;
  event.preventDefault();
  send({ type: "key", key: `${shortcut ? "ControlOrMeta+" : shiftKey ? "Shift+" : ""}${key}` });
}

export function onInput(event: Event): void {
  const field = event.currentTarget as HTMLInputElement;
  if ((event as InputEvent).isComposing) return;
  const text = field.value.replace(FILLER, "");
  if (text) send({ type: "text", text });
  else if (!field.value) send({ type: "key", key: "Backspace" });
  field.value = FILLER;
}

/** Keys that are typed while no field has the focus are meant for the page too. */
export function catchStrayKey({ key, target, ctrlKey, metaKey }: KeyboardEvent): void {
  const hasOwnUse = (target as Element).matches("input,select,textarea") || (key === " " && target !== document.body);
  if (!hasOwnUse && [...key].length === 1 && !ctrlKey && !metaKey) focusKeyboard();
}
