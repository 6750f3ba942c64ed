import { useEffect, useMemo } from "preact/hooks";
import { messageOf } from "../../errors.ts";
import type { AuditEntry, RunTotals } from "../../protocol/owner.ts";
import { Queue, sleep } from "../../waiting.ts";
import { request } from "./session.ts";
import { SharedValue, useShared } from "./shared-value.ts";

const PAGE = 200;
/** Typing is over by then, and a busy agent causes no more requests than this allows. */
const PAUSE_MS = 250;

interface Found {
  /** Oldest first. Undefined until the first answer. */
  entries?: AuditEntry[];
  hasOlder?: boolean;
  /** The runs with which the older lines end. */
  earlier?: RunTotals[];
  problem?: string;
}

/** One search of the whole log, which takes in new lines as they come and older ones on request. */
class AuditSearch extends SharedValue<Found> {
  private readonly requests = new Queue();
  private searchedTo = 0;
  private wantedTo = 0;
  private over = false;

  constructor(private readonly query: string) {
    super({});
  }

  end(): void {
    this.over = true;
  }

  catchUp(lastSeq: number): void {
    this.wantedTo = lastSeq;
    this.change(async () => {
      if (this.value.entries && this.searchedTo === this.wantedTo) return this.value;
      await sleep(PAUSE_MS);
      const to = this.wantedTo;
      const newer = await this.fetch(`after=${this.searchedTo}&before=${to + 1}`);
      this.searchedTo = to;
      const { entries = [], hasOlder, earlier } = this.value;
      return newer.length === PAGE ? this.withEarlier(newer) : { entries: [...entries, ...newer], hasOlder, earlier };
    });
  }

  loadOlder(): Promise<void> {
    return this.change(async () => {
      const { entries = [] } = this.value;
      const older = await this.fetch(`before=${entries[0]?.seq}`);
      const all = [...older, ...entries];
      return older.length === PAGE ? this.withEarlier(all) : { entries: all };
    });
  }

  private async withEarlier(entries: AuditEntry[]): Promise<Found> {
    const earlier: RunTotals[] = await (
      await request(`/api/audit/runs?${this.query}&before=${entries[0]?.seq}`)
    ).json();
    return { entries, hasOlder: earlier.length > 0, earlier };
  }

  private async fetch(range: string): Promise<AuditEntry[]> {
    return this.over ? [] : (await request(`/api/audit?${this.query}&${range}&limit=${PAGE}`)).json();
  }

  private change(next: () => Promise<Found>): Promise<void> {
    return this.requests.run(async () =>
      this.set(await next().catch((error) => ({ ...this.value, problem: messageOf(error) }))),
    );
  }
}

export function useAuditSearch(
  query: string,
  lastSeq: number,
  revision: number,
): Found & { loadOlder(): Promise<void> } {
  const search = useMemo(() => new AuditSearch(query), [query]);
  useEffect(() => () => search.end(), [search]);
  // A new revision also repeats a request that has failed.
  useEffect(() => search.catchUp(lastSeq), [search, lastSeq, revision]);
  return { ...useShared(search), loadOlder: () => search.loadOlder() };
}
