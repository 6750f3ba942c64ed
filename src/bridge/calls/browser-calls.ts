import { pauseOf } from "../../policy/pause.ts";
import { pausedRefusal } from "../../policy/refusals.ts";
import type { DriverCall, Report } from "../../protocol/driver.ts";
import { failure, type ToolResult, withSteps } from "../../protocol/result.ts";
import { size } from "../../text.ts";
import type { Step } from "../../tools/steps.ts";
import type { ToolCall } from "../../tools/table.ts";
import { webAddress } from "../../tools/web-address.ts";
import type { Carrying } from "../carrying/carrying.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import type { BatchStep } from "../files/inbox.ts";
import type { Uploads } from "../files/uploads.ts";
import { type Answer, type Caller, type ComposeParts, compose, type Running } from "./compose.ts";
import { withFirstPage } from "./first-page.ts";
import { StepHistory } from "./history.ts";
import { withinBudget } from "./overflow.ts";
import { checkWanted, grantOf } from "./permission.ts";
import { errorOf } from "./refusal.ts";
import type { ToolApprovals } from "./tool-approvals.ts";

/** Every call answers within 50 s. The rest is for the way back. */
const CALL_MS = 42_000;

interface Parts extends ComposeParts {
  supervisor: DriverSupervisor;
  carrying: Carrying;
  uploads: Uploads;
  toolApprovals: ToolApprovals;
}

type Manner = Pick<DriverCall, "render" | "step" | "batch" | "tab" | "lastTab" | "program">;

/** Takes parsed calls to the driver, and makes their reports into results. */
export class BrowserCalls {
  readonly history: StepHistory;

  constructor(private readonly parts: Parts) {
    this.history = new StepHistory(parts.store);
  }

  begin({ sourceId, agent, session, manner }: Caller, cancelled: AbortSignal): Running {
    const { supervisor } = this.parts;
    cancelled.addEventListener("abort", () => supervisor.tell((driver) => driver.cancel(sourceId)));
    const [deadline, pauses] = [performance.now() + CALL_MS, supervisor.pausesOf(agent)];
    return { sourceId, agent, session, deadline, pauses, cancelled, manner };
  }

  /** Throws only where the step was not sent. */
  async act(running: Running, step: Step, manner: Manner = {}): Promise<Report> {
    const { store, uploads, toolApprovals, inbox } = this.parts;
    const { sourceId, agent, deadline, cancelled } = running;
    checkWanted(store, agent, cancelled);
    if ("url" in step.args && step.args.url !== undefined) step.args.url = webAddress(step.args.url);
    const upload = step.tool === "browser_file_upload" ? uploads.claim(agent, step.args.files) : undefined;
    try {
      for (const { name, bytes } of upload?.files ?? [])
        store.audit.write({ event: "file", agent, sourceId, detail: `upload, ${name}, ${size(bytes)}` });
      await toolApprovals.check(running, step, upload?.names, deadline);
      const report = await this.send(running, step, { ...manner, uploads: upload?.files });
      const unsaved = inbox.takeFailure(sourceId);
      if (unsaved) report.error ??= { code: "not-captured", message: `${unsaved} Tell the owner.` };
      // A navigation that failed belongs in the audit under where it was going.
      if (report.error && "url" in step.args) report.url = step.args.url ?? report.url;
      if (!report.error && !manner.program?.asks?.match(/has|rows|answer/))
        this.history.add(agent, step, report, manner.program?.asks === "view");
      return report;
    } finally {
      upload?.release();
    }
  }

  /** `confirmTools` may name the batch or the run itself, as well as the tools in it. */
  approve(running: Running, batch: ToolCall<"browser_batch" | "browser_run">): Promise<void> {
    return this.parts.toolApprovals.check(running, batch, undefined, running.deadline);
  }

  /** What has changed on screen since the caller last saw it. */
  async look(running: Running, manner: Manner): Promise<Report> {
    const step: Step = { tool: "browser_wait_for", args: { time: 0 } };
    const report = await this.send(running, step, manner);
    this.history.add(running.agent, step, report, true);
    return report;
  }

  beginStep({ sourceId }: Running, step: BatchStep): void {
    this.parts.inbox.steps.set(sourceId, step);
  }

  endBatch(sourceId: string): void {
    this.parts.inbox.steps.delete(sourceId);
    this.parts.supervisor.tell((driver) => driver.endBatch(sourceId));
  }

  private async send(running: Running, step: Step, more: Partial<DriverCall> = {}): Promise<Report> {
    const { store, supervisor, sessions } = this.parts;
    const { sourceId, agent, session, pauses, deadline, cancelled } = running;
    const report = await supervisor.call(() => {
      checkWanted(store, agent, cancelled);
      running.onSent?.();
      const [firstRef, liveSessions, budgetMs] = [
        store.nextRef(agent),
        sessions.live(agent),
        deadline - performance.now(),
      ];
      return {
        ...step,
        ...more,
        tab: step.args.tab ?? more.tab,
        sourceId,
        agent,
        session,
        liveSessions,
        firstRef,
        pauses,
        budgetMs,
        lastPage: store.lastPage(agent),
      };
    });
    try {
      if (report.url !== undefined || !report.error) store.notePage(agent, report.url);
      store.noteUse(agent, report.nextRef);
      this.parts.carrying.noteResult(
        agent,
        report.error?.code === "site-denied" ? undefined : report.url,
        [
          ...report.page,
          ...(report.program?.list?.rows ?? []).flatMap(({ cells }) => cells.flatMap(({ links }) => links)),
        ].join("\n"),
      );
    } catch (error) {
      return { ...report, page: [], error: errorOf(error) };
    }
    if (report.error?.code === "paused")
      report.error.message = pausedRefusal(
        pauseOf(store.pauses, agent)?.reason ?? "it was paused while this call waited",
      ).message;
    return report;
  }

  /** The browser may have acted by now, so nothing here may turn the outcome into `not-sent`. */
  async conclude(running: Running, answer: Answer, last?: Step): Promise<ToolResult> {
    try {
      const whole = await withinBudget(this.parts, running, await withFirstPage(this.parts, running, answer, last));
      grantOf(this.parts.store, running.agent);
      return compose(this.parts, running, whole);
    } catch (error) {
      return withSteps(failure(running.sourceId, answer.outcome, error), answer.steps);
    }
  }
}
