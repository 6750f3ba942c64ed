import { z } from "zod";
import { PROFILE_NAME } from "./profile.ts";
import { stepMannerSchema } from "./program.ts";
import { type Outcome, resultSchema, SOURCE_ID, type StepResult } from "./result.ts";

/** The connector's own requests: `POST /mcp` like any other, marked by this header. */
export const CONNECTOR_HEADER = "pikobot-link";
export const CHALLENGE_HEADER = "pikobot-challenge";
export const PROOF_HEADER = "pikobot-proof";
/** Sent with every answer. A call must bring a recent one, so that one which sat in a stale forward cannot run. */
export const LEASE_HEADER = "pikobot-lease";

export const LEASE_MS = 10_000;
export const HEARTBEAT_MS = 2_000;
export const BODY_LIMIT = 1024 * 1024;
/** As base64 in JSON this stays under the body limit. */
export const UPLOAD_CHUNK = 700 * 1024;

const sourceId = z.string().regex(SOURCE_ID);
/** Names one `mcp stdio` process, which has a current tab of its own. */
const session = z.string().max(64);
const lease = z.string().max(100);

export const connectorRequestSchema = z.discriminatedUnion("op", [
  z.object({ op: z.literal("hello"), session: session.optional() }),
  z.object({ op: z.literal("bye"), session }),
  z.object({
    op: z.literal("call"),
    sourceId,
    lease,
    session: session.optional(),
    /** An earlier call that is still unanswered. It travels on another connection, and must not be overtaken. */
    after: sourceId.optional(),
    manner: stepMannerSchema.optional(),
    tool: z.string(),
    args: z.unknown().optional(),
  }),
  z.object({ op: z.literal("outcome"), sourceId, lease }),
  z.object({ op: z.literal("cancel"), sourceId }),
  z.object({ op: z.literal("read"), sourceId, file: z.string(), offset: z.int().min(0) }),
  z.object({
    op: z.literal("upload"),
    upload: z.uuid(),
    name: z.string().min(1).max(255),
    bytes: z.int().min(0),
    offset: z.int().min(0),
    data: z.string(),
  }),
  z.object({
    op: z.literal("run-ended"),
    routine: z.boolean().optional(),
    sourceId,
    code: z
      .string()
      .regex(/^[\w-]{1,40}$/)
      .optional(),
  }),
  z.object({ op: z.literal("history"), withinMs: z.number() }),
  z.object({ op: z.literal("pause"), reason: z.string().max(500) }),
  z.object({ op: z.literal("resume"), note: z.string().max(2000).optional() }),
]);
export type ConnectorRequest = z.output<typeof connectorRequestSchema>;

export const helloSchema = z.object({
  agent: z.string(),
  profile: z.string().regex(PROFILE_NAME).optional(),
  tools: z.array(z.string()),
  paused: z.string().optional(),
});
export type Hello = z.output<typeof helloSchema>;

export const STEPS_REMEMBERED = 500;
/** An agent's recent steps, as a routine. */
export const historySchema = z.object({
  actions: z.array(z.object({ name: z.string(), input: z.record(z.string(), z.unknown()) })),
  /** What the last of them led to: the address's path where that changed, and words that were new on the page. */
  ending: z.object({ path: z.string().optional(), phrases: z.array(z.string()).optional() }).optional(),
});
export type History = z.output<typeof historySchema>;

/** `result` is absent while the call runs. */
export const fateSchema = z.object({ result: resultSchema.optional() });

export const refusalSchema = z.object({
  error: z.object({ message: z.string(), data: z.object({ code: z.string() }) }),
});

export interface ReceiptRow {
  sourceId: string;
  tool: string;
  time: string;
  outcome: Outcome;
  code?: string;
  files: Array<{ file: string }>;
  steps?: StepResult[];
}

/** Such as `steps 1-3 done, 4 uncertain, 5-9 not-sent`. */
export function describeSteps(steps: StepResult[]): string {
  const starts = steps.flatMap(({ outcome }, at) => (outcome === steps[at - 1]?.outcome ? [] : at));
  const range = (start: number, at: number) => {
    const end = starts[at + 1] ?? steps.length;
    return `${end > start + 1 ? `${start + 1}-` : ""}${end} ${steps[start]?.outcome}`;
  };
  return `steps ${starts.map(range).join(", ")}`;
}

/** One line for each call, as `receipts_list` shows them. */
export function listReceipts(rows: ReceiptRow[]): string {
  const line = ({ sourceId, time, tool, outcome, code, files, steps }: ReceiptRow): string =>
    [
      sourceId,
      time.replace(/\.\d+/, ""),
      tool,
      outcome,
      code && `error ${code}`,
      steps?.length && `(${describeSteps(steps)})`,
      ...files.map(({ file }) => file),
    ]
      .filter(Boolean)
      .join(" ");
  return rows.map(line).join("\n") || "No calls yet.";
}

export const RECEIPTS_LISTED = 20;
