import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import mimeTypes from "mime-types";
import { z } from "zod";
import { FILE_NAME, fileSchema } from "../protocol/result.ts";
import { remove } from "../vault/private-files.ts";
import { StateFile } from "../vault/state-file.ts";

const recordSchema = z.strictObject({
  info: fileSchema,
  agent: z.string(),
  /** When the agent's grant was made, which tells it from a later agent of the same name. */
  grant: z.string(),
  time: z.iso.datetime(),
  /** The call whose result delivered it. */
  sourceId: z.string().optional(),
  /** The host that it came from. */
  site: z.string().optional(),
  charset: z.string().optional(),
  /** Chrome saved no copy, and nobody has fetched it. */
  onlyCopy: z.boolean().optional(),
});

export interface Artifact extends z.output<typeof recordSchema> {
  path: string;
  readers: number;
}

const recordOf = (file: string) => new StateFile(`${file}.record`, recordSchema);

export function saveArtifact({ path: file, readers: _, ...record }: Artifact): void {
  recordOf(file).write(record, { fsync: record.onlyCopy === true });
}

export function removeArtifact({ path: file }: Artifact): void {
  remove(file);
  remove(recordOf(file).path);
}

/** A download whose record is lost may be an only copy, so it is kept for the owner. */
function recovered(file: string): z.output<typeof recordSchema> | undefined {
  const name = path.basename(file);
  if (!name.startsWith("download")) return undefined;
  const bytes = fs.readFileSync(file);
  const [mime, sha256] = [mimeTypes.lookup(name) || "application/octet-stream", createHash("sha256").update(bytes)];
  const info = { file: name, name, mime, bytes: bytes.length, sha256: sha256.digest("hex") };
  return { info, agent: "", grant: "", time: fs.statSync(file).mtime.toISOString(), onlyCopy: true };
}

function load(file: string): Artifact[] {
  let record: z.output<typeof recordSchema> | undefined;
  try {
    record = recordOf(file).read();
  } catch {
    record = recovered(file);
  }
  return record?.info.file === path.basename(file) ? [{ ...record, path: file, readers: 0 }] : [];
}

/** The files that an earlier run left in the cache, oldest first. Whatever else a crash left there is removed. */
export function loadArtifacts(directory: string): Artifact[] {
  const entries = fs.readdirSync(directory, { withFileTypes: true });
  const artifacts = entries
    .filter((entry) => entry.isFile() && FILE_NAME.test(entry.name))
    .flatMap(({ name }) => load(path.join(directory, name)));
  const kept = new Set(artifacts.flatMap(({ info: { file } }) => [file, `${file}.record`]));
  for (const { name } of entries) if (!kept.has(name)) remove(path.join(directory, name));
  return artifacts.sort((a, b) => a.time.localeCompare(b.time));
}
