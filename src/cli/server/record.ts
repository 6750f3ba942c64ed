import { BridgeError } from "../../errors.ts";
import { Recording } from "../../program/record.ts";
import { historySchema, STEPS_REMEMBERED } from "../../protocol/connector.ts";
import type { Invocation } from "../spec.ts";
import { print, say } from "../terminal.ts";
import { pastTime, wholeNumber } from "../values.ts";
import { connectorOf } from "./open.ts";
import { valuesOf } from "./routine-input.ts";

export async function record({ args: [name], options }: Invocation<{ last?: string; since?: string; set?: string[] }>) {
  const last = wholeNumber("--last", options.last ?? String(STEPS_REMEMBERED), STEPS_REMEMBERED);
  const [since, values] = [pastTime(options.since ?? "1h"), valuesOf(options.set)];
  const client = await connectorOf(options, name).liveClient();
  const history = historySchema.parse(await client.ask({ op: "history", withinMs: Date.now() - Date.parse(since) }));
  const actions = history.actions.slice(-last);
  if (!actions.length)
    throw new BridgeError(
      "no-receipt",
      "The bridge remembers no step of this agent from that time.",
      "It forgets them when it restarts. Do the job once, and then record it.",
    );
  const recording = new Recording(values);
  const { code, checks } = recording.program({ ...history, actions });
  const { used } = recording;
  print(code);
  say(
    `Recorded ${actions.length} step(s).${used.size ? ` Running them takes --set for ${[...used].join(", ")}.` : ""}`,
  );
  for (const key of Object.keys(values).filter((one) => !used.has(one)))
    say(`The value of ${key} was no whole text, name or part of an address. Write values.${key} where it belongs.`);
  if (!checks) say('Nothing showed how the job ended. Add a last line such as: await expect("Saved");');
}
