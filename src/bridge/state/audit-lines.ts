import { createHash } from "node:crypto";
import path from "node:path";
import { hostMatch, placeOf } from "../../policy/match.ts";
import { siteUrl } from "../../policy/sites.ts";
import { actorOf, eventOf, tell } from "../../protocol/audit-text.ts";
import type { AuditEntry, AuditFilter } from "../../protocol/owner.ts";
import { LineLog } from "../../vault/line-log.ts";

export const chained = (previous: string, body: string): string =>
  createHash("sha256").update(previous).update(body).digest("hex").slice(0, 32);

export function parseLine(line = ""): AuditEntry | undefined {
  try {
    const entry = JSON.parse(line.trim());
    return typeof entry.seq === "number" && typeof entry.hash === "string" ? entry : undefined;
  } catch {
    return undefined;
  }
}

/** Follows the chain through `files`, which must begin by `first` and hold `hash` at `last`. */
export function checkChain(
  files: string[],
  ends?: { first: number; last: number; hash: string },
): { lines: number; last: number; fault?: string } {
  let [lines, last, hash] = [0, 0, ""];
  for (const file of files)
    for (const [index, line] of LineLog.lines(file).entries()) {
      const fault = (what: string) => ({ lines, last, fault: `${path.basename(file)}, line ${index + 1}: ${what}` });
      const [, body, own, after] = /^(.*),"hash":"(\w{32})"(?:,"after":"(\w*)")?\}$/s.exec(line.trim()) ?? [];
      const entry = parseLine(line);
      if (!entry || !own) return fault("it has been edited");
      if (lines ? entry.seq !== last + 1 : entry.seq > (ends?.first ?? 1))
        return fault("a line before it has been removed");
      if (chained(lines ? hash : (after ?? ""), `${body}}`) !== own || (entry.seq === ends?.last && own !== ends.hash))
        return fault("it has been edited");
      [lines, last, hash] = [lines + 1, entry.seq, own];
    }
  return { lines, last };
}

/** A word that reads as a host finds that host and those under it: `app.example` is not in `myapp.example`. */
function patternFor(word: string): RegExp {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(/^[\w-]+(\.[\w-]+)+(:\d+)?$/.test(word) ? `(?<![\\w-])${literal}(?!\\.?[\\w-])` : literal, "i");
}

/** The test of an entry against a filter. */
export function matcher({ agent, by, site, until, before, words = "", events, without }: AuditFilter) {
  const sought = words.split(/\s+/).filter(Boolean).map(patternFor);
  const verdicts = new Map<string, boolean>();
  const onSite = (url = "") => {
    const origin = url.split("/", 3).join("/");
    if (!verdicts.has(origin)) {
      const parsed = siteUrl(origin);
      verdicts.set(origin, parsed !== undefined && hostMatch(site ?? "", placeOf(parsed)) > 0);
    }
    return verdicts.get(origin);
  };
  const holdsWords = (entry: AuditEntry) => {
    const { agent, tool, action, outcome, url, from, detail } = entry;
    const { what, badge } = tell(entry);
    const text = [eventOf(entry), agent, tool, action, outcome, url, from, detail, what, badge].join(" ");
    return sought.every((word) => word.test(text));
  };
  return (entry: AuditEntry): boolean =>
    (before === undefined || entry.seq < before) &&
    (!agent || entry.agent === agent) &&
    (!by || !actorOf(entry)) &&
    (!until || entry.time <= until) &&
    (!events || events.includes(eventOf(entry))) &&
    !without?.includes(eventOf(entry)) &&
    (!site || onSite(entry.url) === true || onSite(entry.from) === true) &&
    (!sought.length || holdsWords(entry));
}
