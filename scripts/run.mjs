// Runs one of the TypeScript scripts, which Node 20 cannot do by itself.
import { spawnSync } from "node:child_process";
import { build } from "esbuild";

const [entry, ...args] = process.argv.slice(2);
// As deep as test/support, whose files find the repository by their own place.
const outfile = `.cache/scripts/${entry.replace(/\W/g, "-")}.mjs`;
await build({
  entryPoints: [entry],
  outfile,
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  logLevel: "warning",
});
process.exit(spawnSync(process.execPath, [outfile, ...args], { stdio: "inherit" }).status ?? 1);
