import { misuse } from "../../errors.ts";
import { size } from "../../text.ts";
import { absolute } from "../../vault/places.ts";
import type { Invocation } from "../spec.ts";
import { list } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";

const NONE = "The cache is empty.";

export async function listFiles({ options }: Invocation): Promise<void> {
  const rows = await asOwner(options, (owner) => owner.files());
  list(rows, options.json, NONE, (row) => [row.time, row.agent, row.site, size(row.bytes), row.name]);
}

export async function save({ options }: Invocation<{ to?: string }>): Promise<void> {
  const { to } = options;
  if (!to) throw misuse("Name a folder for the files.", "Add one such as --to ~/Downloads/agents");
  list(await asOwner(options, (owner) => owner.saveFiles(absolute(to))), options.json, NONE, ({ path }) => [path]);
}
