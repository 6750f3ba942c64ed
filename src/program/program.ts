import { BridgeError, messageOf } from "../errors.ts";
import { oneLine } from "../text.ts";
import { Queue } from "../waiting.ts";
import type { Steps } from "./globals.ts";
import { LIMITS } from "./limits.ts";
import type { Run, StepRecord } from "./run.ts";
import { runInSandbox, type Thrown } from "./sandbox.ts";
import { type Call, type Files, READING, stepsOf } from "./steps.ts";

/** Why a run did not get to its end. */
export interface Failure {
  error: BridgeError;
  step?: StepRecord;
  line?: number;
  /** The message is the program's own, and may hold a page's words. */
  thrown?: boolean;
}

export interface Ended {
  /** What was returned, as JSON. */
  json?: string;
  failure?: Failure;
}

export const asBridgeError = (error: unknown): BridgeError =>
  error instanceof BridgeError ? error : new BridgeError("failed", messageOf(error));

/** A step's name with its target. What is typed is left out. */
function wordsFor(name: string, [first]: unknown[]): string {
  const named = typeof first === "string" && !/^(goto|press|expect|wait)$/.test(name);
  return named ? `${name} ${oneLine(first, 80)}` : name;
}

/** A program as it runs: its steps take turns, and none follows one that has failed unless the program has dealt with that. */
export class Program {
  readonly log: string[] = [];
  private logged = 0;
  private readonly queue = new Queue();
  private waiting: Array<{ name: string; line?: number }> = [];
  private readonly failures = new Map<number, Failure>();
  private fatal?: Failure;
  private returned = false;
  private readonly steps: ReturnType<typeof stepsOf>;

  constructor(
    private readonly run: Run,
    call: Call,
    files: Files,
  ) {
    this.steps = stepsOf(run, call, files);
  }

  async toEnd(code: string, values: Record<string, string>): Promise<Ended> {
    const { run } = this;
    let ended: Ended;
    try {
      const { json, thrown } = await runInSandbox(code, {
        steps: Object.keys(this.steps),
        values,
        ended: run.ended,
        step: (name, args, line) => this.take(name as keyof Steps, args, line),
        log: (text) => this.count(text) && this.log.push(text),
      });
      ended = thrown ? { failure: this.failureOf(thrown) } : { json: this.count(json ?? "") ? json : undefined };
      if (ended.failure) run.end(ended.failure.error);
    } catch (error) {
      run.end(asBridgeError(error));
      ended = {};
    }
    // A step that was not awaited still counts, and one that is under way ends.
    this.returned = true;
    await this.queue.run(async () => {});
    const failure = ended.failure ?? this.fatal ?? (run.ended.aborted ? { error: run.ended.reason } : undefined);
    return failure ? { failure } : ended;
  }

  private count(text: string): boolean {
    this.logged += text.length + 1;
    if (this.logged > LIMITS.outputCharacters)
      this.run.end(
        new BridgeError(
          "program-limit",
          `A program may return and log ${LIMITS.outputCharacters} characters.`,
          "Give less.",
        ),
      );
    return this.logged <= LIMITS.outputCharacters;
  }

  private failureOf({ message, step, line }: Thrown): Failure {
    const known = this.failures.get(step ?? 0);
    if (known?.error.message === message) return known;
    return { error: new BridgeError("program-error", oneLine(message, 1000)), line, thrown: true };
  }

  private stop(failure: Failure): void {
    if (!this.run.ended.aborted) this.fatal = failure;
    this.run.end(failure.error);
  }

  private take(name: keyof Steps, args: unknown[], line?: number): Promise<{ value?: unknown; failure?: Thrown }> {
    const { run } = this;
    const acts = !READING.has(name);
    const unread = acts ? this.waiting.find((one) => /^(has|text|rows|see)$/.test(one.name)) : undefined;
    if (unread)
      this.stop({
        error: new BridgeError("bad-program", `${unread.name}() has no await before it.`),
        line: unread.line,
      });
    if (this.waiting.length > LIMITS.steps)
      this.stop({
        error: new BridgeError("program-limit", "Too many steps are waiting.", "Put await before each."),
        line,
      });
    const entry = { name, line };
    this.waiting.push(entry);
    return this.queue.run(async () => {
      const before = run.steps.length;
      try {
        const given = args.map((one) => one ?? undefined);
        return { value: await run.step({ words: wordsFor(name, args), acts, line }, () => this.steps[name](...given)) };
      } catch (caught) {
        const [error, step] = [asBridgeError(caught), run.steps[before]];
        const failure = { error, step, line };
        if (step) this.failures.set(step.number, failure);
        if (this.waiting.length > 1 || this.returned || error.code === "program-limit") this.stop(failure);
        return { failure: { message: error.message, code: error.code, step: step?.number, outcome: step?.outcome } };
      } finally {
        this.waiting = this.waiting.filter((other) => other !== entry);
      }
    });
  }
}
