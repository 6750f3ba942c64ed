import { BridgeError } from "../../errors.ts";
import { mayVisit } from "../../policy/sites.ts";
import { defuse } from "../../text.ts";
import type { Arguments } from "../../tools/table.ts";
import type { CallContext } from "../calls/call-context.ts";
import { admit } from "../network/admission.ts";
import type { Request } from "../network/request.ts";
import { closeTab } from "../tabs/closing.ts";
import { checkHistory, isLent } from "../tabs/loans.ts";
import type { Tab } from "../tabs/tab.ts";
import { titleOf } from "../tabs/title.ts";
import { addressOf } from "../view/render.ts";
import { READ_MS, RESERVE_MS } from "../wait/durations.ts";
import type { Acted } from "./acted.ts";
import { permitAddress, permitWords } from "./own-words.ts";

async function checkFree(call: CallContext): Promise<void> {
  const { tab } = call;
  if (tab.dialogs.open || tab.navigation.warning !== undefined) throw call.obstacle();
  // Leaving would cancel a download that came as a navigation.
  if (tab.navigation.pending && tab.downloads.active) throw call.busy();
}

/** The address has been through `webAddress` on the bridge. */
export async function navigate(call: CallContext, { url }: Arguments<"browser_navigate">): Promise<Acted> {
  const { tab } = call;
  await checkFree(call);
  await permitAddress(call, url);
  await admit(tab, url);
  let failure: string | undefined;
  tab.baseline.leavePage();
  tab.navigation.reset(url);
  await call.send(async () => {
    const answer = await tab.session.send("Page.navigate", { url });
    failure = answer.isDownload ? undefined : answer.errorText;
  });
  const lateFailure = (): BridgeError | undefined => {
    if (!failure || failure === "net::ERR_ABORTED" || /HTTP_RESPONSE_CODE|AUTH/.test(failure)) return undefined;
    const next =
      failure === "net::ERR_SSL_PROTOCOL_ERROR"
        ? "It was tried with https. If the site has only http, begin the address with http://."
        : "Check the address. It is opened from the owner's desktop.";
    return new BridgeError("navigation-failed", `The page could not be loaded (${failure}).`, next);
  };
  return { showing: "view", lateFailure };
}

export async function navigateBack(call: CallContext): Promise<Acted> {
  const { tab } = call;
  await checkFree(call);
  const { entries, currentIndex } = await tab.session.send("Page.getNavigationHistory");
  const entry = entries[currentIndex - 1];
  if (!entry) throw new BridgeError("no-history", "This tab has no earlier page.", "Navigate to an address instead.");
  await checkHistory(tab, entry.id);
  await admit(tab, entry.url);
  const before = tab.url;
  tab.baseline.leavePage();
  tab.navigation.reset(entry.url);
  await call.send(() => tab.session.send("Page.navigateToHistoryEntry", { entryId: entry.id }));
  await tab.until(() => tab.navigation.pending || tab.dialogs.open || tab.url !== before, 500);
  return { showing: "view" };
}

export async function handleDialog(
  call: CallContext,
  { accept, promptText }: Arguments<"browser_handle_dialog">,
): Promise<Acted> {
  const { tab } = call;
  const dialog = tab.dialogs.open;
  if (!dialog)
    throw new BridgeError("no-dialog", "No dialog is open: the owner may have answered it.", "Take a snapshot.");
  if (accept && (dialog.type === "confirm" || dialog.type === "prompt")) {
    tab.checkVisitable();
    call.checkWritable();
  }
  if (accept && promptText)
    await permitWords(call, [...tab.frames.all.values()].find(({ url }) => url === dialog.url) ?? tab.frames.top);
  if (dialog.type === "beforeunload" && !accept) tab.navigation.abandon();
  await call.send(() => tab.dialogs.answer(accept, promptText));
  return { showing: "changes" };
}

async function listTabs(call: CallContext): Promise<undefined> {
  const tabs = call.tabs.of(call.request.agent);
  const describe = async (tab: Tab, index: number): Promise<string> => {
    const what = mayVisit(tab.verdict())
      ? `${defuse(await titleOf(tab))} · ${addressOf(tab.url)}`
      : "(a page that you may not see)";
    const more = `${isLent(tab) ? " · lent by the owner" : ""}${tabs.length > 1 ? ` · tab ${tab.name}` : ""}`;
    return `${index}${tab === call.currentTab ? " (current)" : ""}: ${what}${more}`;
  };
  call.page.push(...(await Promise.all(tabs.map(describe))));
  if (!tabs.length) call.notes.push("You have no open tab.");
}

/** Gives a tab's files and writes time to finish, and says so if closing it will cut one off. */
async function letFinish(call: CallContext, tab: Tab): Promise<void> {
  const open = () =>
    tab.causes.lastStep?.requests.filter((one) => one.open && !one.held && one.needed && !one.thirdParty) ?? [];
  // Chrome may never report the end of a popup's first page, so the tab's own navigation speaks for that.
  const mayBeFile = ({ type, isPage }: Request) => (isPage ? tab.navigation.pending : type === "Document");
  const matters = () =>
    tab.downloads.active || open().some((one) => (one.writes && one.cause.action) || mayBeFile(one));
  const isLate = () => !tab.downloads.active && open().every(({ overdue }) => overdue);
  await tab.until(() => !matters() || isLate() || tab.gone, Math.min(READ_MS, call.remaining - RESERVE_MS * 3));
  if (matters()) call.notes.push("Closing the tab cut off a load, which may have been a file or a write.");
}

async function close(call: CallContext, tabs: Tab[]): Promise<void> {
  await Promise.all(tabs.map((tab) => letFinish(call, tab)));
  call.checkWanted();
  const closing = call.outcome.begin();
  await Promise.all(tabs.map((tab) => closeTab(tab)));
  closing.confirm();
  call.notes.push(...new Set(tabs.flatMap(({ notes }) => notes.take())));
  const current = call.lane.tab;
  if (!current?.gone) return;
  call.lane.tab = call.tabs.find(current.opener?.id);
  if (call.lane.course !== "pinned") call.lane.tab ??= call.freeTab();
}

export async function manageTabs(
  call: CallContext,
  { action, index, url }: Arguments<"browser_tabs">,
): Promise<Acted | undefined> {
  if (action === "list") return listTabs(call);
  if (action === "new") {
    const previous = call.lane.tab;
    const tab = await call.tabs.create(call.request.agent);
    call.moveTo(tab);
    try {
      const acted = await tab.queue.run(async () => (url ? navigate(call, { url }) : listTabs(call)));
      call.notes.push(`To stay in this tab while others open theirs, pass tab: "${tab.name}".`);
      return acted;
    } catch (error) {
      if (call.outcome.sentAt !== undefined) throw error;
      call.lane.tab = previous;
      await closeTab(tab);
      throw error;
    }
  }
  const named = action === "close" || call.request.tab !== undefined ? call.lane.tab : undefined;
  const tab = index === undefined ? named : call.tabs.of(call.request.agent)[index];
  if (!tab)
    throw new BridgeError(
      "tab-gone",
      index === undefined ? "No tab was named." : `You have no tab ${index}.`,
      "Give an index or a tab from the list.",
    );
  if (action === "close") return close(call, [tab]).then(() => listTabs(call));
  call.moveTo(tab);
  return { showing: "view" };
}

export async function closeAll(call: CallContext): Promise<void> {
  const tabs = call.request.tab === undefined ? call.tabs.of(call.request.agent) : [call.tab];
  await close(call, tabs);
  call.lane.lostTabId = undefined;
  call.notes.push(`Closed ${tabs.filter((tab) => !isLent(tab)).length} tab(s).`);
}
