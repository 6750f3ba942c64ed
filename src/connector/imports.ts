import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { BridgeError, codeOf, ignore } from "../errors.ts";
import { excerptResult, type FileInfo, fence, type ToolResult } from "../protocol/result.ts";
import { wholeCharacter } from "../text.ts";
import type { Arguments } from "../tools/table.ts";
import { digestOf } from "../vault/copies.ts";
import { lockOrConnect } from "../vault/lock.ts";
import { remove } from "../vault/private-files.ts";
import { StateFile } from "../vault/state-file.ts";
import { sleep } from "../waiting.ts";
import { type BridgeClient, Refused } from "./bridge-client.ts";
import type { Instance } from "./instance.ts";
import { bareId, type Receipt, type Receipts } from "./receipts.ts";

/** How long a transfer may bring nothing: on one connection, and in all. */
const STALL_MS = 8000;
const AWAY_MS = 30_000;

const KEPT = "output-";
/** How much of such a file one call reads. */
const PART = 10_000;

const importSchema = z.strictObject({
  file: z.string(),
  sha256: z.string(),
  bytes: z.int(),
  name: z.string(),
  mime: z.string(),
  source: z.strictObject({
    sourceId: z.string(),
    entry: z.string(),
    tool: z.string(),
    page: z.string().optional(),
    time: z.string(),
    importedAt: z.string(),
  }),
});
export type Import = { path: string } & z.output<typeof importSchema>;

export type Progress = (bytes: number, total: number) => void;

/** A short word or two can say little to a model, and scripts compare them. Anything else is marked as the site's. */
const asSites = (text: string, plain: RegExp): string => (plain.test(text) ? text : fence(text));

/** An import's record as JSON for an agent. */
export function describeImport({ name, mime, source, ...rest }: Import): string {
  return JSON.stringify({
    ...rest,
    name: asSites(name, /^(?=.{1,32}$)[\p{L}\p{N}_.-]+( [\p{L}\p{N}_.-]+)?$/u),
    mime: asSites(mime, /^[\w.+/-]{1,80}$/),
    source: { ...source, page: source.page && asSites(source.page, /^[^\s<>]*$/) },
  });
}

/** Files that have been copied to this machine, each beside a record of where it came from. */
export class Imports {
  constructor(
    private readonly instance: Instance,
    private readonly receipts: Receipts,
  ) {}

  get directory(): string {
    return path.join(this.instance.directory, "browser-bridge", "imports");
  }

  of(sourceId: string): Import[] {
    const id = bareId(sourceId);
    const records = this.instance.namesIn("imports", id).filter((name) => name.endsWith(".source"));
    return records
      .map((name) => new StateFile(path.join(this.directory, id, name), importSchema).read())
      .map((saved) => ({ path: path.join(this.directory, id, saved.file), ...saved }));
  }

  list(): Import[] {
    return this.instance
      .namesIn("imports")
      .filter((id) => /^\w{12,}$/.test(id))
      .flatMap((id) => this.of(id));
  }

  /** The tombstone comes first, so an import that is in flight finds it and takes itself back. */
  forget(sourceId: string): void {
    for (const step of Object.values(this.receipts.find(sourceId)?.origins ?? {}))
      remove(path.join(this.directory, bareId(step)));
    this.receipts.forget(sourceId);
    remove(path.join(this.directory, bareId(sourceId)));
  }

  checkRemembered(sourceId: string): void {
    if (!this.receipts.isForgotten(sourceId)) return;
    remove(path.join(this.directory, bareId(sourceId)));
    throw new BridgeError(
      "forgotten",
      "That result has been forgotten on purpose.",
      "It cannot be imported or read again.",
    );
  }

  async verified(done: Import): Promise<Import> {
    if ((await digestOf(done.path).catch(ignore)) === done.sha256) return done;
    throw new BridgeError(
      "conflict",
      `${done.path} no longer holds the bytes that were imported.`,
      "Move it away, and import again.",
    );
  }

  /** Makes a file of what a run's answer has no room for. It is on this machine from the start. */
  async keepText(sourceId: string, text: string): Promise<FileInfo> {
    const [file, receipt] = [`${KEPT}${randomUUID()}.txt`, this.receipts.find(sourceId)];
    const target = path.join(this.instance.folder("imports", bareId(sourceId)), file);
    fs.writeFileSync(target, text, { mode: 0o600 });
    const info = {
      file,
      name: "output.txt",
      mime: "text/plain",
      bytes: fs.statSync(target).size,
      sha256: await digestOf(target),
    };
    if (receipt) this.receipts.save({ ...receipt, files: [...receipt.files, info] });
    return info;
  }

  /** Answers `mcp_artifact_read` for such a file. */
  readKept(
    id: string,
    sourceId: string,
    { file, fromOffset = 0, maxChars = PART }: Arguments<"mcp_artifact_read">,
  ): ToolResult | undefined {
    if (!file.startsWith(KEPT) || !this.receipts.find(sourceId)?.files.some((one) => one.file === file))
      return undefined;
    const whole = fs.readFileSync(path.join(this.directory, bareId(sourceId), file), "utf8");
    const [start, end] = [fromOffset, fromOffset + Math.max(2, Math.min(maxChars, PART))].map((at) =>
      wholeCharacter(whole, at),
    );
    return excerptResult(id, whole.slice(start, end), end !== undefined && end < whole.length ? end : null);
  }

  async copy(
    client: () => Promise<BridgeClient>,
    receipt: Receipt,
    info: FileInfo,
    progress?: Progress,
  ): Promise<Import> {
    const { sourceId, entry, tool, time } = receipt;
    const { file, sha256, bytes, name, mime, page } = info;
    const lockName = `${createHash("sha256").update(file).digest("hex").slice(0, 12)}.lock`;
    const lock = await lockOrConnect(path.join(this.instance.socketDirectory, lockName), 3600_000);
    const target = path.join(this.directory, bareId(sourceId), file);
    const part = `${target}.part`;
    try {
      this.checkRemembered(sourceId);
      this.instance.folder("imports", bareId(sourceId));
      if (!fs.existsSync(target)) {
        await this.download(client, receipt.origins?.[file] ?? sourceId, info, part, progress);
        if (fs.statSync(part).size !== bytes || (await digestOf(part)) !== sha256) {
          remove(part);
          throw new BridgeError(
            "corrupt",
            "The bytes that arrived do not match the receipt's hash, and were discarded.",
            "Import again.",
          );
        }
        fs.renameSync(part, target);
      }
      const record = new StateFile(`${target}.source`, importSchema);
      const saved = record.find() ?? {
        file,
        sha256,
        bytes,
        name,
        mime,
        source: { sourceId, entry, tool, page, time, importedAt: new Date().toISOString() },
      };
      const done = await this.verified({ path: target, ...saved, sha256 });
      record.write(saved);
      this.checkRemembered(sourceId);
      return done;
    } catch (error) {
      this.checkRemembered(sourceId);
      if (error instanceof Refused || codeOf(error) === "ENOSPC") remove(part);
      throw codeOf(error) === "ENOSPC"
        ? new BridgeError("disk-full", "This machine's disk is full.", "Free some space and import again.")
        : error;
    } finally {
      if ("release" in lock) lock.release();
    }
  }

  /** Carries on from whatever an earlier attempt left in `part`. */
  private async download(
    client: () => Promise<BridgeClient>,
    sourceId: string,
    { file, bytes }: FileInfo,
    part: string,
    progress?: Progress,
  ): Promise<void> {
    const fd = fs.openSync(part, "a", 0o600);
    let offset = fs.fstatSync(fd).size;
    let movedAt = 0;
    try {
      while (offset < bytes) {
        const stalled = new AbortController();
        const timer = setTimeout(() => stalled.abort(), STALL_MS);
        try {
          for await (const chunk of await (await client()).open(
            { op: "read", sourceId, file, offset },
            stalled.signal,
          )) {
            this.checkRemembered(sourceId);
            fs.appendFileSync(fd, chunk);
            offset += chunk.length;
            if (offset > bytes) return;
            movedAt = timer.refresh() && Date.now();
            progress?.(offset, bytes);
          }
          if (offset < bytes) return;
        } catch (error) {
          const connectionFailed = ["desktop-offline", "ECONNRESET", "ERR_STREAM_PREMATURE_CLOSE"].includes(
            codeOf(error) ?? "",
          );
          if (!connectionFailed) throw error;
          if (Date.now() - movedAt > AWAY_MS)
            throw new BridgeError(
              "desktop-offline",
              `The desktop cannot be reached, with ${offset} of ${bytes} bytes copied.`,
              "Import again later: it carries on from there.",
            );
          await sleep(250);
        } finally {
          clearTimeout(timer);
        }
      }
      fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }
}
