// Bundles the CLI, the library, the hook, the document reader, the scripts that run in pages, the console and the extension into dist/.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { build } from "esbuild";
import { buildExtension } from "./extension.mjs";
import { notices } from "./notices.mjs";

process.chdir(new URL("..", import.meta.url).pathname);
fs.rmSync("dist", { recursive: true, force: true });

const forNode = { platform: "node", target: "node20" };
const forBrowser = { target: ["chrome126", "safari16"], format: "iife", minify: true };
/** Bundled CommonJS packages expect `require` and `__filename`. */
const asModules = {
  format: "esm",
  splitting: true,
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  define: { __filename: "import.meta.filename" },
};

/** Every command loads these, and finding their hundred files would take most of its time. */
const INLINED = ["zod", "commander", "p-limit", "write-file-atomic"];
const { dependencies, optionalDependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const external = Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !INLINED.includes(name));

/** Zod's namespace holds its messages in fifty languages, and the product speaks one. */
const englishOnly = {
  name: "english-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** Through `import { z }` a bundle gets all of Zod, and through a namespace only what is used. */
const usedZodOnly = {
  name: "used-zod-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\/src\/.*\.ts$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, "utf8").replace('import { z } from "zod"', 'import * as z from "zod"'),
      loader: "ts",
    })),
};

const inputs = [];
async function bundle(options) {
  const result = await build({ bundle: true, metafile: true, logLevel: "warning", ...options });
  inputs.push(...Object.keys(result.metafile.inputs));
  return result;
}

async function script(entry) {
  const { outputFiles } = await bundle({ ...forBrowser, entryPoints: [entry], write: false });
  return outputFiles[0].text;
}

const scripts = {
  isolated: await script("src/page/isolated/index.ts"),
  page: await script("src/page/main/index.ts"),
  floor: await script("src/page/guard/last-requests.ts"),
  worker: await script("src/page/main/worker.ts"),
};

await Promise.all([
  bundle({
    ...forNode,
    ...asModules,
    entryPoints: {
      pikobot: "src/cli/pikobot.ts",
      "browser-bridge": "src/cli/browser-bridge.ts",
      client: "src/client/index.ts",
    },
    outdir: "dist",
    external,
    plugins: [englishOnly],
    define: { ...asModules.define, SCRIPTS: JSON.stringify(scripts) },
  }),
  buildExtension(bundle),
  bundle({
    ...forNode,
    entryPoints: ["src/cli/server/call-entry.ts"],
    outfile: "dist/call.cjs",
    format: "cjs",
    minify: true,
    external,
    plugins: [englishOnly, usedZodOnly],
    banner: { js: 'const ownUrl = require("node:url").pathToFileURL(__filename).href;' },
    define: { "import.meta.url": "ownUrl" },
  }),
  // Playwright MCP loads the hook with `require`.
  bundle({
    ...forNode,
    entryPoints: ["src/driver/transport/playwright/init-hook.ts"],
    outfile: "dist/hook.cjs",
    format: "cjs",
    packages: "external",
    define: { SCRIPTS: JSON.stringify(scripts) },
  }),
  // The reader may open nothing outside its folder, so its libraries are inside it.
  bundle({
    ...forNode,
    ...asModules,
    entryPoints: ["src/documents/reader.ts"],
    outdir: "dist/reader",
    outExtension: { ".js": ".mjs" },
    external: ["@napi-rs/canvas"],
  }),
  bundle({
    ...forBrowser,
    entryPoints: ["src/console/page/app.tsx", "src/console/page/app.css"],
    outdir: "dist/console",
  }),
  promisify(execFile)(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "src/client/tsconfig.json"]),
]);
for (const file of ["index.html", "icon.svg"]) fs.copyFileSync(`src/console/page/${file}`, `dist/console/${file}`);
fs.cpSync("node_modules/pdfjs-dist/cmaps", "dist/reader/cmaps", { recursive: true });

// Written last, since `setup.mjs` takes it for the time of the build.
const copied = ["node_modules/pdfjs-dist/cmaps"];
fs.writeFileSync("dist/THIRD-PARTY.txt", notices(inputs, copied));
