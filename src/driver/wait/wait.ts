import { until } from "../../events.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { Stake, Unrest } from "../../protocol/page.ts";
import type { Reading, ReadRequest } from "../../protocol/view.ts";
import { type Doc, DocumentGone } from "../tabs/document.ts";
import { EXPECTED_MS, INCIDENTAL_MS, MOMENT_MS, READ_MS, RESERVE_MS } from "./durations.ts";
import { type Reason, reasonsIn, type Scene } from "./reasons.ts";
import type { Waiter } from "./waiter.ts";

const UNREST_MS: Record<Unrest, number> = { motion: INCIDENTAL_MS, timer: EXPECTED_MS, marker: READ_MS };

export interface Waiting {
  stake: Stake;
  /** The document that was acted on, where that is not the top one. */
  doc?: Doc;
  /** Ends the wait early. It is asked first, and after every turn. */
  enough?(): Promise<unknown>;
  /** The wait goes on until then, although the page is at rest. */
  atLeastUntil?: number;
  atMostUntil?: number;
  /** The reasons that count. The page itself is then asked only once one of them has held. */
  only?(scene: Scene): Reason[];
  /** The step ends with this wait. The page is then read, if there is a request for that, in the same round trip. */
  last?: { read?: ReadRequest };
}

export interface Waited {
  /** The reasons that still hold. */
  left: Reason[];
  /** Our script swallowed the press, which would have landed on something else. */
  missed?: boolean;
  changed?: boolean;
  read?: { doc: Doc; reading: Reading };
}

/** The one loop in which a call waits for its page. */
class Wait {
  private readonly scene: Scene;
  /** When each thing that only the page can see was first seen, since the last request was open. */
  private readonly unrest = new Map<Unrest, number>();
  private marked = false;
  private changed?: boolean;

  constructor(
    private readonly call: Waiter,
    private readonly waiting: Waiting,
  ) {
    const { tab, outcome } = call;
    const step = outcome.sentAt === undefined ? tab.causes.latest.step : call.step;
    this.scene = { tab, step, stake: waiting.stake, since: outcome.sentAt ?? performance.now() };
  }

  private get end(): number {
    return Math.min(this.call.deadline - RESERVE_MS, this.waiting.atMostUntil ?? Number.POSITIVE_INFINITY);
  }

  /** Nothing that is waited for can come any more, or nobody wants it. */
  private get interrupted(): boolean {
    const { call, scene } = this;
    return Boolean(call.obstacle() || (call.cancelled && call.outcome.sentAt === undefined) || scene.tab.limits.paused);
  }

  private reasons(): Reason[] {
    return (this.waiting.only ?? reasonsIn)(this.scene);
  }

  private live(): Reason[] {
    return this.reasons().filter((reason) => reason.until > performance.now());
  }

  async run(): Promise<Waited> {
    const { waiting, scene } = this;
    for (let waited = false; ; ) {
      if (await waiting.enough?.()) return { left: [] };
      const over = this.interrupted || performance.now() >= this.end;
      if (!over && this.live().length) {
        this.unrest.clear();
        waited = true;
        await this.pause(() => !this.live().length);
        continue;
      }
      const { navigation } = scene.tab;
      if ((waiting.only && !waited) || this.call.obstacle() || navigation.pending || navigation.refusal)
        return this.result();
      const answer = await this.askPage(over).catch((error) => this.passing(error, over));
      if (answer?.missed) return { left: [], missed: true };
      if (!answer) continue;
      if (!over && performance.now() < (waiting.atLeastUntil ?? 0))
        await this.pause(() => false, Math.min(waiting.atLeastUntil ?? 0, performance.now() + MOMENT_MS / 2));
      else return { ...this.result(), read: answer.read };
    }
  }

  private result(): Waited {
    const marked: Reason[] = this.marked ? [{ kind: "marker", until: this.dueOf("marker"), stops: true }] : [];
    return { left: [...this.reasons(), ...marked], changed: this.changed };
  }

  private dueOf(unrest: Unrest): number {
    return (this.unrest.get(unrest) ?? performance.now()) + UNREST_MS[unrest];
  }

  /** Every turn that does not ask the page goes through here, so the loop cannot spin. */
  private pause(condition: () => unknown, atMostUntil = Number.POSITIVE_INFINITY): Promise<boolean> {
    const { tab } = this.scene;
    const tabs = [tab, ...tab.popups.unreported].map((one) => ({
      listen: (listener: () => void) => one.watch(listener),
    }));
    const next = Math.min(this.end, atMostUntil, ...this.live().map((reason) => reason.until));
    return until(tabs, () => condition() || this.interrupted, Math.min(MOMENT_MS, next - performance.now()));
  }

  /** A page that is being replaced cannot answer. Its successor will. */
  private async passing(error: unknown, over: boolean): Promise<undefined> {
    const { navigation, frames } = this.scene.tab;
    const { doc } = frames.top;
    await navigation.lookForWarning();
    if (this.call.obstacle() || navigation.pending) return undefined;
    if (!(error instanceof DocumentGone) || over) throw error;
    await this.scene.tab.until(() => frames.top.doc !== doc || this.call.obstacle(), MOMENT_MS / 5);
  }

  /** Lets the page come to rest, for a moment at most. Undefined if it has not, or something has happened since. */
  private async askPage(over: boolean): Promise<Pick<Waited, "missed" | "read"> | undefined> {
    const { call, waiting, scene } = this;
    const { popups } = scene.tab;
    const doc = await call.top();
    const [activity, opened] = [scene.step?.activity, popups.unreported.length];
    const ignored = [...this.unrest.keys()].filter((unrest) => this.dueOf(unrest) <= performance.now());
    const request = { ms: over ? 0 : MOMENT_MS, stake: waiting.stake, ignored, over };
    const acted = waiting.doc !== doc && waiting.doc?.frame.doc === waiting.doc ? waiting.doc : undefined;
    const inner = acted && (await call.ask(acted.call("rest", request).catch(logUnexpected)));
    const read = inner?.unrest && !over ? undefined : waiting.last?.read;
    const outer = await call.ask(this.unlessLeft(doc.call("rest", request, read)));
    if (inner?.missed || outer?.missed) return { missed: true };
    if (!outer) return undefined;
    this.changed = inner?.changed || outer.changed;
    scene.unanswered = !this.changed;
    const unrest = inner?.unrest ?? outer.unrest;
    if (unrest && !this.unrest.has(unrest)) this.unrest.set(unrest, performance.now());
    this.marked = inner?.marked || outer.marked;
    const stirred = scene.step?.activity !== activity || popups.unreported.length > opened || this.live().length;
    if (!over && (unrest || stirred || scene.tab.navigation.pending)) return undefined;
    if (waiting.last) for (const one of [acted, doc]) one?.call("endStep").catch(logUnexpected);
    return { read: outer.reading && { doc, reading: outer.reading } };
  }

  /** The page's answer, or undefined as soon as a navigation starts, since Chrome then holds the answer back. */
  private async unlessLeft<T>(answer: Promise<T>): Promise<T | undefined> {
    const { navigation } = this.scene.tab;
    let stop = () => {};
    const left = new Promise<undefined>(
      (resolve) => (stop = navigation.listen(() => navigation.pending && resolve(undefined))),
    );
    return Promise.race([answer, left]).finally(stop);
  }
}

/** Waits for what a step set off, and for nothing else. What has had its time by then is not waited for again. */
export async function wait(call: Waiter, waiting: Waiting): Promise<Waited> {
  const waited = await new Wait(call, waiting).run();
  for (const { request, stops, until } of waited.left)
    if (request && stops && until <= performance.now()) call.tab.context.longPolls.noteOverdue(request);
  return waited;
}
