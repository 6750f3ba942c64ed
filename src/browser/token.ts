import { BridgeError } from "../errors.ts";
import { unwrapPasted } from "../text.ts";

/** The extension's token, from however it was pasted. The error never quotes the input. */
export function parseToken(pasted: string): string {
  const assignment = /^(?:(?:export|set)\s+|\$env:)?["']?[A-Za-z_]\w*["']?\s*[=:]\s*(?=[^=\s])/;
  const token = unwrapPasted(unwrapPasted(pasted).replace(assignment, "").replace(/[;,]$/, "")).replace(
    /^["']|["']$/g,
    "",
  );
  if (/^[\w-]{20,200}={0,2}$/.test(token)) return token;
  throw new BridgeError(
    "bad-token",
    token ? "That is not an extension token." : "No token was given.",
    "Click the Playwright extension's icon in that profile and copy the PLAYWRIGHT_MCP_EXTENSION_TOKEN line.",
  );
}
