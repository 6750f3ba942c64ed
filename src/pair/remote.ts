import type { Readable, Writable } from "node:stream";
import { BridgeError } from "../errors.ts";
import { oneLine, shellWord } from "../text.ts";
import type { TunnelSettings } from "./tunnel-settings.ts";

/** The far end of a forward, and the bridge's port that it leads to. */
export type Forward = { localPort: number } & ({ port: number } | { socket: string });

/** One SSH connection that runs one command. */
export interface RemoteRun {
  input: Writable;
  output: Readable;
  /** Why it ended. */
  ended: Promise<BridgeError>;
  pid?: number;
  end(): void;
}

export interface RunRequest {
  settings: TunnelSettings;
  /** What follows `pikobot mcp`. */
  args: string[];
  forward?: Forward;
  /** SSH may ask at the terminal for a passphrase or a touch. */
  interactive?: boolean;
}

/** Starts each line that is meant for us, since a remote shell may print anything else. */
export const MARKER = "pikobot-link ";

export function marked<T>(line: string): T | undefined {
  try {
    return line.includes(MARKER) ? JSON.parse(line.slice(line.indexOf(MARKER) + MARKER.length)) : undefined;
  } catch {
    return undefined;
  }
}

/** A command run by sshd has a short PATH. This adds where npm and its version managers install, then the login shell's. */
const FIND_PIKOBOT = [
  'for d in "$HOME/.local/bin" "$HOME/.npm-global/bin" "$HOME/.volta/bin" /usr/local/bin /opt/homebrew/bin; do PATH="$PATH:$d"; done',
  'command -v pikobot >/dev/null || for d in "$HOME"/.nvm/versions/node/*/bin "$HOME"/.local/share/fnm/aliases/default/bin; do [ -x "$d/pikobot" ] && PATH="$d:$PATH"; done',
  'command -v pikobot >/dev/null || PATH="$("$SHELL" -lc "echo; printenv PATH" </dev/null 2>/dev/null | tail -n 1):$PATH"',
  'exec pikobot "$@"',
].join("; ");

export function remoteCommand({ settings, args }: RunRequest): string {
  const words = [...(settings.instance ? [`--instance=${settings.instance}`] : []), "mcp", ...args].map(shellWord);
  return [settings.remoteCommand ?? `exec sh -c ${shellWord(FIND_PIKOBOT)} sh`, ...words].join(" ");
}

export function hostKeyFailure(host: string, fact: string): BridgeError {
  return new BridgeError(
    "host-key",
    `The host key of ${host} ${fact}, so nothing was sent.`,
    `Check it with the server's owner, then connect once with: ssh ${host}`,
  );
}

export function loginFailure(host: string): BridgeError {
  return new BridgeError(
    "ssh-login",
    `${host} refused the login.`,
    `Make "ssh ${host}" work with a key and without a prompt, for example through ssh-add.`,
  );
}

/** What an SSH run's last words and exit code mean. */
export function diagnose(
  host: string,
  said: string,
  exitCode: number | null,
  platform = process.platform,
): BridgeError {
  if (exitCode === 0)
    return new BridgeError(
      "ssh",
      `pikobot on ${host} ended without an answer.`,
      `Check that "ssh ${host}" works, and that this release is installed there.`,
    );
  if (exitCode === 255) {
    if (/REVOKED/.test(said)) return hostKeyFailure(host, "is revoked");
    if (/HAS CHANGED/.test(said)) return hostKeyFailure(host, "has changed");
    if (/Host key verification failed/.test(said)) return hostKeyFailure(host, "is not known");
    if (/Permission denied|Too many authentication failures/.test(said)) return loginFailure(host);
  }
  if (exitCode === 127 || exitCode === 126)
    return new BridgeError(
      "no-pikobot",
      `pikobot was not found on ${host}, or Node.js was not.`,
      "Install pikobot-browser-bridge there, or name it with --remote-command CMD.",
    );
  const last = oneLine(said.trim().split("\n").at(-1) ?? "", 400);
  if (exitCode === 1 || exitCode === 2) return new BridgeError("remote", `pikobot on ${host} said: ${last}`);
  // This is how macOS answers a program that may not use the local network. Terminal always may, and a service may not.
  const withheld = platform === "darwin" && /No route to host|EHOSTUNREACH/.test(said);
  const permission = " If it does, allow node under System Settings > Privacy & Security > Local Network.";
  return new BridgeError(
    "ssh",
    `The SSH connection to ${host} ended${last && ` (${last.replace(/\.$/, "")})`}.`,
    `Check that "ssh ${host}" works.${withheld ? permission : ""}`,
  );
}
