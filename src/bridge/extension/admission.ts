import { BridgeError } from "../../errors.ts";
import { type Hello, PROTOCOL_VERSION, type Refusal } from "../../protocol/extension.ts";
import { sharerOf } from "../profiles/apart.ts";
import { siblingsOf } from "../profiles/siblings.ts";
import type { Store } from "../state/store.ts";
import { packagedBuild } from "./folder.ts";

/** Chrome writes down that a profile has loaded an extension up to ten seconds later. */
const PREFERENCES_MS = 12_000;

function versionRefusal({ build, protocol }: Hello): Refusal | undefined {
  if (protocol === undefined) return build === packagedBuild() ? undefined : "reload";
  if (protocol !== PROTOCOL_VERSION) return protocol < PROTOCOL_VERSION ? "old-extension" : "old-bridge";
}

/**
 * Why an extension that has the key is not served, after it has been dialling for so long. The first that is served
 * binds the bridge to its Chrome profile.
 */
export async function judgeExtension(store: Store, hello: Hello, dialledMs: number): Promise<Refusal | undefined> {
  const { config, vault, root } = store;
  const { extension } = vault;
  if (!extension || (extension.profile ?? hello.profile) !== hello.profile) return "other-profile";
  // The bridge that had the Chrome profile first keeps it.
  if (!extension.profile && hello.hasTwin && config.name) return "shared-profile";
  const siblings = siblingsOf(root);
  if (sharerOf(config.browser, siblings)) return "shared-profile";
  const mayBeUnwritten = !extension.profile && dialledMs < PREFERENCES_MS;
  if (mayBeUnwritten && siblings.some(({ browser }) => browser.mode === "profile")) return "too-soon";
  const refusal = versionRefusal(hello);
  if (!refusal && !extension.profile)
    await store.changeVault(() => ({ extension: { ...extension, profile: hello.profile } }));
  return refusal;
}

const REFUSED: Record<Refusal, [fact: string, next: string]> = {
  "other-profile": [
    "The Pikobot extension runs only in another Chrome profile than the one that the bridge was set up with.",
    "The owner can open that one, or move to this one with: browser-bridge extension install",
  ],
  "shared-profile": [
    "The Pikobot extension was loaded into a Chrome profile that another bridge uses.",
    "The owner must remove it there, and load it into a Chrome profile of its own.",
  ],
  "too-soon": [
    "The bridge is still making sure that the Pikobot extension was loaded into a Chrome profile of its own.",
    "Try again in 15 seconds.",
  ],
  reload: [
    "The Pikobot extension is of another release than the bridge.",
    "The owner must update it, or reload it, in chrome://extensions.",
  ],
  "old-extension": [
    "The Pikobot extension is too old for this bridge.",
    "The owner must press Update in chrome://extensions, with Developer mode on.",
  ],
  "old-bridge": [
    "The Pikobot extension is too new for this bridge.",
    "The owner must upgrade pikobot-browser-bridge on the desktop, and restart the bridge.",
  ],
};

/** Why no extension is connected, given how the last one that dialled was answered. */
export function absenceOf({ vault }: Store, refusal?: Refusal): BridgeError {
  const { folder, profile } = vault.extension ?? {};
  if (refusal) return new BridgeError("no-extension", ...REFUSED[refusal]);
  return profile
    ? new BridgeError(
        "browser-closed",
        "Chrome is not running on the desktop, or its Pikobot extension is off.",
        "Ask the owner to open it.",
      )
    : new BridgeError(
        "no-extension",
        "The Pikobot extension has not connected yet.",
        `The owner must open chrome://extensions and load ${folder} unpacked.`,
      );
}
