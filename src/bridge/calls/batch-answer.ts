import type { Report } from "../../protocol/driver.ts";
import type { Outcome, StepResult } from "../../protocol/result.ts";
import type { Step } from "../../tools/steps.ts";
import type { Answer } from "./compose.ts";

/** Why a batch ended with its latest step. */
export type Stop = NonNullable<Report["error"]>;

/** A batch is safe to send again only if none of it was sent. */
function outcomeOf(steps: StepResult[]): Outcome {
  const has = (outcome: Outcome) => steps.some((step) => step.outcome === outcome);
  return has("uncertain") ? "uncertain" : has("done") ? "done" : "not-sent";
}

const range = (first: number, last: number): string => (first < last ? `${first}-${last}` : `${last}`);

/** Steps that simply worked take one line together. What the last of all notes is about the page, and follows by itself. */
function stepLines(steps: Step[], reports: Report[]): string[] {
  const isPlain = (at: number) => {
    const { outcome, error, notes = [] } = reports[at] ?? {};
    return outcome === "done" && !error && (!notes.length || at === steps.length - 1);
  };
  return reports.flatMap(({ outcome, notes, error }, at) => {
    if (isPlain(at)) {
      const first = reports.findLastIndex((_, earlier) => earlier < at && !isPlain(earlier)) + 1;
      return isPlain(at + 1) ? [] : [`${range(first + 1, at + 1)} done`, ...notes];
    }
    const sent = error?.code === "tab-busy" ? "was sent, and may have worked" : "was sent, and failed";
    const word = error && outcome === "done" ? sent : outcome;
    return [`${at + 1} ${steps[at]?.tool.replace("browser_", "")} ${word}`, notes.join(" ")].filter(Boolean).join(": ");
  });
}

/** How the steps ended, what the steps read under their numbers, and the closing look at the page. */
export function answerFor(steps: Step[], reports: Report[], stop?: Stop, look?: Report): Answer {
  const results = steps.map((_, at): StepResult => {
    const outcome = reports[at]?.outcome ?? "not-sent";
    return stop && at === reports.length - 1 ? { outcome, code: stop.code } : { outcome };
  });
  const [next, count] = [reports.length + 1, steps.length];
  const unsent = next > count ? [] : [`${range(next, count)} not-sent`];
  const onlyLast = !look && reports.every(({ page }, at) => !page.length || at === count - 1);
  const headed = (heading: string, page: string[] = []) =>
    page.length && !onlyLast ? [`(${heading})`, ...page] : page;
  return {
    outcome: outcomeOf(results),
    steps: results,
    error: stop && { code: stop.code, message: `Step ${reports.length} of ${count}: ${stop.message}` },
    notes: [...stepLines(steps, reports), ...unsent, ...(look?.notes ?? [])],
    page: [...reports.flatMap(({ page }, at) => headed(`step ${at + 1}`, page)), ...headed("now", look?.page)],
    tab: (look ?? reports.findLast(({ tab }) => tab))?.tab,
    severalTabs: (look ?? reports.at(-1))?.severalTabs,
    wantsOwner: (look ?? reports.at(-1))?.wantsOwner,
  };
}
