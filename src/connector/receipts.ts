import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { BridgeError, ignore } from "../errors.ts";
import { fileSchema, outcomeSchema, SOURCE_ID, stepResultSchema, type ToolResult } from "../protocol/result.ts";
import { oneLine } from "../text.ts";
import { remove } from "../vault/private-files.ts";
import { StateFile } from "../vault/state-file.ts";
import type { Instance } from "./instance.ts";

export const RECEIPTS_KEPT = 2000;
const PRUNE_EVERY = 100;

/** Holds no typed text and nothing from the page but the names of its files. */
const receiptSchema = z.strictObject({
  sourceId: z.string(),
  entry: z.string(),
  bridgeId: z.string(),
  tool: z.string(),
  time: z.string(),
  outcome: outcomeSchema,
  code: z.string().optional(),
  files: z.array(fileSchema),
  steps: z.array(stepResultSchema).optional(),
  /** For a step: its run. For a run: by file, the step's call that brought it. */
  run: z.string().optional(),
  origins: z.record(z.string(), z.string()).optional(),
  /** Kept until the desktop has said how the call ended. */
  lease: z.string().optional(),
  /** The connector that is waiting for the call. */
  pid: z.int().optional(),
  forgotten: z.boolean().optional(),
});
export type Receipt = z.output<typeof receiptSchema>;

export function checkSourceId(typed: string): string {
  const sourceId = typed.trim().replace(/^(?!operation:)/, "operation:");
  if (SOURCE_ID.test(sourceId)) return sourceId;
  throw new BridgeError(
    "no-receipt",
    `"${oneLine(typed, 60)}" is not a sourceId.`,
    "Use the one at the end of the result, or see receipts_list.",
  );
}

export const bareId = (sourceId: string): string => checkSourceId(sourceId).slice("operation:".length);

/** One file for each call, so that several connectors can share an instance without a lock. */
export class Receipts {
  private folder?: string;

  constructor(private readonly instance: Instance) {}

  private file(sourceId: string): StateFile<Receipt> {
    this.folder ??= this.instance.folder("receipts");
    return new StateFile(path.join(this.folder, `${bareId(sourceId)}.json`), receiptSchema);
  }

  private ids(): string[] {
    return this.instance.namesIn("receipts").flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
  }

  /** A tombstone is a file of its own, which no late write of the receipt can undo and no pruning removes. */
  private tombstone(sourceId: string): string {
    return path.join(this.instance.directory, "browser-bridge", "forgotten", bareId(sourceId));
  }

  isForgotten(sourceId: string): boolean {
    return fs.existsSync(this.tombstone(sourceId));
  }

  find(sourceId: string): Receipt | undefined {
    return this.file(sourceId).find();
  }

  save(receipt: Receipt): void {
    const erased = this.isForgotten(receipt.sourceId) && { files: [], forgotten: true };
    this.file(receipt.sourceId).write({ ...receipt, ...erased }, { fsync: receipt.files.length > 0 });
    // By chance and not by count, since `mcp call` writes one receipt and exits.
    if (Math.random() * PRUNE_EVERY < 1)
      for (const id of this.ids().slice(0, -RECEIPTS_KEPT)) remove(this.file(id).path);
  }

  /** `known` is false where the outcome is our own guess. */
  conclude(receipt: Receipt, result: ToolResult, known: boolean): Receipt {
    const { outcome, code, files, steps } = result._meta.pikobot;
    const concluded = {
      ...receipt,
      outcome,
      code,
      files,
      steps,
      pid: undefined,
      lease: known ? undefined : receipt.lease,
    };
    // The receipts of a long run's steps would push out all others.
    if (receipt.run && known && !files.length) remove(this.file(receipt.sourceId).path);
    else this.save(concluded);
    return concluded;
  }

  /** The newest, oldest first. One that a power cut has left unreadable is passed over. */
  recent(limit: number, entry?: string): Receipt[] {
    const found: Receipt[] = [];
    for (const id of this.ids().reverse()) {
      if (found.length >= limit) break;
      try {
        const receipt = this.find(id);
        // A run stands for its steps, but for one that is in doubt.
        const listed = receipt && (!receipt.run || receipt.outcome === "uncertain");
        if (listed && (entry ?? receipt.entry) === receipt.entry) found.push(receipt);
      } catch {
        ignore();
      }
    }
    return found.reverse();
  }

  forget(sourceId: string): void {
    this.instance.folder("forgotten");
    fs.writeFileSync(this.tombstone(sourceId), "", { mode: 0o600, flush: true });
    const receipt = this.find(sourceId);
    if (receipt) this.save(receipt);
    for (const step of new Set(Object.values(receipt?.origins ?? {}))) this.forget(step);
  }
}
