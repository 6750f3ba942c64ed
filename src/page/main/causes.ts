import { later, notice } from "./shared.ts";

// Follows what set off each of the page's tasks, which Chrome does not report. Safety does not depend on it: a false
// word here changes what a call waits for and how the owner is asked, and never whether they are.

/** What a chain of tasks began with. The page's own timers and polling have none. */
export interface Origin {
  id: string;
  kind: "load" | "input" | "edit" | "unknown";
  /** The driver has tied `id` to one of the agent's actions. */
  announced?: boolean;
}

export interface Cause {
  origin?: Origin;
  /** How many timers in a row have led here. */
  timers: number;
  /** The request whose answer led here, as one that repeated it at once would read, and one that did after a pause. */
  after?: { sameness: string[]; trace: Error; repeats: boolean };
}

export const OWN: Cause = { timers: 0 };
const INPUTS = ["pointerdown", "click", "keydown", "input", "change", "pointerover", "scroll"];
/** Libraries make their request some promises after they were called. */
const MICROTASKS = 24;
/** A framework draws in a task of its own, which comes within two such pauses however busy the page is. */
const TURN_MS = 15;

const soon = queueMicrotask.bind(globalThis);
const { random } = Math;

export const newCause = (kind: Origin["kind"]): Cause => ({
  origin: { id: random().toString(36).slice(2), kind },
  timers: 0,
});

/** The cause of the task that is running, where that is known. */
let running: Cause | undefined;
let entered = 0;
/** The cause of a task that ran a moment ago, which a task of unknown cause is put down to. */
let recent: Cause | undefined;
let stirred = 0;
let latestInput: Cause | undefined;
let loading = "document" in globalThis && document.readyState !== "complete" ? newCause("load") : undefined;

function stir(cause: Cause): void {
  const turn = ++stirred;
  recent = cause;
  later(() => turn === stirred && later(() => turn === stirred && (recent = undefined), TURN_MS), TURN_MS);
}

/** Marks the rest of this task, with its promises. */
export function enter(cause: Cause): void {
  const entry = ++entered;
  const leave = (left: number) => entry === entered && (left ? soon(() => leave(left - 1)) : (running = undefined));
  running = cause;
  leave(MICROTASKS);
  if (cause.origin) stir(cause);
}

/** The requests whose events are tasks of a known cause. */
export const answering = new WeakMap<EventTarget, Cause>();

export function currentCause(): Cause | undefined {
  const { target, type = "" } = globalThis.event ?? {};
  const answered = target && answering.get(target);
  return answered || running || (INPUTS.includes(type) ? latestInput : undefined) || recent || loading;
}

/** Has the driver tie an origin to the action that is under way now. */
export function announce(origin: Origin): void {
  if (!origin.announced) notice(`cause ${origin.id}`);
  origin.announced = true;
}

/** `onInput` says whether an input begins a new step. */
export function followInputs(onInput: () => boolean): void {
  const note = (event: Event) => {
    const { type, isTrusted } = event;
    if (!isTrusted && (running || !/^(input|change)$/.test(type))) return;
    const isNewStep = !/^(scroll|pointerover)$/.test(type) && onInput();
    const continues = !isNewStep && /^(click|input|change)$/.test(type);
    // The events of one key or click share a cause, so that a timer which its key set counts as the edit's.
    if (!latestInput || recent !== latestInput || !continues) latestInput = newCause("input");
    if (event instanceof InputEvent && latestInput.origin) latestInput.origin.kind = "edit";
    stir(latestInput);
  };
  for (const type of INPUTS) addEventListener(type, note, true);
  addEventListener("keyup", () => latestInput && stir(latestInput), true);
  addEventListener("load", () => {
    if (loading) stir(loading);
    loading = undefined;
  });
}
