import { BridgeError, misuse } from "../../errors.ts";
import type { TunnelSettings } from "../../pair/tunnel-settings.ts";
import type { CommandTrial, LoginChange, LoginRow, NewLogin } from "../../protocol/logins.ts";
import type { AgentLimits, Approval, ConsoleEntry, FileRow, RuleChange, Status } from "../../protocol/owner.ts";
import type { NewPhone, PhoneInvitation } from "../../protocol/phone.ts";
import type { OwnerReport, ReportRequest } from "../../protocol/report.ts";
import type { RememberedAnswer, Rule, SiteRules } from "../../protocol/rules.ts";
import { TOOL_SETS, type ToolSet } from "../../tools/table.ts";
import { forgetSite } from "../carrying/forgetting.ts";
import { installExtension } from "../extension/install.ts";
import { nameProfile } from "../profiles/naming.ts";
import { makeReport, markLooked } from "../report/report.ts";
import type { Grant } from "../state/root.ts";
import type { Store } from "../state/store.ts";
import { fileRows, saveFiles, storedCache } from "./cached-files.ts";
import { changeGrant, draftGrant, type GrantRequest, knownGrant, limitGrant, revokeGrant } from "./grants.ts";
import { keepVariables, tryCommands } from "./logins/login-commands.ts";
import { rowOf as loginRow } from "./logins/login-status.ts";
import { addLogin, changeLogin, findLogin, removeLogin } from "./logins/stored-logins.ts";
import { removeTunnel, savePairing } from "./pairings.ts";
import { handBack, pauseEveryone, releaseBrake, resume } from "./pausing.ts";
import { addPhone, removePhone, setPhoneDetails, testPhone } from "./phone/phone-settings.ts";
import type { RunningBridge } from "./running-bridge.ts";
import type { SelfTest } from "./self-test.ts";
import { changeSetting } from "./setting-change.ts";
import { forgetAnswer, rememberAnswer, saveDefault, saveRule } from "./site-rules.ts";
import { statusOf, unstoredWarnings } from "./status.ts";

/** Everything that the owner can ask for, whether the bridge is running or not. */
export class OwnerCommands {
  constructor(
    private readonly store: Store,
    private readonly bridge?: RunningBridge,
  ) {}

  status(): Promise<Status> {
    return statusOf(this.store, this.bridge);
  }

  unstored(): string[] {
    return unstoredWarnings(this.store);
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

  draftGrant(request: GrantRequest): { grant: Grant; bridgeId: string; port: number; profile?: string } {
    const { bridgeId, port, name: profile } = this.store.config;
    return { grant: draftGrant(this.store, request), bridgeId, port, profile };
  }

  async commitGrant(grant: Grant, tunnel?: TunnelSettings): Promise<void> {
    await savePairing(this.store, grant, tunnel);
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
    await this.bridge?.neighbours.meet(this.bridge.ports());
    return folder;
  }

  async rename(name: string): Promise<void> {
    await nameProfile(this.store, name);
    await this.bridge?.neighbours.meet(this.bridge.ports());
  }

  /** Another profile's bridge has opened these ports. Resolves to this one's, once its agents are kept from those. */
  async meet(ports: number[]): Promise<number[]> {
    this.running().neighbours.look(ports);
    await this.settled();
    return this.running().ports();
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
    removeTunnel(this.store, host);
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
    const name = await changeSetting(this.store, this.bridge !== undefined, typedName, typed);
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
