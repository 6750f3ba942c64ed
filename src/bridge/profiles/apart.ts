import fs from "node:fs";
import path from "node:path";
import type { BrowserChoice } from "../../browser/choice.ts";
import { isSameFolder, unpackedFolders } from "../../browser/profiles.ts";
import { BridgeError, ignore } from "../../errors.ts";
import { PAIRING_FILE, parsePairing } from "../../protocol/extension.ts";
import type { Sibling } from "./siblings.ts";

// Two profiles must never lead to one Chrome profile. These checks go by what is on the disk. Two copies of our
// extension find each other inside Chrome (`extension/twin.ts`).

const chromeProfileOf = (browser: BrowserChoice): string | undefined =>
  browser.mode === "profile" ? path.join(browser.userDataDir, browser.profile) : undefined;

/** The port that our extension dials when it is loaded from this folder. */
function portDialledFrom(folder: string): number | undefined {
  try {
    return parsePairing(fs.readFileSync(path.join(folder, PAIRING_FILE), "utf8"))?.port;
  } catch {
    return ignore();
  }
}

/** Whether both are known to lead to the same browser profile. */
function overlaps(one: BrowserChoice, other: BrowserChoice): boolean {
  if (one.mode === "cdp" && other.mode === "cdp") {
    const place = ({ url }: { url: string }) => new URL(url).host.replace(/^(localhost|\[::1\])/, "127.0.0.1");
    return place(one) === place(other);
  }
  const [profile, otherProfile] = [one, other].map(chromeProfileOf);
  if (!profile) return otherProfile !== undefined && overlaps(other, one);
  if (otherProfile) return isSameFolder(profile, otherProfile);
  return other.mode === "extension" && unpackedFolders(profile).map(portDialledFrom).includes(other.port);
}

export const sharerOf = (browser: BrowserChoice, siblings: Sibling[]): Sibling | undefined =>
  siblings.find((sibling) => overlaps(browser, sibling.browser));

export function checkBrowserApart(browser: BrowserChoice, siblings: Sibling[]): void {
  const sharer = sharerOf(browser, siblings);
  if (sharer)
    throw new BridgeError(
      "profile-taken",
      `The profile "${sharer.name}" has that Chrome profile already.`,
      "Choose another. To give the same one to a second agent, pair that agent with --name.",
    );
}

/** A new key in another profile's folder would lead that profile's Chrome to this bridge. */
export function checkFolderApart(folder: string, siblings: Sibling[]): void {
  const port = portDialledFrom(folder);
  const holder = siblings.find(({ browser }) => browser.mode === "extension" && browser.port === port);
  if (holder)
    throw new BridgeError(
      "profile-taken",
      `${folder} holds the extension of the profile "${holder.name}".`,
      "Name a new folder with --dir.",
    );
}
