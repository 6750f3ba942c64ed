import { misuse } from "../errors.ts";
import { nodePath } from "../node-path.ts";
import { builtFile } from "../product.ts";
import { aimedAt } from "../protocol/profile.ts";
import { shellWord } from "../text.ts";
import { absolute, defaultBridgeRoot, defaultInstance } from "../vault/places.ts";
import { nameToType } from "../vault/profiles.ts";

function chosen(flag: string, typed: string | undefined, usual: string): string {
  if (typed?.trim() === "") throw misuse(`${flag} is empty.`, "Name a directory, or leave it out.");
  return typed === undefined ? usual : absolute(typed);
}

export const rootPath = ({ bridgeRoot }: { bridgeRoot?: string }): string =>
  chosen("--bridge-root", bridgeRoot, defaultBridgeRoot());
export const instancePath = ({ instance }: { instance?: string }): string =>
  chosen("--instance", instance, defaultInstance());

/** This very program, by paths that need no PATH. */
export const ownCommand = (): [string, string] => [nodePath(), builtFile("pikobot.js")];

/** A desktop command as it must be typed for this root. */
export function desktopCommand(words: string, root: string): string {
  const profile = nameToType(root);
  if (profile) return aimedAt(profile, `browser-bridge ${words}`);
  return `browser-bridge ${words}${root === defaultBridgeRoot() ? "" : ` --bridge-root ${shellWord(root)}`}`;
}
