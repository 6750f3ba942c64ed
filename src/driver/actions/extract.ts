import { BridgeError } from "../../errors.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { rowWith } from "../../protocol/row-identity.ts";
import type { Row } from "../../protocol/rows.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { Arguments } from "../../tools/table.ts";
import { tabulate } from "../../view/table.ts";
import { LATE, within } from "../../waiting.ts";
import type { CallContext } from "../calls/call-context.ts";
import { csvOf, previewOf } from "../extract/csv.ts";
import { type Ending, Extraction } from "../extract/extraction.ts";
import { Pager } from "../extract/pager.ts";
import type { Request } from "../network/request.ts";
import { transfer } from "../network/transfer.ts";
import type { Doc } from "../tabs/document.ts";
import { readAll } from "../view/reading.ts";
import { lookFor } from "../wait/steps.ts";

const DEFAULT_ROWS = 5000;
const FRAME_MS = 1500;

const GO_ON = "Call it again with the same arguments for the rows after these.";
const ENDINGS: Record<Ending, string> = {
  found: "",
  end: "That is the end of the list on this page.",
  loading: `No more rows came, though the page seems to be loading some. ${GO_ON}`,
  "last-page": "That was the last page.",
  "no-new-page": "It stopped because next brought no new rows.",
  "max-rows": `It stopped at maxRows. ${GO_ON}`,
  time: `It stopped for time. ${GO_ON}`,
};

/** Where a call stopped short. The same call, by the same caller and at the same address, goes on from there. */
const unfinished = new WeakMap<Doc, { key: string; extraction: Extraction; before: number }>();

/** The list at the target, or the main one of the page and its frames. */
async function begin(call: CallContext, { target, next }: Arguments<"browser_extract">): Promise<Extraction> {
  const element = target === undefined ? undefined : await call.resolve(target);
  const look = async () => {
    const top = await call.top();
    const framed = call.tab.frames.docs().filter(({ frame }) => frame.owner && call.tab.mayVisit(frame));
    const search = async (doc: Doc) => {
      const asked = doc.call("findList", element?.id);
      const found = await (doc === top || element ? asked : within(FRAME_MS, asked.catch(logUnexpected)));
      return found && found !== LATE ? [{ doc, ...found }] : [];
    };
    const lists = await call.ask(Promise.all((element ? [element.doc] : [top, ...framed]).map(search)), 20_000);
    return lists.flat().sort((a, b) => b.score - a.score)[0];
  };
  const { seen: list, unanswered } = await lookFor(call, look, Boolean);
  if (!list && unanswered) throw unanswered;
  if (!list)
    throw new BridgeError(
      "not-found",
      `There is no table or run of like rows ${element ? "at that target" : "on this page"}.`,
      "Give some words of one row as target, or use browser_get_text.",
    );
  return new Extraction(list.doc, list.signature, next === undefined ? undefined : new Pager(next));
}

const isUnanswered = ({ open, overdue }: Request): boolean => open && overdue;

/** Whether the site answered the last turn of the page by asking for a sign-in. */
async function askedToSignIn(call: CallContext, ending?: Ending): Promise<boolean> {
  if (ending && ending !== "no-new-page") return false;
  if (call.step.requests.some(({ status, thirdParty }) => status === 401 && !thirdParty)) return true;
  const look = async () => call.ask(readAll(call.tab, await call.top(), { mode: "view" }));
  call.facts.wantsOwner = (await look().catch(logUnexpected))?.wantsOwner;
  return call.facts.wantsOwner !== undefined;
}

/** Reads on from where the same call stopped short, or else from the start. */
async function readList(call: CallContext, args: Arguments<"browser_extract">) {
  const { tab, request } = call;
  const { reading, seeks } = request.program ?? {};
  const keyNow = () =>
    JSON.stringify([
      args.target,
      args.next,
      args.maxRows,
      tab.url,
      request.session,
      reading && [request.program?.run, reading],
    ]);
  const top = await call.top();
  const pending = tab.causes.lastStep?.requests.some((one) => one.cause.action && isUnanswered(one));
  const earlier = unfinished.get(top);
  unfinished.delete(top);
  const { extraction, before } =
    earlier?.key === keyNow() ? earlier : { extraction: await begin(call, args), before: 0 };
  let failure: unknown;
  const suffice = seeks && ((rows: Row[]) => rowWith(seeks, rows));
  const ending = await extraction
    .run(call, args.maxRows ?? DEFAULT_ROWS, suffice)
    .catch((error) => void (failure = error));
  if (failure && !extraction.rows.length) throw failure;
  const barred = await askedToSignIn(call, ending);
  if (barred) call.facts.halted = "sign-in";
  else if (ending === "loading" && (extraction.pager || call.step.requests.some(isUnanswered)))
    call.facts.halted = "overdue";
  const more = !barred && ending !== undefined && ENDINGS[ending].endsWith(GO_ON);
  if (more) unfinished.set(await call.top(), { key: keyNow(), extraction, before: before + extraction.rows.length });
  return { extraction, before, ending, failure, barred, more, pending };
}

/** Why a list that seems to have ended may have further pages. */
function whyNotTurned(call: CallContext, pager?: Pager): string | undefined {
  if (pager?.renamed) return "It stopped because next now has another name. See whether that still turns the page.";
  if (!pager || pager.seen) return undefined;
  if (pager.near.length) call.page.push(`Nearest names: ${pager.near.join(", ")}`);
  return "Nothing matches next, so no page was turned. A button needs its whole name.";
}

/** Gives a program the rows as data. */
export async function extractRows(call: CallContext, args: Arguments<"browser_extract">): Promise<undefined> {
  const startedAt = maskUrls(call.tab.url);
  const { extraction, ending, failure, barred, more } = await readList(call, args);
  if (failure && !barred) throw failure;
  const { signature, headings, rows } = extraction;
  const seeks = call.request.program?.seeks !== undefined;
  if (ending === "loading") call.notes.push("The page seems to be loading more rows.");
  const doubt = !seeks && ending === "last-page" && whyNotTurned(call, extraction.pager);
  if (doubt) call.notes.push(doubt);
  const list = { signature, startedAt, headings, rows: seeks ? [] : rows, more: more && ending !== "loading" };
  call.facts.program = { list, has: ending === "found" };
}

export async function extract(call: CallContext, args: Arguments<"browser_extract">): Promise<void> {
  const { tab, notes } = call;
  const { extraction, before, ending, failure, barred, more, pending } = await readList(call, args);
  const { rows, headings, pages, pager, stated, statedColumns = 0 } = extraction;
  const table = tabulate(headings, rows);
  const preview = previewOf(rows.length ? table : [headings]);
  call.page.push(...preview);
  if (rows.length)
    await transfer(tab, {
      described: { kind: "page", name: "rows.csv", mime: "text/csv" },
      chunks: () => [Buffer.from(csvOf(table))],
    });
  const count = before ? `Rows ${before + 1} to ${before + rows.length}` : `${rows.length} row(s)`;
  const shown =
    preview.length > rows.length
      ? ""
      : `; the first ${preview.length - 1} are shown, and the file has all, with any links`;
  notes.push(`${count}${pages > 1 ? ` from ${pages} pages` : ""}${shown}.`);
  const drawn = new Set(rows.flatMap(({ cells }) => cells.map(({ path }) => path[0]?.[0]))).size;
  if (drawn && drawn < statedColumns)
    notes.push(`The grid draws only ${drawn} of its ${statedColumns} columns. Scroll it sideways for the others.`);
  if (barred)
    return void notes.push("A sign-in stopped it, so the file lacks rows. Sign in, and extract the list again.");
  if (!ending) {
    notes.push("It stopped short, so the file lacks rows.");
    throw failure;
  }
  if (pending) notes.push("A request of the step before has not been answered, so these rows may be out of date.");
  if (!pending || ending !== "end")
    notes.push((ending === "last-page" && whyNotTurned(call, pager)) || ENDINGS[ending]);
  if (!more && stated && stated > before + rows.length) notes.push(`The page says that the list has ${stated} rows.`);
  if (ending === "time") call.facts.halted = "unfinished";
}
