import { BridgeError } from "../../errors.ts";
import type { Point } from "../../protocol/view.ts";
import type { Arguments } from "../../tools/table.ts";
import { sleep } from "../../waiting.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import { between, Drag } from "../input/mouse.ts";
import type { Doc } from "../tabs/document.ts";
import { drawn } from "../wait/steps.ts";
import type { Acted } from "./acted.ts";
import { aimAt, onScreen, showCursor } from "./aiming.ts";
import { checkPoint } from "./pointer.ts";

/** Some lists begin a drag only after the button has been held still, and find the drop place on a timer. */
const HOLD_MS = 300;
const DWELL_MS = 80;
/** Far enough for every library to take it for a drag. */
const NUDGE = 14;
/** Some lists swap two rows only once the pointer is beyond the middle of the second. */
const PAST_MIDDLE = 2;

/** Drags as a hand does: hold, move off, travel, rest, let go. The end is looked for again once the drag has begun. */
async function dragFrom(call: CallContext, doc: Doc, from: Point, to: Point, findEnd?: () => Promise<Point>) {
  const moves = async (drag: Drag, over: AbortSignal): Promise<void> => {
    const follow = async (points: Point[]) => {
      for (const point of points) if (!over.aborted) await drag.moveTo(point);
    };
    await Promise.all([sleep(HOLD_MS), drawn(call, doc)]);
    const share = Math.min(1, NUDGE / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
    await follow(between(from, { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }, 3));
    await drawn(call, doc);
    const end = (await findEnd?.()) ?? to;
    // What a native drag passes over may make room for it, and so move the end.
    await follow(between(drag.at, end, drag.native ? 1 : 6));
    await sleep(DWELL_MS);
    await follow([end]);
    // A busy page has had less of that time than we have.
    await drawn(call, doc);
  };
  await call.send((over) => Drag.run(call.tab, from, (drag) => moves(drag, over), over));
}

async function dropPoint(call: CallContext, end: Target, beyond: number): Promise<Point> {
  const aim = await aimAt(call, end, false);
  const empty = await call.ask(end.doc.call("emptyPoint", end.id));
  return (empty && (await call.ask(onScreen(end.doc, empty)))) ?? { x: aim.x + beyond, y: aim.y + beyond };
}

export async function dragOnto(
  call: CallContext,
  { startTarget, endTarget }: Arguments<"browser_drag">,
): Promise<Acted> {
  const [start, end] = [await call.resolve(startTarget), await call.resolve(endTarget)];
  for (const { doc } of [start, end]) call.checkWritable(doc.frame);
  const direction = start.doc === end.doc ? await call.ask(end.doc.call("directionInList", start.id, end.id)) : 0;
  const to = await dropPoint(call, end, direction * PAST_MIDDLE);
  const from = await aimAt(call, start, false);
  await showCursor(call, to, `Drag · ${from.name}`);
  // A page may cover or redraw the end while something is dragged. It is then where it was, unless the page has scrolled.
  const findEnd = () =>
    dropPoint(call, end, direction * PAST_MIDDLE).catch((error) =>
      error instanceof BridgeError && !from.scrolled ? to : Promise.reject(error),
    );
  await dragFrom(call, start.doc, from, to, findEnd);
  return { showing: "changes", doc: start.doc };
}

export async function dragBetween(
  call: CallContext,
  { startX, startY, endX, endY }: Arguments<"browser_mouse_drag_xy">,
): Promise<Acted> {
  const [from, to] = [
    { x: startX, y: startY },
    { x: endX, y: endY },
  ];
  const doc = await checkPoint(call, from);
  await checkPoint(call, to);
  await showCursor(call, to, "Drag");
  await dragFrom(call, doc, from, to);
  return { showing: "changes" };
}
