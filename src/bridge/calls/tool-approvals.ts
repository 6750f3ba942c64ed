import { BridgeError } from "../../errors.ts";
import { maskCards } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { oneLine } from "../../text.ts";
import type { ToolCall } from "../../tools/table.ts";
import { Queue, within } from "../../waiting.ts";
import type { Approvals } from "../owner/approvals.ts";
import type { Store } from "../state/store.ts";
import type { Caller } from "./compose.ts";
import { checkWanted } from "./permission.ts";

const APPROVAL_MS = 30_000;

/** Holds the calls of the tools in `confirmTools` until the owner agrees. */
export class ToolApprovals {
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
    { agent, sourceId }: Caller,
    { tool, args }: ToolCall,
    names: string[] | undefined,
    deadline: number,
  ): Promise<void> {
    const { approvals, store } = this;
    // Turning a page is a click.
    const uses = tool === "browser_extract" && "next" in args ? [tool, "browser_click"] : [tool];
    if (!store.settings.confirmTools.some((name) => uses.includes(name))) return;
    checkWanted(store, agent);
    const shown = Object.entries({ ...args, ...(names && { files: names }) });
    const fields = shown.map(([name, value]): [string, string] => [
      name,
      oneLine(maskCards(maskUrls(typeof value === "string" ? value : JSON.stringify(value)))),
    ]);
    const answer = await within(
      Math.min(APPROVAL_MS, deadline - performance.now() - 10_000),
      approvals.ask(agent, sourceId, { kind: "tool", tool, fields }),
    );
    if (answer === "approved") return;
    approvals.withdraw((key) => key === sourceId);
    checkWanted(store, agent);
    throw new BridgeError(
      "approval-needed",
      `The owner ${answer === "denied" ? "did not approve" : "has not approved"} this use of ${tool}.`,
      "Ask them before trying again.",
    );
  }
}
