import { type BridgeError, messageOf } from "../../errors.ts";
import { Emitter } from "../../events.ts";
import type { Session } from "../../protocol/cdp.ts";

interface Events {
  /** The page or the agent is about to go to this address. */
  aimed: [url: string];
  started: [];
  /** A new document is there. A `restored` one comes from Chrome's back/forward cache. */
  committed: [page: { loaderId: string; restored: boolean }];
  /** It ended without a new document: it was stopped, stayed within the page, or became a download. */
  abandoned: [];
  parsed: [];
  refused: [error: BridgeError];
  crashed: [];
  warned: [];
}

interface State {
  /** A navigation has started, and has neither committed nor been given up. */
  pending: boolean;
  /** Chrome has taken the pending one over from the page. */
  begun?: boolean;
  /** Some navigation to a real address has started here, whatever became of it. */
  everStarted: boolean;
  /** The document has committed and is still being parsed. */
  parsing: boolean;
  crashed: boolean;
  /** Chrome shows a warning instead of the page, for this reason. Meanwhile it refuses every command. */
  warning?: string;
  /** Why the rules stopped the first navigation that the agent has not been told of. */
  refusal?: BridgeError;
}

/** Where a tab's main frame is on its way from one page to the next. */
export class Navigation extends Emitter<Events> {
  private readonly state: State = { pending: false, everStarted: false, parsing: false, crashed: false };
  /** When a navigation last started, committed or was given up. */
  changedAt = performance.now();
  private loaderId = "";
  /** Why the latest navigation failed, if it did. */
  private failure = "";
  /** The page has crashed, and no other has come in its place. A navigation that ends as a download brings none. */
  private dead = false;
  private session?: Session;

  constructor(
    private readonly frameId: string,
    private readonly paused: () => boolean,
  ) {
    super();
  }

  get pending(): boolean {
    return this.state.pending;
  }

  get everStarted(): boolean {
    return this.state.everStarted;
  }

  get parsing(): boolean {
    return this.state.parsing;
  }

  get crashed(): boolean {
    return this.state.crashed;
  }

  get warning(): string | undefined {
    return this.state.warning;
  }

  get refusal(): BridgeError | undefined {
    return this.state.refusal;
  }

  refuse(error: BridgeError): void {
    if (!this.paused()) this.change({ refusal: this.refusal ?? error }, "refused", error);
  }

  takeRefusal(): BridgeError | undefined {
    const { refusal } = this;
    this.state.refusal = undefined;
    return refusal;
  }

  /** The pending navigation will not arrive. */
  abandon(): void {
    this.change({ pending: false, crashed: this.dead }, "abandoned");
  }

  /** The page has called off a navigation that it asked for. One that Chrome has begun goes on. */
  callOff(): void {
    if (this.pending && !this.state.begun) this.abandon();
  }

  /** The agent is about to navigate, which replaces whatever was under way or went wrong. */
  reset(url: string): void {
    this.emit("aimed", url);
    this.change({ pending: false, crashed: false, refusal: undefined }, "abandoned");
  }

  /** Chrome announces no warning. After a failed load it just begins to refuse commands, at a moment of its own. */
  async lookForWarning(): Promise<void> {
    const { failure } = this;
    if (!failure || this.warning !== undefined) return;
    const isRefused = (error: unknown) => /^Cannot attach/.test(messageOf(error));
    const warns =
      failure.includes("ERR_CERT_") ||
      (await this.session?.send("Page.getNavigationHistory").then(() => false, isRefused));
    if (warns && this.failure === failure) this.change({ warning: failure, parsing: false }, "warned");
  }

  follow(session: Session): void {
    this.session = session;
    const isTop = ({ frameId }: { frameId: string }) => frameId === this.frameId;
    session.on("Page.frameRequestedNavigation", (event) => {
      if (!isTop(event) || event.disposition !== "currentTab" || !/^(http|blob|about)/.test(event.url)) return;
      this.emit("aimed", event.url);
      this.change({ pending: true }, "started");
    });
    session.on("Page.frameStartedNavigating", (event) => {
      if (!isTop(event)) return;
      this.loaderId = event.loaderId;
      const pending = this.pending || !/samedocument/i.test(event.navigationType);
      const everStarted = this.everStarted || !event.url.startsWith("about:");
      this.change({ pending, begun: pending, everStarted }, "started");
    });
    session.on("Page.navigatedWithinDocument", (event) => isTop(event) && this.abandon());
    session.on("Network.loadingFailed", ({ requestId, canceled, errorText }) => {
      if (requestId !== this.loaderId) return;
      if (canceled) this.abandon();
      else this.failure = errorText;
    });
    session.on("Page.frameNavigated", async ({ frame: { id, loaderId, unreachableUrl }, type }) => {
      if (id !== this.frameId) return;
      const restored = type !== "Navigation";
      this.dead = false;
      const state = { pending: false, parsing: !restored, crashed: false, warning: undefined };
      this.change(state, "committed", { loaderId, restored });
      this.failure = unreachableUrl ? this.failure || "it could not be loaded" : "";
      await this.lookForWarning();
    });
    session.on("Page.domContentEventFired", () => this.change({ parsing: false }, "parsed"));
    session.on("Page.frameStoppedLoading", (event) => {
      if (isTop(event)) this.change({ pending: false, parsing: false }, this.pending ? "abandoned" : "parsed");
    });
    session.on("Inspector.targetCrashed", () => {
      this.dead = true;
      this.change({ crashed: true, pending: false, parsing: false }, "crashed");
    });
  }

  private change<Name extends keyof Events>(state: Partial<State>, event: Name, ...args: Events[Name]): void {
    if ((state.pending ?? this.pending) !== this.pending || event === "committed") this.changedAt = performance.now();
    Object.assign(this.state, state);
    this.state.begun &&= this.pending;
    this.emit(event, ...args);
  }
}
