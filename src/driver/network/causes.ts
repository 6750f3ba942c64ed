import { LRUCache } from "lru-cache";
import { likenessKey } from "../../policy/answers.ts";
import type { Likeness } from "../../protocol/rules.ts";
import type { Action, Cause, Step } from "./request.ts";

const REMEMBERED = 500;

/**
 * The one record of which action caused which request, for waiting, questions and the audit. A mistake here changes
 * what is waited for and how the owner is asked, or drops a request. It never sends one.
 */
export class Causes {
  private current: Cause;
  /** By the ids that our script in the page gives its chains of tasks. */
  private readonly origins = new LRUCache<string, Cause>({ max: REMEMBERED });
  /** The likenesses of the writes that this page has made without being prompted. */
  private readonly habits = new Set<string>();
  /** Those for which a background question is open, or has not been approved. */
  private readonly asked = new Set<string>();

  /** A popup begins with the action that opened it. */
  constructor(opener?: Causes) {
    this.current = opener?.latest ?? {};
  }

  /** The agent's latest input here, unless that was long ago. */
  get latest(): Cause {
    return this.current.step?.recent ? this.current : {};
  }

  get lastStep(): Step | undefined {
    return this.current.step;
  }

  begin(cause: Cause): void {
    this.current = cause;
  }

  /** The page has begun a chain of tasks, which the latest input is behind. */
  noteOrigin(id: string): void {
    if (!this.origins.has(id)) this.origins.set(id, this.latest);
  }

  /** `origin` is empty for what the page does by itself, and undefined where our script did not see the request. */
  of(origin?: string): Cause {
    const cause = origin === undefined ? this.latest : (this.origins.get(origin) ?? {});
    return cause.step?.recent ? cause : {};
  }

  isHabit(like: Likeness): boolean {
    return this.habits.has(likenessKey(like));
  }

  /** The action behind a write, given what this page has been seen to send unprompted. */
  actionBehind(like: Likeness, { step, action }: Cause, byTimer: boolean, thirdParty: boolean): Action | undefined {
    const habitual = this.isHabit(like);
    const byItself = (habitual && (thirdParty || !step?.running)) || (thirdParty && byTimer && !step?.running);
    if ((byItself || !action) && this.habits.size < REMEMBERED) this.habits.add(likenessKey(like));
    return byItself ? undefined : action;
  }

  /** Whether the owner may be asked about a write that no call waits for. Each likeness is one question. */
  claimQuestion(like: Likeness): boolean {
    const key = likenessKey(like);
    return !this.asked.has(key) && this.asked.size < REMEMBERED && Boolean(this.asked.add(key));
  }

  /** The next one of its kind may be asked about again. */
  releaseQuestion(like: Likeness): void {
    this.asked.delete(likenessKey(like));
  }

  /** What a page sends as it loads is still the step's to wait for, and no longer the action's doing. */
  newPage(): void {
    this.current = { step: this.current.step };
    for (const part of [this.habits, this.asked, this.origins]) part.clear();
  }
}
