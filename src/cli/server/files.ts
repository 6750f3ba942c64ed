import fs from "node:fs";
import { type Import, Imports } from "../../connector/imports.ts";
import { checkSourceId, RECEIPTS_KEPT, Receipts } from "../../connector/receipts.ts";
import { BridgeError, codeOf, messageOf, misuse } from "../../errors.ts";
import { textOf } from "../../protocol/result.ts";
import { size } from "../../text.ts";
import { parseCall } from "../../tools/arguments.ts";
import type { Arguments } from "../../tools/table.ts";
import { copyInto } from "../../vault/copies.ts";
import { absolute } from "../../vault/places.ts";
import type { Invocation, Run } from "../spec.ts";
import { list, printJson, readStdin, say } from "../terminal.ts";
import { jsonObject, wholeNumber } from "../values.ts";
import { connectorOf, instanceOf } from "./open.ts";

async function requestOnStdin(): Promise<Record<string, unknown>> {
  if (process.stdin.isTTY) throw misuse("This command reads JSON from a pipe.", "Add --help to see an example.");
  return jsonObject(await readStdin());
}

export async function artifact({ args: [name], options }: Invocation): Promise<void> {
  const result = await connectorOf(options, name).call("mcp_artifact_read", await requestOnStdin());
  if (result.isError) throw new BridgeError("failed", textOf(result));
  const { text, nextOffset } = result._meta.pikobot;
  printJson({ text, nextOffset });
}

export async function importFile({ args: [name], options }: Invocation<{ to?: string }>): Promise<void> {
  const connector = connectorOf(options, name);
  const given = await requestOnStdin();
  const { isTTY } = process.stderr;
  let shownAt = isTTY ? 0 : Date.now();
  const progress = (bytes: number, total: number) => {
    if (Date.now() - shownAt < (isTTY ? 100 : 1000) && (bytes < total || total < 1024 * 1024)) return;
    shownAt = Date.now();
    process.stderr.write(
      `${isTTY ? "\r\u001b[K" : ""}Copied ${size(bytes)} of ${size(total)} (${Math.floor((bytes / total) * 100)}%)${isTTY && bytes < total ? "" : "\n"}`,
    );
  };
  const taken = new Set<string>();
  const work = async () => {
    const args = parseCall("mcp_import", given, ["core"]).args as Arguments<"mcp_import">;
    const named = args.file !== undefined || args.contentIndex !== undefined;
    const all = named ? [] : (new Receipts(instanceOf(options)).find(checkSourceId(args.sourceId))?.files ?? []);
    const imports: Import[] = [];
    for (const one of all.length > 1 ? all.map(({ file }) => ({ ...args, file })) : [args])
      imports.push(await connector.sources.import(one, progress));
    return imports;
  };
  const imports = await work().catch((error) =>
    Promise.reject(new BridgeError("failed", `error ${codeOf(error) ?? "failed"}: ${messageOf(error)}`)),
  );
  const rows = [];
  for (const done of imports)
    rows.push({ ...done, copy: options.to && (await copyInto(absolute(options.to), done, taken)) });
  printJson(rows.length > 1 ? rows : rows[0]);
}

export async function listReceipts({ args: [name], options }: Invocation<{ limit?: string }>): Promise<void> {
  const instance = instanceOf(options);
  const limit = wholeNumber("--limit", options.limit ?? "100", RECEIPTS_KEPT);
  // This asks each desktop how its uncertain calls ended.
  for (const entry of name ? [name] : instance.entryNames()) await connectorOf(options, entry).sources.recent(limit);
  const rows = new Receipts(instance).recent(limit, name).map(({ lease: _, pid: __, ...row }) => row);
  list(rows, options.json, "No calls yet.", (row) => [
    row.sourceId,
    row.time,
    row.entry,
    row.tool,
    row.outcome,
    row.code ?? (row.forgotten ? "forgotten" : row.files.map(({ file }) => file).join(" ")),
  ]);
}

function importsOf(options: Invocation["options"]): { imports: Imports; receipts: Receipts } {
  const receipts = new Receipts(instanceOf(options));
  return { receipts, imports: new Imports(instanceOf(options), receipts) };
}

export function listImports({ options }: Invocation): void {
  list(importsOf(options).imports.list(), options.json, "Nothing has been imported.", (row) => [
    row.source.sourceId,
    row.name,
    size(row.bytes),
    row.source.page,
    row.path,
  ]);
}

export function forget({ args: [typed = ""], options }: Invocation): void {
  const { imports, receipts } = importsOf(options);
  const sourceId = checkSourceId(typed);
  if (!receipts.find(sourceId) && !imports.of(sourceId).length && !receipts.isForgotten(sourceId))
    throw new BridgeError("no-receipt", `There is no receipt or import ${sourceId}.`, "See: pikobot mcp imports");
  imports.forget(sourceId);
  say(`Forgot ${sourceId}. Copies that were made with --to are yours to delete.`);
}

export function listFolders({ options }: Invocation): void {
  list(
    instanceOf(options).uploadFolders.find()?.folders ?? [],
    options.json,
    "No folder is open for uploads.",
    (folder) => [folder],
  );
}

export const changeFolders =
  (add: boolean): Run =>
  ({ args: [typed = ""], options }) => {
    const [file, folder] = [instanceOf(options).uploadFolders, absolute(typed)];
    const before = file.find()?.folders ?? [];
    if (add ? !fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() : !before.includes(folder))
      throw new BridgeError(
        "no-folder",
        `${folder} is not ${add ? "a directory" : "an upload folder"}.`,
        "Check the path.",
      );
    file.write({ folders: [...before.filter((other) => other !== folder), ...(add ? [folder] : [])] });
    say(add ? `Agents with the upload set may upload what is in ${folder}.` : `${folder} is closed for uploads.`);
  };
