import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../errors.ts";
import { counted } from "../../protocol/audit-text.ts";
import {
  answersOf,
  type Group,
  labelOf,
  type OwnerReport,
  placeOf,
  recordsOf,
  type SiteReport,
  totalsOf,
} from "../../protocol/report.ts";
import { Queue, sleep } from "../../waiting.ts";
import { connection, post } from "./api.ts";
import { Action, Check, type ViewProps } from "./controls.tsx";
import { request, Unreachable } from "./session.ts";
import { SharedValue, useShared } from "./shared-value.ts";
import { clock } from "./time.tsx";

/** A busy agent has the log summed up no more often than this. */
const PAUSE_MS = 3000;

const latest = new SharedValue<{ report?: OwnerReport; problem?: string; failed?: boolean }>({});
const loads = new Queue();
let waiting = false;

async function load(): Promise<void> {
  try {
    latest.set({ report: await (await request("/api/report")).json() });
  } catch (error) {
    // The page's banner says that the bridge is away, and the report is asked for again once it is back.
    const problem = error instanceof Unreachable ? undefined : messageOf(error);
    latest.set({ report: latest.value.report, problem, failed: true });
  }
}

function loadSoon(): void {
  if (waiting) return;
  waiting = true;
  loads.run(async () => {
    waiting = false;
    await load();
    await sleep(PAUSE_MS);
  });
}

const activityOf = ({ agent, site }: Group | SiteReport): string =>
  `#activity?${new URLSearchParams({ agent, words: site })}`;

function Line({ group, label, place }: { group: Group; label?: string; place?: boolean }): JSX.Element {
  const [open, setOpen] = useState(false);
  const { what, count, steps } = group;
  return (
    <details class="line" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <b class="count">{count}</b>
        <span class="grow">
          {label && <span class="badge write">{label}</span>} {what}{" "}
          <span class="quiet">{[recordsOf(group), place && `(${placeOf(group)})`].filter(Boolean).join(" ")}</span>
        </span>
        <span class="quiet answers">{answersOf(group)}</span>
      </summary>
      {open && (
        <ol class="rows">
          {steps.map((step, at) => (
            <li key={at}>
              <time dateTime={step.time}>{clock(step.time)}</time>
              <span class="grow">
                {step.what} {step.record && <q>{step.record}</q>}
                <small>{step.url}</small>
              </span>
              {step.answer && <span class="badge">{step.answer}</span>}
            </li>
          ))}
          <li>
            <a href={activityOf(group)}>
              {steps.length < count ? `These are the newest ${steps.length}. See all` : "See every step"} in Activity
            </a>
          </li>
        </ol>
      )}
    </details>
  );
}

/** The first few of a list, and the others on request. */
function Few({ most, noun, children }: { most: number; noun?: string; children: ComponentChildren[] }): JSX.Element {
  const [all, setAll] = useState(false);
  const folded = !all && children.length > most + 1;
  return (
    <>
      {folded ? children.slice(0, most) : children}
      {folded && (
        <button type="button" class="more" data-instant onClick={() => setAll(true)}>
          Show {children.length - most} more {noun}
        </button>
      )}
    </>
  );
}

function Parts({ report: { needs, sites, files } }: { report: OwnerReport }): JSX.Element {
  const keyOf = (group: Group) => `${placeOf(group)} ${group.what}`;
  const changed = sites.filter(({ changes }) => changes.length);
  const read = sites.filter(({ changes, site }) => site && !changes.length);
  const heading = (site: SiteReport) => (
    <>
      <a href={activityOf(site)}>{placeOf(site)}</a> <span class="quiet">{totalsOf(site)}</span>
    </>
  );
  return (
    <>
      {needs.length > 0 && <h3>Needs you</h3>}
      <Few most={5}>
        {needs.map((need) => (
          <Line key={need.kind + keyOf(need)} group={need} label={labelOf(need)} place />
        ))}
      </Few>
      <Few most={2} noun="sites">
        {changed.map((site) => (
          <div key={placeOf(site)}>
            <h3>{heading(site)}</h3>
            <Few most={changed.length > 1 ? 2 : 6}>
              {site.changes.map((group) => (
                <Line key={group.what} group={group} />
              ))}
            </Few>
          </div>
        ))}
      </Few>
      {read.length > 0 && (
        <details>
          <summary>No changes on {counted(read.length, "site")}</summary>
          {read.map((site) => (
            <p key={placeOf(site)}>{heading(site)}</p>
          ))}
        </details>
      )}
      {files.length > 0 && (
        <h3>
          <a href="#files">Files</a>
        </h3>
      )}
      <Few most={2}>
        {files.map((group) => (
          <Line key={keyOf(group)} group={group} label={group.site} />
        ))}
      </Few>
    </>
  );
}

/** What the agents did since the owner last marked it as read. */
export function Report({ state }: ViewProps): JSX.Element {
  const { report, problem, failed } = useShared(latest);
  const { offline } = useShared(connection);
  useEffect(loadSoon, [state.lastSeq, failed && `${state.revision} ${offline}`]);
  const since = report?.since && new Date(report.since).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const markRead = async ({ lastSeq, until }: OwnerReport) =>
    (await post("/api/report/read", { lastSeq, until })) && load();
  return (
    <section class="card report" aria-label="Report">
      <fieldset class="heading" disabled={state.you.watchOnly}>
        <h2 class="grow">{since ? `Since ${since}` : "So far"}</h2>
        {report && report.steps > 0 && <Action run={() => markRead(report)}>Mark as read</Action>}
      </fieldset>
      <p>{problem ? `The report could not be made. ${problem}` : (report?.headline ?? "Reading the log…")}</p>
      {report && <Parts report={report} />}
      {state.phone && (
        <fieldset disabled={state.you.watchOnly}>
          <Check on={state.pushesReport} save={(on) => post("/api/report/push", { on })}>
            Push the headline to my phone when the agents fall quiet
          </Check>
        </fieldset>
      )}
    </section>
  );
}
