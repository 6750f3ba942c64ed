import fs from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { create } from "content-disposition";
import { ZipFile } from "yazl";
import { BridgeError } from "../errors.ts";
import { namesFor } from "../file-name.ts";
import { oneLine } from "../text.ts";
import type { ConsoleBackend } from "./backend.ts";

/** Sends a cached file under the site's name, and never as a type that a browser would run. */
export async function sendCachedFile(backend: ConsoleBackend, file: string, response: ServerResponse): Promise<void> {
  const found = backend.findFile(file);
  if (!found) throw new BridgeError("not-found", "The cache has no such file.");
  const handle = await fs.open(found.path);
  response.writeHead(200, {
    "content-type": "application/octet-stream",
    "content-length": (await handle.stat()).size,
    "content-disposition": create(oneLine(found.name).replace(/[/\\]/g, "_") || file),
    "cache-control": "no-store",
  });
  await pipeline(handle.createReadStream(), response);
  found.sent();
}

/** Sends every cached file in one ZIP archive. Names differ also where a disk ignores their case. */
export async function sendAllFiles(backend: ConsoleBackend, response: ServerResponse): Promise<void> {
  const files = backend.files().flatMap(({ file }) => backend.findFile(file) ?? []);
  const [zip, taken] = [new ZipFile(), new Set<string>()];
  zip.on("error", () => response.destroy());
  for (const { path, name: given } of files)
    for (const name of namesFor(given.replaceAll(":", "_"))) {
      if (taken.has(name.toLowerCase())) continue;
      taken.add(name.toLowerCase());
      zip.addFile(path, name, { compress: false });
      break;
    }
  zip.end();
  response.writeHead(200, {
    "content-type": "application/zip",
    "content-disposition": create("pikobot-files.zip"),
    "cache-control": "no-store",
  });
  await pipeline(zip.outputStream, response);
  for (const { sent } of files) sent();
}
