import { ignore } from "../errors.ts";
import { Queue } from "../waiting.ts";
import type { OwnedTab, SessionState } from "./state.ts";
import { FRONT_PAGE, groupTitle } from "./strays.ts";

const COLOURS = ["purple", "cyan", "orange", "green", "pink", "blue", "yellow"] as const;

/** Where the agents' tabs are: in a window of their own that never takes the focus, with a group for each agent. */
export class Placement {
  private readonly steps = new Queue();
  /** The front tab of the agents' window, where that is known. */
  private activeTabId?: number;

  constructor(private readonly state: SessionState) {}

  /** Resolves to the new tab's id. */
  openBlank(): Promise<number> {
    return this.steps.run(async () => {
      const { state } = this;
      const open = () => chrome.tabs.create({ windowId: state.windowId, url: "about:blank", active: false });
      // The window goes with its last tab.
      let tab = state.windowId === undefined ? undefined : await open().catch(ignore);
      if (!tab) {
        // On a Mac a new window comes to the front whatever it is told, unless it begins minimised.
        const behind = (await chrome.runtime.getPlatformInfo()).os === "mac" ? { state: "minimized" as const } : {};
        const window = await chrome.windows.create({ url: FRONT_PAGE, focused: false, ...behind });
        state.windowId = window?.id;
        state.frontTabId = this.activeTabId = window?.tabs?.[0]?.id;
        tab = await open();
      }
      if (tab?.id === undefined) throw new Error("Chrome did not open a tab.");
      return tab.id;
    });
  }

  /** The owner may have taken that tab to a site. */
  private readonly isFrontPage = ({ id, url }: chrome.tabs.Tab): boolean =>
    id === this.state.frontTabId && !url?.startsWith("http");

  noteActive({ windowId, tabId }: { windowId: number; tabId: number }): void {
    if (windowId === this.state.windowId) this.activeTabId = tabId;
  }

  /** Chrome raises a window when its front tab is clicked, so agents work behind a page of ours unless the owner looks on. */
  keepBehind({ tabId }: OwnedTab): Promise<void> | undefined {
    const { windowId } = this.state;
    if (windowId === undefined || (this.activeTabId ?? tabId) !== tabId) return undefined;
    return this.steps.run(async () => {
      const window = await chrome.windows.get(windowId, { populate: true }).catch(ignore);
      this.activeTabId = window?.tabs?.find(({ active }) => active)?.id ?? chrome.tabs.TAB_ID_NONE;
      if (window?.focused || this.activeTabId !== tabId) return;
      const front = window?.tabs?.find(this.isFrontPage)?.id;
      if (front !== undefined) return void (await chrome.tabs.update(front, { active: true }));
      this.state.frontTabId = (await chrome.tabs.create({ windowId, url: FRONT_PAGE, index: 0 })).id;
      await this.state.save();
    });
  }

  /** After any grouping that is under way. */
  ungroup(tabId: number): Promise<void> {
    return this.steps.run(async () => {
      await Promise.all([chrome.tabs.ungroup(tabId), chrome.tabs.update(tabId, { autoDiscardable: true })]);
    });
  }

  /** Closes the window once only our own page is left in it. The last window stays, since Chrome would quit with it. */
  tidy(): Promise<void> {
    return this.steps.run(async () => {
      const { windowId } = this.state;
      const tabs = windowId === undefined ? [] : await chrome.tabs.query({ windowId });
      if (tabs.every(this.isFrontPage) && (await chrome.windows.getAll()).length > 1)
        await chrome.tabs.remove(tabs.flatMap(({ id }) => id ?? []));
    });
  }

  group(tab: OwnedTab): Promise<void> {
    return this.steps.run(async () => {
      if (this.state.tabs.get(tab.tabId) !== tab) return;
      // Chrome would otherwise unload a tab that nobody looks at, with its half-filled form.
      const { windowId } = (await chrome.tabs.update(tab.tabId, { autoDiscardable: false })) ?? {};
      const title = groupTitle(tab);
      const groups = await chrome.tabGroups.query({ windowId });
      const own = [...this.state.tabs.values()]
        .filter((other) => groupTitle(other) === title)
        .map(({ groupId }) => groupId);
      const groupId = groups.find(({ id }) => own.includes(id))?.id;
      const where = groupId === undefined ? { createProperties: { windowId } } : { groupId };
      tab.groupId = await chrome.tabs.group({ tabIds: tab.tabId, ...where });
      const color = COLOURS[Object.keys(this.state.rules.agents).indexOf(tab.agent) % COLOURS.length];
      if (groupId === undefined) await chrome.tabGroups.update(tab.groupId, { title, color });
      await this.state.save();
    });
  }

  async bringToFront({ tabId }: OwnedTab): Promise<void> {
    const tab = await chrome.tabs.update(tabId, { active: true });
    if (tab) await chrome.windows.update(tab.windowId, { focused: true });
  }
}
