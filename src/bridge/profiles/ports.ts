import { randomInt } from "node:crypto";
import { usualConsolePort } from "../../console/port.ts";
import { BridgeError, ignore } from "../../errors.ts";
import { listenOnLoopback } from "../../http.ts";
import { DEFAULT_PORT } from "../state/root.ts";
import type { Sibling } from "./siblings.ts";

/** A port from a range that nothing listens on and no other profile has. `along` names those that come with it. */
export async function freePort(
  [from, to]: [number, number],
  siblings: Sibling[] = [],
  along = (_port: number): number[] => [],
): Promise<number> {
  const isFree = async (port: number) => {
    if (siblings.some(({ ports }) => ports.includes(port))) return false;
    const server = await listenOnLoopback(port, (_, response) => response.end()).catch(ignore);
    server?.close();
    return server !== undefined;
  };
  const start = randomInt(to - from);
  for (let step = 0; step < to - from; step++) {
    const port = from + ((start + step) % (to - from));
    if ((await Promise.all([port, ...along(port)].map(isFree))).every(Boolean)) return port;
  }
  throw new BridgeError("port-taken", `No port from ${from} to ${to} is free.`, "End the programs that have them.");
}

// These ranges lie apart from each other and from the consoles'. They are below the ports that systems hand out by
// themselves, so that a port is still free at the next start.

export const freeEndpointPort = (siblings: Sibling[]): Promise<number> =>
  freePort([DEFAULT_PORT + 1, 9000], siblings, (port) => [usualConsolePort(port)]);

export const usualEndpointPort = async (siblings: Sibling[]): Promise<number> =>
  siblings.some(({ ports }) => ports.includes(DEFAULT_PORT)) ? freeEndpointPort(siblings) : DEFAULT_PORT;

export const freeExtensionPort = (siblings: Sibling[]): Promise<number> => freePort([10_000, 18_000], siblings);

export function checkPortApart(port: number, siblings: Sibling[], next = "Choose another."): void {
  const holder = siblings.find(({ ports }) => ports.includes(port));
  if (holder) throw new BridgeError("port-taken", `Port ${port} belongs to the profile "${holder.name}".`, next);
}
