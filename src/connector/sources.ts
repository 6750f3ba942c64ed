import { BridgeError, codeOf, ignore } from "../errors.ts";
import type { FileInfo } from "../protocol/result.ts";
import type { Arguments } from "../tools/table.ts";
import { LATE, within } from "../waiting.ts";
import type { BridgeClient } from "./bridge-client.ts";
import { askFate } from "./delivery.ts";
import type { Import, Imports, Progress } from "./imports.ts";
import type { Instance } from "./instance.ts";
import { checkSourceId, type Receipt, type Receipts } from "./receipts.ts";

/** A receipt this old belongs to a call that nobody is waiting for any more. */
const ABANDONED_MS = 55_000;

/** One entry's earlier calls, as a `sourceId` names them: how each ended, and its files. */
export class Sources {
  constructor(
    private readonly instance: Instance,
    private readonly name: string,
    private readonly receipts: Receipts,
    private readonly imports: Imports,
    private readonly link: { client(): BridgeClient; liveClient(): Promise<BridgeClient> },
  ) {}

  /** Asks how a call ended whose receipt does not say. A call that is still being waited for is left alone. */
  private async settled(receipt: Receipt): Promise<Receipt> {
    const { lease, sourceId, time, bridgeId } = receipt;
    const waitedFor = Date.now() - Date.parse(time) < ABANDONED_MS && receipt.pid !== undefined && isAlive(receipt.pid);
    // The desktop knows only that a run began.
    if (
      lease === undefined ||
      receipt.tool === "browser_run" ||
      waitedFor ||
      bridgeId !== this.instance.entry(this.name).pairing.bridgeId
    )
      return receipt;
    const fate = await askFate(this.link.client(), sourceId, lease).catch(ignore);
    return fate ? this.receipts.conclude(receipt, fate, true) : receipt;
  }

  recent(limit: number): Promise<Receipt[]> {
    return Promise.all(
      this.receipts.recent(limit, this.name).map((receipt) => this.settled(receipt).catch(() => receipt)),
    );
  }

  /** The completed receipt, of this entry, that a request names. */
  async find({ sourceId: typed, server }: { sourceId: string; server?: string }): Promise<Receipt> {
    if (server !== undefined && server !== this.name)
      throw new BridgeError("bad-arguments", `server must be "${this.name}".`, "Leave it out.");
    const sourceId = checkSourceId(typed);
    this.imports.checkRemembered(sourceId);
    const found = this.receipts.find(sourceId);
    if (found?.entry !== this.name)
      throw new BridgeError("no-receipt", `This entry has no receipt ${sourceId}.`, "See receipts_list.");
    const receipt = await this.settled(found);
    if ((receipt.outcome === "done" && !receipt.code) || receipt.files.length) return receipt;
    throw new BridgeError(
      "no-receipt",
      `That call ${receipt.outcome === "uncertain" ? "is uncertain" : "failed"}, so it has no files.`,
      "A file that arrived all the same comes with mcp_status.",
    );
  }

  async import(args: Arguments<"mcp_import">, progress?: Progress): Promise<Import> {
    const receipt = await this.find(args).catch((error) => {
      // An import outlives its receipt.
      const kept =
        codeOf(error) === "no-receipt" &&
        this.imports.of(args.sourceId).find(({ file, source }) => source.entry === this.name && file === args.file);
      return kept || Promise.reject(error);
    });
    if ("path" in receipt) return this.imports.verified(receipt);
    return this.imports.copy(() => this.link.liveClient(), receipt, chooseFile(receipt, args), progress);
  }

  async importWithin(ms: number, args: Arguments<"mcp_import">): Promise<Import> {
    let copied = "";
    const work = this.import(args, (bytes, total) => (copied = ` (${Math.floor((bytes / total) * 100)}%)`));
    const done = await within(ms, work);
    if (done !== LATE) return done;
    throw new BridgeError(
      "still-copying",
      `The file is still being copied${copied}.`,
      "Call mcp_import again with the same arguments.",
    );
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function chooseFile({ files }: Receipt, { file, contentIndex, mime }: Arguments<"mcp_import">): FileInfo {
  const [only, ...others] = files.filter(
    (one) => (file ?? one.file) === one.file && (contentIndex ?? one.contentIndex) === one.contentIndex,
  );
  if (!only || others.length)
    throw new BridgeError(
      "no-file",
      only ? "That result has several files." : "That result has no such file.",
      `Its files: ${files.map((one) => one.file).join(", ") || "none"}.`,
    );
  if (mime !== undefined && mime.split(";")[0]?.trim().toLowerCase() !== only.mime)
    throw new BridgeError("no-file", `That file is ${only.mime}.`, "Leave mime out.");
  return only;
}
