import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import { type Duplex, PassThrough } from "node:stream";
import SshConfig from "ssh-config";
import ssh2, { type AnyAuthMethod, type ServerHostKeyAlgorithm } from "ssh2";
import { BridgeError, ignore, messageOf } from "../errors.ts";
import { absolute } from "../vault/places.ts";
import { deferred } from "../waiting.ts";
import { distrust, knownKeys } from "./known-hosts.ts";
import { diagnose, hostKeyFailure, loginFailure, type RemoteRun, type RunRequest, remoteCommand } from "./remote.ts";
import { splitHost, type TunnelSettings } from "./tunnel-settings.ts";

const KEY_FILES = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];
const HOST_KEY_TYPES: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

const textOf = (file: string): string => (fs.existsSync(absolute(file)) ? fs.readFileSync(absolute(file), "utf8") : "");

/** The few parts of ssh's configuration that this client honours. */
function resolveHost(settings: TunnelSettings): {
  host: string;
  port: number;
  username: string;
  keyFiles: string[];
  knownHosts: string;
  alias: string;
} {
  const given = splitHost(settings.host);
  const config = SshConfig.parse(textOf(settings.sshConfig ?? "~/.ssh/config").replace(/^\ufeff/, "")).compute(
    given.host,
    { ignoreCase: true, matchExec: false },
  );
  const all = (name: string): string[] | undefined => (config[name] === undefined ? undefined : [config[name]].flat());
  const first = (name: string): string | undefined => all(name)?.[0];
  if ([first("proxyjump"), first("proxycommand")].some((value) => value && value !== "none"))
    throw new BridgeError(
      "ssh-login",
      `The built-in SSH client cannot follow the proxy that is set for ${given.host}.`,
      "Use --ssh-client system.",
    );
  const host = first("hostname")?.replace("%h", given.host) ?? given.host;
  const files = [
    ...(all("userknownhostsfile") ?? ["~/.ssh/known_hosts"]),
    ...(all("globalknownhostsfile") ?? ["/etc/ssh/ssh_known_hosts"]),
  ];
  const port = given.port ?? Number(first("port") ?? 22);
  return {
    host,
    port,
    username: given.user ?? first("user") ?? os.userInfo().username,
    keyFiles: all("identityfile") ?? KEY_FILES,
    knownHosts: files.map(textOf).join("\n"),
    alias: first("hostkeyalias") ?? "",
  };
}

export function runWithSsh2(request: RunRequest): RemoteRun {
  const { settings, forward } = request;
  const { host, port, username, keyFiles, knownHosts, alias } = resolveHost(settings);
  const known = alias ? knownKeys(knownHosts, alias, 22) : knownKeys(knownHosts, host, port);
  const [input, output, ended] = [new PassThrough(), new PassThrough(), deferred<BridgeError>()];
  const client = new ssh2.Client();
  const sock = net.connect({ host, port, noDelay: true });
  const locals = new Set<net.Socket>();
  const finish = (why: BridgeError) => {
    ended.resolve(why);
    for (const socket of [sock, ...locals]) socket.destroy();
  };
  const join = (_: unknown, accept: () => Duplex) => {
    const [far, near] = [accept(), net.connect({ host: "127.0.0.1", port: forward?.localPort ?? 0, noDelay: true })];
    locals.add(near.on("error", ignore).on("close", () => locals.delete(near) && far.destroy()));
    far.on("error", ignore).on("close", () => near.end());
    far.pipe(near).pipe(far);
  };
  const run = () =>
    client.exec(remoteCommand(request), (error, channel) => {
      if (error) return finish(diagnose(settings.host, error.message, null));
      let said = "";
      channel.stderr.on("data", (chunk) => (said = `${said}${chunk}`.slice(-4000)));
      channel.on("close", (code: number | null) => setImmediate(() => finish(diagnose(settings.host, said, code))));
      input.pipe(channel).pipe(output);
    });
  client.on("tcp connection", join).on("unix connection", join);
  client.on("close", () => finish(diagnose(settings.host, "", null)));
  client.on(
    "error",
    (error) =>
      error.level === "agent" ||
      finish(
        error.level === "client-authentication"
          ? loginFailure(settings.host)
          : diagnose(settings.host, messageOf(error), null),
      ),
  );
  // Whether the forward works is found out end to end, by the command.
  client.on("ready", () =>
    !forward
      ? run()
      : "port" in forward
        ? client.forwardIn("127.0.0.1", forward.port, run)
        : client.openssh_forwardInStreamLocal(forward.socket, run),
  );

  const keys = keyFiles.map(textOf).filter((key) => key && !(ssh2.utils.parseKey(key) instanceof Error));
  const agent = process.env.SSH_AUTH_SOCK;
  const authHandler: AnyAuthMethod[] = [
    ...(agent ? [{ type: "agent", username, agent } as const] : []),
    ...keys.map((key) => ({ type: "publickey", username, key }) as const),
  ];
  const isKnown = (algorithm: string) =>
    Number(known.some(({ type, revoked }) => !revoked && type === algorithm.replace(/^rsa.*/, "ssh-rsa")));
  client.connect({
    sock,
    username,
    authHandler,
    readyTimeout: 15_000,
    keepaliveInterval: 5000,
    algorithms: { serverHostKey: HOST_KEY_TYPES.toSorted((a, b) => isKnown(b) - isKnown(a)) },
    // Without this, ssh2 accepts any key.
    hostVerifier: (key: Buffer) => {
      const fault = distrust(known, key);
      if (fault) ended.resolve(hostKeyFailure(settings.host, fault));
      return !fault;
    },
  });
  return { input, output, ended: ended.promise, end: () => finish(diagnose(settings.host, "", null)) };
}
