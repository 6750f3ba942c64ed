import { floorOf, isStopped } from "../policy/floor.ts";
import { siteUrl } from "../policy/sites.ts";
import type { FloorRule, RequestKind } from "../protocol/floor.ts";
import type { Limits } from "../protocol/rules.ts";
import { Queue } from "../waiting.ts";
import { type ChromeRule, chromeRules, withinLimits } from "./chrome-rules.ts";
import { logUnexpected } from "./faults.ts";
import { GESTURE_MS } from "./focus.ts";
import { Lingering } from "./lingering.ts";
import type { OwnedTab, SessionState } from "./state.ts";

/** The gate itself stops a tab's own navigation, which leaves the tab on its page, and it holds writes. */
const BESIDE_THE_GATE: RequestKind[] = ["read"];
const WITHOUT_THE_GATE: RequestKind[] = ["page", "read", "write"];
const ABOVE_THE_FLOOR = 10_000;
const WRITES: RequestKind[] = ["write"];
const NO_WRITES: FloorRule[] = [{ priority: ABOVE_THE_FLOOR, stops: WRITES }];
const UNLIMITED: Limits = { readOnly: false, sites: [] };
const REVOKED: Limits = { readOnly: true, sites: [] };
/** Chrome lets a request outlive its frame for this long. */
const KEEPALIVE_MS = 35_000;

/** Keeps Chrome's own request rules in line with the owner's, for the agents' tabs and what they leave behind. */
export class Enforcement {
  /** The sites whose rules Chrome cannot take exactly, and where it therefore stops more. */
  coarse: string[] = [];
  private readonly updates = new Queue();
  private applied?: string;
  private readonly refresh = () => this.update().catch(logUnexpected);
  /** The pages that have just had an agent's input and may open a popup, each as its domain and its agent. */
  private readonly openers = new Lingering(GESTURE_MS, this.refresh);
  /** Has a member while some tab is at work, or has just lost its frames. */
  private readonly restless = new Lingering(KEEPALIVE_MS, this.refresh);
  /** The tabs that are past their first request, for as long as a popup may open. */
  private started?: Promise<Set<number>>;

  constructor(
    private readonly state: SessionState,
    private readonly isGuarded: (tab: OwnedTab) => boolean,
    /** The domains of the frames in the agents' tabs. */
    private readonly framed: () => string[],
  ) {}

  /** Resolves once Chrome has the rules as they should be now. */
  async update(): Promise<void> {
    await this.updates.run(async () => {
      const { rules, coarse } = await withinLimits([
        ...this.forTabs(),
        ...this.forNoTab(),
        ...this.asFromAddressBar(),
        ...(await this.forPopups()),
      ]);
      this.coarse = coarse;
      const text = JSON.stringify(rules);
      if (text === this.applied) return;
      const removeRuleIds = (await chrome.declarativeNetRequest.getSessionRules()).map(({ id }) => id);
      const addRules = rules.map((rule, index) => ({ ...rule, id: index + 1 }));
      await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds, addRules });
      this.applied = text;
    });
  }

  /**
   * A popup's first request leaves before anything knows of its tab, so its rules must be there before the input.
   * `ready` resolves once they are. A busy page takes its input late, so their time runs from the call of `handled`.
   */
  expectPopups({ agent }: OwnedTab, domains: string[]): { ready?: Promise<void>; handled: () => void } {
    const { isNews, release } = this.openers.hold(domains.map((domain) => `${domain} ${agent}`));
    return { ready: isNews ? this.update() : undefined, handled: release };
  }

  /** An agent's tab is being used or is changing, so one of its frames may go. Resolves once that is provided for. */
  expectOrphans(): Promise<void> | undefined {
    const { isNews, release } = this.restless.hold(["any"]);
    release();
    return isNews ? this.update() : undefined;
  }

  /** Chrome announces a new tab before it says whose popup that is, so the popup rules leave one out only from its first page on. */
  async noteFirstPage(tabId: number): Promise<void> {
    const started = await this.started;
    if (!started || started.has(tabId)) return;
    started.add(tabId);
    await this.update();
  }

  async noteClosed(tabId: number): Promise<void> {
    (await this.started)?.delete(tabId);
  }

  private forTabs(): ChromeRule[] {
    const { state } = this;
    const { policy } = state.rules;
    const bound: Array<{ floor: FloorRule[]; kinds: RequestKind[]; tabId: number }> = [];
    const add = (floor: FloorRule[], kinds: RequestKind[], tabId: number) => bound.push({ floor, kinds, tabId });
    for (const tab of state.tabs.values()) {
      const [limits, takenOver, guarded] = [
        state.limitsOf(tab) ?? REVOKED,
        state.isTakenOver(tab),
        this.isGuarded(tab),
      ];
      add(floorOf(policy, limits, takenOver), guarded ? BESIDE_THE_GATE : WITHOUT_THE_GATE, tab.tabId);
      // A write also falls under the rule of the page that sends it.
      if (!guarded && isStopped("write", siteUrl(tab.url)?.href ?? "about:blank", policy, limits, takenOver))
        add(NO_WRITES, WRITES, tab.tabId);
    }
    return [...Map.groupBy(bound, ({ floor }) => floor)].flatMap(([floor, alike]) =>
      [...Map.groupBy(alike, ({ kinds }) => kinds)].flatMap(([kinds, tabs]) =>
        chromeRules(floor, kinds, { tabIds: tabs.map(({ tabId }) => tabId) }),
      ),
    );
  }

  /**
   * Once Chrome has deleted a frame, its late requests belong to no tab, as those of the owner's service workers do. So
   * only requests from one site to another are bound, and while the agents rest only those of their frames' sites.
   */
  private forNoTab(): ChromeRule[] {
    const initiatorDomains = this.restless.size ? undefined : this.framed();
    if (initiatorDomains?.length === 0) return [];
    return chromeRules(floorOf(this.state.rules.policy, UNLIMITED), BESIDE_THE_GATE, {
      tabIds: [chrome.tabs.TAB_ID_NONE],
      domainType: "thirdParty",
      initiatorDomains,
      excludedInitiatorDomains: [chrome.runtime.id],
    });
  }

  /** Chrome takes the extension for another site that has led there, and some sites turn such visitors away. */
  private asFromAddressBar(): ChromeRule[] {
    const tabIds = [...this.state.tabs.keys()];
    const requestHeaders = [{ header: "sec-fetch-site", operation: "set", value: "none" } as const];
    const rule: ChromeRule = {
      priority: ABOVE_THE_FLOOR,
      action: { type: "modifyHeaders", requestHeaders },
      condition: { tabIds, initiatorDomains: [chrome.runtime.id], resourceTypes: ["main_frame"] },
    };
    return tabIds.length ? [rule] : [];
  }

  private async forPopups(): Promise<ChromeRule[]> {
    const { tabs, rules } = this.state;
    if (!this.openers.size) this.started = undefined;
    else this.started ??= chrome.tabs.query({}).then((all) => new Set(all.flatMap(({ id }) => id ?? [])));
    const started = await this.started;
    if (!started) return [];
    const excludedTabIds = [...new Set([chrome.tabs.TAB_ID_NONE, ...started, ...tabs.keys()])];
    return Object.entries(rules.agents).flatMap(([agent, limits]) => {
      const initiatorDomains = this.openers.keys().flatMap((key) => {
        const domain = key.slice(0, key.indexOf(" "));
        return key === `${domain} ${agent}` ? [domain] : [];
      });
      const scope = { initiatorDomains, excludedTabIds };
      return initiatorDomains.length ? chromeRules(floorOf(rules.policy, limits), ["page"], scope) : [];
    });
  }
}
