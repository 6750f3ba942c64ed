import fs from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { create } from "content-disposition";
import { BridgeError } from "../errors.ts";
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
