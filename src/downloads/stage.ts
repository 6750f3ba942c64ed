import fs from "node:fs/promises";
import { codeOf } from "../errors.ts";
import { size } from "../text.ts";

export interface Staged {
  path: string;
  bytes: number;
}

const PROGRESS_MS = 200;

/** Writes chunks to a new private file. Whatever goes wrong, no part of a file stays. */
export async function stage(
  path: string,
  chunks: () => AsyncIterable<Buffer> | Iterable<Buffer>,
  { maxBytes, expectedBytes }: { maxBytes: number; expectedBytes?: number },
  progress: (bytes: number) => Promise<void>,
): Promise<Staged> {
  const tooLarge = new Error(`it is larger than the limit of ${size(maxBytes)}`);
  if ((expectedBytes ?? 0) > maxBytes) throw tooLarge;
  let file: fs.FileHandle | undefined;
  let bytes = 0;
  let reported = 0;
  try {
    file = await fs.open(path, "wx", 0o600);
    for await (const chunk of chunks()) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge;
      await file.writeFile(chunk);
      if (performance.now() - reported < PROGRESS_MS) continue;
      reported = performance.now();
      await progress(bytes);
    }
    if (expectedBytes !== undefined && bytes !== expectedBytes)
      throw new Error(`it was cut off after ${bytes} of ${expectedBytes} bytes`);
    return { path, bytes };
  } catch (error) {
    await fs.rm(path, { force: true });
    throw ["ENOSPC", "EDQUOT"].includes(codeOf(error) ?? "") ? new Error("the desktop's disk is full") : error;
  } finally {
    await file?.close();
  }
}
