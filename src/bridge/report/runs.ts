import { actorOf, BREAK_MS, isStep } from "../../protocol/audit-text.ts";
import type { AuditEntry, RunTotals } from "../../protocol/owner.ts";

/** The totals of the run in which each agent, and the owner, was last. */
export function lastRuns(entries: AuditEntry[]): RunTotals[] {
  const runs = new Map<string | undefined, RunTotals>();
  for (const entry of entries) {
    const [agent, { time }] = [actorOf(entry), entry];
    const last = runs.get(agent);
    const goesOn = last && Date.parse(time) - Date.parse(last.until) <= BREAK_MS;
    const run = goesOn ? last : { agent, since: time, until: time, steps: 0, writes: 0 };
    run.until = time;
    run.steps += Number(isStep(entry));
    run.writes += Number(entry.event === "write");
    runs.set(agent, run);
  }
  return [...runs.values()];
}
