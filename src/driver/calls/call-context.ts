import { BridgeError, ignore } from "../../errors.ts";
import { pausedRefusal, readOnlyRefusal } from "../../policy/refusals.ts";
import type { DriverCall, Report } from "../../protocol/driver.ts";
import { uncertain } from "../../protocol/result.ts";
import { type StepTool, TOOLS } from "../../tools/table.ts";
import { deferred, LATE, within } from "../../waiting.ts";
import { type DriverContext, REVOKED } from "../context.ts";
import { Step } from "../network/request.ts";
import { type Doc, DocumentGone, type Frame, PageRefusal } from "../tabs/document.ts";
import { isStuckInScript } from "../tabs/stall.ts";
import { type Tab, tabGone } from "../tabs/tab.ts";
import type { Tabs } from "../tabs/tabs.ts";
import { MOMENT_MS, RESERVE_MS } from "../wait/durations.ts";
import { noteAction } from "./action.ts";
import type { ClientSessions } from "./client-sessions.ts";
import type { Lane } from "./lane.ts";
import { CallOutcome, type SentInput } from "./outcome.ts";
import { resolveTarget, type Target } from "./resolve-target.ts";

/** How long a page may take to answer before it counts as busy. */
const ANSWER_MS = 8000;
/** How much longer Chrome may take to parse and lay out a very large page. */
const LAYOUT_MS = 25_000;

export { withRefs } from "../view/refs.ts";
export type { Target };

/** One call, from its place in the queue to its report. */
export class CallContext {
  /** Our own words, and the page's. */
  readonly notes: string[] = [];
  readonly page: string[] = [];
  readonly deadline: number;
  readonly lane: Lane;
  readonly step = new Step();
  /** The tab's address as its turn came. */
  beganAt?: string;
  private readonly turn: Promise<void>;
  readonly outcome = new CallOutcome();
  /** What a batch or routine needs to know, beside the text. */
  readonly facts: Pick<Report, "action" | "record" | "actedAt" | "halted" | "wantsOwner" | "targets" | "program"> = {};
  /** The elements that its targets stood for. */
  readonly resolved: Target[] = [];
  private readonly cancellation = deferred<true>();
  readonly whenCancelled = this.cancellation.promise;
  private wanted = true;

  constructor(
    readonly context: DriverContext,
    readonly tabs: Tabs,
    private readonly clients: ClientSessions,
    readonly request: DriverCall,
  ) {
    this.deadline = performance.now() + request.budgetMs;
    ({ lane: this.lane, begun: this.turn } = clients.enter(request));
  }

  get cancelled(): boolean {
    return !this.wanted;
  }

  /** A call that has not begun never will. */
  cancel(): void {
    this.wanted = false;
    this.cancellation.resolve(true);
  }

  /** Waits for something in the tab, and no longer than the call is wanted. */
  until(condition: () => unknown, ms: number): Promise<boolean> {
    return Promise.race([this.tab.until(condition, ms), this.cancellation.promise]);
  }

  /** Waits for the caller's earlier calls in the same tab. */
  async awaitTurn(): Promise<void> {
    const began = performance.now();
    await within(this.remaining - 900, Promise.race([this.turn, this.whenCancelled]));
    const waited = Math.round((performance.now() - began) / 1000);
    if (waited > 2)
      this.notes.push(`It waited ${waited} s for another call in its tab. Give each task a tab of its own.`);
    this.checkWanted();
  }

  /** The caller's current tab, which is not this call's if it names another. */
  get currentTab(): Tab | undefined {
    return this.lane.course === "pinned" ? this.clients.currentOf(this.request) : this.lane.tab;
  }

  freeTab(): Tab | undefined {
    return this.clients.freeTab(this.request);
  }

  get tab(): Tab {
    if (!this.lane.tab) throw tabGone();
    return this.lane.tab;
  }

  get remaining(): number {
    return this.deadline - performance.now();
  }

  moveTo(tab: Tab): void {
    this.lane.tab = tab;
    this.lane.lostTabId = undefined;
    if (tab.routine !== this.request.session) tab.routine = undefined;
    tab.screencast.wake();
    tab.activity.enter(this.request);
  }

  /** Throws if the call may no longer begin. */
  checkWanted(): void {
    const { paused, pauses } = this.context.agent(this.request.agent);
    if (this.cancelled) throw new BridgeError("cancelled", "The call was cancelled before it ran.");
    if (paused || pauses !== this.request.pauses) throw pausedRefusal();
    if (this.remaining < 1000)
      throw new BridgeError(
        "tab-busy",
        "An earlier call or run has kept this one's tab for too long, so it did not run.",
        "Send it again.",
      );
  }

  /**
   * Sends input. This is the step that must happen at most once. Input in several parts ends when `over` fires.
   * A `PageRefusal` from `input` is our script's word that it changed nothing.
   */
  async send(input: (over: AbortSignal) => Promise<unknown>, ms = ANSWER_MS): Promise<SentInput> {
    const { tab, outcome } = this;
    const { navigation, dialogs, downloads } = tab;
    const revoked = () => tab.limits === REVOKED;
    if (outcome.sentAt === undefined || revoked()) this.checkWanted();
    if (tab.gone) throw tabGone();
    const reacted = () => navigation.pending || downloads.active;
    const [wasReacting, wasCrashed, stop, over] = [reacted(), navigation.crashed, deferred(), new AbortController()];
    const sent = outcome.begin();
    noteAction(tab, this.step, this.request, this.facts);
    const confirmed = tab.activity.input((async () => input(over.signal))());
    const unwatch = tab.watch(() => {
      if (navigation.crashed && !wasCrashed)
        stop.reject(uncertain("tab-crashed: the tab crashed as it took the input."));
      else if (revoked()) stop.reject(uncertain("The grant ended during the input."));
      else if (dialogs.open || tab.gone || navigation.crashed || (!wasReacting && reacted())) stop.resolve();
    });
    try {
      if ((await within(Math.min(ms, this.remaining), Promise.race([confirmed, stop.promise]))) === LATE)
        throw uncertain(
          "tab-busy: the tab took the input and has not answered since. If it stays so, close it with browser_tabs.",
        );
    } catch (error) {
      if (error instanceof PageRefusal && !error.midway) sent.withhold();
      await this.mayBeLoss(error);
      if (!tab.gone || revoked()) throw error;
    } finally {
      unwatch();
      over.abort();
    }
    if (tab.gone && (await tab.returning)) await this.afterLoss(tab, sent, confirmed);
    else sent.confirm();
    return sent;
  }

  /** A command can fail a moment before the loss of its tab is announced. This waits for that moment. */
  async mayBeLoss(error: unknown): Promise<void> {
    const { tab } = this;
    if (!(error instanceof BridgeError) || error instanceof DocumentGone)
      await tab.until(() => tab.gone, MOMENT_MS / 2);
  }

  /** Finds out from the page, once it is back, how far an input came as the tab was lost. Throws unless it arrived. */
  private async afterLoss(tab: Tab, sent: SentInput, confirmed: Promise<unknown>): Promise<void> {
    const cut = await confirmed.then(
      () => undefined,
      (error: unknown) => error,
    );
    if (!cut || sent.repeatable) return sent.confirm();
    const successor = await this.tabs.successorOf(tab);
    if (successor) this.moveTo(successor);
    const asked = tab.frames.earlier.map((doc) => doc.call("lastInput"));
    const seen = successor && (await this.ask(Promise.all(asked)).catch(ignore));
    // Only a key or the mouse leaves such a trace.
    const traceable = seen && !(cut instanceof DocumentGone) && TOOLS[this.request.tool as StepTool].effect !== "move";
    if (traceable && seen.some((type) => type && type !== "pointerdown")) return sent.confirm();
    if (!traceable || seen.includes("pointerdown"))
      throw uncertain("Another extension's menu took the tab during the input.");
    sent.withhold();
    throw tabGone();
  }

  /** Why the page cannot be asked anything now, if it cannot. */
  obstacle(): BridgeError | undefined {
    const { gone, navigation, dialogs } = this.tab;
    const dialog = dialogs.open;
    if (gone) return tabGone();
    if (navigation.warning !== undefined)
      return new BridgeError(
        "chrome-warning",
        `Chrome warns against this page (${navigation.warning}), and only the owner may pass that.`,
        "Check the address, navigate elsewhere, or call mcp_handoff.",
      );
    if (navigation.crashed)
      return new BridgeError("tab-crashed", "The tab has crashed.", "Navigate to load it again, or close it.");
    return (
      dialog &&
      new BridgeError("dialog-open", `A dialog (${dialog.type}) is open.`, "Answer it with browser_handle_dialog.")
    );
  }

  /** Waits for the page's answer, but not past a dialog, a crash or a loop. A page that is only large gets longer. */
  async ask<T>(answer: Promise<T>, ms = ANSWER_MS): Promise<T> {
    const stop = deferred<typeof LATE>();
    const check = () => this.obstacle() && stop.resolve(LATE);
    const unwatch = this.tab.watch(check);
    let loops = false;
    check();
    try {
      const answered = Promise.race([answer, stop.promise]);
      let value = await within(Math.min(ms, this.remaining), answered);
      if (value === LATE && this.mayBeLarge) {
        loops = await Promise.race([isStuckInScript(this.tab.session), answered.then(() => false)]);
        if (!loops) value = await within(Math.min(LAYOUT_MS, this.remaining - RESERVE_MS), answered);
      }
      if (value !== LATE) return value as T;
    } catch (error) {
      throw this.obstacle() ?? error;
    } finally {
      unwatch();
    }
    throw this.obstacle() ?? this.busy(loops);
  }

  /** Nothing else explains a page's silence, and there is time to look into it. */
  private get mayBeLarge(): boolean {
    const { navigation, downloads } = this.tab;
    return !this.obstacle() && !navigation.pending && !downloads.active && this.remaining > RESERVE_MS * 2;
  }

  busy(loops = false): BridgeError {
    const { held, downloads, navigation } = this.tab;
    if (held.holdsPage && navigation.pending)
      return new BridgeError(
        "approval-needed",
        "The tab's request is waiting for the owner.",
        "Do not repeat the action. Wait with browser_wait_for.",
      );
    if (downloads.active)
      return new BridgeError(
        "tab-busy",
        "The tab is busy with a download.",
        "Wait with mcp_status, or work in a new tab.",
      );
    if (navigation.pending)
      return new BridgeError(
        "tab-busy",
        "The tab is still waiting for the next page.",
        "Wait with browser_wait_for, or navigate elsewhere.",
      );
    if (loops)
      return new BridgeError(
        "tab-busy",
        "The page does not answer: its script may be in a loop.",
        "Wait, or close it with browser_tabs.",
      );
    return new BridgeError(
      "tab-busy",
      "The page has not answered in time. Chrome may still be working on it, as on a very large page.",
      "Try again, or open fewer rows at once.",
    );
  }

  /** The top document, where the agent may see it. */
  async top(): Promise<Doc> {
    const { tab } = this;
    // Chrome holds back everything that is meant for the page while a navigation is under way.
    const ready = () => tab.frames.top.doc && !tab.navigation.pending;
    if (!ready() && !(await this.ask(tab.until(ready, tab.downloads.active ? 1000 : ANSWER_MS - 100))))
      throw this.busy();
    tab.checkVisitable();
    return tab.frames.top.doc as Doc;
  }

  /** The element that a ref or a name stands for. */
  resolve(typed: string, { eagerly = false } = {}): Promise<Target> {
    return resolveTarget(this, typed, eagerly);
  }

  /** Keeps what is typed at the caret out of a routine. */
  noteSecretFocus(): void {
    this.facts.targets ??= { names: {}, secret: [] };
    this.facts.targets.secret.push("");
  }

  isReadOnly(frame?: Frame): boolean {
    return [this.tab.verdict(), this.tab.verdict(frame)].some(({ rule }) => rule === "read-only");
  }

  checkWritable(frame?: Frame): void {
    if (this.isReadOnly(frame)) throw readOnlyRefusal(this.tab.verdict(frame).site || "This page");
  }
}
