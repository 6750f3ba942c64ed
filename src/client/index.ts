import { randomUUID } from "node:crypto";
import { Connector } from "../connector/connector.ts";
import { Instance } from "../connector/instance.ts";
import { returned } from "../connector/runs.ts";
import { BridgeError, ignore } from "../errors.ts";
import { HEARTBEAT_MS } from "../protocol/connector.ts";
import { failure, newSourceId, type ToolResult, textOf } from "../protocol/result.ts";
import { absolute, defaultInstance } from "../vault/places.ts";
import { runRoutine } from "./run.ts";
import { saveFiles } from "./save.ts";
import type { Browser, CallOptions, ConnectOptions, Result } from "./types.ts";

export type { Acted, Globals, Row, Target } from "../program/globals.ts";
export type { FileInfo, Outcome, StepResult } from "../protocol/result.ts";
export type { ToolName } from "../tools/table.ts";
export type * from "./types.ts";

function resultOf(result: ToolResult): Result {
  const { sourceId, outcome, code, tab, run, files, steps, text, nextOffset = null } = result._meta.pikobot;
  const excerpt = text === undefined ? undefined : { text, nextOffset };
  const value = JSON.parse(returned.get(result) ?? "null") ?? undefined;
  return { text: textOf(result), outcome, code, sourceId, tab, run, value, files, steps, excerpt };
}

/**
 * Opens an entry that has been paired on this machine. The connection has a current tab of its own.
 * It throws where there is no such entry. A desktop that is away shows in each call, as `desktop-offline`.
 */
export async function connect({ name, instance: directory }: ConnectOptions = {}): Promise<Browser> {
  const instance = new Instance(directory ? absolute(directory) : defaultInstance());
  const [only, ...others] = instance.entryNames();
  const entry = instance.entry(name ?? (only && !others.length ? only : "browser-remote"));
  const connector = new Connector(instance, entry.name, { session: randomUUID() });
  const heartbeat = setInterval(() => connector.hello().catch(ignore), HEARTBEAT_MS).unref();
  let closed: BridgeError | undefined;
  const open = (): Connector => {
    if (closed) throw closed;
    return connector;
  };
  return {
    call: async (tool: string, input?: unknown, { signal }: CallOptions = {}) =>
      resultOf(closed ? failure(newSourceId(), "not-sent", closed) : await connector.call(tool, input, signal)),
    importFiles: async (result, { to } = {}) => saveFiles(open(), result, to),
    run: async (routine, options = {}) => runRoutine(open(), routine, options),
    async close() {
      closed = new BridgeError("disconnected", "This connection has been closed.", "Call connect again.");
      clearInterval(heartbeat);
      await connector.close();
    },
  };
}
