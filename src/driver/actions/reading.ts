import { BridgeError } from "../../errors.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { mark, type ReadRequest } from "../../protocol/view.ts";
import { wholeCharacter } from "../../text.ts";
import type { Arguments } from "../../tools/table.ts";
import { type CallContext, withRefs } from "../calls/call-context.ts";
import { transfer } from "../network/transfer.ts";
import type { Doc } from "../tabs/document.ts";
import { type FrameLine, readAll, readPatiently, type WholeReading } from "../view/reading.ts";
import { addressOf, present, showLines, shownLines } from "../view/render.ts";
import { lookFor } from "../wait/steps.ts";
import type { Acted } from "./acted.ts";

const PAGE_CHARACTERS = 10_000;
const PROGRAM_CHARACTERS = 500_000;
/** The lines at which a reading stops may be joined otherwise than in a longer one, so they are never given. */
const OVERREAD = 2000;
const MATCHES_SHOWN = 15;
const LONGEST_WAIT_MS = 30_000;

async function read(call: CallContext, request: ReadRequest, doc?: Doc): Promise<WholeReading> {
  const from = doc ?? (await call.top());
  const reading = await (request.mode === "view"
    ? call.ask(readAll(call.tab, from, request))
    : readPatiently(call, from, request));
  call.tab.checkVisitable();
  return reading;
}

/** A stale ref is answered with the page as it is now, which the agent would have to ask for next. */
export async function showWhereStale(call: CallContext, error: unknown): Promise<never> {
  if (
    error instanceof BridgeError &&
    error.code === "stale-ref" &&
    !call.request.program &&
    !call.obstacle() &&
    !call.tab.navigation.pending
  ) {
    const show = async () => present(call, await call.top(), await read(call, { mode: "view" }), "view");
    await show().catch(logUnexpected);
  }
  throw error;
}

export async function snapshot(call: CallContext, { mode = "view" }: Arguments<"browser_snapshot">): Promise<void> {
  const { tab } = call;
  if (tab.navigation.pending && tab.downloads.active && !(await tab.until(() => !tab.navigation.pending, 500)))
    return void call.notes.push("The page cannot be read until its download has ended.");
  const reading = await read(call, { mode });
  if (mode === "view") return present(call, await call.top(), reading, "view");
  const lines = shownLines(call, reading);
  if (mode === "index") return void showLines(call, reading, lines);
  const head = `title: ${JSON.stringify(reading.title)}\nurl: ${JSON.stringify(addressOf(tab.url))}\ncontent: |2\n`;
  const text = head + lines.map((line) => `  ${line.text}\n`).join("");
  await transfer(tab, {
    described: { kind: "page", name: "page.yml", mime: "text/yaml" },
    chunks: () => [Buffer.from(text)],
  });
  call.notes.push(`The whole page is ${text.length} characters. Read it with mcp_artifact_read.`);
}

function placeOf(call: CallContext, { doc, distance = 0, pane, inFrame, hidden }: FrameLine): string {
  const away = `${Math.ceil(distance < 0 ? -distance : distance - 0.999)} ${distance < 0 ? "above" : "below"}`;
  const clipped = hidden === "clipped" ? "clipped, " : "";
  if (inFrame) return `${clipped}${away} in frame ${withRefs(call.tab, inFrame.doc, mark(inFrame.id))}`;
  if (pane !== undefined) return `${clipped}${away} in pane ${withRefs(call.tab, doc, mark(pane))}`;
  return distance >= 0 && distance < 1 ? (clipped ? "clipped" : "on screen") : clipped + away;
}

export async function find(call: CallContext, { text }: Arguments<"browser_find">): Promise<void> {
  const look = () => read(call, { mode: "find", words: text });
  const { lines, unfinished } = (await lookFor(call, look, (found) => found.lines.length)).seen;
  const best = new Set(lines.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).slice(0, MATCHES_SHOWN));
  for (const line of lines) {
    if (!best.has(line)) continue;
    const place = line.hidden === "folded" ? "" : ` (${placeOf(call, line)})`;
    call.page.push(withRefs(call.tab, line.doc, line.text.trim()) + place);
  }
  const count = `${unfinished ? "Over " : ""}${lines.length} match(es)`;
  if (!lines.length)
    call.notes.push(
      "No match. A closed menu may not be searched, and a long list may draw its rows only as it is scrolled.",
    );
  else
    call.notes.push(
      `${count}${lines.length > best.size ? `, ${best.size} shown: add words to narrow them` : ""}. Distances are in screens.`,
    );
}

/** The text of a page or a part: all of it, or safely more than `length` characters. */
async function textUpTo(call: CallContext, doc: Doc, request: ReadRequest, length: number): Promise<string> {
  for (let limit = length + OVERREAD; ; limit *= 2) {
    const { lines, unfinished } = await read(call, { ...request, limit }, doc);
    const marked = ({ text, hidden }: FrameLine, at: number) =>
      (hidden && hidden !== lines[at - 1]?.hidden ? `(${hidden}:) ` : "") + text.trimEnd();
    const text = lines.map(marked).join("\n").trimEnd();
    if (!unfinished || text.length >= length + OVERREAD / 2) return text;
  }
}

export async function getText(
  call: CallContext,
  { target, fromOffset = 0, maxChars, links }: Arguments<"browser_get_text">,
): Promise<void> {
  const most =
    call.request.program && maxChars === undefined
      ? PROGRAM_CHARACTERS
      : Math.min(maxChars ?? PAGE_CHARACTERS, PAGE_CHARACTERS);
  const { doc, id } = target === undefined ? { doc: await call.top(), id: undefined } : await call.resolve(target);
  const text = await textUpTo(call, doc, { mode: "text", root: id, links }, fromOffset + most);
  const start = wholeCharacter(text, fromOffset);
  let end = wholeCharacter(text, start + most);
  if (end === start) end += 2;
  const lastBreak = text.lastIndexOf("\n", end - 1);
  if (end < text.length && lastBreak > end - most / 4) end = lastBreak + 1;
  if (start < text.length) call.page.push(text.slice(start, end).trimEnd());
  if (end < text.length) call.facts.program = { nextOffset: end };
  call.notes.push(end < text.length ? `There is more: fromOffset ${end}.` : "That is the end.");
}

export async function waitFor(
  call: CallContext,
  { text, textGone, time }: Arguments<"browser_wait_for">,
): Promise<Acted> {
  const { tab } = call;
  if (text === undefined && textGone === undefined && time === undefined)
    throw new BridgeError("bad-arguments", "Nothing to wait for.", "Give text, textGone or time.");
  const until =
    performance.now() + Math.min(time === undefined ? 10_000 : time * 1000, LONGEST_WAIT_MS, call.remaining - 3000);
  const has = async (words: string) =>
    (await read(call, { mode: "find", words })).lines.some(({ hidden }) => hidden !== "folded");
  const met = async () =>
    (text === undefined || (await has(text))) && (textGone === undefined || !(await has(textGone)));
  if (text === undefined && textGone === undefined) {
    await call.until(() => call.obstacle() || tab.limits.paused, until - performance.now());
    return { showing: "changes" };
  }
  const looks = () => (call.obstacle() || tab.navigation.pending ? Promise.resolve(false) : met());
  const { seen } = await lookFor(call, looks, Boolean, { atLeastUntil: until, atMostUntil: until });
  if (seen || call.obstacle() || call.cancelled || tab.limits.paused) return { showing: "changes" };
  const fact = `The text has not ${text === undefined ? "gone" : "appeared"} yet.`;
  return { showing: "changes", failure: new BridgeError("timeout", fact, "Wait again with a longer time, or look.") };
}
