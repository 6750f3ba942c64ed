import { groupBy } from "../group-by.ts";
import type { StepData, Write } from "../protocol/program.ts";
import { fence, type Outcome, type StepResult } from "../protocol/result.ts";
import { ranges, size, wholeCharacter } from "../text.ts";
import { LIMITS } from "./limits.ts";
import type { Ended, Failure } from "./program.ts";
import { type Run, StepError, type StepRecord } from "./run.ts";

const MOST_LISTED = 12;

/** A run is safe to start again only if none of its steps that can change something was sent. */
export function outcomeOf(steps: StepRecord[], failed: boolean): Outcome {
  const has = (outcome: Outcome) => steps.some((step) => step.outcome === outcome && (step.acts || !failed));
  return has("uncertain") ? "uncertain" : has("done") || !failed ? "done" : "not-sent";
}

export const resultsOf = (steps: StepRecord[]): StepResult[] => steps.map(({ outcome, code }) => ({ outcome, code }));

const numbered = (steps: StepRecord[]): string => ranges(steps.map(({ number }) => number));

function listed<T>(all: T[], rest: (more: number) => string): Array<T | string> {
  return all.length > MOST_LISTED ? [...all.slice(0, MOST_LISTED), rest(all.length - MOST_LISTED)] : all;
}

/** One line for each thing that is said of any steps, with those steps. */
function bySaying(steps: StepRecord[], sayings: (step: StepRecord) => string[]): string[] {
  const said = steps.flatMap((step) => [...new Set(sayings(step))].map((saying) => ({ saying, step })));
  const lines = [...groupBy(said, ({ saying }) => saying)].map(
    ([saying, own]) => `Step ${numbered(own.map(({ step }) => step))}: ${saying}`,
  );
  return listed(lines, (more) => `And ${more} more.`);
}

const describeWrite = ({ method, place, status }: Write): string =>
  `${method} ${place.replace(/(?<=\/)\d+(?=\/|$)/g, "*")} ${status ?? "unanswered"}`;

export function failureLine({ error, step, line, thrown }: Failure): string {
  const where = [
    line && `Line ${line}`,
    step && `${line ? "step" : "Step"} ${step.number} (${step.words.split(" ")[0]}), ${step.outcome}`,
  ];
  return [where.filter(Boolean).join(", "), thrown ? "The program threw an error." : error.message]
    .filter(Boolean)
    .join(": ");
}

/** What was logged and returned, as a model reads it. */
export function outputOf(log: string[], json?: string): string {
  return [...log, ...(json === undefined ? [] : [json.startsWith('"') ? JSON.parse(json) : json])].join("\n");
}

export interface Telling {
  /** The file that has all of the output, where the answer does not. */
  overflow?: string;
  /** The page at the end. */
  look?: StepData;
}

/** The answer to a run, below its error if it has one. All that came from a page or from the program is marked. */
export function answerText(run: Run, output: string, { failure }: Ended, { overflow, look }: Telling = {}): string {
  const { steps } = run;
  const shown = overflow ? output.slice(0, wholeCharacter(output, LIMITS.answerCharacters)) : output;
  const about = failure?.error instanceof StepError ? (failure.error.data?.page ?? []) : [];
  const writes = bySaying(steps, (step) => step.writes.map(describeWrite));
  const files = steps.flatMap(({ number, files }) => files.map((file) => ({ ...file, number })));
  const fileLines = files.map(
    ({ number, file, name, bytes }) => `Step ${number}: file ${file} (${size(bytes)}), ${JSON.stringify(name)}`,
  );
  const headed = (heading: string, lines: string[]) => (lines.length ? [`(${heading})`, ...lines] : []);
  const unseen = [...run.alerts].filter((alert) => !look?.page.some((line) => line.includes(alert)));
  const page = [
    ...(shown ? [shown] : []),
    ...headed("error", failure?.thrown ? [failure.error.message] : []),
    ...headed(`step ${failure?.step?.number}: ${failure?.step?.words}`, failure?.step ? ["", ...about] : []).filter(
      Boolean,
    ),
    ...listed(unseen, (more) => `And ${more} more alerts.`),
    ...headed("writes", writes),
    ...listed(fileLines, (more) => `And ${more} more files, which receipts_list names.`),
    ...headed("now", look?.page ?? []),
  ];
  const effective = steps.filter(
    (step) => step.acts && step.outcome === "done" && !step.unchanged && step !== failure?.step,
  );
  const caught = (step: StepRecord) =>
    step.code && step !== failure?.step
      ? [`it failed with ${step.code} (${step.outcome}), and the program went on.`]
      : [];
  const notes = [
    failure
      ? effective.length
        ? `Step ${numbered(effective)} took effect before that.`
        : "No step before that changed anything."
      : `${steps.length} step(s) done.`,
    ...bySaying(steps, (step) => [
      ...(step.unchanged ? ["nothing changed."] : []),
      ...caught(step),
      ...(step === failure?.step ? [] : step.notes),
    ]),
    overflow && `That is ${shown.length} of ${output.length} characters of output. All are in file ${overflow}.`,
    ...run.deliveries,
    ...(look?.notes ?? []),
  ];
  return [page.length ? fence(page.join("\n")) : "", ...notes].filter(Boolean).join("\n");
}
