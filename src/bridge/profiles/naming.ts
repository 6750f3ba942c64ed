import { BridgeError } from "../../errors.ts";
import { desktopProfiles, enlist, type Profile, profileAt } from "../../vault/profiles.ts";
import { changeConfig } from "../state/config-change.ts";
import type { Store } from "../state/store.ts";

export function checkNameFree(name: string, among: Profile[]): void {
  const holder = among.find((profile) => profile.name === name);
  if (holder)
    throw new BridgeError(
      "profile-taken",
      `A profile is called "${name}" already, in ${holder.directory}.`,
      "Choose another name.",
    );
}

/** Its folder, ports, service, grants and entries stay as they are. */
export async function nameProfile(store: Store, name: string): Promise<void> {
  const { directory } = store.root;
  checkNameFree(
    name,
    desktopProfiles().filter((profile) => !profileAt(directory, [profile])),
  );
  await changeConfig(store, { ...store.config, name }, { event: "setting", by: "owner", detail: `name ${name}` });
  enlist(directory, name);
}
