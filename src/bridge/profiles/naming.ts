import { BridgeError } from "../../errors.ts";
import { desktopProfiles, enlist, type Profile, profileAt } from "../../vault/profiles.ts";
import { changeConfig } from "../state/config-change.ts";
import type { Config } from "../state/root.ts";
import type { Store } from "../state/store.ts";
import { checkBrowserApart } from "./apart.ts";
import { checkPortApart } from "./ports.ts";
import { everyProfile } from "./siblings.ts";

export function checkNameFree(name: string, among: Profile[]): void {
  const holder = among.find((profile) => profile.name === name);
  if (holder)
    throw new BridgeError(
      "profile-taken",
      `A profile is called "${name}" already, in ${holder.directory}.`,
      "Choose another name.",
    );
}

/** A root that was known only by its path has not kept clear of the profiles. */
function checkMayJoin({ port, browser }: Config): void {
  const siblings = everyProfile();
  checkPortApart(port, siblings, "First give this root another: browser-bridge config set port N --bridge-root DIR");
  checkBrowserApart(browser, siblings);
}

/** Its folder, ports, service, grants and entries stay as they are. */
export async function nameProfile(store: Store, name: string): Promise<void> {
  const { directory } = store.root;
  checkNameFree(
    name,
    desktopProfiles().filter((profile) => !profileAt(directory, [profile])),
  );
  if (!profileAt(directory)) checkMayJoin(store.config);
  await changeConfig(store, { ...store.config, name }, { event: "setting", by: "owner", detail: `name ${name}` });
  enlist(directory, name);
}
