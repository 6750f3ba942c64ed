import type { Rest, RestRequest, Stake, TimerQuestion, Unrest } from "../../protocol/page.ts";
import { census } from "../dom/census.ts";
import { awaitsFrame } from "../isolated/inline-frames.ts";
import { inMotion, nextFrame, tasksDone } from "../isolated/quiet.ts";
import { slides } from "../isolated/slides.ts";
import { reaction } from "./reaction.ts";

declare const channel: string;

/** The longest timers that are waited for. Longer ones close a message or end a session, and answer no step. */
const TIMER_MS = {
  load: 100,
  /** After a request's answer, and after an input that the page has visibly answered. */
  input: 500,
  /** Before a further action. */
  action: 1500,
  /** After an edit. */
  debounce: 2000,
  /** While the page has shown no answer, or something is looked for. */
  unanswered: 5000,
};

/** A page that never stops changing is as settled as it gets after this many frames. */
const RESTLESS_FRAMES = 8;
/** A page may build its content once it has loaded, and a picture has no size until then. */
const LOAD_MS = 700;
let loadPatience: number | undefined;

function isLoading(): boolean {
  if (document.readyState === "complete") return false;
  loadPatience ??= performance.now() + LOAD_MS;
  return performance.now() < loadPatience;
}

const tell = (word: string, detail?: unknown): boolean =>
  !dispatchEvent(new CustomEvent(`${channel}:${word}`, { cancelable: true, detail: JSON.stringify(detail) }));

const anyTimer = (question: TimerQuestion): boolean => tell("timers", question);
const upTo = (ms: number): TimerQuestion["upTo"] => ({ load: ms, input: ms, edit: ms, answer: ms });

function awaitsTimer(stake: Stake): boolean {
  if (!anyTimer({ upTo: upTo(TIMER_MS.unanswered), evenIdle: true })) return false;
  if (stake === "search") return true;
  const unanswered = reaction.sawInput && (!reaction.changed || (reaction.routed && stake === "action"));
  if (unanswered || (!reaction.sawInput && reaction.hasMarker)) return anyTimer({ upTo: upTo(TIMER_MS.unanswered) });
  const input = stake === "action" ? TIMER_MS.action : TIMER_MS.input;
  return anyTimer({ upTo: { load: TIMER_MS.load, answer: TIMER_MS.input, input, edit: TIMER_MS.debounce } });
}

/** Whether a further action can follow without a frame, since the page has answered and none of its code runs in one. */
const needsNoFrame = (stake: Stake): boolean =>
  stake === "action" && reaction.changed && !document.getAnimations().length && tell("ignores-frames");

/** Waits until the page has stopped reacting, or for `ms`. */
export async function rest({ ms, stake, ignored }: RestRequest): Promise<Rest> {
  const deadline = performance.now() + ms;
  const counts = (unrest: Unrest, holds: () => boolean) => (!ignored.includes(unrest) && holds() ? unrest : undefined);
  const waiting = () =>
    counts("marker", () => reaction.marksBusy) ?? counts("timer", () => awaitsFrame() || awaitsTimer(stake));
  for (let [restless, first] = [0, true]; ; first = false) {
    const [mutations, y, steps, between, before] = [
      census.mutations,
      scrollY,
      slides.steps,
      slides.betweenSteps,
      waiting(),
    ];
    await (first && !before && needsNoFrame(stake) ? tasksDone() : nextFrame());
    const moves = () => between || y !== scrollY || steps !== slides.steps || isLoading() || inMotion();
    const changes = () => mutations !== census.mutations && ++restless < RESTLESS_FRAMES;
    const unrest = before ?? waiting() ?? counts("motion", () => moves() || changes());
    if (!unrest || performance.now() > deadline)
      return {
        unrest,
        changed: reaction.changed || reaction.routed || reaction.changedFields,
        marked: reaction.marksBusy,
      };
  }
}

/** The step has been waited for. Its timers still count until the next input. */
export function endStep(): void {
  reaction.end();
  tell("rested");
}
