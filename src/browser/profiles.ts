import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { BridgeError, codeOf, ignore } from "../errors.ts";
import { oneLine, unwrapPasted } from "../text.ts";
import { flatpakOf } from "./confinement.ts";
import type { Installation } from "./locations.ts";

const EXTENSION_ID = "mmlmfjhmonkocbjadbfplnigmagldckm";
export const EXTENSION_URL = `https://chromewebstore.google.com/detail/playwright-extension/${EXTENSION_ID}`;

const PREFERENCES = ["Preferences", "Secure Preferences"];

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

/** macOS 27 lets other programs ask whether a file in a browser's data folder exists, but not read or list anything. */
export function isClosed(folder: string): boolean {
  try {
    fs.readdirSync(folder);
    return false;
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Chrome numbers its profiles' folders, and does not use the number of a deleted one again. */
const USUAL_FOLDERS = ["Default", ...Array.from({ length: 500 }, (_, index) => `Profile ${index + 1}`)];

function foldersOf(userDataDir: string): string[] {
  if (!isClosed(userDataDir)) return entriesOf(userDataDir) ?? [];
  return USUAL_FOLDERS.filter((name) => fs.existsSync(path.join(userDataDir, name)));
}

/** The extension's version in this profile, "unknown" where Chrome does not say, undefined where it is absent. */
export function extensionVersion(profilePath: string): string | undefined {
  if (isClosed(profilePath))
    return fs.existsSync(path.join(profilePath, "Extensions", EXTENSION_ID)) ? "unknown" : undefined;
  const versions = entriesOf(path.join(profilePath, "Extensions", EXTENSION_ID));
  if (versions) return versions.at(-1)?.replace(/_\d+$/, "") ?? "unknown";
  const unpacked = PREFERENCES.map((file) =>
    lookUp(path.join(profilePath, file), "extensions", "settings", EXTENSION_ID, "path"),
  ).find((folder) => typeof folder === "string");
  return unpacked && String(lookUp(path.join(unpacked, "manifest.json"), "version") ?? "unknown");
}

/** The folders from which this profile has loaded extensions unpacked, as far as Chrome has written that down. */
export function unpackedFolders(profilePath: string): string[] {
  return PREFERENCES.flatMap((file) =>
    Object.values(Object(lookUp(path.join(profilePath, file), "extensions", "settings"))),
  )
    .map((extension) => String(Object(extension).path))
    .filter((folder) => path.isAbsolute(folder));
}

export function listProfiles(browser: Installation): Profile[] {
  const known = Object(lookUp(path.join(browser.userDataDir, "Local State"), "profile", "info_cache"));
  return foldersOf(browser.userDataDir)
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

/** A snap shows its revision's folder in chrome://version, where `current` is the name that lasts. */
export function isSameFolder(one: string, other: string): boolean {
  const [a, b] = [one, other].map((folder) => fs.existsSync(folder) && fs.statSync(folder));
  return a && b ? a.dev === b.dev && a.ino === b.ino : one === other;
}

export const NAMES_HIDDEN =
  "macOS does not let other programs read the names of profiles. Open chrome://version in the one that you mean, and go by its Profile Path.";

const comparable = (name: string): string => oneLine(name).normalize().toLowerCase();

/** Finds the profile that a person means by a folder name, a display name or the path from chrome://version. */
export function chooseProfile(typed: string, browsers: [Installation, ...Installation[]]): Profile {
  const wanted = unwrapPasted(typed.replace(/^\s*Profile Path:?\s+/i, ""))
    .replace(/(?<=.)\/+$/, "")
    .replace(/^~(?=\/)/, () => os.homedir());
  const isPath = path.isAbsolute(wanted);
  const home = path.dirname(wanted);
  const owning = browsers.find(({ userDataDir }) => isSameFolder(userDataDir, home)) ?? {
    ...browsers[0],
    userDataDir: home,
  };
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
      : !isPath && browsers.some(({ userDataDir }) => isClosed(userDataDir))
        ? `No profile's folder is called "${oneLine(wanted)}". ${NAMES_HIDDEN}`
        : `There is no profile "${oneLine(wanted)}".`,
    usable.length
      ? `These profiles have the extension:${describe(usable)}`
      : `No profile has the extension yet (${EXTENSION_URL}). If Chrome keeps its data elsewhere, add --user-data-dir DIR.`,
  );
}

/** Chrome's lock is a link to `HOST-PID`. It is absent after a clean quit and stale after a crash. */
export function isRunning(userDataDir: string): boolean {
  const lock = path.join(userDataDir, "SingletonLock");
  try {
    if (!fs.lstatSync(lock, { throwIfNoEntry: false })) return false;
    const flatpak = flatpakOf(userDataDir);
    // A Flatpak's process ids are its own, and mean nothing out here.
    if (flatpak) return runningFlatpaks()?.includes(flatpak) ?? true;
    const pid = Number(fs.readlinkSync(lock).split("-").at(-1));
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    // The process is another user's, or the link may not be read and only its being there is known.
    return codeOf(error) === "EPERM";
  }
}

function runningFlatpaks(): string[] | undefined {
  const { status, stdout } = spawnSync("flatpak", ["ps", "--columns=application"], { encoding: "utf8", timeout: 2000 });
  return status === 0 ? stdout.split(/\s+/) : undefined;
}
