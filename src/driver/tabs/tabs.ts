import { LRUCache } from "lru-cache";
import { BridgeError, ignore } from "../../errors.ts";
import { Emitter, listenTo } from "../../events.ts";
import { mayLoad } from "../../policy/sites.ts";
import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { DriverContext } from "../context.ts";
import type { AttachedTab } from "../transport/transport.ts";
import { closeTab } from "./closing.ts";
import { TabInstrumentation } from "./instrumentation.ts";
import { LentTabs } from "./lent-tabs.ts";
import { opensForOwner } from "./loans.ts";
import { NOBODY, Tab } from "./tab.ts";

const DETACHED_KEPT = 200;
const RETURN_MS = 8000;
const AWAY_MS = 60_000;
const TABS_PER_AGENT = 50;

interface Events {
  /** A tab has come or gone, or has a new address, title or dialog. */
  changed: [];
}

/** Which tab belongs to which agent. */
export class Tabs extends Emitter<Events> {
  private readonly open = new Map<string, { tab: Tab; instrumentation: TabInstrumentation }>();
  /** The agents of tabs that have detached, since a tab may attach again. */
  private readonly detached = new LRUCache<string, string>({ max: DETACHED_KEPT });
  /** Those that are about to. */
  private readonly away = new LRUCache<string, Tab>({ max: TABS_PER_AGENT, ttl: AWAY_MS, ttlAutopurge: true });
  private readonly lent: LentTabs;
  private readonly served = new Set<string>();

  constructor(private readonly context: DriverContext) {
    super();
    this.lent = new LentTabs(context.transport, (attached, agent) => this.adopt(attached, agent));
  }

  /** The agent that acted last. */
  get lastAgent(): string | undefined {
    return this.lent.borrower;
  }

  start(): Promise<void> {
    return this.context.transport.start({
      attached: (tab) => this.onAttached(tab),
      detached: (...tab) => this.onDetached(...tab),
    });
  }

  all(): Tab[] {
    return [...this.open.values()].map(({ tab }) => tab);
  }

  of(agent: string): Tab[] {
    return this.all().filter((tab) => tab.agent === agent);
  }

  find(id = ""): Tab | undefined {
    return this.open.get(id)?.tab;
  }

  /** Whether the agent has had a tab over this connection. */
  hasServed(agent: string): boolean {
    return this.served.has(agent);
  }

  noteActivity(agent: string): void {
    this.lent.lendTo(agent);
  }

  /** The tab that a detached one has become, where it was about to be attached again. */
  async successorOf(tab: Tab): Promise<Tab | undefined> {
    const end = performance.now() + RETURN_MS;
    let successor: Tab | undefined = tab;
    // It may be lost again as it comes back.
    while (successor?.gone) {
      const lost: Tab = successor;
      if (await lost.returning) await this.until(() => this.find(tab.id), end - performance.now());
      lost.returning = false;
      successor = this.find(tab.id);
      if (successor) await this.instrumented(successor);
    }
    return successor;
  }

  /** Waits for the tab of this name, if it has gone only for a moment. */
  async returnOf(name: string): Promise<void> {
    const away = [...this.away.values()].find((tab) => tab.name === name);
    if (away) await this.successorOf(away);
  }

  /** Resolves once a tab's guard and our scripts are in, or have failed. */
  async instrumented(tab: Tab): Promise<void> {
    await this.open.get(tab.id)?.instrumentation.installed.catch(logUnexpected);
  }

  /** Brings a tab's pages in line with the rules and the pause. */
  async sync(tab: Tab): Promise<void> {
    await this.open.get(tab.id)?.instrumentation.sync();
  }

  async create(agent: string): Promise<Tab> {
    if (this.of(agent).length >= TABS_PER_AGENT)
      throw new BridgeError("too-many-tabs", `You have ${TABS_PER_AGENT} tabs open.`, "Close some with browser_tabs.");
    const tab = this.adopt(await this.context.transport.openTab(agent), agent);
    const fault = await this.open.get(tab.id)?.instrumentation.installed.then(ignore, (error: unknown) => error);
    if (!tab.gone) return tab;
    await this.context.transport.closeTab(tab.id);
    if (fault instanceof BridgeError) throw fault;
    throw new BridgeError("tab-gone", "The new tab could not be guarded, so it was closed.", "Try again.");
  }

  /** The browser has gone, and every tab with it. */
  loseAll(): void {
    for (const { id, session } of this.all()) this.onDetached(id, session);
  }

  /** Closes an agent's tabs. Those that were the owner's go back to them. */
  forget(agent: string): void {
    for (const tab of this.of(agent)) {
      tab.disown();
      closeTab(tab);
    }
    for (const [id, owner] of [...this.detached]) if (owner === agent) this.detached.set(id, NOBODY);
    this.lent.forget(agent);
  }

  private onAttached(attached: AttachedTab): void {
    const opener = this.find(attached.openerId);
    const formerAgent = this.detached.get(attached.id);
    if (formerAgent !== undefined) this.adopt(attached, opener?.agent ?? formerAgent);
    else if (opener) this.placeWith(opener, attached);
    else if (attached.owner) this.adopt(attached, attached.owner.agent);
    else if (!this.placeWithAsker(attached)) this.lent.offer(attached).catch(logUnexpected);
  }

  /** A link that is opened in the background has no opener that Chrome would name. It goes to the tab that just asked. */
  private placeWithAsker(attached: AttachedTab): boolean {
    const askedAt = (tab: Tab) => tab.popups.askedBefore(attached.at) ?? 0;
    const askers = this.all().filter(askedAt);
    const [opener] = askers.sort((a, b) => askedAt(a) - askedAt(b));
    if (!opener) return false;
    // Between two agents it would be a guess.
    if (askers.some(({ agent }) => agent !== opener.agent)) {
      for (const { notes } of askers)
        notes.add("A new tab was closed, since it was unclear whose it was. Open it again.");
      this.context.transport.closeTab(attached.id);
    } else this.placeWith(opener, attached);
    return true;
  }

  private placeWith(opener: Tab, popup: AttachedTab): void {
    if (opensForOwner(opener)) this.context.transport.dismiss(popup).catch(logUnexpected);
    else this.adopt(popup, opener.agent, opener);
  }

  private adopt(attached: AttachedTab, agent: string, opener?: Tab): Tab {
    const tab = new Tab(this.context, attached, agent, opener, this.away.get(attached.id));
    this.lent.follow(tab, attached);
    const instrumentation = new TabInstrumentation(tab);
    this.open.set(tab.id, { tab, instrumentation });
    this.detached.delete(tab.id);
    this.away.delete(tab.id);
    this.served.add(agent);
    tab.on("takenOver", () => this.context.transport.noteTakeover?.(tab.id));
    instrumentation.installed.catch((error) => this.dropUnguarded(tab, error));
    tab.popups.on("missing", () => this.context.transport.fetchPopup?.(tab.id).catch(logUnexpected));
    let summary = "";
    listenTo([tab.frames, tab.navigation, tab.dialogs], () => {
      const now = `${tab.url} ${tab.navigation.parsing} ${tab.dialogs.open?.type}`;
      if (summary === now) return;
      summary = now;
      this.emit("changed");
    });
    if (opener) {
      opener.popups.add(tab);
      this.closeIfPastGuard(tab, opener);
    }
    this.emit("changed");
    return tab;
  }

  /** A tab that cannot be guarded is not kept, so nothing can navigate it. */
  private dropUnguarded(tab: Tab, error: unknown): void {
    logUnexpected(error);
    const { transport } = this.context;
    if (tab.opener) transport.closeTab(tab.id);
    else if (!tab.gone) transport.reattach ? transport.reattach(tab.id) : transport.dismiss(tab);
    this.onDetached(tab.id, tab.session, tab.cameBack);
  }

  /** A page can open a popup in ways that our script does not see. Its first request has gone; the rest need not. */
  private closeIfPastGuard(popup: Tab, opener: Tab): void {
    const stop = popup.frames.listen(() => {
      if (opener.popups.wasReleased(popup)) return stop();
      if (popup.gone || popup.isBlankPopup || mayLoad(popup.verdict())) return;
      stop();
      opener.notes.add(
        "site-denied: the page opened a popup past the guard, on a site that is not allowed. It was closed.",
      );
      const recorded = this.context.bridge.record(popup.agent, "refusal", maskUrls(popup.url), "popup past the guard");
      recorded.catch(logUnexpected).then(() => closeTab(popup));
    });
  }

  private onDetached(id: string, session: Session, returning: Tab["returning"] = false): void {
    const entry = this.open.get(id);
    if (entry?.tab.session !== session) return;
    this.open.delete(id);
    this.detached.set(id, entry.tab.agent);
    entry.tab.returning = returning;
    const { frames } = entry.tab;
    if (frames.docs().length) frames.earlier = frames.docs();
    if (returning) this.away.set(id, entry.tab);
    entry.tab.advance("gone");
    entry.instrumentation.remove();
    this.emit("changed");
  }
}
