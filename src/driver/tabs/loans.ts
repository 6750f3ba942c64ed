import { BridgeError } from "../../errors.ts";
import type { Protocol } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { within } from "../../waiting.ts";
import { updateScript } from "./page-scripts.ts";
import type { Tab } from "./tab.ts";

const RETURN_MS = 1000;
/** Switching a domain off undoes all that was done through it. */
const UNDOING = ["Fetch.disable", "Network.disable", "Page.disable", "Runtime.disable"] as const;

const LENT_NOTE =
  "This tab is the owner's own, lent to you. Closing it gives it back, and navigating loses what they have entered.";

/** The entries that a tab's history had before the one that it was lent on. */
export type EarlierPages = Promise<Protocol.Page.NavigationEntry[]>;

const loans = new WeakMap<Tab, EarlierPages>();

export const isLent = (tab: Tab): boolean => loans.has(tab);

/** Whether a tab that this one opens now is the owner's. */
export const opensForOwner = (tab: Tab): boolean => isLent(tab) && !tab.takeover.agentHasGesture;

/** `earlier` is known where the tab has been lent before, and was only out of reach. */
export function beginLoan(tab: Tab, earlier?: EarlierPages): EarlierPages {
  const read = async () => {
    const { entries, currentIndex } = await tab.session.send("Page.getNavigationHistory");
    return entries.slice(0, currentIndex);
  };
  const before = earlier ?? read().catch((error) => logUnexpected(error) ?? []);
  loans.set(tab, before);
  tab.notes.add(LENT_NOTE);
  const shown = new Set([tab.url]);
  tab.navigation.on("committed", () => queueMicrotask(() => shown.add(tab.url)));
  // The page's own Back button leads there too, and Chrome cannot be kept from going.
  tab.session.on("Page.frameStartedNavigating", async ({ frameId, navigationType, url }) => {
    if (frameId !== tab.id || !/^(historyDifferent|restore)/.test(navigationType) || shown.has(url)) return;
    if ((await before).some((entry) => entry.url === url)) await giveBack(tab);
  });
  return before;
}

/** Throws if an entry of the tab's history is from before the loan. */
export async function checkHistory(tab: Tab, entryId: number): Promise<void> {
  if ((await loans.get(tab))?.some(({ id }) => id === entryId))
    throw new BridgeError(
      "no-history",
      "This tab is lent, and the pages before this one are the owner's.",
      "Navigate to an address instead.",
    );
}

/** Leaves a lent tab to its owner as it is, with nothing of ours at work in it. */
export async function giveBack(tab: Tab): Promise<void> {
  if (tab.closing || tab.gone) return;
  const { session, context } = tab;
  tab.advance("closing");
  tab.notes.add("A tab that the owner had lent has gone back to them, and stays open.");
  await tab.held.failAll();
  const expression = updateScript(context.state.pageKey, { paused: false, returned: true });
  const worlds = [...tab.frames.all.values()].flatMap(({ main }) => main ?? []);
  const steps = [
    ...worlds.map((world) =>
      world.session.send("Runtime.evaluate", { expression, uniqueContextId: world.context.uniqueId }),
    ),
    session.send("Emulation.setFocusEmulationEnabled", { enabled: false }),
    session.send("Page.setInterceptFileChooserDialog", { enabled: false }),
    session.send("Network.setBypassServiceWorker", { bypass: false }),
    session.send("Network.emulateNetworkConditionsByRule", { matchedNetworkConditions: [] }),
    session.send("Target.setAutoAttach", { autoAttach: false, waitForDebuggerOnStart: false }),
    ...UNDOING.map((method) => session.send(method)),
  ];
  await within(RETURN_MS, Promise.all(steps.map((step) => step.catch(logUnexpected))));
  await context.transport.dismiss(tab);
}
