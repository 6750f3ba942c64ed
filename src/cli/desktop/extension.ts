import { absolute } from "../../vault/places.ts";
import { nameToType } from "../../vault/profiles.ts";
import { rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, say } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";

export async function install({ options }: Pick<Invocation<{ dir?: string }>, "options">): Promise<void> {
  const folder = await asOwner(options, (owner) => owner.installExtension(options.dir && absolute(options.dir)));
  const profile = nameToType(rootPath(options));
  const which = profile ? `that is to be "${profile}", and in no other` : "that agents may use";
  say(`In the Chrome profile ${which}, open chrome://extensions and turn on Developer mode.`);
  say("Press Load unpacked, and choose this folder. It holds a key, so keep it to yourself.");
  print(folder);
  say("The file chooser may hide it. Press Ctrl+L there, or Command+Shift+G on a Mac, and paste the path.");
}

export async function path({ options }: Invocation): Promise<void> {
  print(await asOwner(options, (owner) => owner.extensionFolder()));
}
