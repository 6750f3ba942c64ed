import { randomInt } from "node:crypto";
import { BridgeError, codeOf } from "../errors.ts";
import { listenOnLoopback, sendJson } from "../http.ts";
import { CHALLENGE_HEADER, PROOF_HEADER } from "../protocol/connector.ts";
import { newIdentity, prove } from "../protocol/identity.ts";
import { faultOf, probeSchema, tunnelRequest } from "./far-end.ts";
import { askOnce } from "./ssh.ts";
import type { TunnelSettings } from "./tunnel-settings.ts";

/** Each try is an SSH login, and some firewalls ban an address that makes many in a row. */
const PORTS_TRIED = 2;

/**
 * Opens the tunnel once, as the bridge will, and throws unless the far end gets through it. It leads to a stand-in with
 * an identity of its own, so the bridge need not be running and no tunnel that is up is disturbed.
 */
export async function tryTunnel(settings: TunnelSettings): Promise<void> {
  const identity = newIdentity();
  const standIn = await listenOnLoopback(0, (request, response) => {
    response.setHeader(PROOF_HEADER, prove(identity, String(request.headers[CHALLENGE_HEADER])));
    sendJson(response, 200, {});
  });
  try {
    const request = tunnelRequest(settings, { bridgeId: identity.bridgeId, port: standIn.port });
    const answer = await askOnce(request, "trial\n", probeSchema);
    const fault = answer instanceof BridgeError ? answer : faultOf(answer, settings);
    if (fault) throw fault;
  } finally {
    standIn.close();
  }
}

/**
 * The first far end that works: the port that an earlier pairing had to use, a socket, or else a new port. A port that
 * stands in for a socket keeps the socket's directory, by which a later pairing finds it again.
 */
export async function findFarEnd(
  settings: TunnelSettings,
  { earlierPort, othersPorts }: { earlierPort?: number; othersPorts: number[] },
  check: (settings: TunnelSettings) => Promise<void>,
): Promise<TunnelSettings> {
  const newPorts: number[] = [];
  while (newPorts.length < PORTS_TRIED) {
    const port = randomInt(20_000, 30_000);
    if (!othersPorts.includes(port)) newPorts.push(port);
  }
  for (const remotePort of [...(earlierPort ? [earlierPort] : []), undefined, ...newPorts]) {
    const candidate = { ...settings, remotePort };
    try {
      await check(candidate);
      return candidate;
    } catch (error) {
      if (codeOf(error) !== "forward") throw error;
    }
  }
  throw new BridgeError(
    "forward",
    `${settings.host} forwards neither a Unix socket nor a port, so there can be no tunnel.`,
    "Its sshd needs AllowTcpForwarding, and your key must not be marked restrict or no-port-forwarding there.",
  );
}
