import { logUnexpected } from "../../protocol/faults.ts";
import { sleep, within } from "../../waiting.ts";
import type { Doc } from "./document.ts";
import { giveBack, isLent } from "./loans.ts";
import type { Tab } from "./tab.ts";

const LEAVING = `location.replace("about:blank")`;
const LEAVE_MS = 1000;
/** A page's last requests reach the interceptor a moment after it has gone. */
const LAST_REQUESTS_MS = 150;

/** Started from inside, a page has run its last handlers by the time that the blank one is there. */
function leaveFromInside({ session, context }: Doc): Promise<unknown> {
  return session.send("Runtime.evaluate", { expression: LEAVING, uniqueContextId: context.uniqueId });
}

/** Whether the tab's page made way for a blank one in time. */
async function leave(tab: Tab, go: () => Promise<unknown>): Promise<boolean> {
  const { page } = tab.traffic;
  go().catch(logUnexpected);
  return tab.until(() => tab.gone || tab.traffic.page !== page, LEAVE_MS);
}

/** Empties a tab while it is still guarded. */
async function empty(tab: Tab): Promise<void> {
  const { session, dialogs } = tab;
  const answer = () => dialogs.answer(dialogs.open?.type === "beforeunload").catch(logUnexpected);
  dialogs.on("opened", answer);
  if (dialogs.open) await answer();
  const top = tab.navigation.pending ? undefined : tab.frames.top.doc;
  const fromOutside = () => session.send("Page.navigate", { url: "about:blank" });
  if (!(await leave(tab, top ? () => leaveFromInside(top) : fromOutside))) {
    await within(LEAVE_MS, session.send("Runtime.terminateExecution").catch(logUnexpected));
    await leave(tab, fromOutside);
  }
  await sleep(LAST_REQUESTS_MS);
}

/**
 * Closes a tab. Chrome lets a closing page's `pagehide` requests out past the debugger, along with any `keepalive`
 * request that is paused. So the page is left first. A lent tab goes back to its owner instead.
 */
export async function closeTab(tab: Tab): Promise<void> {
  if (isLent(tab)) await giveBack(tab);
  else if (!tab.closing && !tab.gone) {
    tab.advance("closing");
    await tab.held.failAll();
    if (!tab.navigation.crashed && tab.navigation.warning === undefined) await empty(tab);
    await tab.held.failAll();
    await tab.context.transport.closeTab(tab.id);
  }
  await tab.until(() => tab.gone, 5000);
}
