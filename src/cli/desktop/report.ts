import { counted } from "../../protocol/audit-text.ts";
import {
  answersOf,
  type Group,
  labelOf,
  type OwnerReport,
  placeOf,
  recordsOf,
  type SiteReport,
  total,
  totalsOf,
} from "../../protocol/report.ts";
import { oneLine } from "../../text.ts";
import { desktopCommand, rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson, say } from "../terminal.ts";
import { pastTime } from "../values.ts";
import { asOwner } from "./as-owner.ts";

/** How many lines each part may take, so that all of them fit 40 lines of 120 characters. */
const LINES = { needs: 10, sites: 18, files: 4 };
const WIDTH = 119;

const localTime = (time: string): string => new Date(time).toLocaleString("sv").slice(0, 16);

/** The first of some parts that fit, with a line for the others. */
function fitted<Part>(parts: Part[], room: number, lines: (part: Part) => string[], rest: (left: Part[]) => string) {
  const shown = parts.length > room ? room - 1 : room;
  return [...parts.slice(0, shown).flatMap(lines), ...(parts.length > shown ? [rest(parts.slice(shown))] : [])];
}

/** The report as text. `unfolded` gives every line, and each step under its line. */
export function reportText(report: OwnerReport, unfolded = false): string {
  const room = (lines: number) => (unfolded ? Number.POSITIVE_INFINITY : lines);
  const fit = (text: string, width = WIDTH) => oneLine(text, room(width));
  const linesOf = (group: Group, before = "") => {
    const answers = answersOf(group) && `  -> ${fit(answersOf(group), 40)}`;
    const words = `${before}${group.what}${group.records.length ? `: ${recordsOf(group)}` : ""}`;
    const steps = (unfolded ? group.steps : []).map(({ time, what, record, url, answer }) =>
      oneLine(
        [localTime(time), what, record && `${answer ? "in " : ""}"${record}"`, url, answer].filter(Boolean).join(" "),
      ),
    );
    const line = `${String(group.count).padStart(6)}  ${fit(words, WIDTH - 8 - answers.length)}${answers}`;
    return [line, ...steps.map((step) => `          ${step}`)];
  };
  const others = (left: Group[]) =>
    `${String(total(left)).padStart(6)}  more, of ${counted(left.length, "other kind")}`;
  const part = <One extends Group>(title: string, groups: One[], lines: number, before: (one: One) => string) =>
    groups.length ? ["", title, ...fitted(groups, room(lines), (one) => linesOf(one, before(one)), others)] : [];

  // Each site that was changed gets its own line and one change at least. What is left goes to the busiest.
  const changed = report.sites.filter(({ changes }) => changes.length);
  const read = report.sites.filter(({ changes, site }) => !changes.length && site);
  const most = room(Math.floor(LINES.sites / 3));
  let spare = room(LINES.sites) - Math.min(changed.length, most) * 3;
  const siteLines = (site: SiteReport) => {
    const extra = Math.max(0, Math.min(spare, site.changes.length - 2));
    spare -= extra;
    return [
      fit(`${placeOf(site)}: ${totalsOf(site)}`),
      ...fitted(site.changes, 2 + extra, (one) => linesOf(one), others),
    ];
  };
  const otherSites = (left: SiteReport[]) =>
    fit(`${counted(total(left.flatMap(({ changes }) => changes)), "more change")}: ${left.map(placeOf).join(", ")}`);
  return [
    `${report.since ? `Since ${localTime(report.since)}` : "So far"}: ${report.headline.replace(" For you:", "\nFor you:")}`,
    ...part("Needs you", report.needs, LINES.needs, (need) => `${labelOf(need)}, ${placeOf(need)}: `),
    ...(changed.length || read.length ? [""] : []),
    ...fitted(changed, most, siteLines, otherSites),
    ...(read.length ? [fit(`No changes: ${read.map((site) => `${placeOf(site)} (${site.steps})`).join(", ")}`)] : []),
    ...part("Files", report.files, LINES.files, (group) => `${placeOf(group)}: `),
  ].join("\n");
}

export async function report({ options }: Invocation<{ since?: string; steps?: boolean }>): Promise<void> {
  const since = options.since && pastTime(options.since);
  const steps = options.steps ? Number.MAX_SAFE_INTEGER : undefined;
  await asOwner(options, async (owner) => {
    const made = await owner.report({ since, steps });
    if (options.json) return printJson(made);
    print(reportText(made, options.steps));
    if (made.steps && !options.steps)
      say(
        `\nEach one: ${desktopCommand(`report --steps --since ${made.since ?? new Date(0).toISOString().slice(0, 10)}`, rootPath(options))}`,
      );
    if (!since) await owner.markLooked({ lastSeq: made.lastSeq, until: made.until });
  });
}
