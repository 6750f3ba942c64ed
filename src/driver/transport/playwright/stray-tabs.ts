import { messageOf } from "../../../errors.ts";
import type { Protocol } from "../../../protocol/cdp.ts";
import { logUnexpected } from "../../../protocol/faults.ts";
import { Queue, sleep } from "../../../waiting.ts";
import type { ExtensionSocket } from "./relay.ts";

const RETRY_MS = 700;
/** A tab that has been away for longer is left to its owner. */
const AWAY_MS = 10 * 60_000;
/** The extension announces no tab that Chrome takes twice within three seconds. */
const TAKEN_AGAIN_MS = 3500;

type Reach = "attached" | "already-attached" | "closed" | "barred";

function refusal(error: unknown): Reach {
  if (/already attached/.test(messageOf(error))) return "already-attached";
  return /^No tab with/.test(messageOf(error)) ? "closed" : "barred";
}

interface Search {
  tabId: number;
  end: number;
}

/** Fetches the tabs that are an agent's, and that the official extension does not hand over. */
export class StrayTabs {
  /** The extension announces a tab again when Chrome has taken it, and not when the owner has. */
  private readonly detached = new Set<number>();
  private readonly takenAt = new Map<number, number>();
  private readonly sought = new Set<number>();
  /** By target, the search that last reached it. */
  private readonly searches = new Map<string, Search>();
  /** The newest tab that is known not to be a stray popup. */
  private newest = 0;
  private latest?: number;
  private readonly probes = new Queue();

  constructor(
    private readonly extension: ExtensionSocket,
    private readonly isHandedOver: (targetId: string) => boolean,
  ) {
    extension.on("detached", (tabId) => {
      this.latest = tabId;
      // The extension does not announce a tab that a search gets to first.
      if (this.sought.has(tabId) || Date.now() - (this.takenAt.get(tabId) ?? 0) < TAKEN_AGAIN_MS) this.onTaken(tabId);
      else this.detached.add(tabId);
    });
    extension.on("announced", (tabId) => {
      this.newest = Math.max(this.newest, tabId);
      if (this.detached.delete(tabId)) this.onTaken(tabId);
    });
  }

  /**
   * Chrome names the window's active tab as a popup's opener, so the extension ignores the popups of a tab that is
   * behind. Tabs are numbered in order, so a popup that has just opened is the one before a tab that is opened now.
   */
  fetchPopup(openerId: string): Promise<void> {
    return this.probes.run(async () => {
      const { extension } = this;
      const probe = await extension.send<{ id: number }>("chrome.tabs.create", { url: "about:blank", active: false });
      const [tabId, newest] = [probe.id - 1, this.newest];
      this.newest = probe.id;
      extension.send("chrome.tabs.remove", probe.id).catch(logUnexpected);
      if (tabId <= newest || (await this.tryAttach(tabId)) !== "attached") return;
      const info = await this.infoOf(tabId).catch(logUnexpected);
      await extension.send("chrome.debugger.detach", { tabId });
      if (info?.openerId === openerId) extension.announce(tabId);
    });
  }

  /** Whether the tab that the debugger has just lost is still there, and so may come back. */
  latestIsOpen(): Promise<boolean> | false {
    const tabId = this.latest;
    this.latest = undefined;
    return (
      tabId !== undefined &&
      this.infoOf(tabId).then(
        () => true,
        (error) => refusal(error) !== "closed",
      )
    );
  }

  /** Goes on looking for a tab that came back and could not be guarded. */
  seekAgain(targetId: string): void {
    const search = this.searches.get(targetId);
    if (search) this.awaitReturn(search.tabId, search.end).catch(logUnexpected);
  }

  private onTaken(tabId: number): void {
    this.takenAt.set(tabId, Date.now());
    this.awaitReturn(tabId).catch(logUnexpected);
  }

  private async infoOf(tabId: number): Promise<Protocol.Target.TargetInfo> {
    type Answer = Protocol.Target.GetTargetInfoResponse;
    return (await this.extension.send<Answer>("chrome.debugger.sendCommand", { tabId }, "Target.getTargetInfo"))
      .targetInfo;
  }

  private tryAttach(tabId: number): Promise<Reach> {
    return this.extension.send("chrome.debugger.attach", { tabId }, "1.3").then(() => "attached", refusal);
  }

  /** Whether the search is over. A frame can arrive at any step, so only a tab that the driver has counts as back. */
  private async tryReturn(search: Search): Promise<boolean> {
    const { tabId } = search;
    const reach = await this.tryAttach(tabId);
    if (reach === "closed" || reach === "barred") return reach === "closed";
    // The relay may be about to hand it over. Otherwise a frame came just after the debugger, and left it attached.
    if (reach === "already-attached") await sleep(RETRY_MS);
    const { targetId } = await this.infoOf(tabId);
    this.searches.set(targetId, search);
    if (reach === "already-attached" && this.isHandedOver(targetId)) return true;
    await this.extension.send("chrome.debugger.detach", { tabId });
    this.extension.announce(tabId);
    return false;
  }

  /** Another extension's frame bars the debugger from a tab. The extension tries it again only once. */
  private async awaitReturn(tabId: number, end = Date.now() + AWAY_MS): Promise<void> {
    if (this.sought.has(tabId)) return;
    this.sought.add(tabId);
    do await sleep(RETRY_MS);
    while (Date.now() < end && !(await this.tryReturn({ tabId, end }).catch(() => false)));
    this.sought.delete(tabId);
  }
}
