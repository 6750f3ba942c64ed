import { groupBy } from "../../group-by.ts";
import { domainOf } from "../../policy/sites.ts";
import { actorOf, capital, counted, eventOf, isStep, verbOf, wasTaken } from "../../protocol/audit-text.ts";
import type { AuditEntry } from "../../protocol/owner.ts";
import {
  type Group,
  NEEDS,
  type Need,
  type Occurrence,
  type OwnerReport,
  type SiteReport,
  total,
} from "../../protocol/report.ts";
import { A_FILE, type Change, changesIn, NOT_RECORDED } from "./changes.ts";

const RECORDS_NAMED = 3;
const STOPS_A_WRITE = /^(read-only|approval-needed|not-permitted|password-field|tool-off)$/;
const NO_ANSWER = "no answer";

type Kind = Need["kind"];
/** An occurrence, with what decides its group. */
export type Fact = Occurrence & { agent: string; site: string; kind?: Kind };

const hostOf = (url = ""): string => /^https?:\/\/([^/]+)/.exec(url)?.[1] ?? "";
const factOf = ({ seq, time, agent = "", url, from, record }: AuditEntry, rest: Partial<Fact> & { what: string }) =>
  ({ seq, time, agent, site: hostOf(from) || hostOf(url), url, record, ...rest }) satisfies Fact;

/** Facts are alike where their words differ only in numbers. The commonest come first. */
function grouped(facts: Fact[], listed: number): Group[] {
  const likeness = (what: string) => what.replace(/\d+/g, "#");
  const alike = groupBy(facts, ({ agent, site, what }) => [agent, site, likeness(what)].join("\n"));
  return [...alike.values()]
    .map((all) => {
      const [{ agent, site, what }] = all;
      const records = [...new Set(all.flatMap(({ record }) => record ?? []))];
      const answers: Record<string, number> = {};
      for (const { answer } of all) if (answer) answers[answer] = (answers[answer] ?? 0) + 1;
      return {
        agent,
        site,
        what: all.every((one) => one.what === what) ? what : likeness(what),
        count: all.length,
        records: records.slice(0, RECORDS_NAMED),
        recordCount: records.length,
        answers,
        steps: all.slice(Math.max(0, all.length - listed)).map(({ agent: _, site: __, kind: ___, ...step }) => step),
      };
    })
    .sort((a, b) => b.count - a.count);
}

/** A change ends as its worst write does. What it sent to other sites, as to a counter of clicks, counts only where that is all. */
function factOfChange({ first, what, page, writes }: Change): Fact {
  const own = writes.filter(({ url }) => domainOf(url) === domainOf(page));
  const doubtOf = (answer = ""): Kind | undefined =>
    /^4/.test(answer)
      ? "refused"
      : wasTaken(answer) || [A_FILE, NOT_RECORDED].includes(answer)
        ? undefined
        : "uncertain";
  const telling = own.length ? own : writes;
  const { url, answer } = telling.find((write) => doubtOf(write.answer)) ?? telling[0] ?? {};
  const elsewhere = own.length ? "" : `, to ${hostOf(url)}`;
  return factOf(first, { what: what + elsewhere, url, answer: answer ?? NO_ANSWER, kind: doubtOf(answer) });
}

/** What a line asks of the owner, other than by a change that was sent. */
function needIn(entry: AuditEntry): Fact | undefined {
  const { tool, action, outcome = "", detail = "" } = entry;
  const event = eventOf(entry);
  const need = (kind: Kind, what: string, answer?: string) => factOf(entry, { kind, what, answer });
  if (event === "approval") {
    if (/^(asked|approved)/.test(outcome)) return undefined;
    if (outcome.includes("uncertain")) return need("uncertain", action ?? capital(detail), "may have been sent");
    if (action) return need("refused", action, outcome);
    return outcome === "expired" ? need("unanswered", capital(detail)) : undefined;
  }
  if (!actorOf(entry)) return undefined;
  if (isStep(entry) && outcome === "uncertain")
    return need("uncertain", action ?? verbOf(tool ?? ""), "may have happened");
  // A step that was sent has a line of its own for each write that was stopped.
  const stopped = !tool || (outcome === "not-sent" && STOPS_A_WRITE.test(detail));
  if (event === "refusal" && action && stopped) return need("refused", action, detail);
  if (event === "routine" && outcome === "failed") return need("routine", "It stopped", detail);
  if (event === "sign-in" && /refused|unclear|failed/.test(outcome)) return need("login", capital(detail), outcome);
  if (event === "first-visit") return need("visit", detail);
  return event === "carried" ? need("carried", capital(detail), outcome) : undefined;
}

function filesIn(entries: AuditEntry[]): Fact[] {
  const places = new Map(entries.filter(isStep).map(({ sourceId, url }) => [sourceId, url]));
  return entries.flatMap((entry) => {
    const [, kind, name] =
      (entry.event === "file" && /^(download|upload), (.*?)(, [^,]*)?$/.exec(entry.detail ?? "")) || [];
    const url = hostOf(entry.url) ? entry.url : places.get(entry.sourceId);
    return kind && actorOf(entry) ? factOf({ ...entry, url }, { what: `${capital(kind)}ed`, record: name }) : [];
  });
}

function headlineOf({ steps, needs, sites, files }: Omit<OwnerReport, "headline" | "until" | "lastSeq">): string {
  const changes = total(sites.flatMap((site) => site.changes));
  const hosts = new Set(sites.map(({ site }) => site).filter(Boolean));
  const agents = new Set(sites.map(({ agent }) => agent));
  const done = `${counted(agents.size, "agent")} took ${counted(steps, "step")} on ${counted(hosts.size, "site")}: ${counted(changes, "change")} and ${counted(total(files), "file")}.`;
  const pressing = Object.entries(NEEDS).flatMap(([kind, [one, many]]) => {
    const count = total(needs.filter((need) => need.kind === kind));
    return count ? counted(count, one, many) : [];
  });
  return `${sites.length ? done : "The agents did nothing."} ${pressing.length ? `For you: ${pressing.join(", ")}.` : "Nothing needs you."}`;
}

/** Sums up some lines of the audit, with the questions that are open now. Each group lists `listed` steps at most. */
export function summarize(
  entries: AuditEntry[],
  questions: Fact[],
  listed: number,
): Omit<OwnerReport, "until" | "lastSeq"> {
  const changes = changesIn(entries).map(factOfChange);
  const pressing = [...questions, ...changes, ...entries.flatMap((entry) => needIn(entry) ?? [])];
  const needs = (Object.keys(NEEDS) as Kind[]).flatMap((kind) =>
    grouped(
      pressing.filter((fact) => fact.kind === kind),
      listed,
    ).map((group) => ({ kind, ...group })),
  );
  const bySite = new Map<string, SiteReport>();
  const siteFor = (agent: string, site: string): SiteReport => {
    const report = bySite.get(`${agent} ${site}`) ?? { agent, site, steps: 0, changes: [] };
    bySite.set(`${agent} ${site}`, report);
    return report;
  };
  const steps = entries.filter(isStep);
  for (const { agent = "", url } of steps) siteFor(agent, hostOf(url)).steps++;
  for (const group of grouped(changes, listed)) siteFor(group.agent, group.site).changes.push(group);
  const sites = [...bySite.values()].sort((a, b) => total(b.changes) - total(a.changes) || b.steps - a.steps);
  const parts = { steps: steps.length, needs, sites, files: grouped(filesIn(entries), listed) };
  return { headline: headlineOf(parts), ...parts };
}
