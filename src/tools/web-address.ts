import { BridgeError } from "../errors.ts";
import { oneLine, unwrapPasted } from "../text.ts";

/** Hosts that are rarely served over TLS: addresses, single names, and anything with a port of its own. */
const PLAIN = /^(\[.*\]|[\d.]+|[^.:]+|.*\.localhost|.*:(?!8?443$)\d+)$/;

/** The address to open: http(s), or exactly `about:blank`. A bare `example.com` gets its scheme. */
export function webAddress(typed: string): string {
  const text = unwrapPasted(typed);
  if (text === "about:blank") return text;
  const bare = !/^[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))/i.test(text);
  const host = text.replace(/[/?#].*/s, "");
  const full = bare ? `${PLAIN.test(host) ? "http" : "https"}://${text}` : text;
  if (host && URL.canParse(full) && /^https?:$/.test(new URL(full).protocol)) return new URL(full).href;
  throw new BridgeError(
    "bad-url",
    `"${oneLine(text, 60)}" is not an http(s) address.`,
    "Give one such as https://example.com.",
  );
}
