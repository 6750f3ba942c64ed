import { type Fit, formatTarget, type Purpose, type TargetQuery } from "../../protocol/target.ts";
import { type Line, MARKS, mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { boxOfElement } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { closest, holds, parentOf } from "../dom/tree.ts";
import { rowOf } from "../facts/record.ts";
import { findCover, isBehind } from "../facts/sight.ts";
import { isDisabled } from "../facts/state.ts";
import { Within } from "./within.ts";
import { hasWords, holdersOf, likeness, plain, says } from "./words.ts";
import { type Named, type Placed, spoken } from "./writer.ts";

const LISTED = 30;
const NEAR_MISSES = 5;

const FIELDS =
  /^(textbox|searchbox|combobox|listbox|spinbutton|slider|checkbox|radio|switch|file|date.*|time|month|week|color)$/;
const PASSIVE = /^(text|heading|dialog|frame|pane|column|droparea|image)$/;
/** Roles that look the same on screen, so that a step for a page not yet seen may give one for another. */
const FAMILIES = [
  /^(button|link|clickable|tab|menuitem)$/,
  /^(textbox|searchbox|combobox|spinbutton|date.*|time)$/,
  /^(checkbox|switch|menuitemcheckbox)$/,
  /^(option|menuitem.*|treeitem|clickable)$/,
  /^(combobox|listbox)$/,
];

interface Candidate extends Named {
  /** The index of its line. */
  at: number;
  /** 0 for the very name, 1 but for case and accents, 2 for whole words of it, 3 for the start of a word. */
  tier?: number;
}

function tierOf(names: string[], typed: string): number | undefined {
  const wanted = plain(typed);
  if (names.includes(typed)) return 0;
  const folded = names.map(plain);
  // The star of a required field, a label's colon and the brackets around an icon's name are no part of a name.
  const bare = (name: string) => name.replace(/^\(|(?<![\s*:)])[\s*:)]+$/g, "");
  if (folded.some((name) => name === wanted || (bare(name) && bare(name) === bare(wanted)))) return 1;
  const part = wanted.replace(/…$/, "");
  if (folded.some((name) => hasWords(name, part))) return 2;
  return part && !/\d$/.test(part) && folded.some((name) => ` ${name}`.includes(` ${part}`)) ? 3 : undefined;
}

/** The plain words of the page that match, each as the innermost element that has them. */
function textCandidates(lines: Placed[], named: Candidate[], typed: string): Candidate[] {
  const words = plain(typed);
  const taken = new Set(named.filter(({ tier }) => tier !== undefined && tier < 2).map(({ element }) => element));
  const known = new Set(named.map(({ element }) => element));
  const containers = new Set(
    named
      .filter(({ role, names }) => !names[0] || /dialog|pane|column|droparea/.test(role))
      .map(({ element }) => element),
  );
  return lines.flatMap((line, at) => {
    if (line.kind === "frame" || !says(line, words, (text) => hasWords(text, words))) return [];
    return holdersOf(line, words)
      .filter(({ element, exact }) => {
        const owner = closest(element, (one) => known.has(one) && !containers.has(one));
        return (
          !owner ||
          (exact && owner !== element && !taken.has(owner)) ||
          (!exact && !line.text.includes(mark(idOf(owner))))
        );
      })
      .filter(({ element }) => !taken.has(element))
      .map(({ element, exact }) => ({ element, role: "text", names: [typed], at, tier: exact ? 1 : 2 }));
  });
}

function suits({ role }: Named, purpose: Purpose): boolean {
  if (purpose === "drag") return /^(draggable|droparea|column)$/.test(role);
  return purpose === "fill" ? FIELDS.test(role) : purpose === "read" ? role !== "link" : !PASSIVE.test(role);
}

/** A heading in a sidebar does not head what stands in the column beside it. */
function heads(heading: Placed, element: Element): boolean {
  const column = boxOfElement(parentOf(heading.element) ?? heading.element);
  const box = element.getBoundingClientRect();
  return box.right > column.left && box.left < column.right;
}

/** A candidate with its ref and the row or heading that tells it from its equals. */
function listed(candidate: Candidate, lines: Placed[], fit: Fit): Line {
  const { element, role, names, at } = candidate;
  const row = rowOf(element);
  const own = lines[at];
  const first = lines.slice(Math.max(0, at - 12), at).find((line) => row?.contains(line.element));
  const around = own?.atoms.some((atom) => !holds(element, atom.element))
    ? own
    : (first ?? lines.slice(0, at).findLast((line) => line.level && heads(line, element)) ?? lines[at - 1]);
  const within = around && shorten(spoken(around).replace(MARKS, "").trim(), 100);
  const id = idOf(element);
  return { id, kind: "control", fit, text: `${formatTarget({ role, name: names[0], within })} ${mark(id)}` };
}

/** The elements of a document that fit a query best, or failing that, those that come nearest. */
export function candidatesFor(query: TargetQuery & { purpose: Purpose }, lines: Placed[], elements: Named[]): Line[] {
  const { role, name, within, purpose } = query;
  const lineOf = new Map(lines.flatMap((line, at) => [...line.text.matchAll(MARKS)].map(([, id]) => [Number(id), at])));
  const named = elements.map(
    (one): Candidate => ({
      ...one,
      at:
        lineOf.get(idOf(one.element)) ??
        (one.role === "dialog" ? lines.findIndex(({ element }) => element === one.element) : -1),
      tier: name === undefined ? 0 : tierOf(one.names, name),
    }),
  );
  const anyRole = !role || /^(text|cell|row)$/.test(role);
  const related = (other: string) => FAMILIES.some((family) => family.test(role ?? "") && family.test(other));
  const matching = [
    ...named.filter(
      (one) =>
        one.tier !== undefined && (anyRole ? name : one.role === role || (name && one.tier < 2 && related(one.role))),
    ),
    ...(anyRole && name ? textCandidates(lines, named, name) : []),
  ];
  const inside = within === undefined ? undefined : new Within(lines, within);
  const cover = findCover();
  const ranked = matching.map((candidate) => {
    const { tier = 0, element } = candidate;
    const covered = cover !== undefined && isBehind(cover, element);
    const order = [tier > 1, covered, !anyRole && candidate.role !== role, !suits(candidate, purpose), tier % 2];
    const blocked = covered ? "covered" : undefined;
    return { ...candidate, rank: order.reduce<number>((sum, one) => sum * 2 + Number(one), 0), blocked } as const;
  });
  for (const rank of [...new Set(ranked.map((one) => one.rank))].sort((a, b) => a - b)) {
    const equals = ranked.filter((one) => one.rank === rank);
    const found = inside?.narrow(equals) ?? equals;
    if (!found.length) continue;
    return found.slice(0, LISTED).map((one) => {
      const element = role === "row" ? (rowOf(one.element) ?? one.element) : one.element;
      const blocked = one.blocked ?? (isDisabled(element) ? "disabled" : undefined);
      return listed({ ...one, element }, lines, { rank, partial: (one.tier ?? 0) > 1, blocked });
    });
  }
  const wanted = plain(name ?? "");
  const near = (one: Candidate) => {
    if (!one.names[0]) return 0;
    const byName = one.tier === undefined ? Math.max(...one.names.map((own) => likeness(plain(own), wanted))) : 1;
    const byRow = within ? likeness(plain(lines[one.at]?.text ?? ""), plain(within)) : 0;
    return (name ? byName * 0.7 : 0) + byRow * 0.15 + (one.role === role ? 0.15 : 0);
  };
  return named
    .map((one) => ({ one, likeness: near(one) }))
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, NEAR_MISSES)
    .map(({ one, likeness }) => listed(one, lines, { likeness }));
}
