import { createInterface } from "node:readline";
import { BridgeError } from "../errors.ts";
import { formatRecord, type Pairing } from "../protocol/record.ts";
import { maskKnown } from "../redact/mask.ts";
import { LATE, within } from "../waiting.ts";
import { marked, type RemoteRun, type RunRequest } from "./remote.ts";
import { runWithOpenSsh } from "./system-ssh.ts";
import type { TunnelSettings } from "./tunnel-settings.ts";

const PAIRING_MS = 120_000;

export async function runRemote(request: RunRequest): Promise<RemoteRun> {
  return request.settings.client === "system"
    ? runWithOpenSsh(request)
    : (await import("./builtin-ssh.ts")).runWithSsh2(request);
}

/** What the server answers when it has saved a record that came over SSH. */
export interface Saved {
  socketDirectory: string;
}

/** Sends the record through SSH's stdin, so that it is in no argument list on either side. */
export async function sendRecord(
  settings: TunnelSettings,
  pairing: Pairing,
  flags: string[],
  interactive: boolean,
): Promise<Saved> {
  const run = await runRemote({ settings, args: ["browser-remote", "-", "--over-ssh", ...flags], interactive });
  let saved: Saved | undefined;
  createInterface({ input: run.output }).on("line", (line) => (saved ??= marked<Saved>(line)));
  run.input.end(formatRecord(pairing));
  const why = await within(PAIRING_MS, run.ended);
  run.end();
  // The path comes from the server, and goes into an argument of ssh.
  if (typeof saved?.socketDirectory === "string" && /^\/[^:%$\\[\]\p{Cc}]{1,90}$/u.test(saved.socketDirectory))
    return saved;
  if (why === LATE)
    throw new BridgeError("ssh", `${settings.host} did not answer.`, `Check that "ssh ${settings.host}" works.`);
  throw new BridgeError(why.code, maskKnown(why.message, [pairing.bearer]));
}
