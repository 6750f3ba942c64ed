import { randomUUID } from "node:crypto";
import path from "node:path";
import { type Staged, stage } from "../../downloads/stage.ts";
import { messageOf } from "../../errors.ts";
import { Emitter } from "../../events.ts";
import type { Arrived, Transfer } from "../../protocol/driver.ts";
import type { DriverContext } from "../context.ts";

export type Described = Pick<
  Transfer,
  "kind" | "source" | "name" | "mime" | "charset" | "expectedBytes" | "shown" | "inline"
>;

export interface Content {
  described: Described;
  chunks(): AsyncIterable<Buffer> | Iterable<Buffer>;
  /** Runs once the bytes are in. */
  finish?(staged: Staged): Promise<Arrived>;
}

/** Whose file it is, and which call and page it came from. */
export type Provenance = Pick<Transfer, "agent" | "sourceId" | "session" | "page">;

interface Events {
  began: [];
  ended: [];
}

/** One file, from the click that asked for it until the bridge has it under the same id, ready to be imported. */
export class Download extends Emitter<Events> {
  readonly id = randomUUID();
  readonly requestedAt = performance.now();
  private tasks = 0;

  /** `linkName` is the name that a `download` link asked for. */
  constructor(readonly linkName?: string) {
    super();
  }

  get active(): boolean {
    return this.tasks > 0;
  }

  /** The download is active for as long as `task` runs. */
  async during<T>(task: () => Promise<T>): Promise<T> {
    if (++this.tasks === 1) this.emit("began");
    return task().finally(() => --this.tasks === 0 && this.emit("ended"));
  }

  /** Writes the file to the staging directory and hands it to the bridge, which also hears why it failed. */
  save(context: DriverContext, provenance: Provenance, { described, chunks, finish }: Content): Promise<boolean> {
    const { id } = this;
    const { bridge, state, transfers } = context;
    const { maxTransfers, maxFileBytes, maxCacheBytes } = state.settings;
    const limits = { maxBytes: Math.min(maxFileBytes, maxCacheBytes), expectedBytes: described.expectedBytes };
    return this.during(async () => {
      transfers.add(id);
      try {
        await bridge.transferBegan({ ...described, ...provenance, id });
        if (described.kind === "download" && transfers.size > maxTransfers)
          throw new Error(`more than ${maxTransfers} downloads were running at once`);
        const moved = (bytes: number) => bridge.transferMoved(id, bytes);
        const staged = await stage(path.join(state.staging, id), chunks, limits, moved);
        await bridge.transferEnded(id, (await finish?.(staged)) ?? {});
        return true;
      } catch (error) {
        await bridge.transferEnded(id, { failure: messageOf(error) });
        return false;
      } finally {
        transfers.delete(id);
      }
    });
  }
}
