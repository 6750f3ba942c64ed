import { createInterface } from "node:readline";
import { z } from "zod";
import { BridgeError } from "../errors.ts";
import { formatRecord, NAME, type Pairing } from "../protocol/record.ts";
import { maskKnown } from "../redact/mask.ts";
import { LATE, within } from "../waiting.ts";
import { FIRST_ANSWER_MS } from "./far-end.ts";
import { marked, type RemoteRun, type RunRequest } from "./remote.ts";
import { runWithOpenSsh } from "./system-ssh.ts";
import type { TunnelSettings } from "./tunnel-settings.ts";

const PROMPT_MS = 120_000;

export async function runRemote(request: RunRequest): Promise<RemoteRun> {
  return request.settings.client === "system"
    ? runWithOpenSsh(request)
    : (await import("./builtin-ssh.ts")).runWithSsh2(request);
}

/** Runs one command on the server with this input. Resolves to its answer, or to why there was none. */
export async function askOnce<Answer>(
  request: RunRequest,
  input: string,
  schema: z.ZodType<Answer>,
): Promise<Answer | BridgeError> {
  const { host } = request.settings;
  const run = await runRemote(request);
  let answer: Answer | undefined;
  createInterface({ input: run.output }).on("line", (line) => (answer ??= schema.safeParse(marked(line)).data));
  run.input.end(input);
  const why = await within(request.interactive ? PROMPT_MS : FIRST_ANSWER_MS, run.ended);
  run.end();
  if (answer !== undefined) return answer;
  return why === LATE ? new BridgeError("ssh", `${host} did not answer.`, `Check that "ssh ${host}" works.`) : why;
}

/** The path comes from the server, and goes into an argument of ssh. */
const placeSchema = z.object({ socketDirectory: z.string().regex(/^\/[^:%$\\[\]\p{Cc}]{1,90}$/u) });

/** Where the server's instance keeps its sockets. */
export async function askSocketDirectory(settings: TunnelSettings, interactive: boolean): Promise<string> {
  const answer = await askOnce({ settings, args: ["link-end"], interactive }, "", placeSchema);
  if (answer instanceof BridgeError) throw answer;
  return answer.socketDirectory;
}

/** Sends the record through SSH's stdin, so that it is in no argument list on either side. Resolves to the entry's name, where the server says it. */
export async function sendRecord(
  settings: TunnelSettings,
  pairing: Pairing,
  flags: string[],
): Promise<string | undefined> {
  const request = { settings, args: ["browser-remote", "-", "--over-ssh", ...flags] };
  const answer = await askOnce(
    request,
    formatRecord(pairing),
    placeSchema.extend({ entry: z.string().regex(NAME).optional() }),
  );
  if (answer instanceof BridgeError) throw new BridgeError(answer.code, maskKnown(answer.message, [pairing.bearer]));
  return answer.entry;
}
