import { mayVisit } from "../../policy/sites.ts";
import { maskUrls } from "../../redact/urls.ts";
import { defuse, oneLine } from "../../text.ts";
import { fit, tokensIn } from "../../view/budget.ts";
import { diff } from "../../view/diff.ts";
import { SeenLines } from "../../view/seen.ts";
import type { Shown } from "../../view/shown.ts";
import type { Showing } from "../actions/acted.ts";
import type { CallContext } from "../calls/call-context.ts";
import { loginAdvice } from "../sign-in/advice.ts";
import type { Doc } from "../tabs/document.ts";
import type { ShownView } from "./baseline.ts";
import { keyOf, type WholeReading } from "./reading.ts";
import { withRefs } from "./refs.ts";
import type { LastPage } from "./regions.ts";
import { inheritRefs, withoutUnchanged } from "./regions.ts";

/** Room for the address, the title, the marks around page text and our own notes. */
const FRAMING_TOKENS = 260;

const COVERED = {
  wholly: "A dialog or overlay covers the rest of the page.",
  partly: "A panel covers part of the page.",
};

export const addressOf = (url: string): string => defuse(oneLine(maskUrls(url), 200));

function screens(count: number): string {
  return `${count < 10 ? Math.max(0.1, Number(count.toFixed(1))) : Math.round(count)} screens`;
}

export function shownLines(call: CallContext, { lines }: WholeReading): Shown[] {
  return lines.map(({ doc, id, text, source, pinned, margin, region, popup, parts, steady, live }) => ({
    key: keyOf(doc, id),
    text: withRefs(call.tab, doc, text),
    source,
    pinned,
    margin,
    region,
    steady,
    live,
    parts: parts?.map((part) => ({ ...part, key: keyOf(doc, part.id) })),
    popup: popup === undefined ? undefined : keyOf(doc, popup),
  }));
}

function advise(call: CallContext, { wantsOwner, signIn }: WholeReading): void {
  call.facts.wantsOwner ??= wantsOwner;
  const stored = signIn && loginAdvice(call.tab, signIn);
  if (wantsOwner) call.notes.push(stored || `This shows a ${wantsOwner}. If the task needs it, call mcp_handoff.`);
}

function beyondScreen({ above, below }: WholeReading): string[] {
  const beyond = [above > 0.02 && `${screens(above)} above`, below > 0.02 && `${screens(below)} below`].filter(Boolean);
  return beyond.length ? [`${beyond.join(", ")}.`] : [];
}

/** Shows lines within the token limit, under the page's title and address, and says what is not there. Returns those that fitted. */
export function showLines(call: CallContext, reading: WholeReading, lines: Shown[]): Shown[] {
  const { tab, notes, page } = call;
  const { viewTokens } = call.context.state.settings;
  const head = [reading.title, addressOf(tab.url)].filter(Boolean).join(" · ");
  const { kept, leftOut } = fit(lines, Math.max(viewTokens / 3, viewTokens - FRAMING_TOKENS / 2 - tokensIn(head)));
  page.push(head, ...kept.map(({ text }) => text));
  notes.push(...beyondScreen(reading));
  if (leftOut) notes.push(`${leftOut} lines were left out for size: use browser_find, browser_get_text or mode index.`);
  if (reading.covered) notes.push(COVERED[reading.covered]);
  if ((tab.traffic.status ?? 0) >= 400 && tab.url.startsWith("http"))
    notes.push(`The site answered with status ${tab.traffic.status}.`);
  advise(call, reading);
  return kept.flatMap((line) => line.covers ?? line);
}

/** The line about the focus, where the agent cannot take it for granted. */
function focusLine(
  call: CallContext,
  { focus }: WholeReading,
  before?: ShownView,
): { text?: string; worthTelling: boolean } {
  if (!focus?.text) return { worthTelling: false };
  const text = `Focus: ${withRefs(call.tab, focus.doc, focus.text)}`;
  const { tool } = call.request;
  const aimedAt = call.resolved.some(({ doc, id }) => doc === focus.doc && id === focus.id);
  const expected = aimedAt && !focus.selected && !(focus.writing && tool === "browser_click");
  const matters = focus.writing || tool === "browser_press_key";
  return { text, worthTelling: matters && !expected && text !== before?.focus };
}

function noChange(before: ShownView, reading: WholeReading): string {
  if (before.lines.some(({ source }) => reading.away.has(source)))
    return "Some lines have left the screen. Nothing else changed.";
  if (reading.restyles !== before.restyles)
    return "No words or controls changed, but something looks different. A screenshot would show it.";
  return reading.canvas
    ? "No words or controls changed. What a canvas shows takes a screenshot."
    : "Nothing on screen changed.";
}

/** Shows the changes, unless a view would be about as short. */
function showChanges(
  call: CallContext,
  before: ShownView,
  reading: WholeReading,
  lines: Shown[],
  focus: string[],
): boolean {
  const { tab, notes, page } = call;
  const seconds = (performance.now() - before.at) / 1000;
  const changes = diff(before.lines, lines, { away: reading.away, seconds, seen: before.seen });
  const cost = tokensIn(changes.join("\n"));
  const viewCost = () =>
    tokensIn(
      before.seen
        .abridge(lines)
        .map(({ text }) => text)
        .join("\n"),
    );
  if (cost > call.context.state.settings.viewTokens / 3 || (cost > 150 && cost > viewCost())) return false;
  if (before.position !== reading.position) notes.push(...beyondScreen(reading));
  if (before.url !== tab.url) page.push(`Address: ${addressOf(tab.url)}`);
  page.push(...changes, ...focus, ...tab.baseline.takeAlerts(changes));
  if (!page.length && !tab.dialogs.open) notes.push(noChange(before, reading));
  if (reading.covered && reading.covered !== before.covered) notes.push(COVERED[reading.covered]);
  if (changes.some((line) => /^\+.*(password|frame)/.test(line))) advise(call, reading);
  return true;
}

/** What of the last view a new document may repeat. */
function lastPageOf({ tab, request }: CallContext, last: ShownView, { title }: WholeReading): LastPage | undefined {
  const [was, now] = [last.url, tab.url].map((url) => (URL.canParse(url) ? new URL(url) : undefined));
  if (!was || was.origin !== now?.origin) return undefined;
  // Any parameter that has another value may name another record.
  const sameQuery = [...was.searchParams].every(([name, value]) => now.searchParams.get(name) === value);
  const byAction = !/navigate|tabs/.test(request.tool);
  return {
    lines: last.lines,
    isSame: byAction && was.pathname === now.pathname && sameQuery && title !== "" && title === last.title,
  };
}

/** Shows what changed since the caller last looked, or a view where that is shorter or there is no "last". */
export function present(call: CallContext, doc: Doc, reading: WholeReading, showing: Showing): void {
  const { tab, request } = call;
  tab.checkVisitable();
  const last = tab.baseline.last(request.session);
  const before = last?.doc === doc ? last : undefined;
  // A snapshot, and loading the same address again, are the ways to see everything.
  const asked = request.tool === "browser_snapshot" || (request.tool === "browser_navigate" && last?.url === tab.url);
  const lastPage = last && !before && !asked ? lastPageOf(call, last, reading) : undefined;
  if (lastPage) inheritRefs(lastPage, reading.lines);
  const lines = shownLines(call, reading);
  const focus = focusLine(call, reading, before);
  const { position, restyles, covered } = reading;
  const seen = before?.seen ?? new SeenLines();
  tab.baseline.replace({
    doc,
    session: request.session,
    url: tab.url,
    title: reading.title,
    position,
    lines,
    seen,
    at: performance.now(),
    focus: focus.text,
    restyles,
    covered,
  });

  // A page that has only shifted, as to make room for a message, is still the same screen.
  const sources = new Set(before?.lines.map(({ source }) => source));
  const inPlace =
    before?.position === position || lines.filter(({ source }) => sources.has(source)).length > lines.length / 4;
  const told = focus.text && focus.worthTelling ? [focus.text] : [];
  if (before && inPlace && showing === "changes" && showChanges(call, before, reading, lines, told))
    return seen.add(lines.filter(({ source }) => !sources.has(source)));
  const fresh = lines.filter(({ source, pinned }) => !(showing === "scrolled" && pinned && sources.has(source)));
  const brief = lastPage ? withoutUnchanged(lastPage, fresh) : seen.abridge(fresh);
  seen.add(showLines(call, reading, asked ? fresh : brief));
  if (focus.text && (reading.focus?.writing || focus.worthTelling)) call.page.push(focus.text);
}

export function showDialog(call: CallContext, explain: boolean): void {
  const { dialogs, url } = call.tab;
  const dialog = dialogs.open;
  if (!dialog) return;
  if (explain) call.notes.push(`dialog-open: answer the ${dialog.type} with browser_handle_dialog.`);
  if ([url, dialog.url].every((address) => mayVisit(call.tab.judge(address))))
    call.page.push(`${dialog.type}: ${defuse(oneLine(maskUrls(dialog.message), 500))}`);
}
