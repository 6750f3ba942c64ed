import dns from "node:dns/promises";
import { LRUCache } from "lru-cache";
import { Emitter } from "../../events.ts";
import type { Resolved } from "../../policy/sites.ts";
import { within } from "../../waiting.ts";

const FRESH_MS = 60_000;
/** A request waits this long for its name. After that it is refused, since the name may be a private one. */
const LOOKUP_MS = 8000;
/** A resolver that fails as soon as this has none to ask, as on a desktop that only has a proxy. */
const PROMPT_MS = 1500;
const REMEMBERED = { max: 2000 };

interface Lookup {
  until: number;
  done?: Promise<unknown>;
  resolved: Resolved;
}

/** What names stand for. Chrome resolves them itself, so this is a second opinion, corrected by who really answered. */
export class Hosts extends Emitter<{ changed: [host: string, resolved: Resolved, until: number] }> {
  private readonly lookups = new LRUCache<string, Lookup>(REMEMBERED);
  private readonly answered = new LRUCache<string, { until: number; address: string }>(REMEMBERED);

  known(host: string): Resolved {
    const [resolved = [], answer] = [this.lookups.get(host)?.resolved, this.answered.get(host)];
    return answer && resolved !== "unresolved" ? [...resolved, answer.address] : resolved;
  }

  async resolve(host: string): Promise<void> {
    const before = this.lookups.get(host);
    if (before && before.until > Date.now()) return void (await before.done);
    const startedAt = Date.now();
    const lookup: Lookup = { until: startedAt + FRESH_MS, resolved: before?.resolved ?? "unresolved" };
    const answer = dns.lookup(host, { all: true }).then(
      (found) => (lookup.resolved = found.map(({ address }) => address)),
      ({ code }) => {
        if (code === "ENOTFOUND" || Date.now() < startedAt + PROMPT_MS) lookup.resolved = [];
        else lookup.until = 0;
      },
    );
    lookup.done = within(LOOKUP_MS, answer);
    this.lookups.set(host, lookup);
    await lookup.done;
    this.emit("changed", host, this.known(host), lookup.until);
  }

  /** Tells again what is known of a name. One that was never looked up is fresh for no time at all. */
  announce(host: string): void {
    this.emit("changed", host, this.known(host), this.lookups.get(host)?.until ?? 0);
  }

  /** A name that once answered from a private address is refused until the next attempt is due. */
  forgetOldAnswer(host: string): void {
    if ((this.answered.get(host)?.until ?? Number.POSITIVE_INFINITY) < Date.now()) this.answered.delete(host);
  }

  noteAnswer(host: string, address: string): void {
    const isNews = this.answered.get(host)?.address !== address;
    this.answered.set(host, { until: Date.now() + FRESH_MS, address });
    if (isNews) this.announce(host);
  }
}
