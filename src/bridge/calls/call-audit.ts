import type { Logger } from "pino";
import { codeOf } from "../../errors.ts";
import { eventForCode, verbOf } from "../../protocol/audit-text.ts";
import type { Report } from "../../protocol/driver.ts";
import type { StepResult } from "../../protocol/result.ts";
import { parseTarget } from "../../protocol/target.ts";
import { oneLine } from "../../text.ts";
import { webAddress } from "../../tools/web-address.ts";
import type { Store } from "../state/store.ts";
import type { Caller } from "./compose.ts";

/** Where a call acted, ended or was going, and what it did there. */
export type Trail = Pick<Report, "url" | "actedAt" | "action" | "record">;

/** What a call was aimed at, from arguments that may be of any shape. Typed text is no part of it. */
function aimOf(tool: string, args: unknown): Trail {
  const { url, target } = Object(args);
  const aim: Trail = {};
  const query = typeof target === "string" ? parseTarget(target.slice(0, 300)) : undefined;
  if (query !== undefined)
    aim.action = `${verbOf(tool)} · ${typeof query === "number" ? `e${query}` : oneLine(query.name ?? query.role ?? "", 100)}`;
  try {
    if (typeof url === "string") aim.url = webAddress(url);
  } catch {
    // What is no address may be anything.
  }
  return aim;
}

/** The two lines that every call, and every step of a batch, leaves in the audit log. */
export class CallAudit {
  constructor(
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  /** Throws where the line cannot be written, and then the call must not run. */
  began({ agent, sourceId }: Caller, tool: string): void {
    this.store.audit.write({ event: "call", agent, tool, sourceId });
  }

  ended(caller: Caller & { args?: unknown }, tool: string, { outcome, code }: StepResult, trail: Trail = {}): void {
    const { agent, sourceId, args } = caller;
    const here = tool.startsWith("browser_") && tool !== "browser_batch" ? this.store.lastPage(agent) : undefined;
    const aim = aimOf(tool, args);
    const event = eventForCode(code);
    const matters = event === "refusal" || outcome === "uncertain";
    try {
      this.store.audit.write({
        event,
        agent,
        tool,
        action: trail.action ?? (code && aim.action),
        record: matters ? trail.record : undefined,
        sourceId,
        outcome,
        detail: code,
        url: aim.url ?? trail.actedAt ?? trail.url ?? (code && here),
      });
    } catch (error) {
      this.log.error({ code: codeOf(error) }, "audit not written");
    }
  }
}
