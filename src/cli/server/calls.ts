import { BridgeError, ignore } from "../../errors.ts";
import { textOf } from "../../protocol/result.ts";
import { catalog, outline } from "../../tools/catalog.ts";
import type { Invocation } from "../spec.ts";
import { atTerminal, list, print, printJson, readStdin, say } from "../terminal.ts";
import { jsonObject } from "../values.ts";
import { connectorOf } from "./open.ts";

export async function call({ args: [name, tool = "", json = ""], options }: Invocation): Promise<void> {
  const given = jsonObject(json === "-" ? await readStdin() : json);
  // A run ends with this process, so it is waited for, and a signal lets its step finish.
  const stop = new AbortController();
  if (tool === "browser_run") process.once("SIGINT", () => stop.abort()).once("SIGTERM", () => stop.abort());
  const connector = connectorOf(options, name);
  const result = await connector.call(tool, given, stop.signal);
  if (options.json) printJson(result);
  else print(textOf(result));
  if (result.isError) process.exitCode = 1;
  if (!json && result._meta.pikobot.code === "bad-arguments")
    say("Give the arguments as JSON after the tool's name, or - there to read them from stdin.");
  await connector.close();
}

export async function listTools({ args: [name], options }: Invocation): Promise<void> {
  const connector = connectorOf(options, name);
  await connector.hello().catch(ignore);
  list(catalog(connector.toolSets()), options.json, "", (tool) => [
    `${tool.name} ${outline(tool.inputSchema)}`,
    tool.description,
  ]);
}

export async function pause({ args: [name], options }: Invocation<{ reason?: string }>): Promise<void> {
  const client = await connectorOf(options, name).liveClient();
  await client.ask({ op: "pause", reason: (options.reason ?? "it was paused from the server").slice(0, 500) });
  say("Paused. The desktop notifies the owner.");
}

export async function resume({ args: [name], options }: Invocation<{ note?: string }>): Promise<void> {
  if (!atTerminal())
    throw new BridgeError(
      "no-terminal",
      "Resuming needs a person at a terminal.",
      "Run it in one, or ask the owner to resume on the desktop.",
    );
  const client = await connectorOf(options, name).liveClient();
  say(
    Object(await client.ask({ op: "resume", note: options.note?.slice(0, 2000) })).resumed
      ? "Resumed."
      : "Nothing was paused.",
  );
}
