import fs from "node:fs";
import path from "node:path";
import { Root } from "../../src/bridge/state/root.ts";
import { lockOrConnect } from "../../src/vault/lock.ts";
import { connectAgent } from "./agent.ts";
import { browserWrapper, startChrome } from "./chrome.ts";
import { freePort, must, PIKOBOT, pikobot, start, temporary, until } from "./processes.ts";
import { startSite } from "./site.ts";

/** Whether the tests go through our own extension, and not through Playwright's or its stand-in. */
export const OWN_EXTENSION = process.env.BRIDGE_EXTENSION !== "playwright";
const ENTRYPOINT = process.env.BRIDGE_MCP_ENTRYPOINT ? [process.env.BRIDGE_MCP_ENTRYPOINT] : [];

/** A command that runs another with these names as all that its resolver knows. */
function withHosts(home, hosts) {
  const lines = Object.entries({ localhost: "127.0.0.1", ...hosts }).map(([name, address]) => `${address} ${name}\n`);
  fs.writeFileSync(path.join(home, "hosts"), lines.join(""));
  fs.writeFileSync(path.join(home, "nsswitch.conf"), "passwd: files\ngroup: files\nhosts: files\n");
  const mounts = ["hosts", "nsswitch.conf"].map((file) => `mount --bind ${home}/${file} /etc/${file}`);
  return [
    "unshare",
    process.getuid() ? "-cm" : "-m",
    "--keep-caps",
    "sh",
    "-c",
    `${mounts.join(" && ")} && exec "$@"`,
    "sh",
  ];
}

/** A bridge root and a server instance, made and run through the built CLI. */
export async function makeBridge(initArgs, { env = {}, input, hosts } = {}) {
  const home = temporary();
  const [root, instance, port] = [path.join(home, "root"), path.join(home, "server"), await freePort()];
  const bridge = {
    home,
    root,
    instance,
    port,
    env,
    url: `http://127.0.0.1:${port}/mcp`,
    tryOwner: (args, options) => pikobot(["browser-bridge", ...args, "--bridge-root", root], { env, ...options }),
    owner: (...args) => must(bridge.tryOwner(args)),
    json: async (...args) => JSON.parse((await bridge.owner(...args, "--json")).stdout),
    server: (args, options) => pikobot(["--instance", instance, "mcp", ...args], options),
    async serve() {
      const [command, ...args] = [...(hosts ? withHosts(home, hosts) : []), process.execPath, PIKOBOT];
      const serving = start(command, [...args, "browser-bridge", "serve", "--bridge-root", root], { env });
      await until(() => serving.stderr.includes("Watch and") || serving.child.exitCode !== null, 30_000);
      if (serving.child.exitCode !== null) throw new Error(serving.stderr);
      bridge.serving = serving;
      return serving;
    },
    /** Pairs through a pipe, and returns the record. */
    async pair(flags = [], { entry = "browser-remote", url = bridge.url } = {}) {
      const { stdout } = await bridge.owner("pair", url, ...flags);
      await must(bridge.server(["browser-remote", "-", "--as", entry, "--replace"], { input: stdout }));
      return JSON.parse(stdout);
    },
    connect: (entry) => connectAgent(instance, entry),
    /** Waits for a question. It asks on the owner's socket, because starting the CLI again and again would starve Chrome. */
    async approval() {
      const { remote, close } = await lockOrConnect(new Root(root).lockFile);
      return until(async () => (await remote.approvals())[0]).finally(close);
    },
  };
  await must(bridge.tryOwner(["init", ...ENTRYPOINT, ...initArgs, "--port", port], { input }));
  return bridge;
}

export const profileFlags = (chrome) => [
  "--profile",
  "Default",
  "--user-data-dir",
  chrome.userDataDir,
  "--browser-path",
  chrome.executable,
  "--token-stdin",
];

/** The product as it is meant to be used: the owner's Chromium, the extension, a bridge and a connected agent. */
export async function startWorld({
  tools = "core",
  pair = true,
  hosts,
  carrying = false,
  own = OWN_EXTENSION,
  ...chromeOptions
} = {}) {
  const site = await startSite();
  // With our own extension the bridge is told nothing of Chrome: no program, profile or display.
  let bridge = own && (await makeBridge(["--extension"], { hosts }));
  const extension = own ? (await bridge.owner("extension", "path")).stdout.trim() : undefined;
  const chrome = await startChrome(site.port, { ...chromeOptions, extension });
  bridge ||= await makeBridge(profileFlags(chrome), { env: chrome.env, input: chrome.token, hosts });
  // Most tests write to sites that nobody has cookies for, and are not about the question that this would raise.
  if (!carrying) new Root(bridge.root).settings.write({ askBeforeCarrying: "never" });
  await bridge.serve();
  const record = pair && (await bridge.pair(["--tools", tools]));
  const agent = pair && (await bridge.connect());
  return { site, chrome, bridge, record, agent, show: (html, host) => agent.go(site.page(html, host)) };
}

/** A bridge for a headless dedicated profile. Nothing starts a browser until a call needs one. */
export const dedicatedBridge = (sitePort = 9) =>
  makeBridge(["--dedicated", "--headless", "--browser-path", browserWrapper(sitePort)]);
