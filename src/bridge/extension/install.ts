import { randomSecret } from "../../protocol/identity.ts";
import { freeExtensionPort } from "../profiles/ports.ts";
import { siblingsOf } from "../profiles/siblings.ts";
import { changeConfig } from "../state/config-change.ts";
import type { Store } from "../state/store.ts";
import { checkFolder, writeFolder } from "./folder.ts";

/** Writes the extension's folder and makes the root use it. The next profile that connects is the one that it serves. */
export async function installExtension(store: Store, directory?: string): Promise<string> {
  const { config, vault, root } = store;
  const folder = directory ?? vault.extension?.folder ?? root.path("extension");
  const siblings = siblingsOf(root);
  checkFolder(folder, siblings);
  const browser =
    config.browser.mode === "extension"
      ? config.browser
      : ({ mode: "extension", port: await freeExtensionPort(siblings) } as const);
  // A copy that is left behind elsewhere must not work.
  const key = folder === vault.extension?.folder ? vault.extension.key : randomSecret();
  writeFolder(folder, browser.port, key, config.name);
  const line = { event: "setting", by: "owner", detail: "extension installed" } as const;
  await changeConfig(store, { ...config, browser }, line, { token: undefined, extension: { folder, key } });
  return folder;
}
