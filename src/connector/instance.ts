import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { BridgeError } from "../errors.ts";
import { DEFAULT_PROFILE } from "../protocol/profile.ts";
import { checkName, type Pairing, pairingSchema, USUAL_ENTRY } from "../protocol/record.ts";
import { socketDirectory } from "../vault/places.ts";
import { checkPrivateDirectory, privateDirectory, remove } from "../vault/private-files.ts";
import { StateFile } from "../vault/state-file.ts";

const entrySchema = z.strictObject({
  on: z.boolean(),
  /** Its bridge is rooted in this instance, and is started on first use. */
  local: z.boolean().optional(),
  pairing: pairingSchema,
});
export type Entry = z.output<typeof entrySchema> & { name: string };

const foldersSchema = z.strictObject({ folders: z.array(z.string()) });

/**
 * The server's side on disk. Everything is in private subdirectories, since the directory itself may be shared with
 * an assistant that keeps its own files there.
 */
export class Instance {
  constructor(readonly directory: string) {}

  /** A private subdirectory, made if need be. */
  folder(...parts: string[]): string {
    return privateDirectory(path.join(privateDirectory(path.join(this.directory, "browser-bridge")), ...parts));
  }

  /** The names in a subdirectory, without making it. */
  namesIn(...parts: string[]): string[] {
    const folder = path.join(this.directory, "browser-bridge", ...parts);
    if (!fs.existsSync(folder)) return [];
    checkPrivateDirectory(folder);
    return fs.readdirSync(folder).sort();
  }

  get localRoot(): string {
    return path.join(this.directory, "browser-mcp");
  }

  get socketDirectory(): string {
    return socketDirectory(path.join(this.folder(), "run"), 24);
  }

  socketOf(bridgeId: string): string {
    return path.join(this.socketDirectory, `${createHash("sha256").update(bridgeId).digest("hex").slice(0, 12)}.sock`);
  }

  private file(name: string): StateFile<z.output<typeof entrySchema>> {
    return new StateFile(
      path.join(this.directory, "browser-bridge", "entries", `${checkName("entry", name)}.json`),
      entrySchema,
    );
  }

  entryNames(): string[] {
    return this.namesIn("entries").flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);
  }

  find(name: string): Entry | undefined {
    const saved = this.file(name).find();
    return saved && { ...saved, name };
  }

  entry(name: string): Entry {
    const entry = this.find(name);
    if (entry) return entry;
    const names = this.entryNames();
    const next = names.length
      ? `These exist: ${names.join(", ")}.`
      : "Pair from the desktop with browser-bridge pair, or run: pikobot mcp browser";
    throw new BridgeError("no-entry", `There is no entry "${name}" in ${this.directory}.`, next);
  }

  save({ name, ...entry }: Entry): void {
    this.folder("entries");
    this.file(name).write(entry);
  }

  /** The name for a pairing that was given none. A profile keeps the entry that it has, also once it is renamed. */
  nameFor({ bridgeId, agent, profile }: Pairing): string {
    if (!profile) return USUAL_ENTRY;
    const isOwn = (name: string) => {
      try {
        const { pairing } = this.entry(name);
        return pairing.bridgeId === bridgeId && pairing.agent === agent;
      } catch {
        return false;
      }
    };
    const usual = profile === DEFAULT_PROFILE ? USUAL_ENTRY : `browser-${profile}`;
    return [usual, ...this.entryNames()].find(isOwn) ?? usual;
  }

  /** `renew` lets a pairing replace only an earlier one of the same bridge and agent. */
  add(name: string, pairing: Pairing, { replace = false, renew = false } = {}): void {
    const known = replace ? undefined : this.find(name);
    const same = known?.pairing.bridgeId === pairing.bridgeId && known.pairing.agent === pairing.agent;
    if (known && !(renew && same))
      throw new BridgeError(
        "entry-exists",
        `An entry "${name}" exists already.`,
        "Add --replace to replace it, or --as NAME to keep both.",
      );
    this.save({ name, on: known?.on ?? true, pairing });
  }

  remove(name: string): void {
    if (!this.entryNames().includes(name)) this.entry(name);
    remove(this.file(name).path);
  }

  /** The folders that the server's owner has opened for uploads. */
  get uploadFolders(): StateFile<z.output<typeof foldersSchema>> {
    return new StateFile(path.join(this.folder(), "upload-folders.json"), foldersSchema);
  }
}
