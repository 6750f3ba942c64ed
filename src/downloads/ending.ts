import fs from "node:fs";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import zlib from "node:zlib";
import type { Staged } from "./stage.ts";

/** How a file of each kind starts, and what its end must hold. */
const ENDINGS: Array<[start: string, end: string]> = [
  ["PK\x03\x04", "PK\x05\x06"],
  ["%PDF-", "%%EOF"],
  ["\x89PNG", "IEND"],
];
const TAIL_BYTES = 66_000;

async function part(path: string, start: number, length: number): Promise<string> {
  return Buffer.concat(await fs.createReadStream(path, { start, end: start + length - 1 }).toArray()).toString(
    "latin1",
  );
}

/** The output needs a reader: a pipeline that ends in zlib can finish before zlib has noticed the missing end. */
function inflates(path: string): Promise<boolean> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  return pipeline(fs.createReadStream(path), zlib.createGunzip(), nowhere).then(
    () => true,
    () => false,
  );
}

/**
 * Whether a file is whole, where its format can tell. This is for a response that states no length: once its body is
 * being read, Chrome ends the stream in the same way whether the site finished or the connection broke.
 */
export async function endsProperly({ path, bytes }: Staged): Promise<boolean | undefined> {
  const head = await part(path, 0, 8);
  if (head.startsWith("\x1f\x8b\x08")) return inflates(path);
  const [, end] = ENDINGS.find(([start]) => head.startsWith(start)) ?? [];
  return end === undefined ? undefined : (await part(path, Math.max(0, bytes - TAIL_BYTES), TAIL_BYTES)).includes(end);
}
