import { ignore } from "../errors.ts";
import { siteUrl } from "../policy/sites.ts";
import { parsePairing, type Toolbar } from "../protocol/extension.ts";
import { productTitle } from "../protocol/profile.ts";
import { type Remote, Rpc } from "../protocol/rpc.ts";
import { logUnexpected } from "./faults.ts";
import type { Link } from "./link.ts";
import type { SessionState } from "./state.ts";
import type { AgentTabs } from "./tabs.ts";
import type { ToolbarActions, ToolbarPage, ToolbarView } from "./toolbar-protocol.ts";

const NOTHING: Toolbar = { paused: false, agents: [], questions: [] };

/** The toolbar button's badge, and the worker's side of its popup. */
export class ToolbarButton {
  private toolbar = NOTHING;
  private badge?: string;
  private readonly pages = new Set<Remote<ToolbarPage>>();

  constructor(
    private readonly state: SessionState,
    private readonly link: Link,
    private readonly tabs: AgentTabs,
  ) {
    state.on("changed", () => this.show());
    link.on("changed", () => this.show());
  }

  show(toolbar = this.toolbar): void {
    const { problem, name, fromStore } = this.link;
    this.toolbar = problem ? NOTHING : toolbar;
    const { paused, agents, questions } = this.toolbar;
    const owners = Object.fromEntries([...this.state.tabs.values()].map(({ tabId, agent }) => [tabId, agent]));
    const profile = (this.link.name = this.toolbar.profile ?? name);
    const view: ToolbarView = { ...this.toolbar, profile, problem, fromStore, owners };
    // A popup may close at any moment.
    for (const page of this.pages) page.show(view).catch(ignore);

    const waiting = questions.length + agents.filter(({ waitsFor }) => waitsFor !== undefined).length;
    const text = waiting ? String(waiting) : paused ? "II" : this.state.tabs.size ? "on" : "";
    const title = productTitle(profile);
    if (text + title === this.badge) return;
    this.badge = text + title;
    chrome.action.setTitle({ title }).catch(logUnexpected);
    chrome.action.setBadgeText({ text }).catch(logUnexpected);
    chrome.action.setBadgeBackgroundColor({ color: waiting ? "#b3203f" : "#5b4bdb" }).catch(logUnexpected);
  }

  /** Only the extension's own pages may connect, and not its script in a web page. */
  connect(port: chrome.runtime.Port): void {
    if (port.sender?.origin !== location.origin) return port.disconnect();
    const rpc = new Rpc<ToolbarPage>((message) => port.postMessage(message), this.actions());
    port.onMessage.addListener((message) => rpc.receive(message));
    port.onDisconnect.addListener(() => this.pages.delete(rpc.remote) && rpc.close(new Error("The popup has closed.")));
    this.pages.add(rpc.remote);
    this.show();
  }

  private actions(): ToolbarActions {
    const { state, tabs } = this;
    const bridge = () => {
      if (!this.link.bridge) throw new Error("The bridge is not running.");
      return this.link.bridge;
    };
    return {
      pause: () => bridge().pause(),
      resume: (agent) => bridge().resume(agent),
      answer: (id, approved) => bridge().answer(id, approved),
      takeBack: (tabId) => tabs.release(state.tabs.get(tabId)),
      lend: async (tabId, agent) => {
        const { url = "" } = await chrome.tabs.get(tabId);
        if (!siteUrl(url)) throw new Error("Only a web page can be lent.");
        if (!state.tabs.has(tabId)) await tabs.lend(tabId, url, agent);
      },
      goTo: async (agent) => {
        const own = [...state.tabs.values()].filter((tab) => tab.agent === agent);
        const [latest] = own.sort((a, b) => b.usedAt - a.usedAt);
        if (latest) await tabs.placement.bringToFront(latest);
      },
      pair: async (pairing) => {
        if (!parsePairing(pairing)) throw new Error("That is not what pairing.txt holds. Copy its one line.");
        await chrome.storage.local.set({ pairing });
      },
    };
  }
}
