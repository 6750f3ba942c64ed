import type { Direction, Scrolled } from "../../page/act/scroll.ts";
import type { Arguments } from "../../tools/table.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import * as mouse from "../input/mouse.ts";
import type { Doc } from "../tabs/document.ts";
import type { Acted } from "./acted.ts";
import { onScreen } from "./aiming.ts";

/** Some lists move by a fixed step for each event, so a screen is sent as a wheel's notches are. */
const NOTCH = 120;
/** How many turns, of ten screens each, are made to reach an end. */
const TURNS = 30;

async function turnWheel(call: CallContext, doc: Doc, wheel: NonNullable<Scrolled["wheel"]>, direction: Direction) {
  const point = await onScreen(doc, wheel, false);
  if (!point) return false;
  const toEnd = direction === "top" || direction === "bottom";
  const notches = Math.ceil(wheel.distance / NOTCH);
  const step = (/^(up|left|top)$/.test(direction) ? -1 : 1) * (wheel.distance / notches) * (toEnd ? 10 : 1);
  const [x, y] = /^(left|right)$/.test(direction) ? [step, 0] : [0, step];
  let turns = 0;
  do await Promise.all(Array.from({ length: notches }, () => mouse.wheel(call.tab, point, x, y)));
  while ((await doc.call("wheelMoved")) && ++turns < (toEnd ? TURNS : 1));
  if (turns === TURNS) call.notes.push("That list moves by the wheel, and may not be at its end yet.");
  return turns > 0;
}

/** Scrolls what a person's wheel would, in whichever frame that is. */
export async function scrollBy(call: CallContext, direction?: Direction, element?: Target, wheelOnly = false) {
  let doc = element?.doc ?? (await call.top());
  let moved = false;
  await call.send(async () => {
    let id = element?.id;
    let scrolled = await (wheelOnly && id ? doc.call("wheelAt", id) : doc.call("scroll", direction, id));
    while (scrolled.frame !== undefined) {
      const frame = await call.tab.frames.inside(doc, scrolled.frame);
      if (!frame?.doc || !call.tab.mayVisit(frame)) break;
      [doc, id] = [frame.doc, undefined];
      scrolled = await doc.call("scroll", direction);
    }
    moved = scrolled.moved;
    if (!scrolled.wheel) return;
    moved = await turnWheel(call, doc, scrolled.wheel, direction ?? "down");
    if (!moved && id !== undefined && !wheelOnly) ({ moved } = await doc.call("scroll", direction, id, true));
  }, 15_000);
  return { doc, moved };
}

export async function scroll(call: CallContext, { direction, target }: Arguments<"browser_scroll">): Promise<Acted> {
  const { doc, moved } = await scrollBy(call, direction, target === undefined ? undefined : await call.resolve(target));
  if (!moved) call.notes.push("It does not scroll any further that way.");
  return { showing: "scrolled", doc };
}
