import { Emitter } from "../events.ts";
import type { AgentState } from "../protocol/driver.ts";
import type { ExtensionState } from "../protocol/extension.ts";
import { logUnexpected } from "./faults.ts";

/** A tab that belongs to an agent. */
export interface OwnedTab {
  tabId: number;
  agent: string;
  /** Tells the agent's grant from a later one of the same name. Undefined until the bridge has said which that is. */
  grant?: string;
  lent: boolean;
  url: string;
  usedAt: number;
  groupId?: number;
  /** Chrome's target id, once it has been attached to. */
  id?: string;
  /** The pause during which the owner took it over. */
  takenIn?: number;
}

interface Stored {
  tabs: OwnedTab[];
  rules: ExtensionState;
  windowId?: number;
  frontTabId?: number;
  ownerLeft?: { at: number; windowId?: number };
}

const NO_RULES: ExtensionState = {
  policy: { default: "deny", rules: [], once: [], ownPorts: [] },
  agents: {},
  pageKey: "",
};

/** What outlasts the worker and the bridge. Chrome keeps it in memory until it quits, as it does the tabs' ids. */
export class SessionState extends Emitter<{ changed: [] }> {
  readonly tabs = new Map<number, OwnedTab>();
  rules = NO_RULES;
  /** The agents' window, and the tab of our own page in it. */
  windowId?: number;
  frontTabId?: number;

  /** When the owner closed their last window in Chrome's session before this one, if the agents' was open then. */
  ownerLeft: Stored["ownerLeft"];

  async load(): Promise<void> {
    const stored: Array<Partial<Stored>> = await Promise.all([
      chrome.storage.local.get(["rules", "ownerLeft"]),
      chrome.storage.session.get(),
    ]);
    const { tabs = [], rules = NO_RULES, windowId, frontTabId }: Partial<Stored> = Object.assign({}, ...stored);
    if (!stored[1]?.tabs) this.ownerLeft = stored[0]?.ownerLeft;
    for (const tab of tabs) this.tabs.set(tab.tabId, tab);
    Object.assign(this, { rules, windowId, frontTabId });
  }

  /** The rules also outlast Chrome, so that they hold for the tabs that it restores before the bridge is there. */
  configure({ policy, agents, pageKey }: ExtensionState): void {
    // An unchanged policy keeps its compiled floor.
    const isSame = JSON.stringify(policy) === JSON.stringify(this.rules.policy);
    this.rules = { policy: isSame ? this.rules.policy : policy, agents, pageKey };
    for (const tab of this.tabs.values()) tab.grant ??= agents[tab.agent]?.grant ?? "";
    chrome.storage.local.set({ rules: this.rules }).catch(logUnexpected);
  }

  async save(): Promise<void> {
    this.emit("changed");
    const { rules, windowId, frontTabId } = this;
    await chrome.storage.session.set({ tabs: [...this.tabs.values()], rules, windowId, frontTabId });
  }

  withId(id: string): OwnedTab | undefined {
    return [...this.tabs.values()].find((tab) => tab.id === id);
  }

  /** Undefined where the grant that the tab was opened under has gone. */
  limitsOf({ agent, grant }: OwnedTab): AgentState | undefined {
    const limits = Object.hasOwn(this.rules.agents, agent) ? this.rules.agents[agent] : undefined;
    return limits?.grant === grant ? limits : undefined;
  }

  isTakenOver(tab: OwnedTab): boolean {
    const limits = this.limitsOf(tab);
    return limits?.paused === true && (limits.takenOver || tab.takenIn === limits.pauses);
  }
}
