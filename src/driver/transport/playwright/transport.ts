import { Changes } from "../../../events.ts";
import type { Protocol, Session } from "../../../protocol/cdp.ts";
import type { DriverState } from "../../../protocol/driver.ts";
import { logUnexpected } from "../../../protocol/faults.ts";
import type { Connection } from "../connection.ts";
import type { AttachedTab, TabListener, Transport } from "../transport.ts";
import type { BorrowedConnection } from "./internals.ts";
import { StrayTabs } from "./stray-tabs.ts";

const ANNOUNCEMENT_MS = 5000;
const SPARE_PAGE = `document.title = "Pikobot"; document.body.textContent = "This tab keeps Pikobot connected while its other tabs come and go."`;

/** Reaches Chrome over the connection that Playwright MCP has opened: to the official extension, or to a browser itself. */
export class PlaywrightTransport implements Transport {
  readonly lendsTabs: boolean;
  private listener?: TabListener;
  /** Chrome announces a tab before it answers the request that made it, so announcements wait while one is being made. */
  private readonly announced = new Map<string, AttachedTab>();
  private readonly announcements = new Changes();
  private opening = 0;
  private readonly inUse = new Set<string>();
  /** The extension disconnects when its last tab goes. This one belongs to nobody, and stays. */
  private spareId?: string;

  private readonly strays?: StrayTabs;

  constructor(
    private readonly connection: Connection,
    private readonly borrowed: BorrowedConnection,
    private readonly mode: DriverState["mode"],
  ) {
    this.lendsTabs = mode === "profile";
    this.strays =
      borrowed.extension && new StrayTabs(borrowed.extension, (id) => this.inUse.has(id) || this.announced.has(id));
  }

  private get root(): Session {
    return this.connection.root;
  }

  async start(listener: TabListener): Promise<void> {
    this.listener = listener;
    this.root.on("Target.attachedToTarget", (event) => this.onAttached(event));
    this.root.on("Target.detachedFromTarget", ({ sessionId, targetId = "" }) => this.onDetached(targetId, sessionId));
    if (this.lendsTabs) return this.keepAsSpare(this.borrowed.first);
    // Playwright sends every download to a folder of its own. A dedicated profile needs no second copy.
    await this.root.send("Browser.setDownloadBehavior", { behavior: this.mode === "dedicated" ? "deny" : "default" });
    await Promise.all(this.borrowed.sessions.map((id) => this.detach(id)));
  }

  async openTab(): Promise<AttachedTab> {
    const tab = await this.create();
    this.inUse.add(tab.id);
    return tab;
  }

  async fetchPopup(openerId: string): Promise<void> {
    await this.strays?.fetchPopup(openerId);
  }

  async closeTab(targetId: string): Promise<void> {
    await this.root.send("Target.closeTarget", { targetId }).catch(logUnexpected);
  }

  async dismiss({ id, session }: Pick<AttachedTab, "id" | "session">): Promise<void> {
    this.inUse.delete(id);
    this.strays?.seekAgain(id);
    await session.send("Runtime.runIfWaitingForDebugger").catch(logUnexpected);
    // The extension has no command with which to let go of one tab.
    if (!this.lendsTabs) await this.detach(session.id);
    this.listener?.detached(id, session);
    this.connection.close(session.id);
  }

  childSession(id: string): Session {
    return this.connection.session(id);
  }

  endSession(id: string): void {
    this.connection.close(id);
  }

  async stop(): Promise<void> {
    const { spareId } = this;
    this.spareId = undefined;
    if (spareId) await this.closeTab(spareId);
  }

  private async detach(sessionId: string): Promise<void> {
    await this.root.send("Target.detachFromTarget", { sessionId }).catch(logUnexpected);
  }

  /** The first tab shows the extension's connect page, which has the token in its address. */
  private async keepAsSpare({ sessionId, targetId }: BorrowedConnection["first"]): Promise<void> {
    this.spareId = targetId;
    const session = this.connection.session(sessionId);
    await session.send("Target.setAutoAttach", { autoAttach: false, waitForDebuggerOnStart: false });
    await session.send("Page.navigate", { url: "about:blank" });
    await session.send("Runtime.evaluate", { expression: SPARE_PAGE }).catch(logUnexpected);
    const quieting = ["Network.disable", "Runtime.disable", "Log.disable", "Page.resetNavigationHistory"] as const;
    await Promise.all(quieting.map((method) => session.send(method).catch(logUnexpected)));
  }

  private async create(): Promise<AttachedTab> {
    this.opening++;
    try {
      const { targetId } = await this.root.send("Target.createTarget", { url: "about:blank", background: true });
      await this.announcements.until(() => this.announced.has(targetId), ANNOUNCEMENT_MS);
      const tab = this.announced.get(targetId);
      if (!tab) throw new Error("Chrome did not hand over the new tab.");
      this.announced.delete(targetId);
      return tab;
    } finally {
      this.opening--;
      this.passOnAnnouncements();
    }
  }

  private async onAttached({ sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): Promise<void> {
    const { targetId: id, type, url, openerId } = targetInfo;
    const tab = { id, session: this.connection.session(sessionId), url, openerId, at: Date.now() };
    if (type !== "page" || id === this.spareId) return this.dismiss(tab);
    this.announced.set(id, tab);
    this.announcements.notify();
    this.passOnAnnouncements();
  }

  private passOnAnnouncements(): void {
    for (const tab of this.announced.values()) {
      if (this.opening && !this.inUse.has(tab.openerId ?? "")) continue;
      this.announced.delete(tab.id);
      this.inUse.add(tab.id);
      this.listener?.attached(tab);
    }
  }

  private async onDetached(id: string, sessionId: string): Promise<void> {
    this.announced.delete(id);
    this.inUse.delete(id);
    this.listener?.detached(id, this.connection.session(sessionId), this.strays?.latestIsOpen());
    this.connection.close(sessionId);
    if (id === this.spareId && this.inUse.size) this.spareId = (await this.create()).id;
  }
}
