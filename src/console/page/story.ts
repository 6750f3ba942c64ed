import { actorOf, BREAK_MS } from "../../protocol/audit-text.ts";
import type { AuditEntry } from "../../protocol/owner.ts";

const LONGEST_CALL_MS = 50_000;

/** What one agent did at a stretch, or what the owner did, oldest first. */
export interface Run {
  agent?: string;
  entries: AuditEntry[];
}

function isEffect(entry: AuditEntry, step: AuditEntry): boolean {
  if (entry.sourceId) return entry.sourceId === step.sourceId;
  return (
    /^(page|refusal|approval)$/.test(entry.event) && Date.parse(step.time) - Date.parse(entry.time) < LONGEST_CALL_MS
  );
}

/** The log has a step's line after all that the step set off. A story has it before. */
function causesFirst(entries: AuditEntry[]): AuditEntry[] {
  const told: AuditEntry[] = [];
  let since: AuditEntry[] = [];
  for (const entry of entries) {
    if (!entry.tool) {
      since.push(entry);
      continue;
    }
    const first = since.findIndex((other) => isEffect(other, entry));
    since.splice(first < 0 ? since.length : first, 0, { ...entry, time: (since[first] ?? entry).time });
    told.push(...since);
    since = [];
  }
  return [...told, ...since];
}

/** A page's line says nothing beside another line about the same address. */
const addsSomething = ({ event, url }: AuditEntry, at: number, all: AuditEntry[]): boolean =>
  event !== "page" || ![all[at - 1], all[at + 1]].some((other) => other?.url === url && other?.event !== "page");

/** A site's answer is told on the line of its write. */
function withAnswers(entries: AuditEntry[]): AuditEntry[] {
  const answers = new Map(entries.map(({ of, outcome }) => [of, outcome]));
  const loaded = new Set(entries.map(({ seq }) => seq));
  return entries
    .filter(({ of }) => !loaded.has(of ?? 0))
    .map((entry) => (answers.has(entry.seq) ? { ...entry, outcome: answers.get(entry.seq) } : entry));
}

/** Newest run first. */
export function runsOf(entries: AuditEntry[]): Run[] {
  const runs: Run[] = [];
  const latest = new Map<string | undefined, Run>();
  for (const entry of withAnswers(entries)) {
    // The steps of a batch have lines of their own.
    if (entry.tool === "browser_batch" && entry.event === "result") continue;
    const [agent, { time }] = [actorOf(entry), entry];
    const last = latest.get(agent)?.entries.at(-1);
    if (!last || Date.parse(time) - Date.parse(last.time) > BREAK_MS) {
      const run = { agent, entries: [] };
      runs.push(run);
      latest.set(agent, run);
    }
    latest.get(agent)?.entries.push(entry);
  }
  return runs
    .sort((a, b) => (b.entries.at(-1)?.seq ?? 0) - (a.entries.at(-1)?.seq ?? 0))
    .map((run) => ({ ...run, entries: causesFirst(run.entries).filter(addsSomething) }));
}
