import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import mimeTypes from "mime-types";
import { BridgeError } from "../errors.ts";
import type { FileInfo } from "../protocol/result.ts";
import type { Settings } from "../protocol/settings.ts";
import { SecretScanner } from "../redact/scanner.ts";
import { chunksOf } from "../vault/chunks.ts";
import { remove } from "../vault/private-files.ts";

export interface Artifact {
  info: FileInfo;
  agent: string;
  path: string;
  time: string;
  /** The call whose result delivered it. */
  sourceId?: string;
  charset?: string;
  readers: number;
}

export interface Arrival {
  agent: string;
  kind: string;
  name: string;
  mime: string;
  page: string;
  charset?: string;
}

function extensionFor({ name, mime }: Arrival): string {
  return (/\.([a-z0-9]{1,10})$/i.exec(name)?.[1] ?? (mimeTypes.extension(mime) || "bin"))
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .slice(0, 10);
}

/** The bounded cache of files that agents may read and import. The oldest go first. */
export class ArtifactCache {
  private readonly artifacts = new Map<string, Artifact>();

  constructor(
    private readonly directory: string,
    private readonly limits: () => Settings,
    private readonly secrets: () => string[],
  ) {}

  list(): Artifact[] {
    return [...this.artifacts.values()];
  }

  /** Takes over a staged file, unless it holds one of the bridge's own credentials. */
  async admit(staged: string, arrival: Arrival): Promise<Artifact> {
    try {
      const scanner = new SecretScanner(this.secrets());
      const hash = createHash("sha256");
      let bytes = 0;
      let tainted = this.secrets().some((secret) => arrival.name.includes(secret));
      for await (const chunk of chunksOf(staged)) {
        tainted ||= scanner.finds(chunk);
        hash.update(chunk);
        bytes += chunk.length;
      }
      if (tainted) throw new Error("it contains one of the bridge's own credentials");
      if (!this.makeRoom(bytes)) throw new Error("the cache is full of files that are being read");
      const { agent, kind, name, mime, page, charset } = arrival;
      const file = `${kind}-${randomUUID()}.${extensionFor(arrival)}`;
      const info = { file, name, mime, bytes, sha256: hash.digest("hex"), page };
      const artifact = {
        info,
        agent,
        charset,
        path: path.join(this.directory, file),
        time: new Date().toISOString(),
        readers: 0,
      };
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
    if (artifact?.agent === agent && artifact.sourceId && (sourceId ?? artifact.sourceId) === artifact.sourceId)
      return artifact;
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

  /** The file stays for as long as `use` runs. */
  async reading<T>(artifact: Artifact, use: () => Promise<T>): Promise<T> {
    artifact.readers++;
    return use().finally(() => artifact.readers--);
  }

  drop(which: (artifact: Artifact) => boolean): void {
    for (const artifact of this.list().filter(which)) {
      this.artifacts.delete(artifact.info.file);
      remove(artifact.path);
    }
  }

  private makeRoom(bytes: number): boolean {
    const { maxCacheBytes, maxArtifacts } = this.limits();
    const fits = (kept: Artifact[]) =>
      kept.length < maxArtifacts && kept.reduce((sum, { info }) => sum + info.bytes, bytes) <= maxCacheBytes;
    if (!fits(this.list().filter(({ readers }) => readers))) return false;
    for (const oldest of this.list()) {
      if (fits(this.list())) break;
      if (!oldest.readers) this.drop((artifact) => artifact === oldest);
    }
    return true;
  }
}
