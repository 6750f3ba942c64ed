import { logUnexpected } from "./faults.ts";
import { noteWindows } from "./last-session.ts";
import { Link, readPairing } from "./link.ts";
import { KnownRequests } from "./requests.ts";
import { savedFiles } from "./saved-files.ts";
import { type OwnedTab, SessionState } from "./state.ts";
import { agentOfGroup, FRONT_PAGE } from "./strays.ts";
import { AgentTabs } from "./tabs.ts";
import { ToolbarButton } from "./toolbar-button.ts";
import { answerTwins } from "./twin.ts";

// The extension's service worker. Chrome wakes it only for listeners that were added as it started.

const state = new SessionState();
const link = new Link();
const known = new KnownRequests(state);
const tabs = new AgentTabs(state, link, known);
const button = new ToolbarButton(state, link, tabs);
const loaded = state.load();
const adopt = () => loaded.then(() => tabs.adoptStrays()).catch(logUnexpected);

/** Ignores every tab that is not an agent's. */
function ifOwned(tabId: number | undefined, act: (tab: OwnedTab) => Promise<unknown>): void {
  const run = async () => {
    const tab = state.tabs.get(tabId ?? chrome.tabs.TAB_ID_NONE);
    if (tab) await act(tab);
  };
  loaded.then(run).catch(logUnexpected);
}

chrome.debugger.onEvent.addListener((source, method, params) => {
  tabs.sessions.onEvent(source, method, params);
  if (method.startsWith("Page.download"))
    ifOwned(source.tabId, async (tab) => tabs.onDownload(tab, method, params ?? {}));
});
chrome.debugger.onDetach.addListener(({ tabId }, reason) => ifOwned(tabId, (tab) => tabs.onDetached(tab, reason)));
chrome.tabs.onActivated.addListener((active) => tabs.placement.noteActive(active));
chrome.tabs.onRemoved.addListener((tabId) => {
  ifOwned(tabId, (tab) => tabs.release(tab));
  tabs.enforcement.noteClosed(tabId).catch(logUnexpected);
});
chrome.tabs.onReplaced.addListener((tabId, former) => ifOwned(former, (tab) => tabs.onReplaced(tab, tabId)));
// Chrome restores a group after it has started, or when the owner asks for it.
chrome.tabGroups.onUpdated.addListener(({ title }) => agentOfGroup(title) && adopt());
chrome.tabs.onUpdated.addListener((tabId, { groupId }) => {
  if (groupId === chrome.tabGroups.TAB_GROUP_ID_NONE) ifOwned(tabId, (tab) => tabs.onUngrouped(tab));
});
// A tab's own `openerTabId` names the window's active tab instead.
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) =>
  ifOwned(sourceTabId, (opener) => tabs.onPopup(opener, tabId)),
);
chrome.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
  ifOwned(tabId, (tab) => tabs.onNavigated(tab, frameId, url));
  if (url === FRONT_PAGE) adopt();
  if (frameId === 0) tabs.enforcement.noteFirstPage(tabId).catch(logUnexpected);
});
for (const event of [chrome.windows.onCreated, chrome.windows.onRemoved])
  event.addListener(() => loaded.then(() => noteWindows(state)).catch(logUnexpected));
chrome.runtime.onConnect.addListener((port) => button.connect(port));
answerTwins(async () => (await readPairing()).pairing !== undefined);

// These two start the worker again after Chrome has, or after it was ended.
chrome.runtime.onStartup.addListener(() => undefined);
chrome.alarms.onAlarm.addListener(() => undefined);
chrome.alarms.create("dial", { periodInMinutes: 0.1 }).catch(logUnexpected);

link.on("command", (message) => tabs.sessions.obey(message));
link.on("lost", () => tabs.stop().catch(logUnexpected));

adopt()
  .then(() => tabs.stop())
  .catch(logUnexpected)
  .then(() =>
    link.run({
      ...savedFiles,
      configure: (rules) => tabs.configure(rules),
      show: (toolbar) => button.show(toolbar),
      noteHost: (...host) => known.noteHost(...host),
      start: () => tabs.start(),
      stop: () => tabs.stop(),
      openTab: (agent) => tabs.open(agent),
      closeTab: (id) => tabs.close(state.withId(id)),
      releaseTab: (id) => tabs.release(state.withId(id)),
      reattachTab: (id) => tabs.reattach(state.withId(id)),
      noteTakeover: (id) => tabs.noteTakeover(state.withId(id)),
    }),
  );
