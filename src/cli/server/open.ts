import { spawn } from "node:child_process";
import { Connector, type ConnectorOptions } from "../../connector/connector.ts";
import { Instance } from "../../connector/instance.ts";
import { BridgeError, ignore } from "../../errors.ts";
import { oneLine } from "../../text.ts";
import { instancePath, ownCommand } from "../places.ts";

export const instanceOf = (options: { instance?: string }): Instance => new Instance(instancePath(options));

/** Starts a bridge that outlives this process, and waits until it serves. */
function startLocalBridge(root: string): Promise<void> {
  const [node, script] = ownCommand();
  const child = spawn(node, [script, "browser-bridge", "serve", "--bridge-root", root], {
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let said = "";
  return new Promise<void>((resolve, reject) => {
    child.stderr.on("data", (chunk) => /Watch and take over|already running/.test((said += chunk)) && resolve());
    child
      .on("error", ignore)
      .on("close", () =>
        reject(new BridgeError("desktop-offline", `The local bridge did not start: ${oneLine(said, 300)}`)),
      );
  }).finally(() => {
    child.stderr.destroy();
    child.unref();
  });
}

export function connectorOf(
  options: { instance?: string },
  name = "",
  more: Partial<ConnectorOptions> = {},
): Connector {
  const instance = instanceOf(options);
  instance.entry(name);
  return new Connector(instance, name, { startLocalBridge, ...more });
}
