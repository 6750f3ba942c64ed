import { BridgeError } from "../../errors.ts";
import { mayVisit } from "../../policy/sites.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { Focus, Line, Reading, ReadRequest } from "../../protocol/view.ts";
import { LATE, within } from "../../waiting.ts";
import type { Doc } from "../tabs/document.ts";
import type { Tab } from "../tabs/tab.ts";

export interface FrameLine extends Line {
  doc: Doc;
  /** Its key and its text as its document gave them. */
  source: string;
  /** For a match: the frame that must be scrolled to show it. */
  inFrame?: { doc: Doc; id: number };
}

export interface WholeReading extends Reading {
  lines: FrameLine[];
  focus?: Focus & { doc: Doc };
  /** The `source` of each line that has been pushed off screen. */
  away: Set<string>;
}

const WHOLE_PAGE_MS = 30_000;
const FRAME_MS = 1500;
const WHOLE_FRAME_MS = 4000;
const ARRIVAL_MS = 700;
const DEEPEST = 5;

export const keyOf = (doc: Doc, id: number): string => `${doc.serial}.${id}`;

/** A match that its frame shows is as far away as the frame. Any other is measured within the frame, or within its pane there. */
function placeInFrame(frame: FrameLine, match: FrameLine): Partial<FrameLine> {
  const { distance = 0, pane, inFrame } = match;
  if (pane !== undefined || inFrame) return {};
  return distance >= 0 && distance < 1 ? { distance: frame.distance } : { inFrame: { doc: frame.doc, id: frame.id } };
}

/** Has Chrome open the closed shadow roots that a reading suspects. Returns whether there was one. */
async function openRoots(doc: Doc, hosts: number[]): Promise<boolean> {
  const open = async (id: number) => {
    const root = (await doc.node(id)).shadowRoots?.find(({ shadowRootType }) => shadowRootType === "closed");
    if (root) await doc.callOnNode("adoptRoot", root.backendNodeId);
    return root !== undefined;
  };
  return (await Promise.all(hosts.map((id) => open(id).catch(logUnexpected)))).includes(true);
}

/** Puts what each frame shows in its place among a document's lines. */
export async function withFrames(
  tab: Tab,
  doc: Doc,
  reading: Reading,
  request: ReadRequest,
  depth = 0,
): Promise<WholeReading> {
  if (reading.hosts?.length && (await openRoots(doc, reading.hosts)))
    return withFrames(tab, doc, await doc.call("read", request), request, depth);
  doc.lastReading = reading.serial;
  const sourceOf = ({ id, text }: Pick<Line, "id" | "text">) => `${keyOf(doc, id)} ${text}`;
  const focus = reading.focus && { ...reading.focus, doc };
  const whole: WholeReading = { ...reading, focus, lines: [], away: new Set(reading.pushedOut.map(sourceOf)) };
  const expand = async (line: FrameLine): Promise<FrameLine[]> => {
    const shut = (why: string) =>
      request.mode === "find" || request.mode === "target" ? [] : [{ ...line, text: `${line.text} (${why})` }];
    const frame = await tab.frames.inside(doc, line.id).catch(logUnexpected);
    // A frame's answer has come, and its document is about to. That is waited for once.
    if (frame?.arriving) await tab.until(() => !frame.arriving, ARRIVAL_MS);
    if (frame) frame.arriving = false;
    if (frame && !mayVisit(tab.verdict(frame))) return shut("not shown: its site is not allowed");
    const inner = frame?.doc;
    if (!inner || depth >= DEEPEST) return shut("nothing to read");
    const asked = { ...request, window: line.window, root: undefined };
    const read = inner.call("readFrame", asked).then((own) => withFrames(tab, inner, own, asked, depth + 1));
    const result = await within(request.mode === "view" ? FRAME_MS : WHOLE_FRAME_MS, read.catch(logUnexpected));
    if (result === LATE || !result) return shut("does not answer");
    for (const key of result.away) whole.away.add(key);
    whole.wantsOwner ??= result.wantsOwner;
    whole.signIn ??= result.signIn;
    whole.canvas ||= result.canvas;
    whole.unfinished ||= result.unfinished;
    whole.restyles = (whole.restyles ?? 0) + (result.restyles ?? 0);
    if (reading.focus?.id === line.id) whole.focus = result.focus;
    const lines = result.lines.map((one) => ({
      ...one,
      text: request.mode === "text" ? one.text : `  ${one.text}`,
      pinned: line.pinned,
      margin: line.margin,
      region: line.region,
      ...(request.mode === "find" && placeInFrame(line, one)),
    }));
    if (request.mode === "find" || request.mode === "target" || request.mode === "text") return lines;
    return [{ ...line, text: line.text + (result.below > 0.05 ? ", more below" : "") }, ...lines];
  };
  const own = reading.lines.map((line) => ({ ...line, doc, source: sourceOf(line) }));
  const parts = own.map((line) => (line.kind === "frame" ? expand(line) : [line]));
  whole.lines = (await Promise.all(parts)).flat();
  return whole;
}

export async function readAll(tab: Tab, doc: Doc, request: ReadRequest): Promise<WholeReading> {
  return withFrames(tab, doc, await doc.call("read", request), request);
}

/** What a long read needs of its call. */
export interface Asking {
  readonly tab: Tab;
  ask<T>(answer: Promise<T>, ms?: number): Promise<T>;
  readonly whenCancelled: Promise<unknown>;
}

/** Reads a whole document, which may take a while. The page stops reading when the call is cancelled or gives up. */
export async function readPatiently(call: Asking, doc: Doc, request: ReadRequest): Promise<WholeReading> {
  const { tab } = call;
  try {
    const reading = await call.ask(
      Promise.race([readAll(tab, doc, request), call.whenCancelled.then(() => undefined)]),
      WHOLE_PAGE_MS,
    );
    if (reading) return reading;
    throw new BridgeError("cancelled", "The call was cancelled while the page was being read.");
  } catch (error) {
    for (const one of tab.frames.docs()) one.call("cancelReads").catch(logUnexpected);
    throw error;
  }
}
