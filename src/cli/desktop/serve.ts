import fs from "node:fs";
import path from "node:path";
import { Bridge } from "../../bridge/bridge.ts";
import { Root } from "../../bridge/state/root.ts";
import { runsHeadless } from "../../browser/choice.ts";
import { describeBrowser } from "../../browser/describe.ts";
import { Instance } from "../../connector/instance.ts";
import { codeOf, ignore, messageOf } from "../../errors.ts";
import { builtFile } from "../../product.ts";
import { followSession } from "../../session-environment.ts";
import { shellWord } from "../../text.ts";
import { desktopCommand, ownCommand, rootPath } from "../places.ts";
import { makeLocal } from "../server/local.ts";
import type { Invocation } from "../spec.ts";
import { print, say } from "../terminal.ts";
import { serviceLog } from "./service-files.ts";

const SERVICE_LOG_BYTES = 1024 * 1024;

async function start(directory: string): Promise<Bridge> {
  const bridge = await Bridge.start(new Root(directory));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => bridge.stop());
  process.on("unhandledRejection", (error) =>
    bridge.log.error({ error: codeOf(error) ?? messageOf(error) }, "background task failed"),
  );
  bridge.notifier.on("notice", ({ event, agent, reason, tab }) => {
    say(`${agent} needs you: ${reason}${tab ? ` (tab: ${tab})` : ""}`);
    if (event === "handoff") say(`When you are done: ${desktopCommand("resume", directory)}`);
  });
  const { browser, name } = bridge.store.config;
  const { description, problem } = describeBrowser(browser);
  if (browser.mode === "dedicated" && !browser.headless && runsHeadless(browser))
    say("There is no display, so the browser runs headless.");
  const { endpoint, warnings } = await bridge.owner.status();
  for (const warning of [problem ?? [], warnings].flat()) say(warning);
  say(`Serving ${description}${name ? ` as the profile "${name}"` : ""} at ${endpoint}`);
  return bridge;
}

export async function serve({ options }: Invocation<{ untilIdle?: boolean }>): Promise<void> {
  const directory = rootPath(options);
  // Whoever started the bridge may have stopped reading, and a bridge must not end because it had something to say.
  process.stderr.on("error", ignore);
  // launchd starts a bridge that fails every ten seconds, and appends to this file for ever.
  const log = serviceLog(directory);
  if (fs.existsSync(log) && fs.statSync(log).size > SERVICE_LOG_BYTES) fs.truncateSync(log);
  followSession();
  const bridge = await start(directory);
  if (options.untilIdle) bridge.stopWhenIdle();
  say(`Watch and take over with: ${desktopCommand("console", directory)}`);
  await bridge.stopped.promise;
}

/** Serves a dedicated profile from inside the checkout, after proving that it works. */
export async function demo({ options }: Invocation): Promise<void> {
  const instance = new Instance(options.bridgeRoot ? rootPath(options) : path.resolve(builtFile("../.demo")));
  await makeLocal(instance, {});
  const bridge = await start(instance.localRoot);
  try {
    await bridge.owner.selfTest();
    const own = ownCommand().map(shellWord).join(" ");
    say("A real click and a real download worked. Give an agent this MCP server command:");
    print(`${own} --instance ${shellWord(instance.directory)} mcp stdio browser`);
    say(`Watch with: ${own} ${desktopCommand("console", instance.localRoot)}\nPress Ctrl-C to stop.`);
    await bridge.stopped.promise;
  } finally {
    await bridge.stop();
  }
}
