import { logUnexpected } from "../../protocol/faults.ts";
import { GLIDE_MS } from "../../protocol/page.ts";
import type { Point } from "../../protocol/view.ts";
import type { Frames } from "./frames.ts";

/** The arrow that shows the owner what the agent is doing. */
export class Cursor {
  private at?: Point;
  private movedAt = 0;

  constructor(private readonly frames: Frames) {}

  moveTo({ x, y }: Point, words: string): void {
    // Steps that follow closely would never let it arrive, and would keep Chrome drawing.
    const from = performance.now() - this.movedAt > GLIDE_MS ? this.at : undefined;
    this.movedAt = performance.now();
    this.frames.top.doc?.call("cursor", from, { x, y }, words.slice(0, 40)).catch(logUnexpected);
    this.at = { x, y };
  }

  async hide(): Promise<void> {
    if (this.at) await this.frames.top.doc?.call("cursor").catch(logUnexpected);
  }
}
