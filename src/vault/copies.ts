import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { codeOf, ignore } from "../errors.ts";
import { namesFor } from "../file-name.ts";
import { chunksOf } from "./chunks.ts";

export async function digestOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunksOf(file)) hash.update(chunk);
  return hash.digest("hex");
}

/**
 * Puts a copy in a folder, under the site's name and never over another file. A copy that is there already is used
 * again, unless it is `taken` by another file of the same lot.
 */
export async function copyInto(
  folder: string,
  file: { path: string; name: string; sha256: string },
  taken = new Set<string>(),
): Promise<string> {
  fs.mkdirSync(folder, { recursive: true });
  for (const names = namesFor(file.name); ; ) {
    const copy = path.join(folder, names.next().value);
    if (taken.has(copy.toLowerCase())) continue;
    try {
      fs.copyFileSync(file.path, copy, fs.constants.COPYFILE_EXCL);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      if (!fs.lstatSync(copy).isFile() || (await digestOf(copy).catch(ignore)) !== file.sha256) continue;
    }
    taken.add(copy.toLowerCase());
    return copy;
  }
}
