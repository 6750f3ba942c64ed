import { BridgeError, ignore } from "../../errors.ts";
import type { Report } from "../../protocol/driver.ts";
import type { StepResult } from "../../protocol/result.ts";
import { parseCall } from "../../tools/arguments.ts";
import type { Step } from "../../tools/steps.ts";
import { TOOLS } from "../../tools/table.ts";
import type { Store } from "../state/store.ts";
import { answerFor, type Stop } from "./batch-answer.ts";
import type { BrowserCalls } from "./browser-calls.ts";
import type { CallAudit } from "./call-audit.ts";
import type { Answer, Running } from "./compose.ts";
import type { Journal } from "./journal.ts";
import { grantOf } from "./permission.ts";
import type { RateLimiter } from "./rate-limiter.ts";
import { errorOf } from "./refusal.ts";

/** A step is not begun with less time than this, or than a step needs that waits for the owner or turns pages. */
const STEP_MS = 10_000;
const LONG_STEP_MS = 25_000;

export interface BatchParts {
  store: Store;
  journal: Journal;
  rateLimiter: RateLimiter;
  browserCalls: BrowserCalls;
  audit: CallAudit;
}

const HALTS: Record<NonNullable<Report["halted"]>, Stop> = {
  dialog: {
    code: "dialog-open",
    message: "It opened a dialog. Answer it with browser_handle_dialog, which may be a step.",
  },
  held: { code: "approval-needed", message: "Its request is held for the owner, or was refused. Do not repeat it." },
  unfinished: { code: "out-of-time", message: "It did not finish in time. Send it again to go on from there." },
  overdue: { code: "timeout", message: "The page has not answered it in time. Look at the page before going on." },
  loading: {
    code: "still-loading",
    message: "The page is still loading. Send the steps after it, which wait for that.",
  },
  "read-failed": { code: "read-failed", message: "The site failed to answer it, so the page may be out of date." },
  "sign-in": { code: "login-needed", message: "A sign-in stopped it, so its file lacks rows." },
};

/** A step that answers with what it read, and not with a view of what it did. */
const reads = ({ tool }: Step): boolean => TOOLS[tool].effect === "look" && tool !== "browser_wait_for";

/** Runs steps in order, up to the first that fails, opens a dialog or has a write held. */
export class Batch {
  private readonly reports: Report[] = [];

  constructor(
    private readonly parts: BatchParts,
    private readonly running: Running,
    private readonly steps: Step[],
    /** The tab in which it begins, where that is not the current one. */
    private readonly tab?: string,
  ) {}

  async run(): Promise<Answer> {
    const { steps, reports } = this;
    let stop: Stop | undefined;
    for (const [index, step] of steps.entries()) {
      const report = await this.attempt(step, index);
      reports.push(report);
      const next = steps[index + 1];
      const answered = report.halted === "dialog" && (!next || next.tool === "browser_handle_dialog");
      stop = report.error ?? (report.halted && !answered ? HALTS[report.halted] : undefined);
      if (stop) break;
    }
    return answerFor(steps, reports, stop, await this.closingLook(stop));
  }

  private async attempt(step: Step, index: number): Promise<Report> {
    const { store, journal, rateLimiter, browserCalls, audit } = this.parts;
    const { running, steps } = this;
    const { agent, sourceId } = running;
    const refused = (error: unknown): Report => ({
      outcome: "not-sent",
      error: errorOf(error),
      notes: [],
      page: [],
      nextRef: 0,
    });
    try {
      // The batch has paid for its first step, which has all the time there is.
      if (index > 0) {
        this.checkTime(step);
        rateLimiter.charge(agent);
      }
      const progress = steps.map(
        (_, at): StepResult => ({ outcome: at < index ? "done" : at > index ? "not-sent" : "uncertain" }),
      );
      journal.advance(agent, sourceId, progress, TOOLS[step.tool].effect !== "look");
      audit.began(running, step.tool);
    } catch (error) {
      return refused(error);
    }
    const act = async () => {
      parseCall(step.tool, step.args, grantOf(store, agent).tools, agent);
      browserCalls.beginStep(running, { number: index + 1, opens: "url" in step.args });
      const shows = reads(step) || index === steps.length - 1;
      return browserCalls.act(running, step, { ...this.place, step: true, render: shows ? undefined : "none" });
    };
    const report = await act().catch(refused);
    audit.ended(
      { ...running, args: step.args },
      step.tool,
      { outcome: report.outcome, code: report.error?.code },
      report,
    );
    return report;
  }

  private get place(): { batch: true; tab?: string; lastTab?: string } {
    const { reports, tab } = this;
    return { batch: true, tab: reports.length ? undefined : tab, lastTab: reports.at(-1)?.tab };
  }

  private checkTime({ tool, args }: Step): void {
    const long =
      tool === "browser_sign_in" || tool === "browser_extract" || this.parts.store.settings.confirmTools.includes(tool);
    const waits = tool === "browser_wait_for" ? Math.min(args.time ?? 10, 30) * 1000 + STEP_MS / 2 : 0;
    if (this.running.deadline - performance.now() < Math.max(waits, long ? LONG_STEP_MS : STEP_MS))
      throw new BridgeError("out-of-time", "A call has no time left for it.", "Send the rest, from this step on.");
  }

  /** The last step shows the page by itself, unless the batch stopped short. One that ends by reading has said what it wants. */
  private async closingLook(stop?: Stop): Promise<Report | undefined> {
    const { steps, reports } = this;
    const ran = steps.slice(0, reports.length);
    const last = ran.at(-1);
    if (!stop && last && reads(last)) return undefined;
    const shown =
      reports.length === steps.length && last && !reads(last) && (!stop || reports.at(-1)?.outcome === "done");
    const shownAsStale = stop?.code === "stale-ref" && reports.at(-1)?.page?.length;
    if (shown || shownAsStale || reports.at(-1)?.halted === "dialog") return undefined;
    const acted = ran.findLastIndex((step, at) => !reads(step) && reports[at]?.outcome !== "not-sent");
    const seen = ran.findLastIndex(({ tool, args }) => tool === "browser_snapshot" && (args.mode ?? "view") === "view");
    if (acted <= seen && stop?.code !== "not-found") return undefined;
    const look = await this.parts.browserCalls.look(this.running, this.place).catch(ignore);
    return look?.error ? undefined : look;
  }
}
