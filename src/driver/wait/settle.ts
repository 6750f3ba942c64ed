import type { Stake } from "../../protocol/page.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Doc } from "../tabs/document.ts";
import type { Tab } from "../tabs/tab.ts";
import type { Finding } from "../view/findings.ts";
import { type WholeReading, withFrames } from "../view/reading.ts";
import type { Reason } from "./reasons.ts";
import { wait } from "./wait.ts";

const VIEW = { mode: "view" } as const;

export interface Settled {
  findings: Finding[];
  /** Why the page is still busy. */
  left: Reason[];
  /** Our script swallowed the press, which would have landed on something else. */
  missed?: boolean;
  /** Whether the input has changed anything in its document. Undefined where that cannot be told. */
  changed?: boolean;
  failure?: unknown;
  /** The page at rest, where it was asked for and can be read. */
  view?: { doc: Doc; reading: WholeReading };
}

/** The newest tab that the call has opened and that is not just for a file. */
function popupOf({ tab, outcome, request }: CallContext): Tab | undefined {
  // One that opens during a navigation is a late answer to an earlier call.
  if (outcome.sentAt === undefined || request.tool === "browser_navigate") return undefined;
  // One that got past the guard is being closed, unless it turns out to show an allowed site.
  const isKept = (popup: Tab) => tab.popups.wasReleased(popup) || (!popup.isBlankPopup && popup.mayVisit());
  return tab.popups.unreported.findLast((popup) => !popup.gone && !popup.downloads.active && isKept(popup));
}

/** Follows a popup that the action opened, or a tab that has come back, and returns to the opener of one that has closed. */
async function changeTab(call: CallContext): Promise<Finding[] | undefined> {
  const { tab, tabs } = call;
  const successor = tab.gone && (await tabs.successorOf(tab));
  const opener = tab.gone && tabs.find(tab.opener?.id);
  const popup = popupOf(call);
  if (successor) {
    call.moveTo(successor);
    return [];
  }
  if (opener) {
    call.moveTo(opener);
    if (tab.isBlankPopup) return [];
    opener.baseline.forget();
    return tab.url.startsWith("blob:") ? [] : [{ kind: "popup-closed" }];
  }
  if (!popup) return undefined;
  await tabs.instrumented(popup);
  tab.popups.report([popup]);
  call.moveTo(popup);
  return [
    {
      kind: "popup-followed",
      tab: popup.name,
      index: tabs.of(tab.agent).indexOf(popup),
      openersNotes: tab.notes.take(),
    },
  ];
}

function unfinished({ tab: { held, downloads, dialogs }, outcome }: CallContext): Finding[] {
  const { count, coming } = downloads.takeHeldBack(outcome.sentAt ?? performance.now());
  const findings: Finding[] = [];
  if (held.waiting) findings.push({ kind: "approval-pending" });
  if (count) findings.push({ kind: coming ? "downloads-coming" : "downloads-held", count });
  if (dialogs.chooser) findings.push({ kind: "file-chooser" });
  return findings;
}

async function run(
  call: CallContext,
  acted: Doc | undefined,
  reads: boolean,
  findings: Finding[],
): Promise<Omit<Settled, "findings">> {
  const stake: Stake = reads && call.request.render !== "none" ? "view" : "action";
  // A popup that shows a page is gone to at once, since its opener may wait for it to be done.
  const showsPage = async () => popupOf(call)?.isBlankPopup === false && popupOf(call)?.mayVisit();
  const last = { read: reads ? VIEW : undefined };
  const { left, missed, changed, read } = await wait(call, { stake, doc: acted, last, enough: showsPage });
  if (missed) return { left, missed };
  const moved = await changeTab(call);
  if (moved) {
    findings.push(...moved);
    return { ...(await run(call, undefined, reads, findings)), changed: true };
  }
  const { tab } = call;
  const { navigation } = tab;
  if (navigation.refusal) return { left: [], failure: navigation.refusal };
  if (navigation.crashed || navigation.warning !== undefined) return { left: [], failure: call.obstacle() };
  if (navigation.pending && tab.held.holdsPage) return { left: [], failure: call.busy() };
  if (tab.gone || tab.dialogs.open) {
    if (tab.gone) findings.push({ kind: "tab-gone" });
    return { left: [] };
  }
  findings.push(...unfinished(call));
  const view = read && { doc: read.doc, reading: await call.ask(withFrames(tab, read.doc, read.reading, VIEW)) };
  return { left, view, changed: acted?.frame.doc === acted ? changed : true };
}

/** Waits until the page has dealt with an action on `acted`. With `reads`, it is read in the same round trip. */
export async function settle(call: CallContext, acted: Doc | undefined, reads: boolean): Promise<Settled> {
  const findings: Finding[] = [];
  const result = await run(call, acted, reads, findings).catch((failure) => ({ failure, left: [] }));
  return { ...result, findings };
}
