import fs from "node:fs";
import { connect } from "../../client/index.ts";
import { badRoutine } from "../../client/routine.ts";
import type { Action, Browser, RunOptions, RunResult } from "../../client/types.ts";
import { receivedCode } from "../../error-codes.ts";
import { BridgeError, codeOf, messageOf, misuse } from "../../errors.ts";
import { historySchema, STEPS_REMEMBERED } from "../../protocol/connector.ts";
import { oneLine, size } from "../../text.ts";
import { PLACEHOLDER } from "../../tools/steps.ts";
import { absolute } from "../../vault/places.ts";
import { instancePath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson, readStdin, say } from "../terminal.ts";
import { pastTime, wholeNumber } from "../values.ts";
import { connectorOf } from "./open.ts";

const ROUTINE_BYTES = 16 * 1024 * 1024;

/** A key without a value takes it from the environment, which keeps a secret out of the command line. */
function valuesOf(settings: string[] = []): Record<string, string> {
  return Object.fromEntries(
    settings.map((setting) => {
      const [, key = "", value = process.env[key]] = /^([^=]*)(?:=(.*))?$/s.exec(setting) ?? [];
      if (key && value !== undefined) return [key, value];
      throw misuse("--set takes KEY=VALUE, or the name of a variable that is in the environment.");
    }),
  );
}

async function textIn(file: string): Promise<string> {
  if (file === "-") return readStdin();
  try {
    if (fs.statSync(file).size > ROUTINE_BYTES) throw new Error(`it is larger than ${size(ROUTINE_BYTES)}`);
    return new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    throw codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA"
      ? badRoutine(`${file} is not in UTF-8.`, "Save it with that encoding.")
      : badRoutine(`${file} cannot be read (${codeOf(error) ?? messageOf(error)}).`, "Check the path.");
  }
}

async function routineIn(file: string): Promise<{ actions: Action[] }> {
  const text = await textIn(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    const at = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = at ? ` at line ${text.slice(0, Number(at)).split("\n").length}` : "";
    throw badRoutine(`${file} is not valid JSON${line}.`, "Look for a comment, a curly quote or a comma too many.");
  }
}

/** A routine that opens no page first is meant for the one that is open. After a failure its tab stays, to be looked at. */
async function runInOwnTab(browser: Browser, routine: { actions: Action[] }, options: RunOptions): Promise<RunResult> {
  const opensPage = /^\s*(browser_)?navigate\s*$/.test(routine?.actions?.[0]?.name ?? "");
  const result = await browser.run(routine, { ...options, tab: opensPage ? "new" : undefined });
  if (opensPage && result.tab && !result.failure) await browser.call("browser_close", { tab: result.tab });
  return result;
}

export async function run({ args: [name, file = ""], options }: Invocation<{ set?: string[]; to?: string }>) {
  const [values, routine] = [valuesOf(options.set), await routineIn(file)];
  const browser = await connect({ name, instance: instancePath(options) });
  // A folder that cannot be made is found out before the site has been asked for anything.
  if (options.to) fs.mkdirSync(absolute(options.to), { recursive: true });
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort()).once("SIGTERM", () => stop.abort());
  const result = await runInOwnTab(browser, routine, { values, to: options.to, signal: stop.signal }).finally(
    browser.close,
  );
  if (options.json) printJson(result);
  else print([result.text, ...result.files.map(({ path }) => `Saved ${path}`)].join("\n"));
  if (!result.failure) return;
  const { step, code, message } = result.failure;
  const { name: tool, input } = routine.actions[step - 1] ?? {};
  const what = oneLine([tool, Object(input).target].filter(Boolean).join(" "), 120);
  const where = `Stopped at step ${step} of ${result.steps.length} (${what}), which is ${result.steps[step - 1]?.outcome}.`;
  throw new BridgeError(receivedCode(code), `${where}\nerror ${code}: ${message}`);
}

/** Puts `{{KEY}}` wherever one of the values stands, in an address also in its encoded forms. */
function generalised(input: unknown, values: Record<string, string>): unknown {
  const forms = Object.entries(values).flatMap(([key, value]) =>
    [value, encodeURIComponent(value), new URLSearchParams({ value }).toString().slice(6)].map((form) => ({
      key,
      form,
    })),
  );
  const longestFirst = forms.filter(({ form }) => form).sort((a, b) => b.form.length - a.form.length);
  const pattern = longestFirst.map(({ form }) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const keyed = (form: string) => `{{${forms.find((one) => one.form === form)?.key}}}`;
  return JSON.parse(JSON.stringify(input), (_, text) =>
    typeof text === "string" && pattern ? text.replace(new RegExp(pattern, "g"), keyed) : text,
  );
}

export async function record({ args: [name], options }: Invocation<{ last?: string; since?: string; set?: string[] }>) {
  const last = wholeNumber("--last", options.last ?? String(STEPS_REMEMBERED), STEPS_REMEMBERED);
  const [since, values] = [pastTime(options.since ?? "1h"), valuesOf(options.set)];
  const client = await connectorOf(options, name).liveClient();
  const { actions } = historySchema.parse(
    await client.ask({ op: "history", withinMs: Date.now() - Date.parse(since) }),
  );
  if (!actions.length)
    throw new BridgeError(
      "no-receipt",
      "The bridge remembers no step of this agent from that time.",
      "It forgets them when it restarts. Do the job once, and then record it.",
    );
  const lines = actions
    .slice(-last)
    .map(({ name, input }) => JSON.stringify({ name, input: generalised(input, values) }));
  print(`{"actions": [\n  ${lines.join(",\n  ")}\n]}`);
  const keys = new Set([...lines.join().matchAll(PLACEHOLDER)].map(([, key]) => key));
  say(`Recorded ${lines.length} step(s).${keys.size ? ` Running them takes --set for ${[...keys].join(", ")}.` : ""}`);
}
