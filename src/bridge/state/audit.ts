import path from "node:path";
import { z } from "zod";
import type { AuditEntry, AuditFilter } from "../../protocol/owner.ts";
import { maskCards, maskKnown } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { oneLine } from "../../text.ts";
import { LineLog } from "../../vault/line-log.ts";
import { writePrivate } from "../../vault/private-files.ts";
import { StateFile } from "../../vault/state-file.ts";
import { chained, checkChain, matcher, parseLine } from "./audit-lines.ts";
import { retain } from "./audit-retention.ts";

const ROTATION = { fileBytes: 4 * 1024 * 1024, keep: 7 };
const ARCHIVE_BYTES = 16 * 1024 * 1024;
const QUEUED_LINES = 10_000;

/** The two ends of the chain, kept apart from it so that lines removed from either end are noticed. */
const endsSchema = z.strictObject({
  first: z.int(),
  last: z.int(),
  hash: z.string(),
  /** The archive's digest; two while it is being replaced, and none once it holds lines that were tampered with. */
  archive: z.array(z.string()).optional(),
});
type Ends = z.output<typeof endsSchema>;

export type AuditLine = Omit<AuditEntry, "seq" | "time" | "hash">;

const digestOf = (lines: string[]): string => chained("", lines.join("\n"));
const vouchesFor = (ends: Ends | undefined, archived: string[]): boolean =>
  (ends?.archive ?? [digestOf([])]).includes(digestOf(archived));

/** An address without its query: a search or a form sent by GET puts typed text there. */
const placeOnly = (address: string): string => maskUrls(address).replace(/[?#].*|(?<=^data:).*/s, "");

/**
 * The hash-chained record of what happened. Each line's hash covers the line and the hash before it.
 * When the oldest file is rotated away, the lines that matter move to the archive.
 */
export class Audit {
  private readonly log: LineLog;
  private readonly archive: string;
  private readonly endsFile: StateFile<Ends>;
  private readonly queued: Array<{ line: AuditLine; time: string }> = [];
  private ends?: Ends;
  private saving?: NodeJS.Timeout;

  constructor(
    directory: string,
    private readonly secrets: () => string[] = () => [],
    private readonly changed: () => void = () => {},
  ) {
    this.log = new LineLog(path.join(directory, "audit.log"), ROTATION);
    this.archive = path.join(directory, "audit-archive.log");
    this.endsFile = new StateFile(path.join(directory, "audit-ends.json"), endsSchema);
  }

  /** The number of the newest line. */
  get lastSeq(): number {
    return this.ends?.last ?? this.read({ limit: 1 })[0]?.seq ?? 0;
  }

  /** Throws if the line cannot be written, so that what it describes does not happen. */
  write(line: AuditLine): void {
    this.flush();
    this.append(line, new Date().toISOString());
  }

  /** For what has happened whether or not it can be recorded. `flush`, or the next `write`, writes it. */
  queue(line: AuditLine): void {
    if (this.queued.length < QUEUED_LINES || line.by) this.queued.push({ line, time: new Date().toISOString() });
  }

  flush(): void {
    for (let next = this.queued[0]; next; next = this.queued[0]) {
      this.append(next.line, next.time);
      this.queued.shift();
    }
  }

  /** The newest entries that match, oldest first. */
  read(filter: AuditFilter): AuditEntry[] {
    const { since, after = 0, limit = 200 } = filter;
    const matches = matcher(filter);
    const found: AuditEntry[] = [];
    let oldestLive = Number.POSITIVE_INFINITY;
    for (const file of [...this.log.files().reverse(), this.archive])
      for (const line of LineLog.lines(file).reverse()) {
        const entry = parseLine(line);
        if (!entry || (file === this.archive && entry.seq >= oldestLive)) continue;
        oldestLive = entry.seq;
        if (found.length >= limit || entry.seq <= after || (since && entry.time < since)) return found.reverse();
        if (matches(entry)) found.push(entry);
      }
    return found.reverse();
  }

  /** The number of lines, or the first place where the chain is broken. */
  verify(): { lines: number; fault?: string } {
    const ends = this.endsFile.find();
    const { lines, last, fault } = checkChain(this.log.files(), ends);
    const archived = LineLog.lines(this.archive);
    if (fault) return { lines, fault };
    if (lines && !ends) return { lines, fault: "audit-ends.json has been removed" };
    if (last < (ends?.last ?? 0)) return { lines, fault: "lines have been removed from the end" };
    if (!vouchesFor(ends, archived)) return { lines: 0, fault: "audit-archive.log: a line has been edited or removed" };
    return { lines: lines + archived.length };
  }

  close(): void {
    if (this.saving) this.saveEnds();
    this.log.close();
  }

  private append({ url, detail, action, record, from, ...rest }: AuditLine, time: string): void {
    const ends = this.open();
    const tidy = (text?: string) => text && oneLine(maskKnown(text, this.secrets()), 2100);
    if (this.log.full) this.rotate(ends);
    const body = JSON.stringify({
      seq: ends.last + 1,
      time,
      ...rest,
      action: tidy(action),
      record: tidy(record && maskCards(maskUrls(record))),
      from: tidy(from && placeOnly(from)),
      url: tidy(url && placeOnly(url)),
      detail: tidy(detail),
    });
    const hash = chained(ends.hash, body);
    // The first line of a file carries the hash before it, so the chain can be checked once older files have gone.
    this.log.append(`${body.slice(0, -1)},"hash":"${hash}"${this.log.empty ? `,"after":"${ends.hash}"` : ""}}`);
    Object.assign(ends, { last: ends.last + 1, hash });
    this.saving ??= setTimeout(() => this.saveEnds(), 1000).unref();
    this.changed();
  }

  private open(): Ends {
    if (this.ends) return this.ends;
    const saved = this.endsFile.find();
    const [newest] = this.read({ limit: 1 });
    this.ends = saved ?? { first: 1, last: 0, hash: "" };
    // After a crash the log is ahead. Where it is behind, the gap stays for `verify` to find.
    if (newest && newest.seq > this.ends.last) Object.assign(this.ends, { last: newest.seq, hash: newest.hash });
    if (!saved) this.endsFile.write(this.ends);
    return this.ends;
  }

  private rotate(ends: Ends): void {
    const [oldest = "", next = "", ...rest] = this.log.files();
    if (rest.length + 2 > ROTATION.keep) {
      this.moveToArchive(oldest, ends);
      ends.first = parseLine(LineLog.lines(next)[0])?.seq ?? ends.first;
    }
    this.endsFile.write(ends);
    this.log.rotate();
  }

  private moveToArchive(file: string, ends: Ends): void {
    const before = LineLog.lines(this.archive);
    const after = retain([...before, ...LineLog.lines(file)], ARCHIVE_BYTES);
    const intact = vouchesFor(ends, before) && !checkChain([file], ends).fault;
    ends.archive = intact ? [digestOf(before), digestOf(after)] : [];
    this.endsFile.write(ends);
    writePrivate(this.archive, after.map((line) => `${line}\n`).join(""));
    ends.archive = ends.archive.slice(1);
  }

  private saveEnds(): void {
    clearTimeout(this.saving);
    this.saving = undefined;
    try {
      if (this.ends) this.endsFile.write(this.ends);
    } catch {
      // A full disk is reported by the next line that cannot be written.
    }
  }
}
