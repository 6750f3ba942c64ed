import fs from "node:fs";
import path from "node:path";
import { encode } from "gpt-tokenizer";
import mimeTypes from "mime-types";
import { connectTo } from "../test/support/agent.ts";
import { startChrome } from "../test/support/chrome.ts";
import { must, REPO, run, temporary } from "../test/support/processes.ts";

export const PYTHON_DOCS = "/usr/share/doc/python3.11/html";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const tokens = (text) => encode(text, { disallowedSpecial: new Set() }).length;
export const ratio = (a, b) => (a / b).toFixed(2);

export async function timed(work) {
  const began = performance.now();
  const value = await work();
  return { ms: performance.now() - began, value };
}

export function table(title, head, rows) {
  const line = (cells) =>
    `| ${cells.map((cell) => (typeof cell === "number" ? Math.round(cell).toLocaleString("en") : cell)).join(" | ")} |`;
  console.log([`\n### ${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}

/** Peers and sample apps are installed on first use, outside the project's own dependencies. */
export async function installed(name, version) {
  const prefix = path.join(REPO, ".cache/packages");
  const directory = path.join(prefix, "node_modules", name);
  if (!fs.existsSync(directory))
    await must(run("npm", ["install", "--prefix", prefix, "--ignore-scripts", "--no-audit", `${name}@${version}`]));
  return directory;
}

/** A program from conda-forge, installed on first use. Returns the folder of its commands. */
export async function fromCondaForge(name) {
  const prefix = path.join(REPO, ".cache/conda", name);
  if (!fs.existsSync(`${prefix}/bin`))
    await must(run("micromamba", ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", name]));
  return `${prefix}/bin`;
}

/** Serves a directory under /NAME/ of the test site. */
export function mount(site, name, directory) {
  for (const file of fs.readdirSync(directory, { recursive: true }))
    site.route(`/${name}/${file}`, (response) => {
      const source = path.join(directory, file);
      response
        .setHeader("content-type", mimeTypes.contentType(path.extname(file)) || "text/plain")
        .end(fs.existsSync(source) ? fs.readFileSync(source) : "");
    });
  return `http://docs.invalid/${name}`;
}

/** Playwright MCP in extension mode, with a Chromium of its own. */
export async function playwrightMcp(site, { flags = [], more = [] } = {}) {
  const chrome = await startChrome(site.port, { more });
  const output = temporary();
  const args = [
    `${REPO}/node_modules/@playwright/mcp/cli.js`,
    "--extension",
    `--executable-path=${chrome.executable}`,
    `--user-data-dir=${chrome.userDataDir}`,
    "--profile-dir-name=Default",
    `--output-dir=${output}`,
    ...flags,
  ];
  const peer = await connectTo(
    process.execPath,
    args,
    { ...chrome.env, PLAYWRIGHT_MCP_EXTENSION_TOKEN: chrome.token },
    output,
  );
  const refOn = (text, words) =>
    /\[ref=(\w+)\]/.exec(text.split("\n").find((line) => line.includes(words) && line.includes("[ref=")) ?? "")?.[1];
  return { ...peer, chrome, output, refOn };
}

export const residentMb = (pid) =>
  Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
