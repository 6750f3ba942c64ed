import type { Connector } from "../connector/connector.ts";
import { copyInto } from "../vault/copies.ts";
import { absolute } from "../vault/places.ts";
import type { Result, SavedFile } from "./types.ts";

/** Imports each of a result's files. With `to`, its path is that of a copy there. */
export async function saveFiles(
  connector: Connector,
  { sourceId, files }: Pick<Result, "sourceId" | "files">,
  to?: string,
): Promise<SavedFile[]> {
  const saved: SavedFile[] = [];
  const taken = new Set<string>();
  for (const info of files) {
    const imported = await connector.sources.import({ sourceId, file: info.file });
    saved.push({ ...info, path: to ? await copyInto(absolute(to), imported, taken) : imported.path });
  }
  return saved;
}
