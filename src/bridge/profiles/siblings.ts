import type { BrowserChoice } from "../../browser/choice.ts";
import { wantedConsolePort } from "../../console/port.ts";
import { ignore } from "../../errors.ts";
import type { TunnelSettings } from "../../pair/tunnel-settings.ts";
import { desktopProfiles, type Profile, profileAt } from "../../vault/profiles.ts";
import { Root } from "../state/root.ts";

/** What another profile of this desktop has for itself, whether it runs or not. Its vault is never opened. */
export interface Sibling extends Profile {
  browser: BrowserChoice;
  ports: number[];
  tunnels: TunnelSettings[];
}

/** Undefined where the root is damaged. Its own commands say so, and its bridge does not start. */
function describe(profile: Profile): Sibling | undefined {
  try {
    const root = new Root(profile.directory);
    const { browser, port } = root.config.read();
    const chosen = Number(root.settings.find()?.consolePort ?? 0);
    const consolePort = wantedConsolePort({ chosen, endpoint: port, path: root.path("console.json") });
    const ports = [port, consolePort, browser.mode === "extension" ? browser.port : 0].filter(Boolean);
    return { ...profile, browser, ports, tunnels: root.tunnels.find()?.tunnels ?? [] };
  } catch {
    return ignore();
  }
}

/** What a new profile has to keep clear of. */
export const everyProfile = (): Sibling[] => desktopProfiles().flatMap((profile) => describe(profile) ?? []);

/** The desktop's other profiles. A root that is known only by its path is none of them, and has none. */
export function siblingsOf({ directory }: Root): Sibling[] {
  const all = desktopProfiles();
  const own = profileAt(directory, all);
  return own ? all.flatMap((profile) => (profile !== own && describe(profile)) || []) : [];
}
