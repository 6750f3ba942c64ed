import { BridgeError } from "../../errors.ts";
import type { StepManner } from "../../protocol/program.ts";
import type { CallContext } from "../calls/call-context.ts";
import { isThere } from "../calls/resolve-target.ts";
import { RESERVE_MS, WRITE_MS } from "../wait/durations.ts";
import type { Acted } from "./acted.ts";
import { extractRows } from "./extract.ts";

/** What a program can ask of a tool in place of its usual answer. None of it does more than that tool would. */
const ASKS: Record<string, { tool: string; act(call: CallContext, args: never): Promise<Acted | undefined> }> = {
  has: {
    tool: "browser_get_text",
    async act(call, { target = "" }: { target?: string }) {
      call.facts.program = { has: await isThere(call, target) };
      return undefined;
    },
  },
  rows: { tool: "browser_extract", act: extractRows },
  answer: {
    tool: "browser_wait_for",
    async act(call) {
      const { held, limits } = call.tab;
      await call.until(
        () => !held.waiting || limits.paused || call.obstacle(),
        Math.min(WRITE_MS, call.remaining - RESERVE_MS * 2),
      );
      return { showing: "nothing" };
    },
  },
};

export function askedBy({ asks }: StepManner, tool: string): (typeof ASKS)[string]["act"] | undefined {
  const asked = ASKS[asks ?? ""];
  if (asked && asked.tool !== tool) throw new BridgeError("bad-arguments", `${tool} cannot be asked for that.`);
  return asked?.act;
}
