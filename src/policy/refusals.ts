import { BridgeError } from "../errors.ts";
import { shellWord } from "../text.ts";
import type { Verdict } from "./sites.ts";

/** What an agent is told about a site that it may not visit. */
export function siteRefusal({ rule, why, site }: Verdict): BridgeError {
  const allow = `The owner can allow it with: browser-bridge sites allow ${shellWord(site)}`;
  const code = rule === "ask" ? "approval-needed" : "site-denied";
  const desktop = "Addresses are as the owner's desktop sees them: localhost means the desktop, not your machine.";
  switch (why) {
    case "own-port":
      return new BridgeError(code, `${site} is the bridge's own port.`, "No rule can allow it.");
    case "scheme":
      return new BridgeError(code, "The tab shows a browser or extension page.", "Navigate to an http(s) address.");
    case "grant":
      return new BridgeError(code, `${site} is not among this agent's sites.`, "Ask the owner if you need it.");
    case "private":
      return new BridgeError(code, `${site} is a private address and has no rule. ${desktop}`, allow);
    case "default":
      return new BridgeError(code, `The owner has not allowed ${site}.`, allow);
    case "rule":
      return new BridgeError(code, `The owner's rules deny ${site}.`, "Do not look for another way there.");
  }
}

export function readOnlyRefusal(site: string): BridgeError {
  const next = "You can navigate, read, scroll, follow links and download; ask the owner for anything else.";
  return new BridgeError("read-only", `${site} is read-only for you.`, next);
}

export function pausedRefusal(reason = "the owner has the browser"): BridgeError {
  return new BridgeError("paused", `The browser is paused: ${reason}.`, "Wait with mcp_status {waitSeconds: 45}.");
}
