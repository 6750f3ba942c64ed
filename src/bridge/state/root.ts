import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { type BrowserChoice, browserSchema } from "../../browser/choice.ts";
import { BridgeError, ignore } from "../../errors.ts";
import { tunnelSchema } from "../../pair/tunnel-settings.ts";
import { canonicalPattern } from "../../policy/pattern.ts";
import { pausesSchema } from "../../policy/pause.ts";
import { newIdentity, randomSecret } from "../../protocol/identity.ts";
import { loginSchema } from "../../protocol/logins.ts";
import { phoneSchema } from "../../protocol/phone.ts";
import { PROFILE_NAME } from "../../protocol/profile.ts";
import { siteRulesSchema } from "../../protocol/rules.ts";
import { settingsSchema } from "../../protocol/settings.ts";
import { shellWord } from "../../text.ts";
import { TOOL_SETS } from "../../tools/table.ts";
import { keychain } from "../../vault/keychain.ts";
import { socketDirectory } from "../../vault/places.ts";
import { checkPrivateDirectory, remove } from "../../vault/private-files.ts";
import { SecretFile } from "../../vault/secret-file.ts";
import { StateFile } from "../../vault/state-file.ts";

export const DEFAULT_PORT = 8931;

const configSchema = z.strictObject({
  bridgeId: z.string(),
  /** The profile's name. No grant is bound to it. */
  name: z.string().regex(PROFILE_NAME).optional(),
  port: z.int().min(1).max(65535),
  entrypoint: z.string(),
  browser: browserSchema,
});
export type Config = z.output<typeof configSchema>;

function isCanonical(pattern: string): boolean {
  try {
    return canonicalPattern(pattern) === pattern;
  } catch {
    return false;
  }
}

const grantSchema = z.strictObject({
  name: z.string(),
  bearer: z.string().min(43),
  /** After a rotation, until the new bearer is first used. */
  previousBearer: z.string().min(43).optional(),
  /** A digest of the configuration that the grant was made for. */
  binding: z.string(),
  created: z.iso.datetime(),
  expires: z.iso.datetime().optional(),
  readOnly: z.boolean(),
  sites: z.array(z.string()),
  tools: z.array(z.enum(TOOL_SETS)),
});
export type Grant = z.output<typeof grantSchema>;

const vaultSchema = z.strictObject({
  token: z.string().optional(),
  /** Our extension's folder, the key in it, and the id of the Chrome profile that first proved itself with that. */
  extension: z.strictObject({ folder: z.string(), key: z.string().min(43), profile: z.string().optional() }).optional(),
  identityKey: z.string(),
  grants: z.array(grantSchema),
  logins: z.array(loginSchema).optional(),
  /** What the commands of logins get beside the bridge's own environment. */
  loginVariables: z.record(z.string(), z.string()).optional(),
  phone: phoneSchema.optional(),
});
export type Vault = z.output<typeof vaultSchema>;

const usageSchema = z.strictObject({
  agents: z.record(
    z.string(),
    z.strictObject({ lastUse: z.string().optional(), lastPage: z.string().optional(), nextRef: z.int() }),
  ),
});
const tunnelsSchema = z.strictObject({ tunnels: z.array(tunnelSchema) });
// A pattern that was edited into another form would silently match nothing.
const rulesSchema = siteRulesSchema.superRefine(({ rules }, context) => {
  const index = rules.findIndex(({ pattern }) => !isCanonical(pattern));
  if (index >= 0) context.addIssue({ code: "custom", path: ["rules", index, "pattern"], message: "" });
});

export function bindingOf({ bridgeId, port, entrypoint, browser }: Config): string {
  const settled = Object.entries(browser).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash("sha256")
    .update(JSON.stringify([bridgeId, port, entrypoint, settled]))
    .digest("hex");
}

export function newGrant(name: string, config: Config): Grant {
  const created = new Date().toISOString();
  return {
    name,
    bearer: randomSecret(),
    binding: bindingOf(config),
    created,
    readOnly: false,
    sites: [],
    tools: ["core"],
  };
}

/** The files of a bridge root. */
export class Root {
  readonly config: StateFile<Config>;
  readonly vault: SecretFile<Vault>;
  readonly rules: StateFile<z.output<typeof rulesSchema>>;
  readonly pauses: StateFile<z.output<typeof pausesSchema>>;
  /** Holds only what the owner has set, so that a later release's defaults apply to the rest. */
  readonly settings: StateFile<Record<string, unknown>>;
  readonly tunnels: StateFile<z.output<typeof tunnelsSchema>>;
  readonly usage: StateFile<z.output<typeof usageSchema>>;

  constructor(readonly directory: string) {
    this.config = new StateFile(this.path("config.json"), configSchema);
    this.vault = new SecretFile(this.path("vault.json"), vaultSchema);
    this.rules = new StateFile(this.path("rules.json"), rulesSchema);
    this.pauses = new StateFile(this.path("pauses.json"), pausesSchema);
    this.tunnels = new StateFile(this.path("tunnels.json"), tunnelsSchema);
    this.usage = new StateFile(this.path("usage.json"), usageSchema);
    const chosen = z.record(z.string(), z.unknown()).superRefine((values, context) => {
      for (const issue of settingsSchema.safeParse(values).error?.issues ?? [])
        context.addIssue({ code: "custom", path: issue.path, message: "" });
    });
    this.settings = new StateFile(this.path("settings.json"), chosen);
  }

  path(...parts: string[]): string {
    return path.join(this.directory, ...parts);
  }

  /** For sockets, ours and Chrome's, whose paths must be short. */
  get shortDirectory(): string {
    return socketDirectory(path.join(fs.realpathSync(this.directory), "run"), 62);
  }

  get lockFile(): string {
    return path.join(this.check().shortDirectory, "owner.sock");
  }

  check(): this {
    if (!fs.existsSync(this.config.path))
      throw new BridgeError(
        "no-root",
        `There is no bridge in ${this.directory}.`,
        "Run browser-bridge init first, or name yours with --bridge-root.",
      );
    checkPrivateDirectory(this.directory);
    return this;
  }

  /** Throws unless a bridge can be made here. */
  checkUnused(): void {
    const stats = fs.lstatSync(this.directory, { throwIfNoEntry: false });
    if (!stats || (stats.isDirectory() && !fs.readdirSync(this.directory).length)) return;
    const next = fs.existsSync(this.config.path)
      ? `It holds a bridge already: run browser-bridge serve --bridge-root ${shellWord(this.directory)}\nFor another Chrome profile beside it, add --name NAME and no --bridge-root.`
      : "Name a new directory with --bridge-root.";
    throw new BridgeError("root-in-use", `${this.directory} is not an empty directory.`, next);
  }

  /** Makes the root whole, or leaves nothing behind. */
  async create(choices: {
    name?: string;
    port: number;
    entrypoint: string;
    browser: BrowserChoice;
    token?: string;
    useKeychain?: boolean;
  }): Promise<void> {
    this.checkUnused();
    const { name, port, entrypoint, browser, token, useKeychain } = choices;
    const { bridgeId, identityKey } = newIdentity();
    const config = { bridgeId, name, port, entrypoint, browser };
    const firstMade = fs.mkdirSync(path.dirname(this.directory), { recursive: true, mode: 0o700 });
    const draft = new Root(fs.mkdtempSync(`${this.directory}.new-`));
    try {
      await draft.vault.create(
        { token, identityKey, grants: [newGrant("default", config)] },
        useKeychain ? bridgeId : undefined,
      );
      draft.rules.write({ default: "allow", rules: [] });
      draft.pauses.write({ agents: {}, notes: {} });
      draft.settings.write({});
      draft.config.write(config);
      fs.renameSync(draft.directory, this.directory);
    } catch (error) {
      remove(firstMade ?? draft.directory);
      if (useKeychain) await keychain.remove(bridgeId).catch(ignore);
      throw error;
    }
  }
}
