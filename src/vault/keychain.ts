import { BridgeError, messageOf } from "../errors.ts";

const SERVICE = "pikobot-browser-bridge";

type Entry = import("@napi-rs/keyring").AsyncEntry;

async function withEntry<T>(account: string, use: (entry: Entry) => Promise<T>): Promise<T> {
  try {
    const { AsyncEntry } = await import("@napi-rs/keyring");
    // Left to itself on Linux, the library falls back to a kernel store that a reboot empties.
    return await use(new AsyncEntry(SERVICE, account, { linux: { store: "secret-service" } }));
  } catch (error) {
    throw new BridgeError(
      "no-keychain",
      `The OS keychain is not usable (${messageOf(error).split("\n")[0]}).`,
      "Unlock it (on Linux, run inside a desktop session with a Secret Service), or use a root made without --keychain.",
    );
  }
}

export const keychain = {
  read: (account: string) => withEntry(account, (entry) => entry.getPassword()),
  write: (account: string, text: string) => withEntry(account, (entry) => entry.setPassword(text)),
  remove: (account: string) => withEntry(account, (entry) => entry.deletePassword()),
};
