import { LRUCache } from "lru-cache";
import { BridgeError } from "../../errors.ts";
import { maskCards } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { oneLine } from "../../text.ts";
import type { ToolCall } from "../../tools/table.ts";
import { LATE, Queue, within } from "../../waiting.ts";
import type { Approvals } from "../owner/approvals.ts";
import type { Store } from "../state/store.ts";
import type { Caller } from "./compose.ts";
import { checkWanted } from "./permission.ts";

const APPROVAL_MS = 30_000;

/** Holds the calls of the tools in `confirmTools` until the owner agrees. */
export class ToolApprovals {
  private readonly awaited = new LRUCache<string, ReturnType<Approvals["ask"]>>({ max: 100 });
  private readonly queues = new Map<string, Queue>();

  constructor(
    private readonly store: Store,
    private readonly approvals: Approvals,
  ) {}

  /** Throws unless the call may run. An agent's calls stay in order behind one that waits. */
  async check(caller: Caller, call: ToolCall, names: string[] | undefined, deadline: number): Promise<void> {
    if (!this.store.settings.confirmTools.length) return;
    const queue = this.queues.get(caller.agent) ?? new Queue();
    this.queues.set(caller.agent, queue);
    await queue.run(() => this.ask(caller, call, names, deadline));
  }

  private async ask(
    { agent, sourceId, manner }: Caller,
    { tool, args }: ToolCall,
    names: string[] | undefined,
    deadline: number,
  ): Promise<void> {
    const { approvals, store } = this;
    // Turning a page is a click, and a run does all that a batch does.
    const uses = [
      tool,
      tool === "browser_extract" && Object(args).next ? "browser_click" : tool === "browser_run" && "browser_batch",
    ];
    if (!store.settings.confirmTools.some((name) => uses.includes(name))) return;
    checkWanted(store, agent);
    const shown = Object.entries({ ...args, ...(names && { files: names }) });
    const fields = shown.map(([name, value]): [string, string] => [
      name,
      oneLine(maskCards(maskUrls(typeof value === "string" ? value : JSON.stringify(value)))),
    ]);
    // A program's step waits for the owner for as long as they have, and then comes again.
    const key = manner && tool !== "browser_run" ? JSON.stringify([agent, manner.run, tool, fields]) : undefined;
    const asked = (key && this.awaited.get(key)) || approvals.ask(agent, sourceId, { kind: "tool", tool, fields });
    const answer = await within(Math.min(APPROVAL_MS, deadline - performance.now() - 10_000), asked);
    if (key) this.awaited.set(key, answer === LATE ? asked : undefined);
    if (answer === "approved") return;
    if (!key) approvals.withdraw((one) => one === sourceId);
    checkWanted(store, agent);
    throw new BridgeError(
      "approval-needed",
      `The owner ${answer === "denied" ? "did not approve" : "has not approved"} this use of ${tool}.`,
      "Ask them before trying again.",
    );
  }
}
