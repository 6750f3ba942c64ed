import { BridgeError, messageOf } from "../../errors.ts";
import type { Report } from "../../protocol/driver.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { uncertain } from "../../protocol/result.ts";
import { aboutPagesOwn } from "../network/write-story.ts";
import { PageRefusal } from "../tabs/document.ts";
import type { Tab } from "../tabs/tab.ts";
import { showDialog } from "../view/render.ts";
import { type CallContext, withRefs } from "./call-context.ts";
import { stepFactsOf } from "./program-facts.ts";

/** Adds what has happened in the tab that the agent has not been told yet. */
function addNews(call: CallContext, tab: Tab, failure: unknown): void {
  const { notes, page, tabs } = call;
  notes.push(...tab.notes.take());
  notes.push(...aboutPagesOwn(tab, call.step, notes));
  const refusal = tab.navigation.takeRefusal();
  if (refusal && refusal !== failure) notes.push(`A navigation was stopped. ${refusal.code}: ${refusal.message}`);
  for (const popup of tab.popups.report())
    notes.push(
      `The page opened tab ${tabs.of(tab.agent).indexOf(popup)}. Go there with browser_tabs, or pass tab: "${popup.name}".`,
    );
  if (call.request.render !== "none") page.push(...tab.baseline.takeAlerts(page));
  showDialog(call, failure === undefined);
  if (failure instanceof PageRefusal && failure.about && failure.doc)
    page.push(withRefs(tab, failure.doc, failure.about));
}

function errorOf(failure: unknown): BridgeError | undefined {
  if (failure === undefined || failure instanceof BridgeError) return failure;
  logUnexpected(failure);
  return new BridgeError("failed", `The browser said: ${messageOf(failure)}.`);
}

/** What the bridge is told of a call that has ended, with `failure` or without. */
export function reportOf(call: CallContext, failure: unknown): Report {
  const { notes, page, lane, context, request } = call;
  const tab = lane.tab?.limits.paused ? undefined : lane.tab;
  if (tab) addNews(call, tab, failure);
  else if (lane.tab && page.splice(0).length)
    notes.push("The browser was paused during this call, so the page is not shown.");

  const dropped = lane.tab?.held.droppedByPause;
  const lostWrite =
    dropped && dropped.at >= (call.outcome.sentAt ?? Number.POSITIVE_INFINITY) ? dropped.error : undefined;
  let error = errorOf(failure) ?? lostWrite;
  const outcome = call.outcome.word(error !== undefined);
  if (outcome === "uncertain" && error?.code !== "uncertain")
    error = uncertain(error?.message ?? "Chrome did not confirm an input.");
  const { facts } = call;
  const program = request.program && tab && stepFactsOf(call, tab);
  return {
    ...facts,
    program,
    halted: tab?.dialogs.open
      ? "dialog"
      : tab?.held.unsentSince(call.outcome.sentAt ?? Number.POSITIVE_INFINITY)
        ? "held"
        : facts.halted,
    outcome,
    notes,
    page,
    nextRef: context.nextRef(request.agent),
    url: tab?.url,
    tab: lane.tab?.gone ? undefined : lane.tab?.name,
    severalTabs: call.tabs.of(request.agent).length > 1,
    error: error && { code: error.code, message: error.message },
  };
}
