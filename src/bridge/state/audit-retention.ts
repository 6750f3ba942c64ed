import type { AuditEntry } from "../../protocol/owner.ts";
import { parseLine } from "./audit-lines.ts";

/** The bulk of the log, which goes when its file is rotated away. */
const PASSING = new Set(["call", "result", "refusal", "failure", "page", "import"]);
/** How many lines of one kind an agent keeps of each hour, however full the archive is. */
const SURE_OF_AN_HOUR = 200;

interface Kept {
  line: string;
  entry: AuditEntry;
  /** Its place among the lines of the same agent, kind and hour. */
  rank: number;
}

const isOwners = ({ by, agent }: AuditEntry): boolean => by === "owner" || agent === undefined;

/**
 * The lines that outlive rotation, within `limit` bytes. The busiest hours lose their last lines first, so a flood
 * pushes out only itself. Then the oldest lines go, and the owner's own last of all.
 */
export function retain(lines: string[], limit: number): string[] {
  const counts = new Map<string, number>();
  const kept: Kept[] = [];
  let bytes = 0;
  for (const line of lines) {
    const entry = parseLine(line);
    // A crash during a rotation offers the same lines again.
    if (!entry || PASSING.has(entry.event) || entry.seq <= (kept.at(-1)?.entry.seq ?? 0)) continue;
    const kind = [entry.agent, entry.event, entry.outcome, entry.time.slice(0, 13)].join(" ");
    const rank = isOwners(entry) ? 0 : (counts.get(kind) ?? 0) + 1;
    if (rank) counts.set(kind, rank);
    kept.push({ line, entry, rank });
    bytes += Buffer.byteLength(line) + 1;
  }
  const weight = ({ rank }: Kept) => (rank > SURE_OF_AN_HOUR ? rank : Math.min(rank, 1));
  const dropped = new Set<Kept>();
  for (const one of bytes > limit ? kept.toSorted((a, b) => weight(b) - weight(a)) : []) {
    if (bytes <= limit) break;
    dropped.add(one);
    bytes -= Buffer.byteLength(one.line) + 1;
  }
  return kept.filter((one) => !dropped.has(one)).map(({ line }) => line);
}
