import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { privateDirectory } from "./private-files.ts";

function dataHome(): string {
  const configured = process.env.XDG_DATA_HOME;
  return configured && path.isAbsolute(configured) ? configured : path.join(os.homedir(), ".local", "share");
}

export const defaultBridgeRoot = (): string => path.join(dataHome(), "pikobot-browser-bridge");
export const profilesDirectory = (): string => path.join(dataHome(), "pikobot-browser-profiles");
export const defaultInstance = (): string => path.join(dataHome(), "pikobot");

/** An absolute path, also from a `~` that no shell has expanded. */
export function absolute(typed: string): string {
  return path.resolve(typed.replace(/^~(?=\/|$)/, os.homedir()));
}

/** One spelling for a place, whatever links lead to it. */
export const realPath = (place: string): string => (fs.existsSync(place) ? fs.realpathSync(place) : place);

/** macOS allows 103 bytes in a socket's path, Linux 107. */
const SOCKET_PATH_BYTES = 103;

/**
 * A private directory in which a socket's path may be `room` bytes longer: `wanted` where it is short enough, else a
 * stand-in under /tmp. TMPDIR is not followed, since a service and a shell must agree on the place.
 */
export function socketDirectory(wanted: string, room: number): string {
  if (Buffer.byteLength(wanted) + room <= SOCKET_PATH_BYTES && !/[:%$]/.test(wanted)) return privateDirectory(wanted);
  const base = privateDirectory(`/tmp/pikobot-${process.getuid?.()}`);
  return privateDirectory(path.join(base, createHash("sha256").update(wanted).digest("hex").slice(0, 16)));
}
