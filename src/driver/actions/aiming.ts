import { BridgeError, ignore } from "../../errors.ts";
import type { Aim, Receiver } from "../../page/act/aim.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { GLIDE_MS } from "../../protocol/page.ts";
import type { Point } from "../../protocol/view.ts";
import { oneLine } from "../../text.ts";
import { sleep, within } from "../../waiting.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import type { Doc, Frame } from "../tabs/document.ts";
import type { Tab } from "../tabs/tab.ts";
import { drawn } from "../wait/steps.ts";

/** A frame that does not answer holds nothing else up for longer. */
const LOCATE_MS = 1500;

/** Turns a point in a frame's document into one on the tab's screen. Undefined where it is off screen. */
export async function onScreen(doc: Doc, inner: Point, check = true): Promise<Point | undefined> {
  let point: Point | undefined = inner;
  for (let { owner } = doc.frame; owner && point; owner = owner.doc.frame.owner)
    point = await owner.doc.call("outOfFrame", owner.id, point, check);
  return point;
}

/** Brings an element on screen, through any frames around it, and finds where the mouse must go. */
export async function aimAt(call: CallContext, { doc, id, vouched }: Target, press: boolean): Promise<Aim> {
  for (const centred of [false, true]) {
    const aiming = call.ask(doc.call("aim", id, press, centred));
    aiming.catch(ignore);
    await vouched?.catch((error) => {
      // A press that was being awaited would swallow the owner's next click.
      aiming.then(() => doc.call("missed")).catch(ignore);
      throw error;
    });
    const aim = await aiming;
    // Chrome routes a click into a cross-site frame by what it drew last.
    if (doc.frame.owner && aim.scrolled) await drawn(call, await call.top());
    const point = await call.ask(onScreen(doc, aim)).catch((error) => (centred ? Promise.reject(error) : undefined));
    if (!point) continue;
    // The element may be wrapped around a frame, which would get the click.
    if (restrictedFrames(call.tab).length)
      await call
        .ask(receiverOf(call.tab, await call.top(), point))
        .then(({ doc: inner }) => inner === doc || call.checkWritable(inner.frame))
        .catch((error) => {
          doc.call("missed").catch(logUnexpected);
          throw error;
        });
    return { ...aim, ...point };
  }
  throw new BridgeError("not-visible", "That element's frame cannot be brought on screen.", "Scroll to it first.");
}

function restrictedFrames(tab: Tab): Frame[] {
  const frames = [...tab.frames.all.values()].filter(({ parentId }) => parentId);
  return frames.filter((frame) => !["allow", "confirm"].includes(tab.verdict(frame).rule));
}

/** What is at a point, or has the focus, in whichever frame that is. */
export async function receiverOf(tab: Tab, top: Doc, point?: Point): Promise<Receiver & { doc: Doc }> {
  // A frame in a closed shadow root cannot be found from inside the page.
  await Promise.allSettled([...tab.frames.all.values()].map((frame) => within(LOCATE_MS, tab.frames.locate(frame))));
  let doc = top;
  for (let at = point; ; ) {
    const receiver = await doc.call("receiver", at);
    const frame = receiver.inFrame && (await tab.frames.inside(doc, receiver.id ?? 0));
    if (frame) tab.checkVisitable(frame);
    if (!frame?.doc) return { ...receiver, doc };
    doc = frame.doc;
    at = point && receiver.inFrame;
  }
}

/** Names the action, and moves the arrow that shows the owner what the agent is doing. The action waits for it only if someone watches. */
export async function showCursor(call: CallContext, point: Point, words: string): Promise<void> {
  const { tab, context } = call;
  call.facts.action = oneLine(words, 100);
  if (!context.state.settings.cursor) return;
  tab.cursor.moveTo(point, words);
  if (context.watched) await sleep(GLIDE_MS);
}
