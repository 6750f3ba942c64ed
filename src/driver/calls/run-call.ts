import type { StepTool } from "../../tools/table.ts";
import type { Acted } from "../actions/acted.ts";
import { afterwards } from "../actions/afterwards.ts";
import { HANDLERS, WITHOUT_TAB } from "../actions/handlers.ts";
import { askedBy } from "../actions/program-steps.ts";
import { showWhereStale } from "../actions/reading.ts";
import { loginAdvice } from "../sign-in/advice.ts";
import type { Tab } from "../tabs/tab.ts";
import { describeFindings } from "../view/findings.ts";
import { present } from "../view/render.ts";
import { READ_MS } from "../wait/durations.ts";
import { type Settled, settle } from "../wait/settle.ts";
import { afterLastStep } from "../wait/steps.ts";
import { cutOffIn, describeFailure, describeReasons, refusalIn, takeFailures, unansweredIn } from "../wait/telling.ts";
import type { CallContext } from "./call-context.ts";
import { findCurrentTab } from "./current-tab.ts";

/** A step that shows no view says by itself that its press came to nothing, so that the next one is not blamed. */
function changedNothing({ request, step, notes }: CallContext, { changed, findings }: Settled): boolean {
  const presses = /click|press_key|drag/.test(request.tool) && request.render === "none";
  return (
    presses && changed === false && !findings.length && !notes.length && !step.requests.some(({ needed }) => needed)
  );
}

/** Tells what is still open and what the site said. Returns the error that the call ends with for that. */
function tellAnswer(call: CallContext, { left }: Settled): unknown {
  const { notes, facts, step, outcome, tab } = call;
  const failures = takeFailures(outcome.sentAt === undefined ? tab.causes.lastStep : step);
  const [refusal, cutOff] = [refusalIn(failures), cutOffIn(step)];
  if (cutOff) outcome.doubt();
  notes.push(...describeReasons(left), ...new Set(refusal ? [] : failures.map(describeFailure)));
  facts.halted ??= unansweredIn(left) ?? (failures.some(({ thirdParty }) => !thirdParty) ? "read-failed" : undefined);
  return cutOff ?? refusal;
}

async function settleAndRender(call: CallContext, acted: Acted): Promise<void> {
  const showing = call.request.render === "none" ? "nothing" : acted.showing;
  const { program } = call.request;
  // A routine has nobody to look at the page for it.
  const settled = await settle(call, acted.doc, showing !== "nothing" || program?.routine === true);
  const { missed, findings, failure, view } = settled;
  if (missed && acted.retry) return settleAndRender(call, await acted.retry());
  call.notes.push(...describeFindings(findings));
  const fault = failure ?? acted.lateFailure?.();
  if (fault) throw fault;
  const refusal = tellAnswer(call, settled);
  await acted.readBack?.();
  const unchanged = changedNothing(call, settled);
  if (unchanged && !program) call.notes.push("Nothing changed.");
  if (program) {
    const form = view?.reading.signIn;
    const shown = acted.doc?.frame.doc ?? view?.doc;
    const invalid = program.routine && shown && (await afterwards(call, () => shown.call("rejectsForm")));
    const newPage = !acted.doc || acted.doc.frame.doc !== acted.doc || call.tab.url !== call.beganAt;
    call.facts.program = { unchanged, invalid, newPage, maySignIn: Boolean(form && loginAdvice(call.tab, form)) };
  }
  call.facts.wantsOwner ??= view?.reading.wantsOwner;
  if (view && showing !== "nothing") present(call, view.doc, view.reading, showing);
  if (acted.failure ?? refusal) throw acted.failure ?? refusal;
}

/** Each field of a form may open a password manager's menu once. */
const MOST_LOSSES = 8;

/** Acts again in a tab that a menu took for a moment, as long as nothing can happen twice by that. */
async function despiteMenus<T>(call: CallContext, act: () => Promise<T>): Promise<T> {
  const { outcome, notes, page } = call;
  for (let losses = 0; ; losses++) {
    const [{ tab }, told, shown] = [call, notes.length, page.length];
    try {
      return await act();
    } catch (error) {
      await call.mayBeLoss(error);
      const successor = tab.gone && outcome.repeatable && losses < MOST_LOSSES && (await call.tabs.successorOf(tab));
      if (!successor || call.remaining < READ_MS / 2) throw error;
      outcome.confirmAll();
      [notes.length, page.length] = [told, shown];
      call.moveTo(successor);
    }
  }
}

/** One call in its three steps: the tool's handler acts, the page settles, and the result is rendered. */
export async function runCall(call: CallContext, onTab: (tab: Tab) => void): Promise<void> {
  const { request, tabs } = call;
  const tool = request.tool as StepTool;
  const handler = (request.program && askedBy(request.program, tool)) ?? HANDLERS[tool];
  const act = () => handler(call, request.args as never);
  await call.awaitTurn();
  tabs.noteActivity(request.agent);
  await findCurrentTab(call, tool);
  if (WITHOUT_TAB.has(tool)) {
    const acted = await act();
    return acted && call.tab.queue.run(() => settleAndRender(call, acted));
  }
  const { tab } = call;
  await tab.queue.run(async () => {
    call.checkWanted();
    call.moveTo(tab);
    call.beganAt = tab.url;
    onTab(tab);
    await tab.activity.during(async () => {
      tabs.sync(tab);
      if (request.program?.asks !== "answer") await afterLastStep(call);
      const acted = await despiteMenus<Awaited<ReturnType<typeof act>>>(call, act).catch((error) =>
        showWhereStale(call, error),
      );
      if (acted) await settleAndRender(call, acted);
    });
  });
}
