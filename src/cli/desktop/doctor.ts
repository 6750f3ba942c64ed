import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Bridge } from "../../bridge/bridge.ts";
import type { SelfTest } from "../../bridge/owner/self-test.ts";
import { Root } from "../../bridge/state/root.ts";
import { isExecutable } from "../../browser/locations.ts";
import { EXTENSION_URL, extensionVersion, isRunning } from "../../browser/profiles.ts";
import { provenSocket } from "../../connector/bridge-client.ts";
import { resolveEntrypoint } from "../../driver/transport/playwright/entrypoint.ts";
import { BridgeError, codeOf, messageOf } from "../../errors.ts";
import type { Status, TunnelRow } from "../../protocol/owner.ts";
import { aimedAt } from "../../protocol/profile.ts";
import { nameToType } from "../../vault/profiles.ts";
import { sleep } from "../../waiting.ts";
import { desktopCommand, rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";
import { checkEditingKeys, checkNotification, checkService, type Finding } from "./doctor-comforts.ts";
import { machineFacts } from "./machine-facts.ts";

/** A step of the check: its name, and a test that says what it found or throws the fix. */
type Check = [string, () => Finding | Promise<Finding>];

const TUNNEL_MS = 20_000;
const TESTED_EXTENSION = "0.3.0";

function broken(fact: string, next: string): never {
  throw new BridgeError("broken", fact, next);
}

function* browserChecks(root: Root): Iterable<Check> {
  const { browser } = root.config.read();
  if (browser.mode === "cdp" || browser.mode === "extension") return;
  yield [
    "browser",
    () =>
      isExecutable(browser.executable)
        ? browser.executable
        : broken(`${browser.executable} is gone.`, "Install it again, or run init in a new root."),
  ];
  if (browser.mode !== "profile") return;
  const profile = path.join(browser.userDataDir, browser.profile);
  yield [
    "profile",
    () => {
      if (!fs.existsSync(profile)) broken(`${profile} is gone.`, "Run init in a new root.");
      return isRunning(browser.userDataDir)
        ? `${browser.profile}, and Chrome is running`
        : broken("Chrome is not running.", "Open it.");
    },
  ];
  yield [
    "extension",
    () => {
      const version =
        extensionVersion(profile) ??
        broken("The profile has no Playwright extension.", `Install it from ${EXTENSION_URL}`);
      return `version ${version}${version === TESTED_EXTENSION ? "" : ` (tested with ${TESTED_EXTENSION})`}`;
    },
  ];
}

function entryCheck({ host, entries = [] }: TunnelRow): string {
  const working = entries.filter(({ on, accepted }) => on && accepted).map(({ name }) => name);
  const off = entries.find(({ accepted }) => accepted);
  if (working.length) return working.join(", ");
  if (off) broken(`The entry ${off.name} is turned off.`, `On the server, run: pikobot mcp connect ${off.name}`);
  return broken("The server has no entry with a bearer that works.", `Pair again: browser-bridge pair --ssh ${host}`);
}

async function* chain(
  options: Invocation["options"],
  status: () => Promise<Status>,
  borrow: () => Promise<void>,
): AsyncIterable<Check> {
  const root = new Root(rootPath(options));
  yield [
    "vault",
    async () =>
      (await status()).warnings.map((warning) => warning.includes("voids") && broken(warning, "")) && root.directory,
  ];
  yield* browserChecks(root);
  const { browser, entrypoint, port, bridgeId } = root.config.read();
  const { serving } = await status();
  // One real run answers for three steps. Its error says which of them broke.
  let run: Promise<SelfTest> | undefined;
  const selfTest = () =>
    (run ??= (serving ? Promise.resolve() : borrow()).then(() => asOwner(options, (owner) => owner.selfTest())));
  const stage = (isOurs: (code: string) => boolean, found: () => string) => async () => {
    await selfTest().catch((error) => isOurs(codeOf(error) ?? "") && Promise.reject(error));
    return found();
  };
  if (browser.mode === "profile")
    yield [
      "token",
      stage(
        (code) => code === "bad-token" || code === "port-taken",
        () => "accepted",
      ),
    ];
  if (browser.mode !== "dedicated")
    yield [
      "policy",
      stage(
        (code) => code === "managed",
        () => "none is known to stand in the way",
      ),
    ];
  if (browser.mode === "extension")
    yield [
      "extension",
      stage(
        (code) => /extension|browser|port-taken/.test(code),
        () => "connected",
      ),
    ];
  else
    yield [
      "hook",
      stage(
        (code) => /entrypoint|browser|port-taken/.test(code),
        () => `inside Playwright MCP ${resolveEntrypoint(entrypoint).version}`,
      ),
    ];
  yield [
    "click and download",
    stage(
      () => true,
      () => "both worked",
    ),
  ];
  yield ["editing keys", async () => checkEditingKeys(await selfTest())];
  yield ["notification", () => checkNotification(options)];
  yield ["service", () => checkService(options)];
  yield [
    "endpoint",
    async () => {
      if (!serving) broken("The bridge is not running.", `Start it with: ${desktopCommand("serve", root.directory)}`);
      (await provenSocket({ host: "127.0.0.1", port }, bridgeId)).destroy();
      return `http://127.0.0.1:${port}/mcp`;
    },
  ];
  await asOwner(options, (owner) => owner.retryTunnels());
  const deadline = Date.now() + TUNNEL_MS;
  const undecided = ({ state, entries }: TunnelRow) => state === "connecting" || (state === "up" && !entries);
  while ((await status()).tunnels.some(undecided) && Date.now() < deadline) await sleep(100);
  for (const tunnel of (await status()).tunnels) {
    yield [
      `tunnel to ${tunnel.host}`,
      () => (tunnel.state === "up" ? tunnel.farEnd : broken(tunnel.problem ?? "It does not come up.", "")),
    ];
    yield [`entry on ${tunnel.host}`, () => entryCheck(tunnel)];
  }
}

interface Result {
  name: string;
  ok: boolean;
  /** Something is amiss, but agents can work. */
  warning?: true;
  detail: string;
}

async function resultOf([name, test]: Check): Promise<Result> {
  try {
    const found = await test();
    return typeof found === "string"
      ? { name, ok: true, detail: found }
      : { name, ok: true, warning: true, detail: found.warning };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}

export async function doctor({ options }: Invocation<{ report?: boolean }>): Promise<void> {
  const results: Result[] = [];
  const note = (result: Result, mark = result.warning ? "warn" : result.ok ? "ok" : "BROKEN") => {
    // A report is for sharing, and the home directory's path has the owner's name in it.
    const shareable = options.report ? result.detail.replaceAll(`${os.homedir()}/`, "~/") : result.detail;
    const detail = aimedAt(nameToType(rootPath(options)), shareable);
    results.push({ ...result, detail });
    if (!options.json) print(`${mark.padEnd(6)} ${result.name}: ${detail}`);
  };
  if (options.report) for (const [name, detail] of machineFacts()) note({ name, ok: true, detail }, "");
  let borrowed: Bridge | undefined;
  const borrow = async () => void (borrowed = await Bridge.start(new Root(rootPath(options))));
  try {
    for await (const check of chain(options, () => asOwner(options, (owner) => owner.status()), borrow)) {
      const result = await resultOf(check);
      note(result);
      if (!result.ok) break;
    }
  } finally {
    await borrowed?.stop();
  }
  if (options.json) printJson(results);
  if (results.some(({ ok }) => !ok)) process.exitCode = 1;
}
