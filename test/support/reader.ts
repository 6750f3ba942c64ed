// The page's scripts in one Chromium, with no bridge: what the corpus and the audits of outside pages run on.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { build } from "esbuild";
import mimeTypes from "mime-types";
import { chromium } from "playwright-core";
import { WORLD_GLOBAL, WORLD_NAME } from "../../src/protocol/page.ts";
import { atEnd, REPO } from "./processes.ts";

async function bundled(entry, options = {}) {
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, write: false, outdir: "out", ...options });
  return Object.fromEntries(outputFiles.map((file) => [path.extname(file.path), file.text]));
}

/** Serves a folder. `/libraries/NAME.js` and `.css` are that folder's `libraries/NAME.js`, bundled with its npm packages. */
async function serve(folder) {
  const bundles = new Map();
  const library = (name) => {
    const options = { minify: true, define: { "process.env.NODE_ENV": '"production"' }, logLevel: "error" };
    if (!bundles.has(name)) bundles.set(name, bundled(path.join(folder, "libraries", `${name}.js`), options));
    return bundles.get(name);
  };
  const server = http.createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const { dir, name, ext } = path.parse(pathname);
    const read = async () =>
      dir === "/libraries" ? (await library(name))[ext] : fs.readFileSync(path.join(folder, pathname));
    const body = await read().catch(() => undefined);
    response.writeHead(body ? 200 : 404, { "content-type": mimeTypes.contentType(ext) || "text/plain" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  return server.address().port;
}

export const ORIGIN = "http://corpus.invalid";

/** Starts a Chromium that can reach `folder` and nothing else. `source` is the repository whose reader it runs. */
export async function startReader(folder, source = REPO) {
  const [isolated, page] = await Promise.all(
    ["isolated", "main"].map(async (world) => (await bundled(path.join(source, `src/page/${world}/index.ts`)))[".js"]),
  );
  // The build puts these in, and the module reads them as it is loaded.
  globalThis.SCRIPTS = { isolated, page, worker: "" };
  const { isolatedScript, pageScript } = await import("../../src/driver/tabs/page-scripts.ts");
  const [inIsolated, inPage] = [isolatedScript(), pageScript("corpus", { paused: false })];
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      `--host-resolver-rules=MAP corpus.invalid 127.0.0.1:${await serve(folder)}, MAP * ~NOTFOUND`,
    ],
  });
  atEnd(() => browser.close());
  const context = await browser.newContext({
    viewport: { width: 1280, height: 720 },
    locale: "en-US",
    timezoneId: "UTC",
    reducedMotion: "reduce",
  });

  /** A tab, whose `call` asks the isolated world of its top frame as the driver would. */
  return async function openTab() {
    const tab = await context.newPage();
    const session = await context.newCDPSession(tab);
    const top = (await session.send("Page.getFrameTree")).frameTree.frame.id;
    let contextId;
    session.on("Runtime.executionContextCreated", ({ context: { id, name, auxData } }) => {
      if (name === WORLD_NAME && auxData.frameId === top) contextId = id;
    });
    await Promise.all([
      session.send("Page.enable"),
      session.send("Runtime.enable"),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source: inIsolated, worldName: WORLD_NAME }),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source: inPage }),
    ]);
    const call = async (method, ...args) => {
      const expression = `${WORLD_GLOBAL}.call("${method}", ${JSON.stringify(args)})`;
      const { result, exceptionDetails } = await session.send("Runtime.evaluate", {
        expression,
        contextId,
        awaitPromise: true,
        returnByValue: true,
      });
      if (exceptionDetails) throw new Error(exceptionDetails.exception?.description);
      if (result.value.refusal) throw result.value.refusal;
      return result.value.value;
    };
    return { tab, session, call, open: (file) => tab.goto(`${ORIGIN}/${file}`) };
  };
}
