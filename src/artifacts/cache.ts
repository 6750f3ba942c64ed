import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import mimeTypes from "mime-types";
import { BridgeError } from "../errors.ts";
import type { Settings } from "../protocol/settings.ts";
import { SecretScanner } from "../redact/scanner.ts";
import { chunksOf } from "../vault/chunks.ts";
import { remove } from "../vault/private-files.ts";
import { type Artifact, loadArtifacts, removeArtifact, saveArtifact } from "./records.ts";

export type { Artifact };

const DAY_MS = 24 * 3600_000;

export interface Arrival extends Pick<Artifact, "agent" | "charset" | "onlyCopy"> {
  kind: string;
  name: string;
  mime: string;
  page: string;
  source?: string;
}

interface Surroundings {
  readonly settings: Settings;
  secrets(): string[];
  grants(): Array<{ name: string; created: string }>;
}

/** There is no room but that of files which exist nowhere else. */
export class CacheFull extends Error {
  constructor() {
    super("the cache is full of files that nobody has fetched yet");
  }
}

function extensionFor({ name, mime }: Arrival): string {
  return (/\.([a-z0-9]{1,10})$/i.exec(name)?.[1] ?? (mimeTypes.extension(mime) || "bin"))
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .slice(0, 10);
}

const mayGo = ({ readers, onlyCopy }: Artifact): boolean => !readers && !onlyCopy;

/** The files that agents may read and import, within bounds of size and age. The oldest go first, and no only copy does. */
export class ArtifactCache {
  private readonly artifacts: Map<string, Artifact>;

  constructor(
    private readonly directory: string,
    private readonly around: Surroundings,
  ) {
    this.artifacts = new Map(loadArtifacts(directory).map((artifact) => [artifact.info.file, artifact]));
    this.sweep();
  }

  /** Oldest first. */
  list(): Artifact[] {
    return [...this.artifacts.values()];
  }

  /** Takes over a staged file, unless it holds one of the bridge's own credentials. */
  async admit(staged: string, arrival: Arrival): Promise<Artifact> {
    try {
      const secrets = this.around.secrets();
      const scanner = new SecretScanner(secrets);
      const hash = createHash("sha256");
      let bytes = 0;
      let tainted = secrets.some((secret) => arrival.name.includes(secret));
      for await (const chunk of chunksOf(staged)) {
        tainted ||= scanner.finds(chunk);
        hash.update(chunk);
        bytes += chunk.length;
      }
      if (tainted) throw new Error("it contains one of the bridge's own credentials");
      const { agent, kind, name, mime, page, charset, onlyCopy } = arrival;
      this.makeRoom(bytes, kind === "download");
      const file = `${kind}-${randomUUID()}.${extensionFor(arrival)}`;
      const artifact: Artifact = {
        info: { file, name, mime, bytes, sha256: hash.digest("hex"), page },
        agent,
        grant: this.grantOf(agent) ?? "",
        site: URL.parse(arrival.source ?? "")?.host || URL.parse(page)?.host || undefined,
        charset,
        onlyCopy,
        path: path.join(this.directory, file),
        time: new Date().toISOString(),
        readers: 0,
      };
      saveArtifact(artifact);
      fs.renameSync(staged, artifact.path);
      this.artifacts.set(file, artifact);
      return artifact;
    } finally {
      remove(staged);
    }
  }

  /** Another agent's file gets the same answer as one that has expired. */
  find(agent: string, file: string, sourceId?: string): Artifact {
    const artifact = this.artifacts.get(file);
    const isOwn = artifact?.agent === agent && this.isReachable(artifact);
    if (isOwn && artifact.sourceId && (sourceId ?? artifact.sourceId) === artifact.sourceId) return artifact;
    const next =
      "Do not repeat the action to get it again, since the site may act twice. Check the names with receipts_list.";
    throw new BridgeError(
      "expired",
      "The cache has no such file for that sourceId: it has expired, or was never there.",
      next,
    );
  }

  has(artifact: Artifact): boolean {
    return this.artifacts.has(artifact.info.file);
  }

  /** Whether the grant that it came under is still there. */
  isReachable({ agent, grant }: Artifact): boolean {
    return this.grantOf(agent) === grant;
  }

  noteDelivered(artifact: Artifact, sourceId: string): void {
    this.change(artifact, { sourceId });
  }

  /** All of it has gone to the server or to the owner. */
  noteFetched(artifact: Artifact): void {
    if (artifact.onlyCopy) this.change(artifact, { onlyCopy: undefined });
  }

  /** The file stays for as long as `use` runs. */
  async reading<T>(artifact: Artifact, use: () => Promise<T>): Promise<T> {
    artifact.readers++;
    return use().finally(() => artifact.readers--);
  }

  drop(which: (artifact: Artifact) => boolean): void {
    for (const artifact of this.list().filter(which)) {
      this.artifacts.delete(artifact.info.file);
      removeArtifact(artifact);
    }
  }

  /** Drops what is too old, and what its agent can no longer reach. */
  sweep(): void {
    const oldest = Date.now() - this.around.settings.cacheDays * DAY_MS;
    this.drop((one) => mayGo(one) && (Date.parse(one.time) < oldest || !this.isReachable(one)));
  }

  private grantOf(agent: string): string | undefined {
    return this.around.grants().find(({ name }) => name === agent)?.created;
  }

  private change(artifact: Artifact, changes: Partial<Artifact>): void {
    Object.assign(artifact, changes);
    try {
      if (this.has(artifact)) saveArtifact(artifact);
    } catch {
      // On a full disk the older record stands, which only keeps the file longer or delivers it again.
    }
  }

  /** A picture or a page's text is let in even where no room can be made, so that the agent can still see. */
  private makeRoom(bytes: number, mayRefuse: boolean): void {
    const { maxCacheBytes, maxArtifacts } = this.around.settings;
    const fits = (kept: Artifact[]) =>
      kept.length < maxArtifacts && kept.reduce((sum, { info }) => sum + info.bytes, bytes) <= maxCacheBytes;
    if (mayRefuse && !fits(this.list().filter((artifact) => !mayGo(artifact)))) throw new CacheFull();
    for (const oldest of this.list().filter(mayGo)) {
      if (fits(this.list())) break;
      this.drop((artifact) => artifact === oldest);
    }
  }
}
