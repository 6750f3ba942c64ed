import { BridgeError, ignore } from "../../errors.ts";
import { textOf } from "../../protocol/result.ts";
import { catalog } from "../../tools/catalog.ts";
import type { Invocation } from "../spec.ts";
import { atTerminal, list, print, printJson, readStdin, say } from "../terminal.ts";
import { jsonObject } from "../values.ts";
import { connectorOf } from "./open.ts";

export async function call({ args: [name, tool = "", json = ""], options }: Invocation): Promise<void> {
  const given = jsonObject(json === "-" ? await readStdin() : json);
  const result = await connectorOf(options, name).call(tool, given);
  if (options.json) printJson(result);
  else print(textOf(result));
  if (result.isError) process.exitCode = 1;
}

export async function listTools({ args: [name], options }: Invocation): Promise<void> {
  const connector = connectorOf(options, name);
  await connector.hello().catch(ignore);
  list(catalog(connector.toolSets()), options.json, "", (tool) => [
    `${tool.name} {${Object.keys(Object(tool.inputSchema.properties)).join(", ")}}`,
    tool.description,
  ]);
}

export async function pause({ args: [name], options }: Invocation<{ reason?: string }>): Promise<void> {
  const link = await connectorOf(options, name).liveLink();
  await link.ask({ op: "pause", reason: (options.reason ?? "it was paused from the server").slice(0, 500) });
  say("Paused, and the owner has been told.");
}

export async function resume({ args: [name], options }: Invocation<{ note?: string }>): Promise<void> {
  if (!atTerminal())
    throw new BridgeError(
      "no-terminal",
      "Resuming needs a person at a terminal.",
      "Run it in one, or ask the owner to resume on the desktop.",
    );
  const link = await connectorOf(options, name).liveLink();
  say(
    Object(await link.ask({ op: "resume", note: options.note?.slice(0, 2000) })).resumed
      ? "Resumed."
      : "Nothing was paused.",
  );
}
