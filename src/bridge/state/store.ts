import { Changes } from "../../events.ts";
import type { TunnelSettings } from "../../pair/tunnel-settings.ts";
import { ownPause, type Pauses, pauseOf } from "../../policy/pause.ts";
import type { AgentRow } from "../../protocol/owner.ts";
import type { SiteRules } from "../../protocol/rules.ts";
import { type Settings, settingsSchema } from "../../protocol/settings.ts";
import { Queue } from "../../waiting.ts";
import { Audit, type AuditLine } from "./audit.ts";
import { Backlog, notStored } from "./backlog.ts";
import { RevealedSecrets } from "./revealed.ts";
import { bindingOf, type Config, type Grant, type Root, type Vault } from "./root.ts";

/** Refs are reserved in blocks, so that their count is written rarely and survives a crash. */
const REF_RESERVE = 20_000;

export interface Change {
  /** Its line in the audit. */
  line?: AuditLine;
  /** It permits nothing new, so it counts at once, even if it cannot be stored yet. */
  restricts?: boolean;
}

/**
 * A root's state in memory. Only the holder of the root's lock has one.
 * A change that permits more counts only once it is stored and recorded.
 */
export class Store {
  /** What the driver and the gate enforce has changed. */
  readonly changes = new Changes();
  /** Anything that the owner is shown has changed. */
  readonly news = new Changes();
  readonly audit: Audit;
  readonly backlog = new Backlog(() => this.news.notify());
  config: Config;
  rules: SiteRules;
  pauses: Pauses;
  settings: Settings;
  tunnels: TunnelSettings[];
  /** Sites allowed until the bridge stops. */
  readonly once = new Set<string>();
  readonly revealed = new RevealedSecrets();
  /** The agent whose tab the owner is driving from the console. */
  driven?: string;
  /** Grants that live in memory only, each with the one origin that it is exempt for. */
  readonly temporary = new Map<Grant, string>();
  /** The settings that the owner has set. */
  chosen: Record<string, unknown>;
  private readonly vaultWrites = new Queue();
  private readonly usage: Map<
    string,
    { lastUse?: string; lastPage?: string; nextRef: number; reserved: number; savedAt: number }
  >;

  private constructor(
    readonly root: Root,
    public vault: Vault,
  ) {
    this.config = root.config.read();
    this.rules = root.rules.read();
    this.pauses = root.pauses.read();
    this.chosen = root.settings.read();
    this.settings = settingsSchema.parse(this.chosen);
    this.tunnels = root.tunnels.find()?.tunnels ?? [];
    this.usage = new Map(
      Object.entries(root.usage.find()?.agents ?? {}).map(([name, use]) => [name, { ...use, reserved: 0, savedAt: 0 }]),
    );
    this.audit = new Audit(
      root.directory,
      () => this.secrets(),
      () => this.news.notify(),
    );
    this.changes.listen(() => this.news.notify());
    this.revealed.addStored(vault);
  }

  static async open(root: Root): Promise<Store> {
    return new Store(root, await root.vault.read());
  }

  secrets(): string[] {
    const { token, identityKey, extension } = this.vault;
    return [
      token,
      identityKey,
      extension?.key,
      ...this.grants().flatMap(({ bearer, previousBearer }) => [bearer, previousBearer]),
      ...this.revealed.spellings("password"),
    ].filter((one) => one !== undefined);
  }

  grants(): Grant[] {
    return [...this.vault.grants, ...this.temporary.keys()];
  }

  stateOf(grant: Grant): AgentRow["state"] {
    if (grant.binding !== bindingOf(this.config)) return "void";
    return grant.expires && Date.parse(grant.expires) <= Date.now() ? "expired" : "active";
  }

  activeGrants(): Grant[] {
    return this.grants().filter((grant) => this.stateOf(grant) === "active");
  }

  activeGrant(name: string): Grant | undefined {
    return this.grants().find((grant) => grant.name === name && this.stateOf(grant) === "active");
  }

  agentRows(): AgentRow[] {
    return this.vault.grants.map((grant) => {
      const { name, created, expires, readOnly, sites, tools } = grant;
      const { lastUse } = this.usage.get(name) ?? {};
      return {
        name,
        state: this.stateOf(grant),
        created,
        expires,
        lastUse,
        readOnly,
        sites,
        tools,
        paused: pauseOf(this.pauses, name),
        ownPause: ownPause(this.pauses, name),
      };
    });
  }

  /** `edit` may be called twice, because another change can come while the keychain is written. */
  async changeVault(
    edit: (vault: Vault) => Partial<Vault>,
    { line, restricts, along }: Change & { along?(): void } = {},
  ): Promise<void> {
    const write = (vault: () => Vault) => this.vaultWrites.run(() => this.root.vault.write(vault()));
    const writeCurrent = () => this.backlog.attempt("vault", () => write(() => this.vault));
    const apply = () => {
      Object.assign(this.vault, edit(this.vault));
      this.revealed.addStored(this.vault);
      along?.();
      this.changes.notify();
    };
    if (restricts) {
      apply();
      if (line) this.recordRestriction(line);
      return writeCurrent();
    }
    await this.vaultWrites
      .run(async () => {
        await this.root.vault.write({ ...this.vault, ...edit(this.vault) });
        this.recordOrUndo(line, writeCurrent);
        apply();
      })
      .catch((error) => Promise.reject(notStored(error)));
  }

  saveRules(rules: SiteRules, change: Change): void {
    this.save("rules", rules, (value) => this.root.rules.write(value), change);
  }

  savePauses(pauses: Pauses, change: Change): void {
    this.save("pauses", pauses, (value) => this.root.pauses.write(value), change);
  }

  saveSettings(chosen: Record<string, unknown>, change: Change): void {
    this.save("chosen", chosen, (value) => this.root.settings.write(value), change);
  }

  saveTunnels(tunnels: TunnelSettings[], change: Change = {}): void {
    this.save("tunnels", tunnels, (value) => this.root.tunnels.write({ tunnels: value }), change);
  }

  /** Never throws: the line follows when there is room for it. */
  recordRestriction(line: AuditLine): void {
    this.audit.queue(line);
    this.backlog.attempt("audit", () => this.audit.flush());
  }

  private save<Part extends "rules" | "pauses" | "chosen" | "tunnels">(
    part: Part,
    value: Store[Part],
    write: (value: Store[Part]) => void,
    { line, restricts }: Change,
  ): void {
    const writeCurrent = () => this.backlog.attempt(part, () => write(this[part]));
    if (!restricts)
      try {
        write(value);
        this.recordOrUndo(line, writeCurrent);
      } catch (error) {
        throw notStored(error);
      }
    Object.assign(this, { [part]: value });
    if (part === "chosen") this.settings = settingsSchema.parse(value);
    if (restricts && line) this.recordRestriction(line);
    if (restricts) writeCurrent();
    this.changes.notify();
  }

  private recordOrUndo(line: AuditLine | undefined, undo: () => unknown): void {
    try {
      if (line) this.audit.write(line);
    } catch (error) {
      undo();
      throw error;
    }
  }

  nextRef(agent: string): number {
    return this.usage.get(agent)?.nextRef ?? 1;
  }

  lastPage(agent: string): string | undefined {
    return this.usage.get(agent)?.lastPage;
  }

  /** Where the agent's current tab is, or that it has none. */
  notePage(agent: string, url?: string): void {
    const use = this.usage.get(agent);
    if (use) use.lastPage = url?.startsWith("http") ? url : undefined;
  }

  noteUse(agent: string, nextRef = 1): void {
    const use = this.usage.get(agent) ?? { nextRef, reserved: 0, savedAt: 0 };
    this.usage.set(
      agent,
      Object.assign(use, { lastUse: new Date().toISOString(), nextRef: Math.max(use.nextRef, nextRef) }),
    );
    if (use.nextRef + REF_RESERVE / 2 < use.reserved && Date.now() - use.savedAt < 60_000) return;
    Object.assign(use, { reserved: use.nextRef + REF_RESERVE, savedAt: Date.now() });
    this.saveUsage();
  }

  close(): void {
    const used = [...this.usage.values()].filter(({ reserved }) => reserved);
    for (const use of used) use.reserved = 0;
    if (used.length) this.backlog.attempt("usage", () => this.saveUsage());
    this.backlog.flush();
    this.audit.close();
  }

  private saveUsage(): void {
    const agents = [...this.usage].map(([name, { lastUse, lastPage, nextRef, reserved }]) => [
      name,
      // A query may hold what was typed.
      { lastUse, lastPage: lastPage?.replace(/[?#].*/s, ""), nextRef: Math.max(nextRef, reserved) },
    ]);
    this.root.usage.write({ agents: Object.fromEntries(agents) });
  }
}

/** Calls `forget` with the name of each agent whose grant leaves the store. */
export function onGrantRemoved(store: Store, forget: (agent: string) => void): void {
  let known = new Set<string>();
  store.changes.listen(() => {
    const before = known;
    known = new Set(store.grants().map(({ name }) => name));
    for (const agent of before) if (!known.has(agent)) forget(agent);
  });
}
