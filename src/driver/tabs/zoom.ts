import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { sleep } from "../../waiting.ts";

const CHECK_MS = 300;

/** A tab's zoom. Chrome announces no change of it, but each change draws a frame, after which it is worth asking. */
export class Zoom {
  factor = 1;
  /** False from the first frame after a rest until Chrome has answered, or has had its time to. */
  known = false;
  private inDoubt = false;
  private checking = false;

  constructor(
    private readonly session: Session,
    private readonly changed: () => void,
  ) {}

  async check(): Promise<void> {
    this.inDoubt = true;
    if (this.checking) return;
    this.known = false;
    const impatient = setTimeout(() => this.settle(this.factor), CHECK_MS * 3);
    for (this.checking = true; this.inDoubt; await sleep(CHECK_MS)) {
      this.inDoubt = false;
      const metrics = await this.session.send("Page.getLayoutMetrics").catch(logUnexpected);
      const { zoom = this.factor } = metrics?.cssVisualViewport ?? {};
      clearTimeout(impatient);
      this.settle(zoom);
    }
    this.checking = false;
  }

  private settle(factor: number): void {
    if (this.known && factor === this.factor) return;
    [this.known, this.factor] = [true, factor];
    this.changed();
  }
}
