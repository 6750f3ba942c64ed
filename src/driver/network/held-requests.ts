import type { BridgeError } from "../../errors.ts";
import { Emitter } from "../../events.ts";

interface Undecided {
  fail(): Promise<void>;
}

/** For the tab's own navigation, for a write that the running call set off, for one that no call waits for, or for the page's own. */
export type WaitKind = "page" | "awaited" | "unawaited" | "own";

interface Events {
  held: [];
  released: [];
}

/** A tab's requests that are paused and have not been answered yet. */
export class HeldRequests extends Emitter<Events> {
  private readonly undecided = new Set<Undecided>();
  private readonly waits = new Set<{ since: number; kind: WaitKind }>();
  /** The latest write of an action that a pause has dropped. */
  droppedByPause?: { at: number; error: BridgeError };
  private stoppedAt = Number.NEGATIVE_INFINITY;

  /** Whether one that an action set off is waiting for the owner. */
  get waiting(): boolean {
    return [...this.waits].some(({ kind }) => kind !== "own");
  }

  /** Whether one of those began at `time` or later. Only such a one holds up a call. */
  waitingSince(time: number): boolean {
    return [...this.waits].some(({ since, kind }) => (kind === "page" || kind === "awaited") && since >= time);
  }

  /** Whether the tab's own navigation is one of them. */
  get holdsPage(): boolean {
    return [...this.waits].some(({ kind }) => kind === "page");
  }

  /** Whether one that the page made by itself is waiting for the owner. */
  get holdsPagesOwn(): boolean {
    return [...this.waits].some(({ kind }) => kind === "own");
  }

  /** Whether a write that an action set off at `time` or later is still waiting, or was stopped. */
  unsentSince(time: number): boolean {
    return this.stoppedAt >= time || this.waitingSince(time);
  }

  noteStopped(): void {
    this.stoppedAt = performance.now();
  }

  /** Keeps a request within reach of `failAll` until `deciding` has ended. */
  async keep(request: Undecided, deciding: () => Promise<void>): Promise<void> {
    this.undecided.add(request);
    await deciding().finally(() => this.undecided.delete(request));
  }

  async waitFor<T>(answer: Promise<T>, kind: WaitKind): Promise<T> {
    const wait = { since: performance.now(), kind };
    this.waits.add(wait);
    this.emit("held");
    return answer.finally(() => {
      this.waits.delete(wait);
      this.emit("released");
    });
  }

  async failAll(): Promise<void> {
    await Promise.all([...this.undecided].map((request) => request.fail()));
  }
}
