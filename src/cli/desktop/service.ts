import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Root } from "../../bridge/state/root.ts";
import { thisMachine } from "../../browser/locations.ts";
import { provenSocket } from "../../connector/bridge-client.ts";
import { BridgeError, ignore } from "../../errors.ts";
import { MANAGER_SECRETS } from "../../session-environment.ts";
import { oneLine, shellWord } from "../../text.ts";
import { sleep } from "../../waiting.ts";
import { desktopCommand, ownCommand, rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson, say } from "../terminal.ts";
import { type Service, serviceFor } from "./service-files.ts";

/** launchd gives a job 20 s to end. */
const STOP_MS = 25_000;
const START_MS = 10_000;

function serviceOf(options: Invocation["options"]): Service {
  const root = rootPath(options);
  const command = [...ownCommand(), "browser-bridge", "serve", "--bridge-root", root];
  return serviceFor(command, root, thisMachine(), process.getuid?.() ?? 0);
}

function run([program = "", ...args]: string[]): { output: string; failure?: string } {
  const { status: code, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  const failure = code === 0 ? undefined : oneLine(error?.message ?? stderr, 200) || `exit ${code}`;
  return { output: stdout ?? "", failure };
}

async function comesTrue(ms: number, test: () => boolean | Promise<boolean>): Promise<boolean> {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(100)) if (await test()) return true;
  return false;
}

/** `launchctl bootout` returns before the job has gone, and until it has, loading it again fails. */
async function stopWholly({ stop, check }: Service): Promise<void> {
  stop.forEach(run);
  await comesTrue(STOP_MS, () => run(check).failure !== undefined);
}

const isRunning = ({ check, running }: Service): boolean => running.test(run(check).output);
const commandLine = (words: string[]): string => words.map(shellWord).join(" ");

/** Where to read why the service does not run, with the last line from there. */
function lastWords({ log }: Service): string {
  const text = typeof log !== "string" ? run(log).output : fs.existsSync(log) ? fs.readFileSync(log, "utf8") : "";
  // systemd's own lines follow the bridge's.
  const last = text
    .split("\n")
    .findLast((line) => line.trim() && !/pikobot.browser.bridge(\S*\.service|\.$)/i.test(line));
  const where = typeof log === "string" ? log : commandLine(log);
  return `${last ? `It last said: ${oneLine(last, 300)}\n` : ""}Its log: ${where}`;
}

export async function install({ options }: Invocation): Promise<void> {
  const root = new Root(rootPath(options)).check();
  const service = serviceOf(options);
  const { file, text, start } = service;
  const { port, bridgeId } = root.config.read();
  const answers = () =>
    provenSocket({ host: "127.0.0.1", port }, bridgeId).then((socket) => Boolean(socket.destroy()), ignore);
  await stopWholly(service);
  const runsByHand = await answers();
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  for (const command of start) {
    const { failure } = run(command);
    if (failure)
      throw new BridgeError(
        "no-service",
        `Wrote ${file}, but it could not be started (${failure}).`,
        `In your desktop session, run: ${start.map(commandLine).join(" && ")}\nOr do without a service: ${desktopCommand("serve", root.directory)}`,
      );
  }
  if (!(await comesTrue(START_MS, async () => (await answers()) === true)))
    throw new BridgeError("no-service", `Installed ${file}, but the bridge did not come up.`, lastWords(service));
  say(
    `Installed ${file}. The bridge now starts when you log in. Check it with: ${desktopCommand("doctor", root.directory)}`,
  );
  const { loginVariables = {} } = await root.vault.read();
  const lacking = MANAGER_SECRETS.filter((name) => process.env[name] && !(name in loginVariables));
  if (lacking.length)
    say(
      `The service does not get ${lacking.join(" or ")} from this shell. If a login's command needs that: ${desktopCommand(`logins env ${lacking.join(" ")}`, root.directory)}`,
    );
  if (runsByHand)
    say(
      `A bridge that was started by hand is still running. The service takes over after: ${desktopCommand("stop", root.directory)}`,
    );
}

export async function uninstall({ options }: Invocation): Promise<void> {
  const service = serviceOf(options);
  if (!fs.existsSync(service.file)) return say("No service is installed for this root.");
  await stopWholly(service);
  fs.rmSync(service.file);
  say(`Removed ${service.file}. The root and its pairings stay.`);
}

export interface ServiceState {
  installed: boolean;
  running: boolean;
  file: string;
  /** Why it does not run, or may not after the next login. */
  problem?: string;
}

export function serviceState(options: Invocation["options"]): ServiceState {
  const service = serviceOf(options);
  const { file, program } = service;
  const installed = fs.existsSync(file);
  const running = installed && isRunning(service);
  if (!installed) return { installed, running, file };
  const gone = program(fs.readFileSync(file, "utf8")).find((part) => !fs.existsSync(part));
  const problem = gone
    ? `It starts ${gone}, which is gone. Run: ${desktopCommand("service install", rootPath(options))}`
    : running
      ? undefined
      : lastWords(service);
  return { installed, running, file, problem };
}

export function describeService({ installed, running, file, problem }: ServiceState): string {
  if (!installed) return "Not installed.";
  return `${running ? "Running" : "Installed, but not running"}: ${file}${problem ? `\n${problem}` : ""}`;
}

export function status({ options }: Invocation): void {
  const state = serviceState(options);
  if (options.json) printJson(state);
  else print(describeService(state));
}
