import fs from "node:fs";
import type { GrantRequest } from "../../bridge/owner/grants.ts";
import { type Sibling, siblingsOf } from "../../bridge/profiles/siblings.ts";
import { Root } from "../../bridge/state/root.ts";
import { onPath } from "../../browser/locations.ts";
import { BridgeError, misuse } from "../../errors.ts";
import { askSocketDirectory, sendRecord } from "../../pair/ssh.ts";
import { findFarEnd, tryTunnel } from "../../pair/trial.ts";
import { checkHost, rowOf, sameTunnel, splitHost, type TunnelSettings } from "../../pair/tunnel-settings.ts";
import { sitesFrom } from "../../policy/pattern.ts";
import type { Status } from "../../protocol/owner.ts";
import { checkName, formatRecord, loopbackEndpoint, USUAL_ENTRY } from "../../protocol/record.ts";
import { shellWord } from "../../text.ts";
import { absolute } from "../../vault/places.ts";
import { desktopCommand, rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { atTerminal, say } from "../terminal.ts";
import { expiryAfter, oneOf, toolSets, wholeNumber } from "../values.ts";
import { asOwner } from "./as-owner.ts";

type Options = Partial<
  Record<
    | "ssh"
    | "name"
    | "expires"
    | "tools"
    | "sshConfig"
    | "sshClient"
    | "remoteCommand"
    | "instance"
    | "remotePort"
    | "as",
    string
  >
> & {
  readOnly?: boolean;
  site?: string[];
  rotate?: boolean;
  replace?: boolean;
};

/** Only what was given is changed, so pairing a name again keeps its other limits. */
function requestOf({ name = "default", rotate, expires, readOnly, site, tools }: Options): GrantRequest {
  const limits = {
    ...(readOnly !== undefined && { readOnly }),
    ...(site && { sites: sitesFrom(site) }),
    ...(tools !== undefined && { tools: toolSets(tools) }),
  };
  return { name, rotate, limits, expires: expires === undefined ? undefined : expiryAfter(expires) };
}

function tunnelOf({ ssh = "", sshClient, sshConfig, remoteCommand, instance, remotePort }: Options): TunnelSettings {
  if (sshConfig && !fs.existsSync(absolute(sshConfig)))
    throw misuse(`${sshConfig} does not exist.`, "Give --ssh-config a file.");
  return {
    host: checkHost(ssh),
    client: oneOf("an SSH client", sshClient ?? (onPath("ssh") ? "system" : "builtin"), ["system", "builtin"]),
    sshConfig: sshConfig && absolute(sshConfig),
    remoteCommand,
    instance,
    remotePort: remotePort === undefined ? undefined : wholeNumber("--remote-port", remotePort, 65535),
  };
}

/** Pairing a name again hands out the same credential, which is right for the same agent and wrong for another. */
function warnIfShared({ agents, tunnels }: Status, { name, rotate }: Options, host?: string): void {
  const inUse = agents.find((agent) => agent.name === "default")?.lastUse !== undefined;
  const others = [...new Set(tunnels.map((tunnel) => tunnel.host))].filter((other) => other !== host);
  const again = tunnels.some((tunnel) => tunnel.host === host);
  if (name !== undefined || rotate || again || !(inUse || others.length)) return;
  say(
    `Warning: without --name this pairs the agent "default". Every machine with that name${others.length ? `, perhaps ${others.join(", ")},` : ""} shares one credential, and the same tabs and files. To keep this one apart, pair it again with --name NAME and --replace, and give "default" a new credential with --rotate.`,
  );
}

/** Whether the running bridge holds that port on the server already, and is probing it end to end. */
function isUp({ tunnels }: Status, settings: TunnelSettings): boolean {
  const { host, farEnd } = rowOf(settings);
  return tunnels.some((row) => row.state === "up" && row.host === host && row.farEnd === farEnd);
}

/** The other's tunnel may be down just now, and a trial would then find the port free. */
function checkFarPort({ host, remotePort }: TunnelSettings, siblings: Sibling[]): void {
  const isSame = (other: TunnelSettings) =>
    other.remotePort === remotePort && splitHost(other.host).host === splitHost(host).host;
  const holder = remotePort && siblings.find(({ tunnels }) => tunnels.some(isSame));
  if (holder)
    throw new BridgeError(
      "port-taken",
      `The tunnel of the profile "${holder.name}" ends at port ${remotePort} on ${host}.`,
      "Leave --remote-port out, or choose another.",
    );
}

async function pairOverSsh({ options }: Invocation<Options>): Promise<void> {
  const asked = tunnelOf(options);
  const naming = options.as === undefined ? [] : [`--as=${checkName("entry", options.as)}`];
  const siblings = siblingsOf(new Root(rootPath(options)));
  checkFarPort(asked, siblings);
  const { grant, bridgeId, port, profile } = await asOwner(options, (owner) => owner.draftGrant(requestOf(options)));
  const before = await asOwner(options, (owner) => owner.status());
  const { bearer, name: agent, tools } = grant;
  const check = async (settings: TunnelSettings) => {
    if (!(settings.remotePort && isUp(before, settings))) await tryTunnel(settings);
  };

  // Only this first login may prompt, which with AddKeysToAgent unlocks the key for the rest. The tunnel never can.
  const socketDirectory = await askSocketDirectory(asked, atTerminal());
  // The credential goes last, so that a pairing that fails leaves the server's entries as they were.
  let tunnel = asked;
  if (asked.remotePort) await check(asked);
  else {
    const placed = { ...asked, socketDirectory };
    const saved = new Root(rootPath(options)).tunnels.find()?.tunnels ?? [];
    const earlierPort = saved.find((other) => sameTunnel(other, placed))?.remotePort;
    const othersPorts = siblings.flatMap(({ tunnels }) => tunnels.flatMap(({ remotePort }) => remotePort ?? []));
    tunnel = await findFarEnd(placed, { earlierPort, othersPorts }, check);
  }
  const url = `http://127.0.0.1:${tunnel.remotePort ?? port}/mcp`;
  const record = { url, bridgeId, bearer, agent, profile, tools, socket: !tunnel.remotePort };
  const savedAs = await sendRecord(tunnel, record, [...naming, ...(options.replace ? ["--replace"] : [])]);
  const entry = savedAs ?? options.as ?? USUAL_ENTRY;
  const { serving } = await asOwner(options, async (owner) => {
    warnIfShared(await owner.status(), options, tunnel.host);
    await owner.commitGrant(grant, tunnel);
    return owner.status();
  });
  if (tunnel.remotePort !== asked.remotePort)
    say(
      `${tunnel.host} does not forward a Unix socket, so the tunnel ends at its loopback port ${tunnel.remotePort}. Other users there can connect to that port, but can do nothing without the credential.`,
    );
  const [root, pikobot] = [
    rootPath(options),
    `pikobot${tunnel.instance ? ` --instance ${shellWord(tunnel.instance)}` : ""}`,
  ];
  say(`Paired ${agent} with ${tunnel.host}, and saved the tunnel, which worked in a test. Next:`);
  if (!serving) say(`  here:          ${desktopCommand("service install", root)}   (or: serve)`);
  say(
    `  on the server: ${pikobot} mcp connect ${entry}   (tests the link)\n                 ${pikobot} mcp config claude ${entry}`,
  );
}

export async function pair(invocation: Invocation<Options>): Promise<void> {
  const {
    args: [typed],
    options,
  } = invocation;
  if ((typed === undefined) === (options.ssh === undefined))
    throw misuse("Give either --ssh HOST or a URL.", "For example: browser-bridge pair --ssh me@server");
  if (typed === undefined) return pairOverSsh(invocation);
  const { sshConfig, sshClient, remoteCommand, remotePort, as, replace, instance } = options;
  if (sshConfig || sshClient || remoteCommand || remotePort || as || replace || instance)
    throw misuse("Some of those options go only with --ssh.");
  const url = loopbackEndpoint(typed);
  if (!url)
    throw misuse(
      "The URL must be a loopback /mcp address, as the server sees it.",
      "For example: http://127.0.0.1:8931/mcp",
    );
  if (process.stdout.isTTY)
    throw misuse(
      "The record holds a credential, so it is not written to a terminal.",
      "Pipe it: … | ssh HOST pikobot mcp browser-remote -",
    );
  await asOwner(options, async (owner) => {
    const { grant, bridgeId, profile } = await owner.draftGrant(requestOf(options));
    // A pipe that is broken throws here, before the grant exists.
    fs.writeSync(
      1,
      formatRecord({ url, bridgeId, bearer: grant.bearer, agent: grant.name, profile, tools: grant.tools }),
    );
    warnIfShared(await owner.status(), options);
    await owner.commitGrant(grant);
  });
}
