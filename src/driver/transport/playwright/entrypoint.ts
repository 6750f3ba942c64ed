import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { BridgeError, ignore } from "../../../errors.ts";
import { TESTED_VERSION } from "./version.ts";

/** Stored in place of a path, so that an upgrade which moves the package voids no grant. */
export const BUNDLED = "bundled";

export interface Entrypoint {
  script: string;
  version: string;
  /** Whether it takes `--background`, which keeps new tabs from taking focus. */
  hasBackground: boolean;
}

function manifestBeside(script: string): { name?: string; version?: string } | undefined {
  try {
    return JSON.parse(fs.readFileSync(path.join(path.dirname(script), "package.json"), "utf8"));
  } catch {
    return ignore();
  }
}

/** From 0.0.88 on, Playwright MCP speaks a protocol to its extension that the transport cannot guard tabs through. */
export function checkForExtension({ version }: Entrypoint): void {
  if (version.localeCompare("0.0.88", "en", { numeric: true }) < 0) return;
  throw new BridgeError(
    "bad-entrypoint",
    `Playwright MCP ${version} is too new for the bridge to use with the Playwright extension.`,
    `Give the cli.js of @playwright/mcp ${TESTED_VERSION}, or switch with: browser-bridge extension install`,
  );
}

/** Checks that an entrypoint (`cli.js`, a link to it, or its folder) is Playwright MCP's, without running it. */
export function resolveEntrypoint(stored: string): Entrypoint {
  const refuse = (fact: string) =>
    new BridgeError(
      "bad-entrypoint",
      fact,
      `Give the cli.js of @playwright/mcp ${TESTED_VERSION}, or none for the bundled one.`,
    );
  const given =
    stored === BUNDLED ? path.dirname(createRequire(import.meta.url).resolve("@playwright/mcp/package.json")) : stored;
  const file = fs.statSync(given, { throwIfNoEntry: false })?.isDirectory() ? path.join(given, "cli.js") : given;
  if (!fs.existsSync(file)) throw refuse(`${file} does not exist.`);
  const script = fs.realpathSync(file);
  const { name, version = "0" } = manifestBeside(script) ?? {};
  if (name !== "@playwright/mcp" || path.basename(script) !== "cli.js")
    throw refuse(`${file} is not Playwright MCP's entrypoint.`);
  const atLeast = (other: string): boolean => version.localeCompare(other, "en", { numeric: true }) >= 0;
  if (!atLeast("0.0.83")) throw refuse(`Playwright MCP ${version} is too old.`);
  if (stored !== BUNDLED && fs.statSync(script).mode & 0o002) throw refuse(`Any user can change ${script}.`);
  return { script, version, hasBackground: atLeast(TESTED_VERSION) };
}
