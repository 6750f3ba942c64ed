import { receivedCode } from "../error-codes.ts";
import { BridgeError } from "../errors.ts";
import { answerText, failureLine, outcomeOf, outputOf, resultsOf } from "../program/answer.ts";
import { LIMITS } from "../program/limits.ts";
import { type Ended, Program } from "../program/program.ts";
import { type Caller, Run, type RunSettings, StepError } from "../program/run.ts";
import { checkSyntax } from "../program/sandbox.ts";
import type { Files } from "../program/steps.ts";
import { failure, newSourceId, type ToolResult, textOf, textResult } from "../protocol/result.ts";
import type { Arguments } from "../tools/table.ts";
import { LATE, within } from "../waiting.ts";
import type { Imports } from "./imports.ts";
import type { Receipt, Receipts } from "./receipts.ts";
import type { Sources } from "./sources.ts";

/** What runs need of their connector. */
export interface RunHost extends Caller {
  readonly receipts: Receipts;
  readonly imports: Imports;
  readonly sources: Sources;
  /** Tells the desktop of a run, which may ask the owner about it. Its receipt is the run's. */
  announce(id: string, code: string, signal: AbortSignal): Promise<ToolResult>;
  concludeRun(id: string): Promise<void>;
}

const stopped = () => new BridgeError("cancelled", "The run was stopped.");

/** The runs of one connector. They end with it. */
export class Runs {
  /** Those that have not been answered to their end. */
  private readonly open = new Map<string, { run: Run; program: Program; result: Promise<ToolResult> }>();
  readonly files: Files;

  constructor(
    private readonly host: RunHost,
    /** How long a call waits for its run. */
    private readonly answerMs: number,
  ) {
    this.files = {
      import: (sourceId, file) => host.sources.import({ sourceId, file }),
      async textOf(sourceId, file, most) {
        let text = "";
        for (let fromOffset: number | null = 0; fromOffset !== null; ) {
          const result: ToolResult = await host.call("mcp_artifact_read", {
            sourceId,
            file,
            fromOffset,
            maxChars: most,
          });
          const { code, nextOffset = null, text: part = "" } = result._meta.pikobot;
          if (code) throw new BridgeError(receivedCode(code), firstLineOf(result));
          if ((text += part).length > most)
            throw new BridgeError(
              "program-limit",
              `The file has more than ${most} characters.`,
              "Copy it with mcp_import.",
            );
          fromOffset = nextOffset;
        }
        return text;
      },
    };
  }

  /** Makes a run whose receipt always tells how far it has come. `act` does its steps, once the desktop has agreed. */
  prepare(settings: Omit<RunSettings, "id">): {
    run: Run;
    perform(code: string, act: () => Promise<Ended>): Promise<Ended>;
  } {
    const { host } = this;
    const id = newSourceId();
    let receipt: Receipt | undefined;
    const keep = (run: Run, ended?: Ended) => {
      const files = run.steps.flatMap((step) => step.files);
      const origins = Object.fromEntries(files.map(({ file, sourceId }) => [file, sourceId]));
      const outcome = ended ? outcomeOf(run.steps, Boolean(ended.failure)) : "uncertain";
      const state = { outcome, code: ended?.failure?.error.code, steps: resultsOf(run.steps), origins } as const;
      if (receipt) host.receipts.save({ ...receipt, ...state, files: files.map(({ sourceId: _, ...file }) => file) });
    };
    const onProgress = (run: Run) => {
      // What only reads leaves nothing to account for.
      if (run.current.acts) keep(run);
      settings.onProgress?.(run);
    };
    const run = new Run(host, { ...settings, id, onProgress });
    const perform = async (code: string, act: () => Promise<Ended>): Promise<Ended> => {
      const announced = await host.announce(id, code, run.ended);
      const refusal = announced._meta.pikobot.code;
      if (refusal)
        return { failure: { error: new StepError(receivedCode(refusal), firstLineOf(announced), "not-sent") } };
      receipt = host.receipts.find(id);
      keep(run);
      const ended = await act();
      keep(run, ended);
      return ended;
    };
    return { run, perform };
  }

  async call({ code, resume, stop, tab }: Arguments<"browser_run">, cancelled?: AbortSignal): Promise<ToolResult> {
    if ([code, resume, stop].filter((one) => one !== undefined).length !== 1)
      throw new BridgeError("bad-arguments", "Give one of code, resume and stop.");
    const id = code === undefined ? (resume ?? stop ?? "").trim() : await this.start(code, tab);
    const { run, program, result } = this.open.get(id) ?? {};
    if (!run || !program || !result)
      throw new BridgeError(
        "no-run",
        "This connector has no such run: it has been answered, or ended with an earlier one.",
        "receipts_list tells how far it came.",
      );
    const end = () => run.end(stopped());
    if (stop !== undefined || cancelled?.aborted) end();
    cancelled?.addEventListener("abort", end);
    const answer = await within(this.answerMs, result).finally(() => cancelled?.removeEventListener("abort", end));
    if (answer === LATE) return stillRunning(run);
    this.open.delete(id);
    return answer;
  }

  endAll(): void {
    for (const { run } of this.open.values()) run.end(stopped());
  }

  private async start(code: string, tab?: string): Promise<string> {
    if (this.open.size >= LIMITS.runs)
      throw new BridgeError(
        "program-limit",
        `${LIMITS.runs} runs are open.`,
        `Resume or stop one: ${[...this.open.keys()][0]}`,
      );
    await checkSyntax(code);
    const { run, perform } = this.prepare({ tab });
    const program = new Program(run, (...made) => run.call(...made), this.files);
    const { id } = run.settings;
    const result = perform(code, () => program.toEnd(code, {}))
      .then((ended) => this.answer(run, program.log, ended))
      .catch((error) => failure(id, outcomeOf(run.steps, true), error));
    this.open.set(id, { run, program, result });
    return id;
  }

  private async answer(run: Run, log: string[], ended: Ended): Promise<ToolResult> {
    const { id } = run.settings;
    const { steps } = run;
    const output = outputOf(log, ended.json);
    const shows =
      steps.length > 0 && (ended.failure ? ended.failure.error.code !== "cancelled" : ended.json === undefined);
    const look = shows ? await run.closingLook(Boolean(ended.failure), output) : undefined;
    if (steps.length) void this.host.concludeRun(id);
    const files = steps.flatMap((step) => step.files.map(({ sourceId: _, ...file }) => file));
    const overflow = output.length > LIMITS.answerCharacters ? await this.host.imports.keepText(id, output) : undefined;
    const text = answerText(run, output, ended, { look, overflow: overflow?.file });
    const outcome = outcomeOf(steps, Boolean(ended.failure));
    if (overflow) files.push(overflow);
    const result = ended.failure
      ? failure(id, outcome, new BridgeError(ended.failure.error.code, failureLine(ended.failure)), text)
      : textResult(id, files.length ? `${text}\nsourceId ${id}` : text);
    Object.assign(result._meta.pikobot, { outcome, files, tab: run.tab, run: id, steps: resultsOf(steps) });
    if (ended.json !== undefined) returned.set(result, ended.json);
    return result;
  }
}

/** What each run's program returned, as JSON, for the library. */
export const returned = new WeakMap<ToolResult, string>();

const firstLineOf = (result: ToolResult): string =>
  textOf(result)
    .split("\n")[0]
    ?.replace(/^error \S+: /, "") ?? "";

function stillRunning({ settings: { id }, steps, awaitsOwner, tab }: Run): ToolResult {
  const state = `The run is at step ${steps.length}${awaitsOwner ? ", which waits for the owner" : ""}, and goes on.`;
  const next = `Do not start it again. Wait with browser_run {resume: "${id}"}, or end it with {stop: "${id}"}.`;
  const result = failure(id, "uncertain", new BridgeError("still-running", state, next));
  Object.assign(result._meta.pikobot, { run: id, tab });
  return result;
}
