import type { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { ignore } from "../errors.ts";
import { HEARTBEAT_MS } from "../protocol/connector.ts";
import { catalog } from "../tools/catalog.ts";
import { type ToolProvider, toolServer } from "../tools/server.ts";
import { within } from "../waiting.ts";
import type { Connector } from "./connector.ts";

/** The instructions and the tool list wait this long to hear from the desktop, and otherwise go by what was last known. */
const FIRST_CONTACT_MS = 100;

/** Serves MCP on stdin and stdout until stdin closes. */
export async function serveAgent(connector: Connector): Promise<void> {
  let sets = connector.toolSets();
  let { profile } = connector;
  let server: Server | undefined;
  let listed = false;
  let beating: Promise<unknown> | undefined;
  const beat = async () => {
    ({ profile } = await connector.hello());
    const before = String(sets);
    sets = connector.toolSets();
    if (listed && String(sets) !== before) await server?.sendToolListChanged();
  };
  const heartbeat = () =>
    (beating ??= beat()
      .catch(ignore)
      .finally(() => (beating = undefined)));
  const first = within(FIRST_CONTACT_MS, heartbeat());
  const timer = setInterval(heartbeat, HEARTBEAT_MS);
  const list = () => {
    listed = true;
    return catalog(sets);
  };
  serveStdio(async () => {
    await first;
    const call: ToolProvider["call"] = (name, args, cancelled) => connector.call(name, args, cancelled);
    return (server = toolServer({ list, call }, { listChanged: true, profile }));
  });
  await new Promise((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve);
    process.once("SIGTERM", resolve).once("SIGINT", resolve);
  });
  clearInterval(timer);
  await connector.close();
}
