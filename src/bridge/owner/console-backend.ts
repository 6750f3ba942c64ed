import type { ArtifactCache } from "../../artifacts/cache.ts";
import type { Annotation, ConsoleBackend, Drive } from "../../console/backend.ts";
import { BridgeError } from "../../errors.ts";
import type { Changes } from "../../events.ts";
import { ownPause } from "../../policy/pause.ts";
import type { DriverMethods } from "../../protocol/driver.ts";
import type { AuditEntry, AuditFilter, FileRow, RunTotals } from "../../protocol/owner.ts";
import type { Remote } from "../../protocol/rpc.ts";
import type { Focus, FrozenPicture, ScreenFrame, ScreenInput, Watched } from "../../protocol/screen.ts";
import type { Settings } from "../../protocol/settings.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import { lastRuns } from "../report/runs.ts";
import type { Store } from "../state/store.ts";
import type { Annotations } from "./annotations.ts";
import type { OwnerCommands } from "./commands.ts";
import { reopenPaused } from "./handoff.ts";
import { handBack, pauseAgent } from "./pausing.ts";

const NO_BROWSER = "No browser is connected yet. The picture appears when an agent opens a page.";

interface Parts {
  store: Store;
  owner: OwnerCommands;
  supervisor: DriverSupervisor;
  cache: ArtifactCache;
  annotations: Annotations;
}

/** What the console may do with the bridge: the owner's commands, and watching, driving and annotating. */
export class BridgeConsoleBackend implements ConsoleBackend {
  driving?: Drive & { wasPaused: boolean };
  framesCaptured = 0;
  private readonly viewers = new Set<(frame: ScreenFrame) => void>();
  target: Watched = {};
  private latest: ScreenFrame = { reason: NO_BROWSER };

  constructor(private readonly parts: Parts) {
    const { store, supervisor } = parts;
    store.changes.listen(() => this.driving && !ownPause(store.pauses, this.driving.agent) && this.endDrive());
    supervisor.on("connected", () => this.rewatch());
    supervisor.on("disconnected", () => this.rewatch());
  }

  get owner(): OwnerCommands {
    return this.parts.owner;
  }

  get news(): Changes {
    return this.parts.store.news;
  }

  get settings(): Settings {
    return this.parts.store.settings;
  }

  get lastSeq(): number {
    return this.parts.store.audit.lastSeq;
  }

  audit(filter: AuditFilter): AuditEntry[] {
    return this.parts.store.audit.read(filter);
  }

  lastRuns(filter: AuditFilter): RunTotals[] {
    return lastRuns(this.audit({ ...filter, limit: Number.POSITIVE_INFINITY }));
  }

  record(detail: string): void {
    this.parts.store.recordRestriction({ event: "console", by: "owner", detail });
  }

  writeSoon(name: string, write: () => void): void {
    this.parts.store.backlog.attempt(name, write);
  }

  files(): FileRow[] {
    return this.owner.files();
  }

  findFile(file: string): { path: string; name: string; sent(): void } | undefined {
    const { cache } = this.parts;
    const artifact = cache.list().find(({ info }) => info.file === file);
    return artifact && { path: artifact.path, name: artifact.info.name, sent: () => cache.noteFetched(artifact) };
  }

  dropFile(file: string): void {
    const row = this.files().find((one) => one.file === file);
    if (!row) return;
    const { agent, name } = row;
    this.parts.cache.drop(({ info }) => info.file === file);
    this.parts.store.recordRestriction({ event: "file", by: "owner", agent, detail: `deleted, ${name}` });
    this.news.notify();
  }

  view(viewer: (frame: ScreenFrame) => void): () => void {
    this.viewers.add(viewer);
    if (!this.parts.supervisor.driver) reopenPaused(this.parts.store, this.parts.supervisor);
    if (this.viewers.size === 1) this.rewatch();
    else viewer(this.latest);
    return () => this.viewers.delete(viewer) && !this.viewers.size && this.rewatch();
  }

  get watched(): boolean {
    return this.viewers.size > 0;
  }

  look(target: Watched): void {
    this.target = target;
    this.news.notify();
    this.rewatch();
  }

  private rewatch(): void {
    const { supervisor } = this.parts;
    this.latest = { reason: supervisor.driver ? "Waiting for the first picture." : NO_BROWSER };
    if (supervisor.driver) supervisor.tell((driver) => driver.watch(this.viewers.size ? this.target : undefined));
    else this.show(this.latest);
  }

  show(frame: ScreenFrame): void {
    if ("data" in frame) this.framesCaptured++;
    if (!this.viewers.size) return;
    this.latest = frame;
    for (const viewer of this.viewers) viewer(frame);
  }

  async takeOver(device: string, name: string, wanted?: string): Promise<void> {
    const { store, supervisor } = this.parts;
    await reopenPaused(store, supervisor);
    const tabs = await supervisor.tabs();
    if (this.driving && this.driving.device !== device)
      throw new BridgeError(
        "driven",
        `${this.driving.name} is driving.`,
        "Wait until they hand back, or sign that device out.",
      );
    if (this.driving && this.driving.agent === (wanted ?? this.driving.agent)) return;
    const rows = store.agentRows().sort((a, b) => (b.lastUse ?? "").localeCompare(a.lastUse ?? ""));
    const shown = tabs.find(({ id }) => "tab" in this.latest && id === this.latest.tab)?.agent;
    const agent = rows.find((row) => row.name === (wanted ?? shown ?? row.name))?.name;
    if (!agent) throw new BridgeError("no-agent", "There is no such agent to take over from.");
    // The agent that was being driven stays paused, since the owner may be halfway through something there.
    this.endDrive();
    this.record(`${name} took over from ${agent}`);
    store.recordRestriction({ event: "takeover", by: "owner", agent });
    const wasPaused = !pauseAgent(store, agent, "desktop", "the owner is driving from the console");
    store.driven = agent;
    store.changes.notify();
    this.driving = { device, name, agent, since: new Date().toISOString(), wasPaused };
    this.look({ agent, tab: tabs.find((tab) => tab.id === this.target.tab && tab.agent === agent)?.id });
    this.news.notify();
    await supervisor.configured;
  }

  async handBack(note?: string): Promise<void> {
    if (this.driving) handBack(this.parts.store, this.driving.agent, note);
    await this.parts.supervisor.configured;
  }

  /** A pause that was there before the driver came stays. */
  driverGone(): void {
    const { driving } = this;
    const { store } = this.parts;
    if (!driving) return;
    this.endDrive();
    if (!driving.wasPaused) handBack(store, driving.agent);
  }

  async input(input: ScreenInput): Promise<void> {
    await this.driver().input(input, this.target);
  }

  focus(): Promise<Focus> {
    return this.driver().focus(this.target);
  }

  freeze(shown: Watched): Promise<FrozenPicture> {
    return this.driver().freeze(shown.agent ? shown : this.target);
  }

  async annotate(annotation: Annotation): Promise<void> {
    const { store, annotations } = this.parts;
    const { marks, frozen = (await this.freeze({})).id } = annotation;
    const firstRefs = Object.fromEntries(store.grants().map(({ name }) => [name, store.nextRef(name)]));
    const found = await this.driver().identify(frozen, marks, firstRefs);
    store.noteUse(found.agent, found.nextRef);
    await annotations.send(annotation, found);
  }

  private driver(): Remote<DriverMethods> {
    const { driver } = this.parts.supervisor;
    if (!driver) throw new BridgeError("no-browser", NO_BROWSER);
    return driver;
  }

  private endDrive(): void {
    const { driving } = this;
    this.driving = undefined;
    if (!driving) return;
    this.record(`${driving.name} drove for ${Math.round((Date.now() - Date.parse(driving.since)) / 1000)} s`);
    this.look({});
    this.parts.store.driven = undefined;
    this.parts.store.changes.notify();
  }
}
