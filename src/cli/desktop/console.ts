import { spawn } from "node:child_process";
import { once } from "node:events";
import { renderANSI } from "uqr";
import { hasDisplay } from "../../browser/locations.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson, say } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";

async function openInBrowser(url: string): Promise<boolean> {
  const child = spawn(process.platform === "darwin" ? "open" : "xdg-open", [url], { stdio: "ignore", detached: true });
  return once(child, "spawn").then(Boolean, () => false);
}

export async function openConsole({
  options,
}: Invocation<{ print?: boolean; watchOnly?: boolean; apiToken?: boolean }>): Promise<void> {
  const { url, token, phoneUrl } = await asOwner(options, (owner) =>
    owner.consoleLink({ watchOnly: options.watchOnly, api: options.apiToken }),
  );
  if (token) return printJson({ url, token });
  if (!options.print && hasDisplay() && (await openInBrowser(url)))
    say("Opened the console in your browser. If nothing appears, add --print.");
  else print(url);
  if (phoneUrl) process.stderr.write(`\nFor your phone:\n${renderANSI(phoneUrl, { border: 2 })}\n${phoneUrl}\n`);
  say("A link works once, within ten minutes.");
}
