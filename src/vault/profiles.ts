import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { ignore } from "../errors.ts";
import { DEFAULT_PROFILE, PROFILE_NAME } from "../protocol/profile.ts";
import { defaultBridgeRoot, profilesDirectory, realPath } from "./places.ts";
import { StateFile } from "./state-file.ts";

export interface Profile {
  name: string;
  /** Its bridge root. */
  directory: string;
  /** Without a name of its own, it goes by its folder's. */
  isNamed: boolean;
}

const namedSchema = z.object({ name: z.string().regex(PROFILE_NAME).optional() });

/** A damaged root must not keep the owner from the others, so it is listed whatever its file holds. */
function storedName(directory: string): string | undefined {
  try {
    return new StateFile(path.join(directory, "config.json"), namedSchema).read().name;
  } catch {
    return ignore();
  }
}

/** This desktop's bridges: the default root, and those in the profiles' directory, where a link stands for one elsewhere. */
export function desktopProfiles(): Profile[] {
  const home = profilesDirectory();
  const entries = fs.existsSync(home) ? fs.readdirSync(home, { withFileTypes: true }) : [];
  const places = entries
    .filter(({ name }) => PROFILE_NAME.test(name))
    .map((entry) => {
      const place = path.join(home, entry.name);
      return [entry.name, entry.isSymbolicLink() ? path.resolve(home, fs.readlinkSync(place)) : place] as const;
    });
  return [[DEFAULT_PROFILE, defaultBridgeRoot()] as const, ...places]
    .filter(([, directory]) => fs.existsSync(path.join(directory, "config.json")))
    .filter(([, directory], at, all) => all.findIndex(([, other]) => realPath(other) === realPath(directory)) === at)
    .map(([folder, directory]) => {
      const name = storedName(directory);
      return { name: name ?? folder, directory, isNamed: name !== undefined };
    });
}

export const profileAt = (directory: string, among = desktopProfiles()): Profile | undefined =>
  among.find((profile) => realPath(profile.directory) === realPath(directory));

/** The name by which commands have to ask for this root, if they have to. */
export function nameToType(directory: string): string | undefined {
  const all = desktopProfiles();
  const profile = profileAt(directory, all);
  return profile && (profile.isNamed || all.length > 1) ? profile.name : undefined;
}

/** A renamed profile keeps its folder, since Chrome and the service know it by that. So the name's own may be taken. */
export function unusedPlace(name: string): string {
  for (let count = 1; ; count++) {
    const place = path.join(profilesDirectory(), count === 1 ? name : `${name.slice(0, 20)}-${count}`);
    if (!fs.lstatSync(place, { throwIfNoEntry: false })) return place;
  }
}

/** Lets `--profile` find a root that is kept elsewhere. */
export function enlist(directory: string, name: string): void {
  if (profileAt(directory)) return;
  fs.mkdirSync(profilesDirectory(), { recursive: true, mode: 0o700 });
  fs.symlinkSync(directory, unusedPlace(name));
}
