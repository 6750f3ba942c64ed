import { checkFolder } from "../../bridge/extension/folder.ts";
import { checkBrowserApart } from "../../bridge/profiles/apart.ts";
import { checkNameFree } from "../../bridge/profiles/naming.ts";
import { checkPortApart, freeEndpointPort } from "../../bridge/profiles/ports.ts";
import { everyProfile, type Sibling } from "../../bridge/profiles/siblings.ts";
import { DEFAULT_PORT, Root } from "../../bridge/state/root.ts";
import { describeBrowser } from "../../browser/describe.ts";
import { parseToken } from "../../browser/token.ts";
import { BUNDLED, checkForExtension, resolveEntrypoint } from "../../driver/transport/playwright/entrypoint.ts";
import { misuse } from "../../errors.ts";
import { checkProfileName } from "../../protocol/profile.ts";
import { absolute, defaultBridgeRoot } from "../../vault/places.ts";
import { desktopProfiles, enlist, unusedPlace } from "../../vault/profiles.ts";
import { desktopCommand, rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { readSecret, say } from "../terminal.ts";
import { wholeNumber } from "../values.ts";
import { type BrowserOptions, chooseBrowser } from "./choose-browser.ts";
import { install } from "./extension.ts";
import { nameTheOthers } from "./profiles.ts";

interface Options extends BrowserOptions {
  name?: string;
  port?: string;
  keychain?: boolean;
}

export function storedEntrypoint(typed?: string): string {
  const { script } = resolveEntrypoint(typed ? absolute(typed) : BUNDLED);
  return typed ? script : BUNDLED;
}

export async function askToken(fromStdin?: boolean): Promise<string> {
  return parseToken(
    await readSecret(
      fromStdin,
      "Click the Playwright extension's icon in that profile, and paste its token",
      "--token-stdin",
    ),
  );
}

/** Where the new bridge goes, and the profiles beside which it will stand. */
function placeOf({ bridgeRoot }: Invocation["options"], name?: string): { root: Root; siblings: Sibling[] } {
  const others = desktopProfiles();
  if (name) checkNameFree(name, others);
  const root = new Root(name && bridgeRoot === undefined ? unusedPlace(name) : rootPath({ bridgeRoot }));
  root.checkUnused();
  if (!name && others.length && root.directory === defaultBridgeRoot())
    throw misuse(
      `This desktop has a profile already: ${others.map((other) => other.name).join(", ")}.`,
      "To make another beside it, add --name NAME.",
    );
  return { root, siblings: name ? everyProfile() : [] };
}

export async function init({ args: [entrypointGiven], options }: Invocation<Options>): Promise<void> {
  const name = options.name === undefined ? undefined : checkProfileName(options.name);
  const { root, siblings } = placeOf(options, name);
  const usualPort = async () => (name ? freeEndpointPort(siblings) : DEFAULT_PORT);
  const port = options.port === undefined ? await usualPort() : wholeNumber("--port", options.port, 65535);
  checkPortApart(port, siblings);
  if (options.dir) checkFolder(absolute(options.dir), siblings);
  const entrypoint = storedEntrypoint(entrypointGiven);
  const browser = await chooseBrowser(options, siblings);
  checkBrowserApart(browser, siblings);
  if (browser.mode === "profile") checkForExtension(resolveEntrypoint(entrypoint));
  const token = browser.mode === "profile" ? await askToken(options.tokenStdin) : undefined;
  await root.create({ name, port, entrypoint, browser, token, useKeychain: options.keychain });
  if (name) enlist(root.directory, name);
  const made = name ? `the profile "${name}"` : "a bridge";
  say(`Made ${made} for ${describeBrowser(browser).description}. Its private files are in ${root.directory}.`);
  if (name) await nameTheOthers();
  if (browser.mode === "extension") await install({ options: { dir: options.dir, bridgeRoot: root.directory } });
  say(`Next:\n  ${desktopCommand("pair --ssh HOST", root.directory)}\n  ${desktopCommand("serve", root.directory)}`);
}
