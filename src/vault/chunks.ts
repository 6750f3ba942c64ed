import fs from "node:fs/promises";

/** A file's bytes through one buffer, which each chunk reuses. */
export async function* chunksOf(file: string, start = 0): AsyncIterable<Buffer> {
  const handle = await fs.open(file);
  const buffer = Buffer.allocUnsafe(256 * 1024);
  try {
    for (let position = start; ; ) {
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, position);
      if (!bytesRead) return;
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}
