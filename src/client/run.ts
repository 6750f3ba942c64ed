import type { Connector } from "../connector/connector.ts";
import { codeOf, messageOf } from "../errors.ts";
import { BODY_LIMIT } from "../protocol/connector.ts";
import { type StepResult, type ToolResult, textOf } from "../protocol/result.ts";
import type { Step } from "../tools/steps.ts";
import { BATCH_STEPS, TOOLS } from "../tools/table.ts";
import { sleep } from "../waiting.ts";
import { saveFiles } from "./save.ts";
import type { RunOptions, RunResult } from "./types.ts";

/** The rate is counted by the minute, so this many pauses in a row outlast any wait for it. */
const RATE_PAUSE_MS = 2000;
const IDLE_ROUNDS = 32;

type Failure = NonNullable<RunResult["failure"]>;

/** As many of the steps as one request holds. */
function nextBatch(steps: Step[]): Array<{ name: string; input: object }> {
  let bytes = 0;
  return steps
    .slice(0, BATCH_STEPS)
    .map(({ tool, args }) => ({ name: tool, input: args }))
    .filter((action, index) => (bytes += Buffer.byteLength(JSON.stringify(action))) < BODY_LIMIT / 2 || index === 0);
}

function loginNeeded(step: number, shown: string): Failure {
  const message = `A login is needed: the page shows a ${shown}. Have the owner sign in, and run it again.`;
  return { step, code: "login-needed", message };
}

function failureOf(step: number, result: ToolResult): Failure {
  const { code = "failed", wantsOwner } = result._meta.pikobot;
  if (wantsOwner && ["not-found", "timeout", "covered"].includes(code)) return loginNeeded(step, wantsOwner);
  const [line = ""] = textOf(result).split("\n");
  return { step, code, message: line.replace(/^error \S+: (Step \d+ of \d+[^:]*: )?/, "") };
}

/** Steps that only open and read a page succeed on a sign-in page too. Any other has shown that it was the right one. */
function unprovenNavigation(steps: Step[]): number | undefined {
  const at = steps.findLastIndex(
    ({ tool, args }) => TOOLS[tool].effect !== "look" || ("text" in args && tool === "browser_wait_for"),
  );
  return "url" in (steps[at]?.args ?? {}) ? at + 1 : undefined;
}

class Run {
  readonly result: RunResult = { text: "", steps: [], files: [] };

  constructor(
    private readonly connector: Connector,
    private readonly steps: Step[],
    private readonly options: RunOptions,
  ) {}

  private get done(): StepResult[] {
    return this.result.steps;
  }

  private async batch(actions: Array<{ name: string; input: object }>): Promise<ToolResult> {
    const { result, options } = this;
    const tab = options.tab && (result.tab ?? options.tab);
    const answer = await this.connector.call("browser_batch", { actions, tab }, options.signal, true);
    result.tab = answer._meta.pikobot.tab ?? result.tab;
    return answer;
  }

  /** Only a step that is known not to have been sent is ever sent again. */
  async toEnd(): Promise<Failure | undefined> {
    for (let idle = 0; ; ) {
      const actions = nextBatch(this.steps.slice(this.done.length));
      const answer = await this.batch(actions);
      const { steps = [], code = "", wantsOwner } = answer._meta.pikobot;
      const stop = steps.findIndex((step) => step.outcome !== "done" || (step.code && step.code !== "still-loading"));
      const stopped = steps[stop];
      this.done.push(...(stopped ? steps.slice(0, stop) : steps));
      idle = stop === 0 ? idle + 1 : 0;
      // A sign-in goes on from the step that the page shows, so it repeats nothing.
      const resumes = this.steps[this.done.length]?.tool === "browser_sign_in" && stopped?.outcome === "done";
      const goesOn =
        (resumes || stopped?.outcome === "not-sent") &&
        ["out-of-time", "rate-limited", "still-loading"].includes(code) &&
        idle < IDLE_ROUNDS;
      if (!goesOn || stop > 0) this.result.text += `${textOf(answer)}\n`;
      if (stopped && !goesOn) {
        const failure = failureOf(this.done.length + 1, answer);
        this.done.push(...steps.slice(stop));
        await this.collect(answer);
        return failure;
      }
      const lost = await this.collect(answer);
      if (lost) return lost;
      if (code === "rate-limited") await sleep(RATE_PAUSE_MS);
      if (this.done.length < this.steps.length) continue;
      // The last step's request has not had its time yet.
      const waited =
        code === "still-loading" ? await this.batch([{ name: "browser_wait_for", input: { time: 0 } }]) : undefined;
      if (waited?.isError) return failureOf(this.done.length, waited);
      const navigation = unprovenNavigation(this.steps);
      return wantsOwner && navigation ? loginNeeded(navigation, wantsOwner) : undefined;
    }
  }

  /** Imports a result's files, and those that are still on their way. */
  private async collect(first: ToolResult): Promise<Failure | undefined> {
    const failure = (code: string, message: string) => ({ step: this.done.length, code, message });
    let lost = 0;
    for (let answer = first; ; ) {
      const meta = answer._meta.pikobot;
      try {
        this.result.files.push(...(await saveFiles(this.connector, meta, this.options.to)));
      } catch (error) {
        return failure(codeOf(error) ?? "failed", `A file could not be imported. ${messageOf(error)}`);
      }
      lost += meta.lostFiles ?? 0;
      if (answer !== first && meta.code === "rate-limited") await sleep(RATE_PAUSE_MS);
      else if (answer !== first && meta.code) return failureOf(this.done.length, answer);
      else if (!meta.pendingFiles) break;
      answer = await this.connector.call("mcp_status", { waitSeconds: 30 }, this.options.signal);
      this.result.text += `${textOf(answer)}\n`;
    }
    return lost ? failure("not-captured", `${lost} download(s) up to this step were not captured.`) : undefined;
  }
}

/** Runs steps as one batch after another, up to the first that fails. */
export async function runRoutine(connector: Connector, steps: Step[], options: RunOptions): Promise<RunResult> {
  const run = new Run(connector, steps, options);
  const failure = await run.toEnd();
  const { text, files, tab, steps: ended } = run.result;
  return {
    text: text.trimEnd(),
    files,
    tab,
    steps: steps.map((_, at) => ended[at] ?? { outcome: "not-sent" }),
    failure,
  };
}
