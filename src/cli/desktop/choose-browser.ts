import { freeExtensionPort } from "../../bridge/profiles/ports.ts";
import type { Sibling } from "../../bridge/profiles/siblings.ts";
import type { BrowserChoice } from "../../browser/choice.ts";
import { candidateBrowsers, type Installation } from "../../browser/locations.ts";
import {
  chooseProfile,
  EXTENSION_URL,
  isClosed,
  listProfiles,
  NAMES_HIDDEN,
  profilePath,
} from "../../browser/profiles.ts";
import { misuse } from "../../errors.ts";
import { unwrapPasted } from "../../text.ts";
import { absolute } from "../../vault/places.ts";
import { atTerminal, prompt, say } from "../terminal.ts";

const OWN_EXTENSION = "extension";

export interface BrowserOptions {
  extension?: boolean;
  dir?: string;
  profile?: string;
  dedicated?: boolean;
  cdp?: string;
  headless?: boolean;
  tokenStdin?: boolean;
  userDataDir?: string;
  browserPath?: string;
}

function browsersOf({ browserPath, userDataDir }: BrowserOptions): [Installation, ...Installation[]] {
  const found = candidateBrowsers(browserPath && absolute(browserPath));
  if (!userDataDir) return found;
  return [
    found.find((one) => one.userDataDir === absolute(userDataDir)) ?? {
      ...found[0],
      userDataDir: absolute(userDataDir),
    },
  ];
}

/** The path of the profile that the person picks, or nothing for a dedicated one. */
function pickProfile(options: BrowserOptions): Promise<string> {
  const profiles = browsersOf(options).flatMap(listProfiles);
  if (!profiles.every(({ hasExtension }) => hasExtension) || !profiles.length)
    say(`A profile needs the Playwright extension: ${EXTENSION_URL}`);
  if (profiles.some(({ browser }) => isClosed(browser.userDataDir))) say(NAMES_HIDDEN);
  const choices = profiles.map((one) => ({
    value: profilePath(one),
    label: `${one.displayName} (${one.browser.name}, ${one.directory}): ${one.hasExtension ? "has the extension" : "no extension"}`,
  }));
  const all = [
    { value: OWN_EXTENSION, label: "The one into which I load the Pikobot extension" },
    ...choices,
    { value: "", label: "A new, separate profile" },
  ];
  return prompt(({ select }, output) => select({ message: "Which profile may agents use?", options: all, output }));
}

export async function chooseBrowser(options: BrowserOptions, siblings: Sibling[]): Promise<BrowserChoice> {
  const { dedicated, cdp, headless = false } = options;
  const modes = [options.extension, options.profile, dedicated, cdp].filter((mode) => mode !== undefined).length;
  if (modes > 1 || (!modes && !atTerminal()))
    throw misuse(
      "Give exactly one of --extension, --profile NAME, --dedicated and --cdp URL.",
      modes > 1 && options.profile !== undefined
        ? "Here --profile is a Chrome profile with the Playwright extension. To name the new bridge, use --name."
        : "The profile is never guessed; at a terminal, a bare init lists them.",
    );
  if (headless && !dedicated) throw misuse("--headless goes only with --dedicated.");
  if (options.dir && !options.extension) throw misuse("--dir goes only with --extension.");
  if ((dedicated || cdp || options.extension) && (options.userDataDir || options.tokenStdin))
    throw misuse("--user-data-dir and --token-stdin go only with --profile.");
  const ownExtension = async () => ({ mode: "extension", port: await freeExtensionPort(siblings) }) as const;
  if (options.extension) return ownExtension();
  if (cdp !== undefined) {
    const url = URL.canParse(unwrapPasted(cdp)) ? new URL(unwrapPasted(cdp)) : undefined;
    if (!url || !/^(http|ws)s?:$/.test(url.protocol) || url.password)
      throw misuse("--cdp takes an address without a password, such as http://127.0.0.1:9222.");
    return { mode: "cdp", url: url.href };
  }
  const wanted = modes ? options.profile : (await pickProfile(options)) || undefined;
  if (wanted === OWN_EXTENSION && !modes) return ownExtension();
  if (wanted === undefined) return { mode: "dedicated", executable: browsersOf(options)[0].executable, headless };
  const { browser, directory } = chooseProfile(wanted, browsersOf(options));
  return { mode: "profile", executable: browser.executable, userDataDir: browser.userDataDir, profile: directory };
}
