import { readText } from "../../artifacts/text.ts";
import { BridgeError } from "../../errors.ts";
import { pauseOf } from "../../policy/pause.ts";
import { listReceipts } from "../../protocol/connector.ts";
import { excerptResult, type ToolResult, textResult } from "../../protocol/result.ts";
import { maskKnown } from "../../redact/mask.ts";
import type { Arguments, BrowserTool, ToolCall, ToolName } from "../../tools/table.ts";
import { deferred, within } from "../../waiting.ts";
import type { Carrying } from "../carrying/carrying.ts";
import type { Approvals } from "../owner/approvals.ts";
import type { HandoffParts } from "../owner/handoff.ts";
import { handOff } from "../owner/handoff.ts";
import type { ComposeParts } from "./compose.ts";
import { type Caller, compose } from "./compose.ts";
import type { Journal } from "./journal.ts";

const LONGEST_WAIT_S = 45;

export interface RecordToolParts extends ComposeParts, HandoffParts {
  approvals: Approvals;
  carrying: Carrying;
  journal: Journal;
  stopping: AbortSignal;
}

async function status(
  parts: RecordToolParts,
  caller: Caller,
  { waitSeconds = 0, sites }: Arguments<"mcp_status">,
  cancelled: AbortSignal,
): Promise<ToolResult> {
  const { store, inbox, approvals } = parts;
  const { agent } = caller;
  const named = sites && parts.carrying.askAhead(agent, sites);
  const questions = () => approvals.list().filter((approval) => approval.agent === agent).length;
  const asked = questions();
  const awaited = () => pauseOf(store.pauses, agent) || inbox.pending(agent).length || (asked && questions() >= asked);
  const over = deferred();
  const check = () =>
    (!awaited() || inbox.has(agent) || cancelled.aborted || parts.stopping.aborted || !store.activeGrant(agent)) &&
    over.resolve();
  const stops = [store.news.listen(check), inbox.changes.listen(check)];
  cancelled.addEventListener("abort", check);
  check();
  await within(Math.min(waitSeconds, LONGEST_WAIT_S) * 1000, over.promise);
  for (const stop of stops) stop();
  // Nobody would read this answer, so what has arrived is kept for the next.
  if (cancelled.aborted) throw new BridgeError("cancelled", "The wait was cancelled.");
  const pause = pauseOf(store.pauses, agent);
  const notes = [pause ? `paused: ${pause.reason}. Wait with waitSeconds.` : "Running."];
  if (store.config.name) notes.push(`This is the owner's "${store.config.name}" profile.`);
  if (named?.length === 0) notes.push("Those sites need no question.");
  if (questions()) notes.push(`${questions()} question(s) are waiting for the owner.`);
  return compose(parts, caller, { outcome: "done", notes, page: [] }, true);
}

/** The tools that read what the bridge holds, and make no browser call. */
export async function runRecordTool(
  parts: RecordToolParts,
  caller: Caller,
  call: ToolCall<Exclude<ToolName, BrowserTool>>,
  cancelled: AbortSignal,
): Promise<ToolResult> {
  const { sourceId, agent } = caller;
  switch (call.tool) {
    case "mcp_handoff":
      await handOff(parts, agent, call.args.reason);
      return textResult(
        sourceId,
        `paused: the desktop notifies the owner; tell them too if you can. Wait with mcp_status {waitSeconds: 45}.\nsourceId ${sourceId}`,
      );
    case "mcp_status":
      return status(parts, caller, call.args, cancelled);
    case "receipts_list":
      return textResult(sourceId, listReceipts(parts.journal.recent(agent, parts.store.activeGrant(agent)?.created)));
    case "mcp_artifact_read": {
      const artifact = parts.cache.find(agent, call.args.file, call.args.sourceId);
      const { remarks, nextOffset, ...excerpt } = await parts.cache.reading(artifact, () =>
        readText(artifact, call.args),
      );
      if (nextOffset === null && !call.args.fromOffset && !call.args.page) parts.cache.noteFetched(artifact);
      // A document is compressed, so the cache's search for the bridge's credentials did not see into it.
      const text = maskKnown(excerpt.text, parts.store.secrets());
      parts.carrying.noteResult(agent, artifact.info.page, text);
      return excerptResult(sourceId, text, nextOffset, remarks);
    }
    case "mcp_import":
      throw new BridgeError(
        "unknown-tool",
        "mcp_import belongs to the connector, which runs where the file should go.",
        "Connect through pikobot mcp stdio.",
      );
  }
}
