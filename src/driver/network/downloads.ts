import { Emitter } from "../../events.ts";
import { Download } from "./download.ts";

const KEPT = 100;
/** A link whose file has not begun to arrive by now has failed. */
const EXPECTED_MS = 30_000;
const STALLED_MS = 2000;

interface Events {
  expected: [download: Download];
  claimed: [];
  began: [download: Download];
  ended: [download: Download];
  announced: [];
}

/** A tab's downloads. */
export class Downloads extends Emitter<Events> {
  /** Clicks on `download` links whose files have not begun to arrive, oldest first. */
  private expected: Download[] = [];
  /** When the last two such links were clicked. */
  private asked: number[] = [];
  private claimedAt = 0;
  private readonly running = new Set<Download>();
  /** Addresses whose response has been dealt with, until Chrome announces the download that it has become. */
  private unannounced: string[] = [];
  /** Requests that began during a pause. Their answers are the owner's, whenever they come. */
  private ownersRequests: string[] = [];

  get active(): boolean {
    return this.running.size > 0;
  }

  /** Whether a `download` link that was clicked at `time` or later still waits for its file. */
  expectedSince(time: number): boolean {
    return this.expected.some(({ requestedAt }) => requestedAt >= time);
  }

  /**
   * Until when the files that were asked for at `time` or later are worth waiting for, with `ms` for each. Chrome drops
   * the rest of a burst without a word, so those are given up sooner.
   */
  awaitedSince(time: number, ms: number): number | undefined {
    const latest = (downloads: Iterable<Download>) =>
      [...downloads].findLast(({ requestedAt }) => requestedAt >= time)?.requestedAt;
    const [running, expected] = [latest(this.running), latest(this.expected)];
    if (running) return running + ms;
    return expected && (this.claimedAt >= time ? Math.max(expected, this.claimedAt) + STALLED_MS : expected + ms);
  }

  /**
   * The files of a burst since `time` that have not begun. Unless they are still coming in turn, Chrome has dropped them
   * or waits for the owner's consent, and tells nobody. Then they are forgotten, so that no later file gets one's name.
   */
  takeHeldBack(time: number): { count: number; coming: boolean } {
    const isBurst = this.asked.filter((at) => at >= time).length > 1;
    const held = isBurst ? this.expected.filter(({ requestedAt }) => requestedAt >= time) : [];
    const coming = this.active || performance.now() - this.claimedAt < STALLED_MS;
    if (!coming) this.expected = this.expected.filter((download) => !held.includes(download));
    return { count: held.length, coming };
  }

  expect(linkName: string): void {
    const download = new Download(linkName);
    this.asked = [...this.asked.slice(-1), download.requestedAt];
    this.expected = [...this.expected.slice(-KEPT), download];
    this.emit("expected", download);
  }

  /** The download of the oldest such link, whose file or failure has now come. */
  claim(): Download | undefined {
    const [oldest, ...rest] = this.expected.filter(({ requestedAt }) => requestedAt > performance.now() - EXPECTED_MS);
    this.expected = rest;
    this.claimedAt = performance.now();
    // By then the claimant has begun it, so nobody sees a moment in which it is neither expected nor active.
    queueMicrotask(() => this.emit("claimed"));
    return oldest;
  }

  /** Counts a download as this tab's while it is active. */
  track(download: Download): void {
    download.on("began", () => this.running.add(download) && this.emit("began", download));
    download.on("ended", () => this.running.delete(download) && this.emit("ended", download));
  }

  awaitAnnouncement(url: string): void {
    this.unannounced = [...this.unannounced.slice(-KEPT), url];
  }

  isUnannounced(url: string): boolean {
    return this.unannounced.includes(url);
  }

  /** Chrome has announced a download. Returns whether its response has been dealt with already. */
  noteAnnouncement(url: string): boolean {
    const index = this.unannounced.indexOf(url.replace(/#.*/, ""));
    if (index < 0) return false;
    this.unannounced.splice(index, 1);
    this.emit("announced");
    return true;
  }

  noteOwnersRequest(requestId: string): void {
    this.ownersRequests = [...this.ownersRequests.slice(-KEPT), requestId];
  }

  isOwnersRequest(requestId = ""): boolean {
    return this.ownersRequests.includes(requestId);
  }
}
