import type { ArtifactCache } from "../../artifacts/cache.ts";
import { describeBrowser } from "../../browser/describe.ts";
import type { ConsoleServer } from "../../console/server.ts";
import { BridgeError, misuse } from "../../errors.ts";
import { rowOf, sameTunnel, type TunnelSettings } from "../../pair/tunnel-settings.ts";
import type { Tunnels } from "../../pair/tunnels.ts";
import type { CommandTrial, LoginChange, LoginRow, NewLogin } from "../../protocol/logins.ts";
import type { AgentLimits, Approval, ConsoleEntry, FileRow, RuleChange, Status } from "../../protocol/owner.ts";
import type { NewPhone, PhoneInvitation } from "../../protocol/phone.ts";
import type { OwnerReport, ReportRequest } from "../../protocol/report.ts";
import type { RememberedAnswer, Rule, SiteRules } from "../../protocol/rules.ts";
import { oneLine } from "../../text.ts";
import { TOOL_SETS, type ToolSet } from "../../tools/table.ts";
import type { Carrying } from "../carrying/carrying.ts";
import { forgetSite } from "../carrying/forgetting.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import { installExtension } from "../extension/install.ts";
import type { ExtensionServer } from "../extension/server.ts";
import type { Inbox } from "../files/inbox.ts";
import { makeReport, markLooked } from "../report/report.ts";
import type { Grant } from "../state/root.ts";
import type { Store } from "../state/store.ts";
import type { Approvals } from "./approvals.ts";
import { fileRows, saveFiles, storedCache } from "./cached-files.ts";
import { changeGrant, draftGrant, type GrantRequest, knownGrant, limitGrant, movePort, revokeGrant } from "./grants.ts";
import { keepVariables, tryCommands } from "./logins/login-commands.ts";
import { rowOf as loginRow, warningsOn } from "./logins/login-status.ts";
import { addLogin, changeLogin, findLogin, removeLogin } from "./logins/stored-logins.ts";
import type { Notifier } from "./notifier.ts";
import { handBack, pauseEveryone, releaseBrake, resume } from "./pausing.ts";
import type { Phone } from "./phone/phone.ts";
import { addPhone, removePhone, setPhoneDetails, testPhone } from "./phone/phone-settings.ts";
import type { SelfTest } from "./self-test.ts";
import { parseSetting, restricts } from "./setting-values.ts";
import { forgetAnswer, rememberAnswer, saveDefault, saveRule, sitesView } from "./site-rules.ts";

/** What commands need of a bridge that is running. */
export interface RunningBridge {
  supervisor: DriverSupervisor;
  approvals: Approvals;
  cache: ArtifactCache;
  carrying: Carrying;
  inbox: Inbox;
  notifier: Notifier;
  phone: Phone;
  tunnels: Tunnels;
  extension: ExtensionServer;
  console(): ConsoleServer;
  selfTest(): Promise<SelfTest>;
  stop(): Promise<void>;
}

/** Everything that the owner can ask for, whether the bridge is running or not. */
export class OwnerCommands {
  constructor(
    private readonly store: Store,
    private readonly bridge?: RunningBridge,
  ) {}

  async status(): Promise<Status> {
    const { store, bridge } = this;
    const tabs = (await bridge?.supervisor.tabs()) ?? [];
    const { config, pauses } = store;
    const { phone } = store.vault;
    const logins = (store.vault.logins ?? []).map((login) => loginRow(store, login));
    const problem = bridge?.phone.problem;
    const agents = store.agentRows();
    const voided = agents.filter(({ state }) => state === "void").map(({ name }) => name);
    return {
      root: store.root.directory,
      bridgeId: config.bridgeId,
      serving: bridge !== undefined,
      pid: bridge && process.pid,
      endpoint: `http://127.0.0.1:${config.port}/mcp`,
      console: bridge?.console().url,
      browser: { ...(bridge?.supervisor.status() ?? { connected: false }), ...describeBrowser(config.browser) },
      paused: pauses.everyone !== undefined,
      pauseReason: pauses.everyone?.reason,
      agents,
      tunnels: bridge?.tunnels.rows() ?? store.tunnels.map(rowOf),
      approvals: this.approvals(),
      tabs,
      sites: sitesView(store),
      logins,
      phone: phone && { server: phone.server, details: phone.details, problem },
      warnings: [
        ...this.unstored(),
        ...(voided.length
          ? [`config.json was edited, which voids the grants of ${voided.join(", ")}. Undo the edit, or pair again.`]
          : []),
        ...logins.flatMap(warningsOn),
        ...(problem ? [problem] : []),
        ...(bridge?.approvals.warnings ?? []),
        ...(bridge?.inbox.warnings ?? []),
        ...(bridge?.extension.warnings ?? []),
        ...(bridge?.notifier.warnings ?? []),
        ...(bridge?.console().warnings ?? []),
      ],
    };
  }

  /** Says so while a restriction is in force that the disk does not hold yet. */
  unstored(): string[] {
    const { cause } = this.store.backlog;
    const fact = `${cause}, so the latest restrictions are in force but not stored. A restart would undo them.`;
    return cause ? [`${fact} They are stored as soon as there is room.`] : [];
  }

  report(request: ReportRequest): OwnerReport {
    return makeReport(this.store, this.approvals(), request);
  }

  markLooked(report: Pick<OwnerReport, "lastSeq" | "until">): void {
    markLooked(this.store, report);
  }

  files(): FileRow[] {
    return fileRows(this.bridge?.cache ?? storedCache(this.store));
  }

  saveFiles(folder: string): Promise<Array<FileRow & { path: string }>> {
    return saveFiles(this.bridge?.cache ?? storedCache(this.store), folder);
  }

  draftGrant(request: GrantRequest): { grant: Grant; bridgeId: string; port: number } {
    const { bridgeId, port } = this.store.config;
    return { grant: draftGrant(this.store, request), bridgeId, port };
  }

  async commitGrant(grant: Grant, tunnel?: TunnelSettings): Promise<void> {
    const { store } = this;
    await store.changeVault(
      ({ grants }) => ({ grants: [...grants.filter(({ name }) => name !== grant.name), grant] }),
      {
        line: { event: "pairing", by: "owner", agent: grant.name, detail: tunnel && `over SSH with ${tunnel.host}` },
      },
    );
    if (tunnel) store.saveTunnels([...store.tunnels.filter((other) => !sameTunnel(other, tunnel)), tunnel]);
    this.bridge?.tunnels.retry();
    await this.settled();
  }

  /** The new bearer has been used, so the old one ends. */
  retireBearer(name: string): Promise<void> {
    return changeGrant(this.store, name, (grant) => ({ ...grant, previousBearer: undefined }), { restricts: true });
  }

  async revoke(name: string): Promise<void> {
    await revokeGrant(this.store, name);
    await this.settled();
  }

  setTools(name: string, tools: ToolSet[]): Promise<void> {
    return this.setLimits(name, { tools: Object.fromEntries(TOOL_SETS.map((set) => [set, tools.includes(set)])) });
  }

  async setLimits(name: string, limits: AgentLimits): Promise<void> {
    await limitGrant(this.store, name, limits);
    await this.settled();
  }

  async setToken(token: string): Promise<void> {
    if (this.store.config.browser.mode !== "profile")
      throw misuse("This bridge does not use the Playwright extension, so it has no token.");
    await this.store.changeVault(() => ({ token }), { line: { event: "token", by: "owner" } });
  }

  /** Resolves to the extension's folder. */
  async installExtension(directory?: string): Promise<string> {
    await this.bridge?.supervisor.release();
    const folder = await installExtension(this.store, directory);
    await this.bridge?.extension.open();
    return folder;
  }

  extensionFolder(): string {
    const { extension } = this.store.vault;
    if (extension) return extension.folder;
    throw new BridgeError(
      "no-extension",
      "This bridge does not use the Pikobot extension.",
      "Switch to it with: browser-bridge extension install",
    );
  }

  async removeTunnel(host: string): Promise<void> {
    const { store } = this;
    if (!store.tunnels.some((tunnel) => tunnel.host === host))
      throw new BridgeError(
        "no-tunnel",
        `No tunnel to "${oneLine(host, 60)}" is saved.`,
        "See: browser-bridge tunnel list",
      );
    store.saveTunnels(
      store.tunnels.filter((tunnel) => tunnel.host !== host),
      { restricts: true, line: { event: "tunnel", by: "owner", detail: `removed ${host}` } },
    );
    await this.settled();
  }

  /** Tries the tunnels that are down at once, and has the others look at the server's entries again. */
  retryTunnels(): void {
    this.running().tunnels.retry();
  }

  async pause(): Promise<void> {
    pauseEveryone(this.store, "the owner paused it on the desktop");
    await this.settled();
  }

  /** Lifts every pause, or whatever holds one agent. */
  async resume(note?: string, agent?: string): Promise<boolean> {
    const wasPaused = resume(this.store, "desktop", note, agent ? knownGrant(this.store, agent).name : undefined);
    await this.settled();
    return wasPaused;
  }

  /** Lifts one pause and no other: an agent's own, or else that of everyone. */
  async lift(note?: string, agent?: string): Promise<boolean> {
    const { store } = this;
    const wasPaused = agent ? handBack(store, knownGrant(store, agent).name, note) : releaseBrake(store, note);
    await this.settled();
    return wasPaused;
  }

  async changeRule(typed: string, rule: Rule | "forget"): Promise<RuleChange> {
    const change = saveRule(this.store, typed, rule, (site) => forgetSite(this.store, site, this.bridge?.carrying));
    await this.settled();
    await this.bridge?.approvals.followRules();
    return change;
  }

  async setDefault(rule: SiteRules["default"]): Promise<void> {
    saveDefault(this.store, rule);
    await this.settled();
  }

  async rememberAnswer(answer: RememberedAnswer): Promise<void> {
    rememberAnswer(this.store, answer);
    await this.settled();
    await this.bridge?.approvals.followRules();
  }

  async forgetAnswer(id: string): Promise<RememberedAnswer> {
    const forgotten = forgetAnswer(this.store, id);
    await this.settled();
    return forgotten;
  }

  approvals(): Approval[] {
    return this.bridge?.approvals.list() ?? [];
  }

  async answer(id: string, approved: boolean, always: boolean | "read" = false, code?: string): Promise<void> {
    await this.running().approvals.answer(id, { approved, code: code?.replace(/\s/g, "") }, always);
  }

  async addLogin(login: NewLogin): Promise<LoginRow> {
    return loginRow(this.store, await addLogin(this.store, login));
  }

  async changeLogin(site: string, username: string | null, change: LoginChange): Promise<LoginRow> {
    const login = await changeLogin(this.store, site, username ?? undefined, change);
    await this.settled();
    return loginRow(this.store, login);
  }

  async removeLogin(site: string, username?: string): Promise<LoginRow> {
    const login = await removeLogin(this.store, site, username);
    await this.settled();
    return loginRow(this.store, login);
  }

  async tryLogin(site: string, username?: string): Promise<{ row: LoginRow; trials: CommandTrial[] }> {
    const login = findLogin(this.store, site, username);
    return { row: loginRow(this.store, login), trials: await tryCommands(this.store, login) };
  }

  async keepLoginVariables(variables: Record<string, string | null>): Promise<string[]> {
    const kept = await keepVariables(this.store, variables);
    if (Object.keys(variables).length) await this.settled();
    return kept;
  }

  addPhone(phone: NewPhone): Promise<PhoneInvitation> {
    return addPhone(this.store, phone);
  }

  async setPhoneDetails(details: boolean): Promise<void> {
    await setPhoneDetails(this.store, details);
    await this.settled();
  }

  async testPhone(): Promise<void> {
    await testPhone(this.store);
    this.bridge?.phone.notePush();
  }

  async removePhone(): Promise<void> {
    await removePhone(this.store);
    await this.settled();
  }

  settings(): Record<string, unknown> {
    return { port: this.store.config.port, ...this.store.settings };
  }

  /** Without a value, the default comes back. */
  async setSetting(
    typedName: string,
    typed?: string,
  ): Promise<{ name: string; value: unknown; needsRestart: boolean }> {
    const { store } = this;
    const { name, value } = parseSetting(typedName, typed);
    if (name === "port" && this.bridge)
      throw new BridgeError(
        "serving",
        "The port cannot change while the bridge runs.",
        "Stop it first: browser-bridge stop",
      );
    const detail = name === "notifyCommand" ? name : `${name} ${value ?? "default"}`;
    if (name === "port") await movePort(store, Number(value ?? 8931));
    else {
      const chosen = JSON.parse(JSON.stringify({ ...store.chosen, [name]: value }));
      const line = { event: "setting", by: "owner", detail } as const;
      store.saveSettings(chosen, { line, restricts: restricts(name, store.settings, chosen) });
    }
    await this.settled();
    return { name, value: this.settings()[name], needsRestart: this.bridge !== undefined && name === "consolePort" };
  }

  consoleLink(entry: ConsoleEntry): { url: string; token?: string; phoneUrl?: string } {
    return this.running().console().invite(entry);
  }

  selfTest(): Promise<SelfTest> {
    return this.running().selfTest();
  }

  /** Shows a notification from the bridge's own process. Resolves to what is wrong, as far as the desktop says. */
  testNotification(): Promise<string | undefined> {
    return this.running().notifier.test();
  }

  stop(): Promise<void> {
    return this.running().stop();
  }

  private running(): RunningBridge {
    if (!this.bridge)
      throw new BridgeError("not-serving", "The bridge is not running.", "Start it with: browser-bridge serve");
    return this.bridge;
  }

  /** Resolves once the driver enforces the latest state. Without a running bridge, only what is stored counts. */
  private async settled(): Promise<void> {
    const { cause } = this.store.backlog;
    if (cause && !this.bridge)
      throw new BridgeError(
        "disk-full",
        `${cause}, so the change could not be stored and recorded.`,
        "No agent can act while the bridge is stopped. Make room, and run this again before you start it.",
      );
    await this.bridge?.supervisor.configured;
  }
}
