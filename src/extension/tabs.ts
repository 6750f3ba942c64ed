import { ignore, messageOf } from "../errors.ts";
import { siteUrl } from "../policy/sites.ts";
import { type CdpMessage, isBarred } from "../protocol/cdp.ts";
import type { AnnouncedTab, ExtensionState } from "../protocol/extension.ts";
import { Queue, sleep } from "../waiting.ts";
import { Enforcement } from "./enforcement.ts";
import { logUnexpected } from "./faults.ts";
import { GESTURE_MS, OwnersFocus } from "./focus.ts";
import { evictForeignFrames } from "./foreign-frames.ts";
import { restoreOwnersWindow } from "./last-session.ts";
import type { Link } from "./link.ts";
import { Placement } from "./placement.ts";
import type { KnownRequests } from "./requests.ts";
import { Sessions } from "./sessions.ts";
import { standDown } from "./stand-down.ts";
import type { OwnedTab, SessionState } from "./state.ts";
import { findStrays } from "./strays.ts";

const RETRY_MS = 500;
/** A request that passed Chrome's earlier rules is reported as paused a moment later. */
const LAST_PAUSES_MS = 100;
/** A tab that is being dragged, or closed, leaves its group for a moment. */
const DRAG_MS = 500;

/** Which tabs are the agents', and whether the debugger is attached to them. */
export class AgentTabs {
  readonly sessions: Sessions;
  readonly enforcement: Enforcement;
  readonly placement: Placement;
  /** Whether a driver is there. */
  private running = false;
  /** The tabs whose requests the driver is intercepting. */
  private readonly guarded = new Set<number>();
  private readonly retrying = new Set<number>();
  private readonly domains = new Map<number, { all: Set<string>; framed: Set<string> }>();
  private readonly focus = new OwnersFocus();
  private readonly turns = new Queue();
  private readonly inputs = new Queue();
  private waitingInputs = 0;

  constructor(
    private readonly state: SessionState,
    private readonly link: Link,
    known: KnownRequests,
  ) {
    this.sessions = new Sessions(link, known, (...command) => this.deliver(...command));
    this.enforcement = new Enforcement(
      state,
      ({ tabId }) => this.guarded.has(tabId),
      () => [...new Set([...this.domains.values()].flatMap(({ framed }) => [...framed]))],
    );
    this.placement = new Placement(state);
  }

  async configure(rules: ExtensionState): Promise<string[]> {
    this.state.configure(rules);
    if (!this.running) await this.dropOrphans();
    await this.commit();
    return this.enforcement.coarse;
  }

  start(): Promise<void> {
    return this.turns.run(async () => {
      await this.detachAll();
      this.running = true;
      for (const tab of [...this.state.tabs.values()]) await this.handOver(tab);
    });
  }

  stop(): Promise<void> {
    return this.turns.run(() => this.detachAll());
  }

  async open(agent: string): Promise<AnnouncedTab> {
    const tab = this.own(await this.placement.openBlank(), agent, false);
    return this.attach(tab).catch(async (error) => {
      await this.close(tab);
      throw error;
    });
  }

  async lend(tabId: number, url: string, agent: string): Promise<void> {
    const tab = Object.assign(this.own(tabId, agent, true), { url });
    await (this.running ? this.handOver(tab) : this.commit());
    await this.link.bridge?.wake();
  }

  async close(tab?: OwnedTab): Promise<void> {
    if (!tab) return;
    // Chrome keeps a group that closes among the owner's saved ones, and deletes one that is emptied.
    await this.placement.ungroup(tab.tabId).catch(logUnexpected);
    await chrome.tabs.remove(tab.tabId).catch(logUnexpected);
  }

  /** Makes a tab an ordinary one. */
  async release(tab?: OwnedTab): Promise<void> {
    if (!tab) return;
    const { tabId } = tab;
    this.state.tabs.delete(tabId);
    this.forgetDomains(tab);
    await this.lose(tab, false);
    await chrome.debugger.detach({ tabId }).catch(ignore);
    standDown(tabId, this.state.rules.pageKey);
    await Promise.all([this.placement.ungroup(tabId).catch(logUnexpected), this.commit()]);
    await this.placement.tidy().catch(logUnexpected);
  }

  /** The driver could not guard it, so Chrome's rules do until it is offered again. */
  async reattach(tab?: OwnedTab): Promise<void> {
    if (!tab) return;
    await Promise.all([this.lose(tab, false), this.enforcement.update()]);
    await sleep(RETRY_MS);
    await this.handOver(tab);
  }

  async noteTakeover(tab?: OwnedTab): Promise<void> {
    if (tab) tab.takenIn = this.state.limitsOf(tab)?.pauses;
    await this.commit();
  }

  async onPopup(opener: OwnedTab, tabId: number): Promise<void> {
    // With a driver there, it tells the owner's popups from the agent's.
    if (opener.lent && !this.running && Date.now() > opener.usedAt + GESTURE_MS) return;
    const tab = Object.assign(this.own(tabId, opener.agent, false), { grant: opener.grant, takenIn: opener.takenIn });
    if (!this.state.isTakenOver(opener)) this.focus.giveBack(tabId).catch(logUnexpected);
    await (this.running ? this.handOver(tab, opener) : this.commit());
  }

  onDownload(tab: OwnedTab, method: string, { state }: { state?: string }): Promise<void> | undefined {
    const begins = method === "Page.downloadWillBegin";
    if (begins) this.focus.note();
    return (begins || state === "completed") && !this.state.isTakenOver(tab)
      ? this.focus.giveBack(tab.tabId)
      : undefined;
  }

  async onNavigated(tab: OwnedTab, frameId: number, url: string): Promise<void> {
    if (frameId === 0) this.forgetDomains(tab);
    this.noteDomain(tab, frameId, url);
    if (frameId !== 0) return this.enforcement.update();
    tab.url = url;
    await (this.guarded.has(tab.tabId) ? this.state.save() : this.commit());
  }

  /** Chrome has unloaded the tab, which gives it another id. */
  async onReplaced(tab: OwnedTab, tabId: number): Promise<void> {
    const losing = this.lose({ ...tab }, true);
    this.state.tabs.delete(tab.tabId);
    this.forgetDomains(tab);
    this.state.tabs.set(tabId, Object.assign(tab, { tabId }));
    await Promise.all([losing, this.commit()]);
    await this.handOver(tab);
  }

  /** Takes in the tabs of our groups that are not known: those from before an upgrade, or from Chrome's last session. */
  adoptStrays(): Promise<void> {
    return this.turns.run(async () => {
      const { windowId } = this.state;
      const strays = await findStrays(this.state);
      for (const tab of strays) this.state.tabs.set(tab.tabId, tab);
      if (strays.length) await this.commit();
      if (this.state.windowId !== windowId) await restoreOwnersWindow(this.state).catch(logUnexpected);
      for (const tab of strays) await this.handOver(tab);
    });
  }

  async onUngrouped(tab: OwnedTab): Promise<void> {
    await sleep(DRAG_MS);
    const now = await chrome.tabs.get(tab.tabId).catch(ignore);
    if (now?.groupId === chrome.tabGroups.TAB_GROUP_ID_NONE && this.state.tabs.get(tab.tabId) === tab)
      await this.release(tab);
  }

  async onDetached(tab: OwnedTab, reason: string): Promise<void> {
    this.guarded.delete(tab.tabId);
    const enforced = this.enforcement.update();
    const exists = await chrome.tabs.get(tab.tabId).catch(ignore);
    const cancelled = reason === "canceled_by_user";
    const returning = Boolean(exists) && !cancelled && !this.state.isTakenOver(tab);
    await Promise.all([this.lose(tab, returning), enforced]);
    if (cancelled && this.running) {
      this.running = false;
      await this.link.bridge?.cancelled();
    } else if (exists) {
      // Chrome would let the debugger in until a password manager's menu has loaded, and the menu would have to go.
      if (!returning) await sleep(RETRY_MS);
      await this.handOver(tab);
    }
  }

  private own(tabId: number, agent: string, lent: boolean): OwnedTab {
    const grant = this.state.rules.agents[agent]?.grant ?? "";
    const tab = { tabId, agent, grant, lent, url: "about:blank", usedAt: Date.now() };
    this.state.tabs.set(tabId, tab);
    this.placement.group(tab).catch(logUnexpected);
    return tab;
  }

  private async commit(): Promise<void> {
    await Promise.all([this.enforcement.update(), this.state.save()]);
  }

  /** The page goes, and its frames with it. */
  private forgetDomains({ tabId }: OwnedTab): void {
    if (this.domains.get(tabId)?.framed.size) this.enforcement.expectOrphans()?.catch(logUnexpected);
    this.domains.delete(tabId);
  }

  private noteDomain({ tabId }: OwnedTab, frameId: number, url: string): void {
    const host = siteUrl(url)?.hostname;
    if (!host) return;
    const domains = this.domains.get(tabId) ?? { all: new Set<string>(), framed: new Set<string>() };
    this.domains.set(tabId, domains);
    domains.all.add(host);
    if (frameId !== 0) domains.framed.add(host);
  }

  /** Inputs keep their order while the first of them waits for Chrome's rules. */
  private deliver(tab: OwnedTab, { method = "", params }: CdpMessage, send: () => Promise<unknown>): Promise<unknown> {
    const acts = method === "Page.navigate" || method.startsWith("Input.");
    if (acts) tab.usedAt = Date.now();
    const provided = acts ? this.enforcement.expectOrphans() : undefined;
    // Chrome's rules stay strict until the driver's interceptor is in. The driver waits for the second command.
    if (method === "Fetch.enable") this.guarded.add(tab.tabId);
    if (method === "Target.getTargetInfo") return this.enforcement.update().then(send);
    if (!method.startsWith("Input.")) return provided ? provided.then(send) : send();
    if (/^(mousePressed|keyDown|rawKeyDown)$/.test((params as { type?: string }).type ?? "")) this.focus.note();
    const { ready, handled } = this.enforcement.expectPopups(tab, [...(this.domains.get(tab.tabId)?.all ?? [])]);
    const hiding = method === "Input.dispatchMouseEvent" && this.placement.keepBehind(tab)?.catch(logUnexpected);
    if (!ready && !provided && !hiding && !this.waitingInputs) return send().finally(handled);
    this.waitingInputs++;
    return this.inputs
      .run(() => Promise.all([ready, provided, hiding]))
      .finally(() => this.waitingInputs--)
      .then(send)
      .finally(handled);
  }

  private async attach(tab: OwnedTab, opener?: OwnedTab): Promise<AnnouncedTab> {
    const { sessionId, target } = await this.sessions.attach(tab);
    Object.assign(tab, { id: target.targetId, url: target.url });
    for (const { frameId, url } of (await chrome.webNavigation.getAllFrames({ tabId: tab.tabId })) ?? [])
      this.noteDomain(tab, frameId, url);
    await this.commit();
    return { id: target.targetId, sessionId, url: target.url, agent: tab.agent, openerId: opener?.id, lent: tab.lent };
  }

  /** Gives a tab to the driver, now or as soon as Chrome lets the debugger in. */
  private async handOver(tab: OwnedTab, opener?: OwnedTab): Promise<void> {
    const { tabId } = tab;
    const isWanted = () => this.running && this.state.tabs.get(tabId) === tab && !this.sessions.of(tab);
    const attempt = async () => this.link.bridge?.attached(await this.attach(tab, opener));
    if (!isWanted() || this.retrying.has(tabId)) return;
    this.retrying.add(tabId);
    try {
      await attempt().catch(async (error) => {
        // While the owner has the tab, their password manager's menu stays.
        if (!isBarred(error) || this.state.isTakenOver(tab)) throw error;
        await evictForeignFrames(tabId);
        await attempt();
      });
    } catch (error) {
      await (/^No tab with/.test(messageOf(error)) ? this.release(tab) : this.commit());
      setTimeout(() => this.handOver(tab, opener).catch(logUnexpected), RETRY_MS);
    } finally {
      this.retrying.delete(tabId);
    }
  }

  /** Tells the driver that a tab is no longer attached. */
  private async lose(tab: OwnedTab, returning: boolean): Promise<void> {
    const sessionId = this.sessions.of(tab);
    this.guarded.delete(tab.tabId);
    if (sessionId && tab.id) this.link.bridge?.detached(tab.id, sessionId, returning).catch(ignore);
    await this.sessions.end(tab);
  }

  /** Chrome's rules take over first. An earlier worker may have left the debugger attached. */
  private async detachAll(): Promise<void> {
    this.running = false;
    this.guarded.clear();
    const tabs = [...this.state.tabs.values()];
    await Promise.all([this.enforcement.update(), ...tabs.map((tab) => this.sessions.end(tab))]);
    await sleep(LAST_PAUSES_MS);
    await Promise.all(tabs.map(({ tabId }) => chrome.debugger.detach({ tabId }).catch(ignore)));
    await this.dropOrphans();
  }

  /** The tabs of a grant that has gone are closed, and those that the owner lent go back to them. */
  private async dropOrphans(): Promise<void> {
    for (const tab of [...this.state.tabs.values()].filter(
      (one) => one.grant !== undefined && !this.state.limitsOf(one),
    )) {
      if (tab.lent) await this.release(tab);
      else {
        // A page's last requests are under Chrome's rules only while its tab exists.
        await this.enforcement.update();
        await chrome.tabs.update(tab.tabId, { url: "about:blank" }).catch(logUnexpected);
        await sleep(DRAG_MS);
        await this.close(tab);
        await this.release(tab);
      }
    }
  }
}
