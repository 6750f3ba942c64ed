import type { Logger } from "pino";
import { BridgeError } from "../../errors.ts";
import type { History } from "../../protocol/connector.ts";
import { aimedAt } from "../../protocol/profile.ts";
import type { StepManner } from "../../protocol/program.ts";
import { failure, type ToolResult, textResult } from "../../protocol/result.ts";
import { maskKnown } from "../../redact/mask.ts";
import { parseCall } from "../../tools/arguments.ts";
import { parseSteps, withEveryStep } from "../../tools/steps.ts";
import { type BrowserTool, isToolName, TOOLS, type ToolCall } from "../../tools/table.ts";
import { deferred } from "../../waiting.ts";
import type { Store } from "../state/store.ts";
import { Batch } from "./batch.ts";
import type { BrowserCalls } from "./browser-calls.ts";
import { CallAudit, type Trail } from "./call-audit.ts";
import type { Caller, Running } from "./compose.ts";
import type { Journal } from "./journal.ts";
import { OpenRuns } from "./open-runs.ts";
import { checkWanted, grantOf } from "./permission.ts";
import { awaitAnswers, runProgramStep } from "./program-steps.ts";
import type { RateLimiter } from "./rate-limiter.ts";
import { type RecordToolParts, runRecordTool } from "./record-tools.ts";
import { errorOf } from "./refusal.ts";

interface Parts {
  store: Store;
  log: Logger;
  journal: Journal;
  rateLimiter: RateLimiter;
  browserCalls: BrowserCalls;
  recordTools: RecordToolParts;
}

export interface Incoming extends Caller {
  tool: string;
  args?: unknown;
  lease?: string;
}

/** A call's result, and what the audit keeps of it. */
interface Ended {
  result: ToolResult;
  trail?: Trail;
}

const isBrowserCall = (call: ToolCall): call is ToolCall<BrowserTool> => TOOLS[call.tool].effect !== "records";

/** The one way from an agent's request to the browser. */
export class Dispatcher {
  private readonly running = new Map<string, AbortController>();
  /** Until each caller's latest batch has reached the driver, which keeps the order from there, its later calls wait. */
  private readonly batches = new Map<string, Promise<void>>();
  private readonly audit: CallAudit;
  readonly runs: OpenRuns;

  constructor(private readonly parts: Parts) {
    this.runs = new OpenRuns((run) => parts.browserCalls.endBatch(run));
    this.audit = new CallAudit(parts.store, parts.log);
  }

  async call(incoming: Incoming): Promise<ToolResult> {
    const { sourceId, agent, lease } = incoming;
    const tool = isToolName(incoming.tool) ? incoming.tool : "unknown";
    const durable = isToolName(tool) && !["look", "records"].includes(TOOLS[tool].effect);
    const { rateLimiter, journal } = this.parts;
    const { manner } = incoming;
    const act = () => this.audited(incoming, tool);
    const run = () =>
      journal.run({ sourceId, agent, tool, lease, durable }, manner ? () => this.runs.during(manner.run, act) : act);
    const result = await rateLimiter.run(agent, run).catch((error) => this.refusal(sourceId, error));
    return withEveryStep(result, tool, incoming.args);
  }

  /** A call that has not started never will. One that has, finishes, and a batch finishes its step. */
  cancel(agent: string, sourceId: string): void {
    this.running.get(`${agent} ${sourceId}`)?.abort();
  }

  history(agent: string, withinMs: number): History {
    return this.parts.browserCalls.history.recent(agent, withinMs);
  }

  private refusal(sourceId: string, error: unknown): ToolResult {
    const { code, message } = errorOf(error);
    const { store } = this.parts;
    const words = aimedAt(store.config.name, maskKnown(message, store.secrets()));
    return failure(sourceId, "not-sent", new BridgeError(code, words));
  }

  private async audited(incoming: Incoming, tool: string): Promise<ToolResult> {
    const { sourceId, agent } = incoming;
    const cancel = new AbortController();
    this.running.set(`${agent} ${sourceId}`, cancel);
    let ended: Ended;
    try {
      this.audit.began(incoming, tool);
      ended = await this.run(incoming, cancel.signal);
    } catch (error) {
      ended = { result: this.refusal(sourceId, error) };
    }
    this.running.delete(`${agent} ${sourceId}`);
    this.audit.ended(incoming, tool, ended.result._meta.pikobot, ended.trail);
    return ended.result;
  }

  private async run(incoming: Incoming, cancelled: AbortSignal): Promise<Ended> {
    const { store, recordTools, browserCalls } = this.parts;
    const { agent, session, manner } = incoming;
    const call = parseCall(incoming.tool, incoming.args, grantOf(store, agent).tools, agent);
    store.noteUse(agent);
    if (call.tool === "mcp_status" && manner?.questions)
      return { result: await awaitAnswers(recordTools.approvals, incoming, manner.questions) };
    if (!isBrowserCall(call)) return { result: await runRecordTool(recordTools, incoming, call, cancelled) };

    const running = browserCalls.begin(incoming, cancelled);
    const caller = `${agent} ${session}`;
    return recordTools.sessions.during(incoming.sourceId, async () => {
      if (call.tool === "browser_batch") return { result: await this.runBatch(running, call, caller) };
      await this.batches.get(caller);
      if (call.tool === "browser_run") return { result: await this.admitRun(running, call, manner) };
      if (manner)
        return runProgramStep({ store, browserCalls, approvals: recordTools.approvals }, running, call, manner);
      const report = await browserCalls.act(running, call);
      return { result: await browserCalls.conclude(running, report, call), trail: report };
    });
  }

  /** A program runs in the connector. The desktop only records that it begins, and asks the owner where they want that. */
  private async admitRun(running: Running, call: ToolCall<"browser_run">, manner?: StepManner): Promise<ToolResult> {
    if (!manner)
      throw new BridgeError(
        "unknown-tool",
        "browser_run belongs to the connector, so that no program runs on the owner's desktop.",
        "Connect through pikobot mcp stdio, or use browser_batch.",
      );
    checkWanted(this.parts.store, running.agent, running.cancelled);
    await this.parts.browserCalls.approve(running, call);
    return textResult(running.sourceId, "");
  }

  private async runBatch(running: Running, call: ToolCall<"browser_batch">, caller: string): Promise<ToolResult> {
    const { browserCalls } = this.parts;
    const steps = parseSteps(call.args.actions);
    const [earlier, over] = [this.batches.get(caller), deferred()];
    this.batches.set(caller, over.promise);
    try {
      await earlier;
      await browserCalls.approve(running, call);
      const answer = await new Batch(
        { ...this.parts, audit: this.audit },
        { ...running, onSent: over.resolve },
        steps,
        call.args.tab,
      ).run();
      return await browserCalls.conclude(running, answer, steps.at(-1));
    } finally {
      over.resolve();
      browserCalls.endBatch(running.sourceId);
      if (this.batches.get(caller) === over.promise) this.batches.delete(caller);
    }
  }
}
