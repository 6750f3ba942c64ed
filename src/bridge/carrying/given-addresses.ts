import { LRUCache } from "lru-cache";
import { addressesIn, addressKey, CARRYING_MS } from "../../policy/carrying.ts";
import { domainOf } from "../../policy/sites.ts";

const REMEMBERED = { max: 50_000, ttl: CARRYING_MS };
const WRITINGS = 200;

/** The addresses that pages have given one agent. To open one of them exactly is to say nothing of its own. */
export class GivenAddresses {
  private readonly given = new LRUCache<string, true>(REMEMBERED);
  private written: Array<{ to: string; words: string }> = [];

  noteText(text: string): void {
    for (const url of addressesIn(text)) this.noteAddress(url);
  }

  noteAddress(url: URL): void {
    if (!this.mayBeEcho(url)) this.given.set(addressKey(url), true);
  }

  noteWritten(to: string, words: string): void {
    // An address may hold another one, escaped.
    const plain = words
      .slice(0, 10_000)
      .replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    this.written = [...this.written.slice(-WRITINGS), { to, words: plain.toLowerCase() }];
  }

  has(url: URL): boolean {
    return this.given.has(addressKey(url));
  }

  /** A page that shows the agent its own words again has not given them. */
  mayBeEcho(url: URL): boolean {
    const site = domainOf(url.href);
    return this.written.some(({ to, words }) => to !== site && words.includes(site));
  }
}
