import type { Report } from "../../protocol/driver.ts";
import type { StepData, StepManner } from "../../protocol/program.ts";
import { isBackground } from "../../protocol/question-text.ts";
import { type ToolResult, textResult } from "../../protocol/result.ts";
import { maskKnown } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { printable } from "../../text.ts";
import type { Step } from "../../tools/steps.ts";
import { TOOLS } from "../../tools/table.ts";
import { LATE, within } from "../../waiting.ts";
import type { Approvals } from "../owner/approvals.ts";
import type { Store } from "../state/store.ts";
import type { BrowserCalls } from "./browser-calls.ts";
import type { Caller, Running } from "./compose.ts";
import { errorOf } from "./refusal.ts";

const ANSWER_MS = 30_000;

interface Parts {
  store: Store;
  approvals: Approvals;
  browserCalls: BrowserCalls;
}

/** Runs one step of a program. It is an ordinary call, whose answer is data and no view. */
export async function runProgramStep(
  { store, approvals, browserCalls }: Parts,
  running: Running,
  step: Step,
  program: StepManner,
): Promise<{ result: ToolResult; trail: Report }> {
  const since = new Date().toISOString();
  const shows = program.asks === "view" || (TOOLS[step.tool].effect === "look" && step.tool !== "browser_wait_for");
  const manner = {
    program,
    batch: true,
    step: program.asks !== "view",
    lastTab: program.lastTab,
    render: shows ? undefined : ("none" as const),
  };
  const report = await browserCalls
    .act(running, step, manner)
    .catch((error): Report => ({ outcome: "not-sent", error: errorOf(error), notes: [], page: [], nextRef: 0 }));
  const result = await browserCalls.conclude(running, { ...report, notes: [], page: [], severalTabs: false }, step);
  const { page, notes, url, halted, wantsOwner, error } = report;
  const asked = approvals
    .list()
    .filter((one) => one.agent === running.agent && one.since >= since && !isBackground(one));
  const data: StepData = {
    ...report.program,
    page,
    notes,
    url: url && maskUrls(url),
    halted,
    wantsOwner,
    message: error?.message,
    questions: asked.map(({ id }) => id),
  };
  const secrets = store.secrets();
  const hide = (_: string, value: unknown) =>
    typeof value === "string" ? maskKnown(printable(value), secrets) : value;
  // A result that could not be made, as for a grant that has ended, shows nothing of the page.
  if (result._meta.pikobot.code === error?.code)
    result._meta.pikobot.data = { ...result._meta.pikobot.data, ...JSON.parse(JSON.stringify(data, hide)) };
  return { result, trail: report };
}

/** Waits a while for the owner's answers to the questions that a step has left open. */
export async function awaitAnswers(
  approvals: Approvals,
  { agent, sourceId }: Caller,
  ids: string[],
): Promise<ToolResult> {
  const replies = await within(ANSWER_MS, Promise.all(ids.map((id) => approvals.isApproved(agent, id))));
  const result = textResult(sourceId, "");
  const state = replies === LATE ? { questions: ids } : { approved: replies.every(Boolean) };
  result._meta.pikobot.data = { page: [], notes: [], ...state };
  return result;
}
