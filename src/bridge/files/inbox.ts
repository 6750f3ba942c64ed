import fs from "node:fs/promises";
import path from "node:path";
import { type Artifact, type ArtifactCache, CacheFull } from "../../artifacts/cache.ts";
import { messageOf } from "../../errors.ts";
import { Changes, Emitter } from "../../events.ts";
import type { Transfer, TransferEnd } from "../../protocol/driver.ts";
import { size } from "../../text.ts";
import { remove } from "../../vault/private-files.ts";
import type { Store } from "../state/store.ts";

/** The step of a batch in which a file began to arrive, and whether that step opened an address. */
export interface BatchStep {
  number: number;
  opens: boolean;
}

/** Something that an agent's next result brings. */
export interface Item {
  agent: string;
  /** The caller that it is meant for. Without one, whichever comes first. */
  session?: string;
  /** Our own words, the owner's, and the page's. */
  note?: string;
  owner?: string;
  page?: string;
  artifact?: Artifact;
  shown?: boolean;
  /** For a file: the call that asked for it, and whether Chrome would have displayed it. */
  sourceId?: string;
  inline?: boolean;
  step?: BatchStep;
  /** The kind of file that could not be captured. */
  failed?: Transfer["kind"];
  /** Called once it has been delivered, or its agent has gone. */
  done?(): void;
}

export type Addressed = Pick<Item, "session" | "sourceId">;

const ANNOUNCED_BYTES = 1024 * 1024;
const ITEMS_PER_AGENT = 300;
const FULL =
  "A download was refused, because the cache is full of files that exist nowhere else. Save or delete some in the console, or raise maxCacheBytes or maxArtifacts.";

/** Files that are on their way, and whatever has arrived since an agent's last result. */
export class Inbox extends Emitter<{ full: [agent: string, reason: string]; text: [agent: string, text: string] }> {
  readonly changes = new Changes();
  /** The step that each running batch is at. */
  readonly steps = new Map<string, BatchStep>();
  private readonly moving = new Map<string, Transfer & { bytes: number; step?: BatchStep }>();
  private items: Item[] = [];
  /** How many only copies the cache held when it last refused a download. */
  private fullAt?: number;

  constructor(
    private readonly store: Store,
    private readonly cache: ArtifactCache,
    private readonly staging: string,
  ) {
    super();
    // What an earlier run had not delivered. The owner's marked pictures are offered anew with their notes.
    cache.drop(({ sourceId, info }) => !sourceId && !info.file.startsWith("download"));
    for (const artifact of cache.list())
      if (!artifact.sourceId && cache.isReachable(artifact)) this.add({ agent: artifact.agent, artifact });
  }

  get warnings(): string[] {
    return this.fullAt !== undefined && this.onlyCopies >= this.fullAt ? [FULL] : [];
  }

  private get onlyCopies(): number {
    return this.cache.list().filter(({ onlyCopy }) => onlyCopy).length;
  }

  get busy(): boolean {
    return this.moving.size > 0;
  }

  began(transfer: Transfer): void {
    this.moving.set(transfer.id, { ...transfer, bytes: 0, step: this.steps.get(transfer.sourceId) });
  }

  moved(id: string, bytes: number): void {
    Object.assign(this.moving.get(id) ?? {}, { bytes });
  }

  async ended(id: string, end: TransferEnd): Promise<void> {
    const transfer = this.moving.get(id);
    if (!transfer) return;
    const { agent, session, sourceId, shown, kind, name, page, source: url = page } = transfer;
    let item: Item;
    try {
      if ("failure" in end) throw new Error(end.failure);
      // A dedicated profile saves nothing.
      const onlyCopy = end.onlyCopy || (kind === "download" && this.store.config.browser.mode === "dedicated");
      this.store.audit.write({
        event: "file",
        agent,
        sourceId,
        url,
        detail: [kind, kind === "download" && name, transfer.mime].filter(Boolean).join(", "),
      });
      item = {
        agent,
        session,
        shown,
        sourceId,
        inline: transfer.inline,
        step: transfer.step,
        note: end.remark,
        artifact: await this.cache.admit(path.join(this.staging, id), { ...transfer, onlyCopy }),
      };
      await this.announceText(item);
    } catch (error) {
      remove(path.join(this.staging, id));
      if (error instanceof CacheFull) {
        this.fullAt = this.onlyCopies;
        this.store.recordRestriction({ event: "refusal", agent, sourceId, url, detail: `cache full, ${name}` });
        this.emit("full", agent, FULL);
      }
      const fact = `A ${kind} was not captured, because ${messageOf(error)}.`;
      const note = `not-captured: ${fact} The site may already have acted: do not repeat the action without looking.`;
      item =
        kind === "download"
          ? { agent, session, failed: kind, note, page: `Not captured: ${JSON.stringify(name)}` }
          : { agent, session, failed: kind, note: fact, sourceId };
    }
    this.moving.delete(id);
    this.add(item);
  }

  /** Adds a file that the bridge itself has written. False if it could not be kept. */
  async addText(transfer: Transfer, text: string): Promise<boolean> {
    this.began(transfer);
    const end = await fs.writeFile(path.join(this.staging, transfer.id), text, { mode: 0o600 }).then(
      () => ({}),
      (error) => ({ failure: messageOf(error) }),
    );
    await this.ended(transfer.id, end);
    return this.takeFailure(transfer.sourceId) === undefined;
  }

  /** A table or a page that is saved as a file has links in it too. */
  private async announceText({ agent, artifact }: Item): Promise<void> {
    if (!artifact?.info.mime.startsWith("text/") || artifact.info.bytes > ANNOUNCED_BYTES) return;
    this.emit("text", agent, await fs.readFile(artifact.path, "utf8").catch(() => ""));
  }

  /** The driver has gone, and its transfers with it. */
  abandon(): void {
    for (const id of this.moving.keys()) this.ended(id, { failure: "the connection to the browser ended" });
  }

  add(item: Item): void {
    const own = this.items.filter(({ agent, owner }) => agent === item.agent && !owner);
    this.items = [...this.items.filter((other) => own.length < ITEMS_PER_AGENT || other !== own[0]), item];
    this.changes.notify();
  }

  has(agent: string): boolean {
    return this.items.some((item) => item.agent === agent);
  }

  /** Why a picture or page that this call asked for could not be saved. */
  takeFailure(sourceId: string): string | undefined {
    const own = this.items.filter((item) => item.sourceId === sourceId);
    const failure = own.at(-1)?.failed ? own.at(-1) : undefined;
    this.items = this.items.filter((item) => item !== failure);
    return failure?.note;
  }

  downloadsOf(sourceId: string): Item[] {
    return this.items.filter((item) => item.sourceId === sourceId && item.artifact?.info.file.startsWith("download"));
  }

  forget(agent: string): void {
    for (const item of this.items) if (item.agent === agent) item.done?.();
    this.items = this.items.filter((item) => item.agent !== agent);
  }

  pending(agent: string, isElsewhere: (item: Addressed) => boolean = () => false): string[] {
    return [...this.moving.values()]
      .filter((transfer) => transfer.agent === agent && transfer.kind === "download" && !isElsewhere(transfer))
      .map(
        ({ bytes, expectedBytes }) =>
          `A download is pending: ${size(bytes)}${expectedBytes ? ` of ${size(expectedBytes)}` : " so far"}. Wait for it with mcp_status.`,
      );
  }

  /** Removes and returns an agent's items, with at most `files` files. Those for another caller stay. */
  take(agent: string, files: number, isElsewhere: (item: Addressed) => boolean): { taken: Item[]; left: number } {
    const due = this.items.filter((item) => item.agent === agent && !isElsewhere(item));
    const late = due.filter(({ artifact }) => artifact).slice(files);
    const taken = due.filter((item) => !late.includes(item));
    this.items = this.items.filter((item) => !taken.includes(item));
    for (const item of taken) item.done?.();
    return { taken, left: late.length };
  }
}
