import { groupBy } from "../group-by.ts";
import { shorten } from "../text.ts";
import { onlyTicked, tellsTime } from "./clock.ts";
import { describeMoves, type Pair } from "./moves.ts";
import type { SeenLines } from "./seen.ts";
import { REFS, type Shown } from "./shown.ts";

/** Pairs up, in order, the lines that `identity` finds equal and that have no partner yet. */
function pairUp(
  before: Shown[],
  after: Shown[],
  partners: Map<Shown, Shown>,
  identity: (line: Shown) => string | undefined,
): void {
  const taken = new Set(partners.values());
  const free = groupBy(
    before.filter((line) => !taken.has(line)),
    identity,
  );
  free.delete(undefined);
  for (const line of after) {
    const was = partners.has(line) ? undefined : free.get(identity(line))?.shift();
    if (was) partners.set(line, was);
  }
}

/** States that are told only while they hold. */
const PASSING = /^(disabled|invalid|selected|pressed|busy|current|on)\b/;
/** Of a line that is longer than this, only the parts that changed are given. */
const LONG_LINE = 100;

/** A long line, such as a toolbar, as its first part and the parts that differ. Each part ends in a ref. */
function changedParts(before: string, after: string): string[] {
  const partsOf = (text: string) => text.split(/(?<=\[e\d+\]) ?/);
  const [was, now] = [partsOf(before), partsOf(after)];
  const refOf = (part: string) => /\[e\d+\]$/.exec(part)?.[0];
  const kept = now.map((part, at) => (at === 0 || !was.includes(part) ? part : "…"));
  const gone = was.filter((part) => refOf(part) && !now.some((other) => refOf(other) === refOf(part)));
  const reordered = !gone.length && now.every((part) => was.includes(part));
  return [
    `~ ${reordered ? after : kept.filter((part, at) => part !== "…" || kept[at - 1] !== "…").join(" ")}`,
    ...gone.map((part) => `- ${part}`),
  ];
}

/** Each part of a line that the earlier line had too, after its earlier self. */
const partPairs = (before: Shown, after: Shown) =>
  (after.parts ?? []).flatMap((now) => {
    const was = before.parts?.find(({ key, role }) => key === now.key && role === now.role);
    return was ? [[was, now] as const] : [];
  });

function alteration(before: Shown, after: Shown): string[] {
  const { text } = after;
  if (!before.parts?.length && before.text.length <= 40) return [`~ ${before.text} → ${text}`];
  const pairs = partPairs(before, after);
  const lost = pairs.flatMap(([was, now]) =>
    (was.states ?? [])
      .flatMap((state) => PASSING.exec(state)?.[0] ?? [])
      .filter((state) => !now.states?.some((one) => one.startsWith(state))),
  );
  const [was, now] = (after.parts?.length === 1 && pairs[0]) || [];
  const renamed =
    was && now && was.name !== now.name && text.trim().startsWith(now.name) ? `${shorten(was.name, 40)} → ` : "";
  const [line = "", ...gone] =
    text.length > LONG_LINE && (after.parts?.length ?? 0) > 3
      ? changedParts(before.text, text)
      : [`~ ${renamed}${text}`];
  return [line + [...new Set(lost)].map((state) => ` (no longer ${state})`).join(""), ...gone];
}

/** A toggle may show its state by nothing but its icon or its class. */
function restyling(before: Shown, after: Shown): string[] {
  return partPairs(before, after).flatMap(([{ look: was }, { look: now, name }]) => {
    if (!was || !now) return [];
    const [gained, lost] = [now.filter((one) => !was.includes(one)), was.filter((one) => !now.includes(one))];
    const change = gained.length
      ? `now ${gained.slice(0, 2).join(" ")}`
      : lost.length && `no longer ${lost.slice(0, 2).join(" ")}`;
    return change ? `~ ${after.parts?.length === 1 ? after.text.trim() : name} (its look changed: ${change})` : [];
  });
}

/** Whether nothing differs but what has been seen to tick, and that only as time has passed. */
const hasTicked = (before: Shown, after: Shown, seconds: number): boolean =>
  after.steady !== undefined &&
  (before.steady ?? after.steady) === after.steady &&
  onlyTicked(before.text, after.text, seconds);

/** A menu or a dialog that has closed is one line. */
function removals(gone: Shown[], after: Shown[]): string[] {
  const open = new Set(after.map(({ popup }) => popup));
  return gone.flatMap((line) => {
    const all = line.popup && !open.has(line.popup) ? gone.filter(({ popup }) => popup === line.popup) : [];
    if (all.length < 3) return `- ${line.text}`;
    return all[0] === line
      ? `- ${shorten(line.text.replace(REFS, "").trim(), 50)} and the ${all.length - 1} lines with it`
      : [];
  });
}

export interface Circumstances {
  /** `key` and text of the lines that have only left the screen. */
  away?: ReadonlySet<string>;
  /** The time between the two views, in which a clock has moved on. */
  seconds?: number;
  /** What the caller has been given before. */
  seen?: SeenLines;
}

/** What changed between two views: `+` added, `-` gone, `~` altered, and what moved. */
export function diff(
  before: Shown[],
  after: Shown[],
  { away = new Set(), seconds = 0, seen }: Circumstances = {},
): string[] {
  const partners = new Map<Shown, Shown>();
  const refs = ({ text }: Shown) => text.match(REFS);
  // Of several equal lines, each is first taken for the one that was in its place.
  for (const [at, line] of after.entries())
    if (before[at]?.key === line.key && before[at].text === line.text) partners.set(line, before[at]);
  pairUp(before, after, partners, ({ key, text }) => `${key} ${text}`);
  pairUp(before, after, partners, ({ text }) => text);
  const present = before.filter(({ source }) => !away.has(source));
  pairUp(present, after, partners, (line) => refs(line)?.[0]);
  pairUp(present, after, partners, (line) => refs(line)?.at(-1));
  pairUp(present, after, partners, ({ key }) => key);
  // A clock that is redrawn is a new element each time.
  pairUp(present, after, partners, ({ text }) => (tellsTime(text) ? text.replace(/\d/g, "") : undefined));

  const places = new Map(before.map((line, at) => [line, at]));
  const pairs = after.flatMap((line, now): Pair[] => {
    const was = places.get(partners.get(line) as Shown);
    return was === undefined || !line.text.trim() ? [] : [{ was, now }];
  });
  const moves = describeMoves(after, pairs);
  const changes = (seen?.abridge(after, (line) => !partners.has(line)) ?? after).flatMap((line) => {
    const was = partners.get(line);
    if (was === undefined) return line.text.trim() ? `+ ${line.text}` : [];
    if (was.text === line.text) return restyling(was, line);
    return hasTicked(was, line, seconds) ? [] : alteration(was, line);
  });
  const kept = new Set(partners.values());
  // A line whose controls are now part of other lines has not gone.
  const shown = new Set(after.flatMap((line) => refs(line) ?? []));
  const regrouped = (line: Shown) => (line.parts?.length ?? 0) > 0 && refs(line)?.every((ref) => shown.has(ref));
  const gone = present.filter((line) => !kept.has(line) && line.text.trim() && !regrouped(line));
  return [...changes, ...moves, ...removals(gone, after)];
}
