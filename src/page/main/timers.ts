import type { TimerQuestion } from "../../protocol/page.ts";
import { announce, type Cause, currentCause, enter, followInputs, type Origin, OWN } from "./causes.ts";
import { later, wrap } from "./shared.ts";

// Hands each timer's cause on to its task, and keeps the timers that are part of the page's answer to a step.

declare const channel: string;

/** A timer this short only yields, so it is no sign that the page acts by itself. */
const YIELD_MS = 50;
/** A chain of more timers than this is a clock or an animation. */
const CHAIN = 2;
/** The same for timers with next to no delay. */
const YIELDS = 8;
/** No timer up to this length is ever written off as idle. */
const SHORT_MS = 500;
const LONGEST_MS = 10_000;
const KEPT = 500;

interface Timer {
  delay: number;
  follows: keyof TimerQuestion["upTo"];
  /** The same for each timer that one place in the page's code sets. */
  kind: string;
}

const { apply } = Reflect;
const { toString: sourceOf } = Function.prototype;
const Observer = globalThis.MutationObserver;
const pending = new Map<unknown, Timer>();
/** Whether timers of a kind have done anything, for those that have been seen to fire. */
const effects = new Map<string, boolean>();
/** What earlier steps began is no longer waited for. */
let live = new WeakSet<Origin>();
let waitIsOver = false;
let requests = 0;

function adopt(origin: Origin): void {
  if (!origin.announced) live.add(origin);
  announce(origin);
}

export function noteRequest(origin?: Origin): void {
  requests++;
  if (origin) adopt(origin);
}

const isOrnament = ({ type, addedNodes, removedNodes }: MutationRecord): boolean =>
  type === "childList" &&
  [...addedNodes, ...removedNodes].every((node) => node.nodeName === "SPAN" && !node.textContent);

/** Learns whether a timer's task, and the drawing after it, do anything that a next step could depend on. */
function watchEffect({ kind }: Timer): void {
  const before = requests;
  let changed = false;
  const observer = new Observer((records) => (changed ||= !records.every(isOrnament)));
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  later(() => {
    observer.disconnect();
    if (effects.size < KEPT) effects.set(kind, effects.get(kind) || changed || requests !== before);
  }, YIELD_MS);
}

/** Keeps the step from ending for `ms` at most, as a timer of `delay` would. Returns the function that lets it end. */
export function holdStep(ms: number, delay = 0): () => void {
  const key = {};
  const end = () => void pending.delete(key);
  pending.set(key, { delay, follows: "answer", kind: "" });
  later(end, ms);
  return end;
}

/** Chrome reports a body's end before the page has it. So reading one, and a moment after, counts as a timer. */
export function noteReading(reading: Promise<unknown>): void {
  const end = holdStep(SHORT_MS);
  const endSoon = () => later(end, YIELD_MS);
  reading.then(endSoon, endSoon);
}

function follows({ origin, after }: Cause): Timer["follows"] {
  const kind = origin?.kind ?? "unknown";
  return kind === "unknown" || (kind === "load" && after) ? "answer" : kind;
}

function schedule(proceed: (...args: unknown[]) => number, [handler, ...rest]: unknown[], repeats: boolean): number {
  if (typeof handler !== "function") return proceed(handler, ...rest);
  const [cause, delay] = [currentCause(), Number(rest[0]) || 0];
  const origin = cause?.origin;
  let next: Cause | undefined = origin ? { ...cause, timers: cause.timers + 1 } : OWN;
  if (!cause && !repeats && delay <= YIELD_MS) next = undefined;
  // An interval that is set as a page loads is its own polling.
  if (origin?.kind === "load" && repeats) next = OWN;
  const id = proceed(
    (...args: unknown[]) => {
      const timer = pending.get(id);
      pending.delete(id);
      if (timer && delay > SHORT_MS) watchEffect(timer);
      if (next) enter(next.timers > CHAIN && delay > YIELD_MS ? OWN : next);
      // An interval that an input started is a debounce only until its first tick.
      next = OWN;
      apply(handler, globalThis, args);
    },
    ...rest,
  );
  if (!origin || !next?.origin) return id;
  adopt(origin);
  if (
    Observer &&
    live.has(origin) &&
    next.timers <= (delay > YIELD_MS / 10 ? CHAIN : YIELDS) &&
    delay <= LONGEST_MS &&
    pending.size < KEPT
  )
    pending.set(id, {
      delay,
      follows: follows(next),
      kind: delay > SHORT_MS ? `${delay} ${apply(sourceOf, handler, [])}` : "",
    });
  return id;
}

wrap(globalThis, "setTimeout", (proceed, _, args) => schedule(proceed, args, false));
wrap(globalThis, "setInterval", (proceed, _, args) => schedule(proceed, args, true));
for (const name of ["clearTimeout", "clearInterval"] as const)
  wrap(globalThis, name, (proceed, _, [id]) => {
    pending.delete(id);
    proceed(id);
  });

/** Lets our script in the isolated world ask about the timers. The answer "yes" is the event's being cancelled. */
export function answerAboutTimers(): void {
  followInputs(() => {
    if (!waitIsOver) return false;
    [waitIsOver, live] = [false, new WeakSet()];
    pending.clear();
    return true;
  });
  addEventListener(`${channel}:rested`, () => (waitIsOver = true));
  addEventListener(`${channel}:timers`, (event) => {
    const { upTo, evenIdle }: TimerQuestion = JSON.parse((event as CustomEvent).detail);
    const counts = ({ delay, follows, kind }: Timer) =>
      delay <= upTo[follows] && (evenIdle || follows === "edit" || effects.get(kind) !== false);
    if ([...pending.values()].some(counts)) event.preventDefault();
  });
}
