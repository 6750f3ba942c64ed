import fs from "node:fs";
import path from "node:path";
import { BridgeError } from "../../errors.ts";
import { builtFile } from "../../product.ts";
import { PAIRING_FILE } from "../../protocol/extension.ts";
import { productTitle } from "../../protocol/profile.ts";
import { checkFolderApart } from "../profiles/apart.ts";
import type { Sibling } from "../profiles/siblings.ts";

const packagedManifest = (): { version_name: string } =>
  JSON.parse(fs.readFileSync(builtFile("extension/manifest.json"), "utf8"));

/** The build of the extension that this package holds. */
export function packagedBuild(): string {
  return packagedManifest().version_name;
}

/** Throws unless the extension can be written to a folder without overwriting anything else. */
export function checkFolder(folder: string, siblings: Sibling[]): void {
  checkFolderApart(folder, siblings);
  const stats = fs.statSync(folder, { throwIfNoEntry: false });
  if (
    !stats ||
    (stats.isDirectory() && (!fs.readdirSync(folder).length || fs.existsSync(path.join(folder, PAIRING_FILE))))
  )
    return;
  throw new BridgeError("root-in-use", `${folder} is not an empty directory.`, "Name a new one with --dir.");
}

/** Makes a folder hold this package's extension and its key. Files that are right already are left alone. */
export function writeFolder(folder: string, port: number, key: string, profile?: string): void {
  const source = builtFile("extension");
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The manifest names the build, so it comes last.
  const names = fs.readdirSync(source).sort((a, b) => Number(a === "manifest.json") - Number(b === "manifest.json"));
  // Chrome shows this name in its list of extensions and on its debugging bar.
  const manifest = { ...packagedManifest(), name: productTitle(profile) };
  const bytesOf = (name: string) =>
    name === "manifest.json"
      ? Buffer.from(JSON.stringify(manifest, undefined, 2))
      : fs.readFileSync(path.join(source, name));
  const files = names.map((name) => [name, bytesOf(name)] as const);
  for (const [name, bytes] of [[PAIRING_FILE, Buffer.from(`${port}.${key}\n`)] as const, ...files]) {
    const file = path.join(folder, name);
    if (fs.existsSync(file) && fs.readFileSync(file).equals(bytes)) continue;
    fs.rmSync(file, { force: true });
    fs.writeFileSync(file, bytes, { mode: 0o600, flag: "wx" });
  }
}
