import type { Connector } from "../connector/connector.ts";
import { BridgeError, codeOf, messageOf } from "../errors.ts";
import { answerText, outputOf, resultsOf } from "../program/answer.ts";
import { asBridgeError, type Ended, Program } from "../program/program.ts";
import { RoutineCalls } from "../program/routine-calls.ts";
import type { Run } from "../program/run.ts";
import { checkSyntax } from "../program/sandbox.ts";
import { fence } from "../protocol/result.ts";
import { oneLine } from "../text.ts";
import type { Step } from "../tools/steps.ts";
import { TOOLS } from "../tools/table.ts";
import { checkValues, fillRoutine, placeholdersIn } from "./actions.ts";
import { saveFiles } from "./save.ts";
import type { Routine, RunOptions, RunResult } from "./types.ts";

const VALUE = /(?<![.\w])values(?:\.([\p{L}_$][\p{L}\p{N}_$]*)|\[["']([^"'\\]*)["']\])/gu;

const withoutComments = (code: string): string => code.replace(/^\s*\/\/.*$/gm, "");

/** The names of the values that a routine uses, as far as its text shows them. */
export function namesOfValues(routine: Routine): string[] {
  if (typeof routine !== "string") return [...new Set(placeholdersIn(routine))];
  return [...new Set([...withoutComments(routine).matchAll(VALUE)].map(([, word, quoted]) => word ?? quoted ?? ""))];
}

/** Checks a routine against its values, and gives its steps unless it is a program. */
export function checkRoutine(
  routine: Routine,
  values: Record<string, string>,
  spare: string[] = [],
): Step[] | undefined {
  if (typeof routine !== "string") return fillRoutine(routine, values, spare);
  // A program that takes `values` apart in another way may use any of them.
  const free = /(?<![.\w])values\b(?!\s*:)/.test(withoutComments(routine).replace(VALUE, ""));
  checkValues(namesOfValues(routine), values, free ? Object.keys(values) : spare);
  return undefined;
}

/** A routine's list of actions runs as a program of as many steps would, and logs what they read. */
async function runActions(run: Run, calls: RoutineCalls, steps: Step[], log: string[]): Promise<Ended> {
  for (const { tool, args } of steps) {
    const words = oneLine([tool.replace("browser_", ""), Object(args).target].filter(Boolean).join(" "), 120);
    const before = run.steps.length;
    try {
      const data = await run.step({ words, acts: TOOLS[tool].effect !== "look" }, async () => {
        let data = await calls.call(tool, args);
        while (data.halted === "unfinished") data = await calls.call(tool, args);
        return data;
      });
      if (data.page.length) log.push(`(step ${run.steps.length})`, ...data.page);
    } catch (error) {
      return { failure: { error: asBridgeError(error), step: run.steps[before] } };
    }
  }
  return {};
}

/** A failure that shows only as a page is left belongs to the step that led to it. */
function blamed(ended: Ended, calls: RoutineCalls): Ended {
  let { failure } = ended;
  try {
    if (!failure) calls.check();
  } catch (error) {
    failure = { error: asBridgeError(error) };
  }
  const { step } = Object(failure?.error);
  if (!failure || !step) return { ...ended, failure };
  step.code = failure.error.code;
  return { failure: { ...failure, step, line: step.line } };
}

/** Runs a routine of either kind to its end or its first failure, and imports its files. */
export async function runRoutine(connector: Connector, routine: Routine, options: RunOptions): Promise<RunResult> {
  const { values = {}, spare, signal, tab, to, onStep } = options;
  const [steps, runs] = [checkRoutine(routine, values, spare), await connector.runs()];
  if (typeof routine === "string") await checkSyntax(routine);
  const onProgress = ({ current: { number, words, acts } }: Run) => onStep?.({ number, words, acts });
  const { run, perform } = runs.prepare({ tab, routine: true, onProgress });
  const code = typeof routine === "string" ? routine : JSON.stringify(routine);
  const calls = new RoutineCalls(run, steps?.some(({ tool }) => tool === "browser_sign_in") ?? /\bsignIn\(/.test(code));
  const program = new Program(run, calls.call, runs.files);
  const stop = () => run.end(new BridgeError("cancelled", "The routine was stopped."));
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  const act = async () =>
    blamed(await (steps ? runActions(run, calls, steps, program.log) : program.toEnd(code, values)), calls);
  let ended = await perform(code, act).finally(() => signal?.removeEventListener("abort", stop));

  const shows = run.steps.length > 0 && (ended.failure || ended.json === undefined);
  const look = shows ? await run.look(Boolean(ended.failure)) : undefined;
  const files: RunResult["files"] = [];
  try {
    for (const { sourceId, ...file } of run.steps.flatMap((step) => step.files))
      files.push(...(await saveFiles(connector, { sourceId, files: [file] }, to)));
  } catch (error) {
    const unsaved = Object.assign(new BridgeError("failed", `A file could not be imported. ${messageOf(error)}`), {
      code: codeOf(error) ?? "failed",
    });
    ended = { failure: ended.failure ?? { error: unsaved, step: run.current } };
  }
  const { failure, json } = ended;
  await connector.concludeRun(run.settings.id, true, failure?.error.code);
  const [results, output] = [resultsOf(run.steps), outputOf(program.log, json)];
  return {
    text: answerText(run, output, ended, { look }),
    output: output && fence(output),
    value: json === undefined ? undefined : JSON.parse(json),
    steps: steps?.map((_, at) => results[at] ?? { outcome: "not-sent" }) ?? results,
    writes: run.steps.flatMap(({ number, writes }) => writes.map((write) => ({ step: number, ...write }))),
    files,
    tab: run.tab,
    failure: failure && {
      step: failure.step?.number ?? Math.max(1, run.steps.length),
      line: failure.line,
      words: failure.step?.words,
      code: failure.error.code,
      message: failure.error.message,
    },
  };
}
