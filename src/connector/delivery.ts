import type { Socket } from "node:net";
import { ignore } from "../errors.ts";
import { type ConnectorRequest, fateSchema, HEARTBEAT_MS } from "../protocol/connector.ts";
import { failure, type ToolResult, uncertain } from "../protocol/result.ts";
import { LATE, sleep, within } from "../waiting.ts";
import { type BridgeClient, Refused } from "./bridge-client.ts";

type Call = Extract<ConnectorRequest, { op: "call" }>;

/** Every call answers within 50 s. */
const CALL_MS = 44_000;
/** How long to keep asking a desktop that has gone silent in the middle of a call. */
const SILENCE_MS = 30_000;
const ASK_AGAIN_MS = 200;

/** What became of a call. Undefined while it runs. Asking about one that has not arrived cancels it for good. */
export async function askFate(client: BridgeClient, sourceId: string, lease: string): Promise<ToolResult | undefined> {
  return fateSchema.parse(await client.ask({ op: "outcome", sourceId, lease })).result;
}

/** Sends a call once. If its answer does not come, asks what became of it, and never sends it again. */
export async function deliver(
  client: BridgeClient,
  socket: Socket,
  call: Call,
  startedAt: number,
  cancelled?: AbortSignal,
): Promise<ToolResult> {
  const { sourceId, lease } = call;
  const abandon = new AbortController();
  const cancel = () => client.ask({ op: "cancel", sourceId }, AbortSignal.timeout(SILENCE_MS)).catch(ignore);
  cancelled?.addEventListener("abort", cancel);
  let broken = false;
  const answer = client.ask(call, abandon.signal, socket).then(
    (body) => fateSchema.safeParse(body).data?.result,
    (error) => (error instanceof Refused && error.code !== "failed" ? failure(sourceId, "not-sent", error) : undefined),
  );
  answer.then(() => (broken = true));
  try {
    const prompt = await within(HEARTBEAT_MS * 1.5, answer);
    if (prompt && prompt !== LATE) return prompt;
    for (let heardAt = performance.now(); performance.now() < Math.min(startedAt + CALL_MS, heardAt + SILENCE_MS); ) {
      const fate = await askFate(client, sourceId, lease).catch((error) => (error instanceof Refused ? error : LATE));
      if (fate instanceof Refused && broken) break;
      if (fate && fate !== LATE && !(fate instanceof Refused)) return fate;
      if (fate !== LATE) heardAt = performance.now();
      const late = broken
        ? await sleep(ASK_AGAIN_MS)
        : await within(fate === LATE ? ASK_AGAIN_MS : HEARTBEAT_MS, answer);
      if (late && late !== LATE) return late;
    }
    return (
      (broken && (await answer)) ||
      failure(
        sourceId,
        "uncertain",
        uncertain("The link to the desktop was lost during the call. receipts_list will show how it ended."),
      )
    );
  } finally {
    cancelled?.removeEventListener("abort", cancel);
    if (!broken) abandon.abort();
  }
}
