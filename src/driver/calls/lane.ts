import { deferred } from "../../waiting.ts";
import type { Tab } from "../tabs/tab.ts";

/** Where a caller is. */
export interface Place {
  /** The tab, which may have gone since. */
  tab?: Tab;
  /** Set while that tab has gone, so that the caller is not quietly given another of the agent's. */
  lostTabId?: string;
}

/**
 * How a lane finds its tab.
 * - `current`: it goes on where the caller's call before it ends.
 * - `moving`: it opens or selects a tab, which is the caller's current one from then on.
 * - `pinned`: it names its tab, and leaves the current one as it is.
 */
export type Course = "current" | "moving" | "pinned";

/** The way of one call, or of all the steps of a batch or program, through an agent's tabs. Lanes in different tabs run side by side. */
export class Lane implements Place {
  tab?: Tab;
  lostTabId?: string;
  /** It is a program's, which may last for hours. */
  ofRun = false;
  private begun = false;
  private readonly over = deferred();
  readonly ended = this.over.promise;

  constructor(
    readonly course: Course,
    /** The caller's place before this lane, which is final once `before` has ended. */
    private from: Place,
    private before?: Lane,
  ) {}

  /** The tab that it is in, or is likely to begin in. */
  get expected(): Tab | undefined {
    return this.begun || this.course !== "current" ? this.tab : (this.before?.expected ?? this.from.tab);
  }

  /** Waits for the caller's earlier lanes in the same tab. */
  async begin(earlier: Lane[]): Promise<void> {
    if (this.course === "current") {
      await this.before?.ended;
      this.goBack();
    }
    this.begun = true;
    await Promise.all(
      earlier.filter(({ expected }) => expected && expected.id === this.tab?.id).map(({ ended }) => ended),
    );
  }

  /** A lane that never began, or could not move, leaves the caller where they were. */
  async end(): Promise<void> {
    if (this.course !== "pinned" && (!this.begun || (this.course === "moving" && !this.tab && !this.lostTabId))) {
      await this.before?.ended;
      this.goBack();
    }
    [this.begun, this.before, this.from] = [true, undefined, {}];
    this.over.resolve();
  }

  private goBack(): void {
    [this.tab, this.lostTabId] = [this.from.tab, this.from.lostTabId];
  }
}
