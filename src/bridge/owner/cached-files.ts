import { ArtifactCache } from "../../artifacts/cache.ts";
import type { FileRow } from "../../protocol/owner.ts";
import { copyInto } from "../../vault/copies.ts";
import { privateDirectory } from "../../vault/private-files.ts";
import type { Store } from "../state/store.ts";

/** The cache of a bridge that is stopped. */
export function storedCache(store: Store): ArtifactCache {
  privateDirectory(store.root.path("scratch"));
  return new ArtifactCache(privateDirectory(store.root.path("scratch", "cache")), store);
}

export function fileRows(cache: ArtifactCache): FileRow[] {
  return cache.list().map(({ agent, time, site, info: { file, name, mime, bytes, page } }) => {
    return { agent, time, file, name, mime, bytes, site: site ?? (URL.parse(page ?? "")?.host || undefined) };
  });
}

/** Copies every cached file into a folder. */
export async function saveFiles(cache: ArtifactCache, folder: string): Promise<Array<FileRow & { path: string }>> {
  const taken = new Set<string>();
  const saved: Array<FileRow & { path: string }> = [];
  for (const row of fileRows(cache)) {
    const artifact = cache.list().find(({ info }) => info.file === row.file);
    if (!artifact) continue;
    const path = await cache.reading(artifact, () =>
      copyInto(folder, { ...artifact.info, path: artifact.path }, taken),
    );
    cache.noteFetched(artifact);
    saved.push({ ...row, path });
  }
  return saved;
}
