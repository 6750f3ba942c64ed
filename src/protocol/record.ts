import { z } from "zod";
import { BridgeError, misuse } from "../errors.ts";
import { unwrapPasted } from "../text.ts";
import { PROFILE_NAME } from "./profile.ts";

export const NAME = /^[a-z0-9][\w.-]{0,39}$/i;

export const USUAL_ENTRY = "browser-remote";

export function checkName(kind: string, name: string): string {
  if (NAME.test(name) && !(name in Object.prototype)) return name;
  throw misuse(`That is not a usable ${kind} name.`, "Use up to 40 letters, digits, dots, dashes and underscores.");
}

/** A loopback `/mcp` address, in one spelling, or undefined. */
export function loopbackEndpoint(typed: string): string | undefined {
  const text = unwrapPasted(typed);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const plain =
    url?.protocol === "http:" && !url.username && !url.password && !url.search && !url.hash && url.port !== "0";
  return plain && ["127.0.0.1", "localhost", "[::1]"].includes(url.hostname) && /^\/mcp\/?$/.test(url.pathname)
    ? `${url.origin}/mcp`
    : undefined;
}

const secret = z.string().regex(/^[\w-]{43}$/);

export const pairingSchema = z.object({
  url: z.string().refine((url) => loopbackEndpoint(url) === url),
  bridgeId: secret,
  bearer: secret,
  agent: z.string().regex(NAME).default("default"),
  /** The name of the desktop's profile, as last known. */
  profile: z.string().regex(PROFILE_NAME).optional(),
  /** The tool sets as last known, so that tools can be listed while the desktop is away. */
  tools: z.array(z.string()).default(["core"]),
  /** The tunnel ends in a Unix socket in the instance, and not at the port of `url`. */
  socket: z.boolean().optional(),
});
export type Pairing = z.output<typeof pairingSchema>;

export function formatRecord(pairing: Pairing): string {
  return `${JSON.stringify({ version: 1, ...pairing })}\n`;
}

/** The error never quotes the input, which holds a bearer. */
export function parseRecord(text: string): Pairing {
  const refuse = (fact: string, next = "Pipe the output of `browser-bridge pair URL` into this command.") =>
    new BridgeError("bad-record", fact, next);
  if (!text.trim()) throw refuse("No pairing record was given.");
  let parsed: { version?: unknown };
  try {
    // A terminal may have wrapped the line, and no value in it holds a space.
    parsed = Object(JSON.parse(unwrapPasted(text).replace(/\s+/g, "")));
  } catch {
    throw refuse("The pairing record is cut short or is not JSON.");
  }
  if (typeof parsed.version === "number" && parsed.version > 1)
    throw refuse("The pairing record is from a newer release.", "Upgrade pikobot-browser-bridge here.");
  const result = pairingSchema.safeParse(parsed);
  if (parsed.version === 1 && result.success) return result.data;
  throw refuse(`The pairing record has a missing or wrong "${String(result.error?.issues[0]?.path[0] ?? "version")}".`);
}
