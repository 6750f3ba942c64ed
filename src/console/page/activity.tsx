import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ignore } from "../../errors.ts";
import { BREAK_MS, counted, isStep, tell } from "../../protocol/audit-text.ts";
import type { AuditEntry, RunTotals } from "../../protocol/owner.ts";
import { address, setFilters } from "./address.ts";
import { useAuditSearch } from "./audit-search.ts";
import { options, type ViewProps } from "./controls.tsx";
import { request } from "./session.ts";
import { useShared } from "./shared-value.ts";
import { type Run, runsOf } from "./story.ts";
import { clock } from "./time.tsx";

const KINDS: Record<string, Record<string, string>> = {
  Everything: { without: "call" },
  Writes: { events: "write,answer,approval,sign-in" },
  Calls: { events: "result,refusal,failure" },
  Pages: { events: "page,first-visit" },
  Files: { events: "file,import" },
  Refusals: { events: "refusal" },
  Failures: { events: "failure" },
  Owner: { by: "owner" },
};

const day = (time: string): string => new Date(time).toLocaleDateString([], { dateStyle: "medium" });

/** A `datetime-local` field's minute, from its start or to its end. */
function instant(local: string, ms = 0): string {
  const time = new Date(Date.parse(local) + ms);
  return time.getFullYear() > 1000 && time.getFullYear() < 10_000 ? time.toISOString() : "";
}

function Line({ entry, after }: { entry: AuditEntry; after?: AuditEntry }): JSX.Element {
  const { what, where, tone = "", badge } = tell(entry);
  const repeats = !/write|bad/.test(tone) && entry.tool !== undefined && where === after?.url;
  return (
    <li class={tone}>
      <time dateTime={entry.time}>{clock(entry.time)}</time>
      <span class="grow">
        {what}
        {where && !repeats && <small>{where}</small>}
      </span>
      {badge && <span class={`badge ${tone}`}>{badge}</span>}
    </li>
  );
}

/** `earlier` is the last run among the lines that are not loaded, of which this may be the rest. */
function Story({ run: { agent, entries }, earlier }: { run: Run; earlier?: RunTotals }): JSX.Element {
  const times = entries.map(({ time }) => time).sort();
  const start = earlier && Date.parse(times[0] ?? "") - Date.parse(earlier.until) <= BREAK_MS ? earlier : undefined;
  const days = [...new Set([start?.since ?? times[0] ?? "", times.at(-1) ?? ""].map(day))].join(" to ");
  const steps = entries.filter(isStep).length + (start?.steps ?? 0);
  const writes = entries.filter(({ event }) => event === "write").length + (start?.writes ?? 0);
  return (
    <section class="run">
      <h3>
        {agent ?? "You"}{" "}
        <span class="quiet">{[days, steps && counted(steps, "step")].filter(Boolean).join(" · ")}</span>{" "}
        {writes > 0 && <span class="badge write">{counted(writes, "write")}</span>}
      </h3>
      <ol class="rows">
        {entries.map((entry, at) => (
          <Line key={entry.seq} entry={entry} after={entries[at - 1]} />
        ))}
      </ol>
    </section>
  );
}

/** The agents that the log knows, which include those that have been revoked. */
function useLoggedAgents(): string[] {
  const [names, setNames] = useState<string[]>([]);
  useEffect(() => {
    request("/api/audit/runs")
      .then((response): Promise<RunTotals[]> => response.json())
      .then((runs) => setNames(runs.flatMap(({ agent }) => agent ?? [])), ignore);
  }, []);
  return names;
}

export function Activity({ state }: ViewProps): JSX.Element {
  const given = Object.fromEntries(new URLSearchParams(useShared(address).query));
  const filter = { agent: "", kind: "", words: "", since: "", until: "", ...given };
  const { agent, words, since, until } = filter;
  const kind = Object.hasOwn(KINDS, filter.kind) ? filter.kind : "Everything";
  const agents = new Set([...state.agents.map(({ name }) => name), ...useLoggedAgents(), agent]);
  const query = new URLSearchParams({
    ...KINDS[kind],
    agent,
    words,
    since: instant(since),
    until: instant(until, 59_999),
  });
  const { entries, hasOlder, earlier, problem, loadOlder } = useAuditSearch(
    String(query),
    state.lastSeq,
    state.revision,
  );
  const change = (name: keyof typeof filter) => (event: Event) =>
    setFilters({ ...filter, [name]: (event.target as HTMLInputElement).value });
  const runs = runsOf(entries ?? []);
  const before = (run: Run) =>
    run === runs.findLast((one) => one.agent === run.agent)
      ? earlier?.find((one) => one.agent === run.agent)
      : undefined;
  return (
    <section class="card">
      <h2>Activity</h2>
      <div class="actions">
        <select aria-label="Agent" value={agent} data-instant onChange={change("agent")}>
          <option value="">All agents</option>
          {options([...agents].filter(Boolean))}
        </select>
        <select aria-label="Kind" value={kind} data-instant onChange={change("kind")}>
          {options(Object.keys(KINDS))}
        </select>
        <input
          type="search"
          aria-label="Site or words"
          placeholder="Site or words"
          value={words}
          maxLength={300}
          onInput={change("words")}
        />
      </div>
      <div class="actions">
        <label class="field">
          From
          <input type="datetime-local" defaultValue={since} onInput={change("since")} />
        </label>
        <label class="field">
          Until
          <input type="datetime-local" defaultValue={until} onInput={change("until")} />
        </label>
      </div>
      {problem && (
        <p class="banner bad" role="alert">
          The log could not be searched. {problem}
        </p>
      )}
      {runs.map((run) => (
        <Story key={run.entries[0]?.seq} run={run} earlier={before(run)} />
      ))}
      {hasOlder && (
        <div class="actions">
          <button type="button" data-instant onClick={loadOlder}>
            Show older
          </button>
        </div>
      )}
      {!entries?.length && !problem && <p class="empty">{entries ? "Nothing in the log matches." : "Searching…"}</p>}
    </section>
  );
}
