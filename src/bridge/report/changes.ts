import { actorOf, isStep, verbOf } from "../../protocol/audit-text.ts";
import type { AuditEntry } from "../../protocol/owner.ts";

/** All the writes of one step. A click that sends three requests is one change. */
export interface Change {
  first: AuditEntry;
  what: string;
  /** The page on which it was made. */
  page?: string;
  /** For each write, the site's status or why there is none. */
  writes: Array<{ url?: string; answer?: string }>;
}

/** The first release recorded no answers, and no action on a write's own line. */
export const NOT_RECORDED = "answer not recorded";
export const A_FILE = "a file";

/** The changes that agents made, in order. What a page sends by itself has no line in the audit. */
export function changesIn(entries: AuditEntry[]): Change[] {
  const changes = new Map<string, Change>();
  const writes = new Map<number, Change["writes"][number]>();
  /** By call: the line with which its latest step began, that step's end, and the writes that still lack a cause. */
  const calls = new Map<string | undefined, { began: number; ended?: AuditEntry; unnamed: Change[]; last?: Change }>();
  const name = (change: Change, { action, tool = "" }: AuditEntry) => (change.what = action ?? verbOf(tool));
  for (const entry of entries) {
    const { event, seq, sourceId, action, record, url, from, detail } = entry;
    if (event === "call") calls.set(sourceId, { began: seq, unnamed: [] });
    const answered = event === "answer" ? writes.get(entry.of ?? 0) : undefined;
    if (answered) answered.answer ??= entry.outcome;
    const call = calls.get(sourceId);
    if (call && isStep(entry)) {
      call.ended = entry;
      for (const change of call.unnamed.splice(0)) name(change, entry);
    }
    // The answer was a download, which the page itself never got.
    if (event === "file" && detail?.startsWith("download"))
      for (const write of call?.last?.writes ?? []) if (write.url === url) write.answer = A_FILE;
    if (event !== "write" || !actorOf(entry)) continue;

    const key = sourceId ? JSON.stringify([sourceId, call?.began, action, record]) : String(seq);
    const change = changes.get(key) ?? {
      first: entry,
      what: action ?? `Sent ${detail}`,
      page: from ?? url,
      writes: [],
    };
    changes.set(key, change);
    if (call) call.last = change;
    if (!action && call?.ended) name(change, call.ended);
    else if (!action) call?.unnamed.push(change);
    const write = { url, answer: from ? undefined : NOT_RECORDED };
    change.writes.push(write);
    writes.set(seq, write);
  }
  return [...changes.values()];
}
