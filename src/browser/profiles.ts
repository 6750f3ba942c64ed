import fs from "node:fs";
import path from "node:path";
import { BridgeError, codeOf, ignore } from "../errors.ts";
import { oneLine, unwrapPasted } from "../text.ts";
import type { Installation } from "./locations.ts";

const EXTENSION_ID = "mmlmfjhmonkocbjadbfplnigmagldckm";
export const EXTENSION_URL = `https://chromewebstore.google.com/detail/playwright-extension/${EXTENSION_ID}`;

export interface Profile {
  browser: Installation;
  directory: string;
  displayName: string;
  hasExtension: boolean;
}

/** A value inside one of Chrome's JSON files, which may be absent or half written. */
function lookUp(file: string, ...keys: string[]): unknown {
  try {
    return keys.reduce((value, key) => value?.[key], JSON.parse(fs.readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}

function entriesOf(folder: string): string[] | undefined {
  try {
    return fs.readdirSync(folder).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  } catch {
    return ignore();
  }
}

/** The extension's version in this profile, "unknown" where Chrome does not say, undefined where it is absent. */
export function extensionVersion(profilePath: string): string | undefined {
  const versions = entriesOf(path.join(profilePath, "Extensions", EXTENSION_ID));
  if (versions) return versions.at(-1)?.replace(/_\d+$/, "") ?? "unknown";
  const unpacked = ["Preferences", "Secure Preferences"]
    .map((file) => lookUp(path.join(profilePath, file), "extensions", "settings", EXTENSION_ID, "path"))
    .find((folder) => typeof folder === "string");
  return unpacked && String(lookUp(path.join(unpacked, "manifest.json"), "version") ?? "unknown");
}

export function listProfiles(browser: Installation): Profile[] {
  const known = Object(lookUp(path.join(browser.userDataDir, "Local State"), "profile", "info_cache"));
  return (entriesOf(browser.userDataDir) ?? [])
    .filter((directory) => Object.hasOwn(known, directory) || /^(Default|Profile \d+)$/.test(directory))
    .map((directory) => ({
      browser,
      directory,
      displayName: oneLine(String(known[directory]?.name ?? directory)),
      hasExtension: extensionVersion(path.join(browser.userDataDir, directory)) !== undefined,
    }));
}

export function profilePath({ browser, directory }: Profile): string {
  return path.join(browser.userDataDir, directory);
}

function describe(profiles: Profile[]): string {
  return profiles.map((one) => `\n  "${one.displayName}" in ${one.browser.name}: ${profilePath(one)}`).join("");
}

const comparable = (name: string): string => oneLine(name).normalize().toLowerCase();

/** Finds the profile that a person means by a folder name, a display name or the path from chrome://version. */
export function chooseProfile(typed: string, browsers: [Installation, ...Installation[]]): Profile {
  const wanted = unwrapPasted(typed.replace(/^\s*Profile Path:?\s+/i, "")).replace(/(?<=.)\/+$/, "");
  const isPath = path.isAbsolute(wanted);
  const home = path.dirname(wanted);
  const owning = browsers.find(({ userDataDir }) => userDataDir === home) ?? { ...browsers[0], userDataDir: home };
  const profiles = (isPath ? [owning] : browsers).flatMap(listProfiles);
  const name = comparable(isPath ? path.basename(wanted) : wanted);
  const byFolder = profiles.filter(({ directory }) => comparable(directory) === name);
  const matches = byFolder.length ? byFolder : profiles.filter(({ displayName }) => comparable(displayName) === name);
  const [only, ...others] = matches.filter((profile) => profile.hasExtension);
  if (only && others.length === 0) return only;
  if (only)
    throw new BridgeError(
      "no-profile",
      `Several profiles are called "${wanted}". Give the path of one:${describe(matches)}`,
    );

  const usable = (profiles.length ? profiles : browsers.flatMap(listProfiles)).filter((one) => one.hasExtension);
  throw new BridgeError(
    "no-profile",
    matches.length
      ? `The profile "${wanted}" does not have the Playwright extension. Install it there from ${EXTENSION_URL}.`
      : `There is no profile "${oneLine(wanted)}".`,
    usable.length
      ? `These profiles have the extension:${describe(usable)}`
      : `No profile has the extension yet (${EXTENSION_URL}). If Chrome keeps its data elsewhere, add --user-data-dir DIR.`,
  );
}

/** Chrome's lock is a link to `HOST-PID`. It is absent after a clean quit and stale after a crash. */
export function isRunning(userDataDir: string): boolean {
  try {
    const pid = Number(fs.readlinkSync(path.join(userDataDir, "SingletonLock")).split("-").at(-1));
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
