// Builds our extension into dist/extension, and zips it for a store listing.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { zipSync } from "fflate";

const [SOURCE, OUT] = ["src/extension", "dist/extension"];
const UNSTAMPED = "BUILD-NOT-STAMPED";

export async function buildExtension(bundle) {
  await bundle({
    entryPoints: [`${SOURCE}/worker.ts`, `${SOURCE}/popup/toolbar.tsx`, `${SOURCE}/popup/toolbar.css`],
    entryNames: "[name]",
    outdir: OUT,
    target: "chrome126",
    format: "iife",
    define: { BUILD: JSON.stringify(UNSTAMPED) },
  });
  for (const file of ["manifest.json", "icon.png", "popup/toolbar.html", "popup/window.html"])
    fs.copyFileSync(`${SOURCE}/${file}`, `${OUT}/${path.basename(file)}`);

  // The copy in a bridge's folder is reloaded until it is of the package's build, which this digest names.
  const read = () => Object.fromEntries(fs.readdirSync(OUT).map((name) => [name, fs.readFileSync(`${OUT}/${name}`)]));
  const files = read();
  const { version } = JSON.parse(fs.readFileSync("package.json", "utf8"));
  const build = `${version} ${createHash("sha256")
    .update(Buffer.concat(Object.values(files)))
    .digest("hex")
    .slice(0, 8)}`;
  fs.writeFileSync(`${OUT}/worker.js`, String(files["worker.js"]).replaceAll(UNSTAMPED, build));
  const manifest = { ...JSON.parse(files["manifest.json"]), version, version_name: build };
  fs.writeFileSync(`${OUT}/manifest.json`, JSON.stringify(manifest, undefined, 2));
  fs.writeFileSync(`${OUT}.zip`, zipSync(read()));
}
