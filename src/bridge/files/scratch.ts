import fs from "node:fs";
import { ArtifactCache } from "../../artifacts/cache.ts";
import type { Cleanup } from "../../cleanup.ts";
import { privateDirectory, remove } from "../../vault/private-files.ts";
import type { Store } from "../state/store.ts";

const CACHE = "cache";
const SWEEP_MS = 3600_000;

/** The root's working folders. All but the cache are emptied when the bridge stops, and after a crash when it starts. */
export function openScratch(
  store: Store,
  cleanup: Cleanup,
): { cache: ArtifactCache; staging: string; uploads: string } {
  const { root } = store;
  const scratch = privateDirectory(root.path("scratch"));
  const empty = () => {
    for (const name of fs.readdirSync(scratch)) if (name !== CACHE) remove(root.path("scratch", name));
  };
  empty();
  cleanup.defer(empty);
  const folder = (name: string) => privateDirectory(root.path("scratch", name));
  const cache = new ArtifactCache(folder(CACHE), store);
  const sweeping = setInterval(() => cache.sweep(), SWEEP_MS).unref();
  cleanup.defer(() => clearInterval(sweeping));
  return { cache, staging: folder("staging"), uploads: folder("uploads") };
}
