import { createHash } from "node:crypto";
import path from "node:path";
import { z } from "zod";
import type { RunResult } from "../../client/types.ts";
import type { Instance } from "../../connector/instance.ts";
import { LineLog } from "../../vault/line-log.ts";
import { lockOrConnect } from "../../vault/lock.ts";
import { remove } from "../../vault/private-files.ts";
import type { CsvRow } from "./routine-input.ts";

/** `unsure`: the row was begun, and the site may have stored some of it. `open`: it has stored nothing. */
const entrySchema = z.object({ row: z.string(), state: z.enum(["done", "unsure", "open"]) });
export type RowState = z.output<typeof entrySchema>["state"];

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);

/** What a row's run has left on the site. A write that the site refused, or a form that it sent back, has left nothing. */
export function stateAfter({ failure, writes, steps }: RunResult): RowState {
  if (!failure) return "done";
  const wasRefused = ({ status = 0, step }: RunResult["writes"][number]) =>
    (status >= 400 && status < 500) || (failure.code === "form-rejected" && step === failure.step);
  // An app may also save by a socket or a link, and the check at its end is then all that tells.
  const unseen = failure.code === "unexpected-page" && !writes.length;
  return steps.some(({ outcome }) => outcome === "uncertain") || unseen || !writes.every(wasRefused)
    ? "unsure"
    : "open";
}

/** Which rows of a file a routine has done. A row is known by its values, so that the file may be mended or sorted. It holds only digests. */
export class RowLedger {
  private readonly states = new Map<string, RowState>();
  private readonly keys = new Map<CsvRow, string>();
  private readonly log: LineLog;

  private constructor(
    file: string,
    rows: CsvRow[],
    wanted: string[],
    readonly close: () => void,
  ) {
    this.log = new LineLog(file, { fileBytes: Number.POSITIVE_INFINITY, keep: 0 });
    for (const { row, state } of LineLog.lines(file).map((line) => entrySchema.parse(JSON.parse(line))))
      this.states.set(row, state);
    const twins = new Map<string, number>();
    for (const row of rows) {
      const own = digest(wanted.length ? wanted.map((name) => row.values[name]) : row.values);
      twins.set(own, (twins.get(own) ?? 0) + 1);
      this.keys.set(row, `${own}.${twins.get(own)}`);
    }
  }

  /** `job` tells one routine with one file and its values from another. Only one process at a time may run it. */
  static async open(
    instance: Instance,
    job: unknown,
    rows: CsvRow[],
    wanted: string[],
    anew = false,
  ): Promise<RowLedger> {
    const lock = await lockOrConnect(path.join(instance.socketDirectory, `${digest(job).slice(0, 12)}.lock`), 1000);
    const file = path.join(instance.folder("ledgers"), `${digest(job)}.log`);
    if (anew) remove(file);
    return new RowLedger(file, rows, wanted.toSorted(), "release" in lock ? lock.release : lock.close);
  }

  stateOf(row: CsvRow): RowState {
    return this.states.get(this.keys.get(row) ?? "") ?? "open";
  }

  set(row: CsvRow, state: RowState): void {
    const key = this.keys.get(row) ?? "";
    if (this.stateOf(row) !== state) this.log.append(JSON.stringify({ row: key, state }), { fsync: true });
    this.states.set(key, state);
  }
}
