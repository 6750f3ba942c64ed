import { BridgeError } from "../../errors.ts";
import { Emitter, listenTo, type Observable, until } from "../../events.ts";
import { placeOf } from "../../policy/match.ts";
import { siteRefusal } from "../../policy/refusals.ts";
import { judge, mayVisit, siteUrl, type Verdict } from "../../policy/sites.ts";
import type { Session } from "../../protocol/cdp.ts";
import type { AgentState } from "../../protocol/driver.ts";
import { Queue } from "../../waiting.ts";
import type { DriverContext } from "../context.ts";
import { Causes } from "../network/causes.ts";
import { Downloads } from "../network/downloads.ts";
import { HeldRequests } from "../network/held-requests.ts";
import { OfflineRules } from "../network/offline-rules.ts";
import { Traffic } from "../network/traffic.ts";
import { maskEchoes } from "../sign-in/echoes.ts";
import type { AttachedTab } from "../transport/transport.ts";
import { Baseline } from "../view/baseline.ts";
import { AgentActivity } from "./activity.ts";
import { Cursor } from "./cursor.ts";
import { Dialogs } from "./dialogs.ts";
import type { Frame } from "./document.ts";
import { Frames } from "./frames.ts";
import { Navigation } from "./navigation.ts";
import { Notes } from "./notes.ts";
import { Popups } from "./popups.ts";
import { Screencast } from "./screencast.ts";
import { Takeover } from "./takeover.ts";

/** The agent of a tab that is still guarded, and that no agent may use. */
export const NOBODY = "";

interface Events {
  /** The browser now pauses its requests. */
  guarded: [];
  /** Its agent's grant or pause, or the rules, have changed. */
  configured: [];
  /** The owner has put their hands on it. */
  takenOver: [];
  closing: [];
  gone: [];
}

/** A tab that an agent controls. Each part owns one side of its state, and announces what happens to it. */
export class Tab extends Emitter<Events> {
  readonly id: string;
  readonly session: Session;
  readonly attachedAt = Date.now();
  /** Calls take turns in a tab. */
  readonly queue = new Queue();
  readonly frames: Frames;
  readonly navigation: Navigation;
  readonly dialogs = new Dialogs();
  readonly held = new HeldRequests();
  readonly causes: Causes;
  readonly offline = new OfflineRules();
  readonly downloads = new Downloads();
  readonly popups = new Popups<Tab>();
  readonly traffic: Traffic;
  readonly notes: Notes;
  readonly activity: AgentActivity;
  readonly takeover: Takeover;
  readonly screencast: Screencast;
  readonly cursor: Cursor;
  readonly baseline: Baseline;
  /** It has gone only for a moment, and comes back as another `Tab` with the same id. */
  returning: boolean | Promise<boolean> = false;
  /** It is such a tab that has come back. */
  readonly cameBack: boolean;
  /** The session of the routine that it was opened for, until another caller uses it. */
  routine?: string;
  private readonly parts: Observable[];
  private stage: "attached" | "guarded" | "closing" | "gone" = "attached";

  constructor(
    readonly context: DriverContext,
    { id, session, url }: AttachedTab,
    private agentName: string,
    readonly opener?: Tab,
    /** What this tab was until it was lost for a moment. */
    before?: Tab,
  ) {
    super();
    const paused = () => this.limits.paused;
    this.id = id;
    this.session = session;
    this.frames = new Frames(id, url);
    this.navigation = new Navigation(id, paused);
    this.cameBack = before !== undefined;
    this.frames.earlier = before?.frames.earlier ?? [];
    this.routine = before?.routine;
    this.baseline = before?.baseline ?? new Baseline();
    this.causes = before?.causes ?? new Causes(opener?.causes);
    this.traffic = new Traffic(this.frames, this.causes, context, paused);
    this.notes = new Notes(paused);
    this.activity = new AgentActivity((before ?? opener)?.activity);
    this.takeover = new Takeover(this);
    this.screencast = new Screencast(session);
    this.cursor = new Cursor(this.frames);
    this.parts = [
      this,
      this.frames,
      this.navigation,
      this.dialogs,
      this.held,
      this.downloads,
      this.popups,
      this.traffic,
    ];
    maskEchoes(this);
    this.navigation.on("committed", ({ loaderId }) => {
      this.traffic.newPage(loaderId);
      this.dialogs.clear();
      for (const part of [this.causes, this.notes]) part.newPage();
    });
  }

  /** What an agent calls it. It follows from Chrome's id, so it outlasts a restart of the bridge. */
  get name(): string {
    return `t${this.id.slice(0, 5).toLowerCase()}`;
  }

  get agent(): string {
    return this.agentName;
  }

  get guarded(): boolean {
    return this.stage === "guarded";
  }

  get closing(): boolean {
    return this.stage === "closing";
  }

  get gone(): boolean {
    return this.stage === "gone";
  }

  get url(): string {
    return this.frames.top.url;
  }

  get limits(): AgentState {
    return this.context.agent(this.agent);
  }

  /** A popup that has shown nothing yet. */
  get isBlankPopup(): boolean {
    return this.opener !== undefined && /^(about:blank|)$/.test(this.url);
  }

  /** The tab whose page is behind what happens in this one: a blank popup only does what its opener set off. */
  get source(): Tab {
    return (this.isBlankPopup && this.opener) || this;
  }

  /** Calls `listener` after each event of the tab or of any of its parts. Returns the function that stops. */
  watch(listener: () => void): () => void {
    return listenTo(this.parts, listener);
  }

  override until(condition: () => unknown, ms: number): Promise<boolean> {
    return until(this.parts, condition, ms);
  }

  advance(stage: "guarded" | "closing" | "gone"): void {
    if (this.gone || (this.closing && stage !== "gone")) return;
    this.stage = stage;
    this.emit(stage);
  }

  /** The page got a real key or click. Returns whether a takeover begins with it. */
  noteInput(): boolean {
    const begins = this.takeover.noteInput();
    if (begins) this.emit("takenOver");
    return begins;
  }

  disown(): void {
    this.agentName = NOBODY;
    this.emit("configured");
  }

  /** The driver has a new state. After a pause, all that the agent has seen or could still be told is forgotten. */
  reconfigure(before: AgentState): void {
    if (before.paused && !this.limits.paused) {
      for (const doc of this.frames.docs()) doc.forgetRefs();
      this.traffic.clear();
      this.baseline.forget();
      this.notes.take();
      this.navigation.takeRefusal();
      this.dialogs.forgetChooser();
    }
    this.emit("configured");
  }

  judge(address: string): Verdict {
    const url = siteUrl(address);
    const { policy } = this.context.state;
    return judge(policy, this.limits, address, url ? this.context.hosts.known(placeOf(url).host) : []);
  }

  verdict(frame: Frame = this.frames.top): Verdict {
    return this.judge(this.frames.siteOf(frame));
  }

  mayVisit(frame?: Frame): boolean {
    return mayVisit(this.verdict(frame));
  }

  checkVisitable(frame?: Frame): void {
    if (this.closing) throw tabGone();
    const verdict = this.verdict(frame);
    if (!mayVisit(verdict)) throw siteRefusal(verdict);
  }
}

export function tabGone(next = "List your tabs with browser_tabs, or navigate to open a new one."): BridgeError {
  const fact =
    "The current tab is gone: it was closed, or a password manager's menu took it (it returns when the menu closes).";
  return new BridgeError("tab-gone", fact, next);
}
