import { z } from "zod";
import { BridgeError } from "../errors.ts";
import { keychain } from "./keychain.ts";
import { formatState, parseState, StateFile } from "./state-file.ts";

/** A state file whose contents are either in the file or in the OS keychain entry that the file names. */
export class SecretFile<T extends object> {
  private readonly file: StateFile<{ keychain?: string; secrets?: T }>;

  constructor(
    path: string,
    private readonly schema: z.ZodType<T>,
  ) {
    this.file = new StateFile(path, z.strictObject({ keychain: z.string().optional(), secrets: schema.optional() }));
  }

  async create(secrets: T, keychainAccount?: string): Promise<void> {
    this.file.write(keychainAccount ? { keychain: keychainAccount } : { secrets });
    if (keychainAccount) await this.write(secrets);
  }

  async read(): Promise<T> {
    const { keychain: account, secrets } = this.file.read();
    if (secrets) return secrets;
    const text = account && (await keychain.read(account));
    if (text) return parseState("The keychain entry", text, this.schema);
    const fact = `${this.file.path} leads to no secrets.`;
    throw new BridgeError("bad-state", fact, "Restore it and its keychain entry, or run init in a new root.");
  }

  async write(secrets: T): Promise<void> {
    const account = this.file.read().keychain;
    // On one line: gnome-keyring cannot reload an unencrypted keyring whose secret has a line break.
    if (account) await keychain.write(account, JSON.stringify(JSON.parse(formatState(secrets))));
    else this.file.write({ secrets });
  }
}
