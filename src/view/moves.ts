import { shorten } from "../text.ts";
import { REFS, type Shown } from "./shown.ts";

/** A line's place in the last view and in this one. */
export interface Pair {
  was: number;
  now: number;
}

const hasRole = (line: Shown | undefined, roles: RegExp): boolean =>
  line?.parts?.some(({ role }) => roles.test(role)) ?? false;
const isHeading = (line?: Shown): boolean => hasRole(line, /^(heading|column|droparea|dialog)$/);

/** When a card passes a heading, it is the card that has moved. */
const weightOf = (line?: Shown): number => (isHeading(line) ? 8 : hasRole(line, /^draggable$/) ? 1 : 2);

/** The heaviest set of lines that have kept their order. */
function stayed(lines: Shown[], pairs: Pair[]): Set<Pair> {
  const chains: Array<{ pair: Pair; weight: number; before?: number }> = [];
  for (const pair of pairs) {
    let before: number | undefined;
    for (const [at, chain] of chains.entries())
      if (chain.pair.was < pair.was && chain.weight > (chains[before ?? -1]?.weight ?? 0)) before = at;
    chains.push({ pair, before, weight: (chains[before ?? -1]?.weight ?? 0) + weightOf(lines[pair.now]) });
  }
  const kept = new Set<Pair>();
  let chain = chains.toSorted((a, b) => b.weight - a.weight)[0];
  for (; chain; chain = chains[chain.before ?? -1]) kept.add(chain.pair);
  return kept;
}

const brief = (text = ""): string => (text.length <= 60 ? text : shorten(text.replace(REFS, ""), 60)).trim();

/** Tells a move by its new neighbours, and a sort by the new order. */
export function describeMoves(lines: Shown[], pairs: Pair[]): string[] {
  if (pairs.every((pair, at) => pair.was >= (pairs[at - 1]?.was ?? 0))) return [];
  const kept = stayed(lines, pairs);
  const moved = pairs.filter((pair) => !kept.has(pair));
  const sorted = pairs.map(({ was }) => was).sort((a, b) => a - b);
  const displaced = pairs.filter(({ was }, at) => was !== sorted[at]);
  const span = lines.slice(displaced[0]?.now, (displaced.at(-1)?.now ?? 0) + 1);
  const crossesHeading = span.some(isHeading);
  if (moved.length > 3 || (!crossesHeading && (moved.length > 1 || span.length <= 4)))
    return ["New order:", ...span.map(({ text }) => `  ${text}`)];
  return moved.map(({ now }) => {
    const [before, heading] = [lines[now - 1], lines.slice(0, now).findLast(isHeading)];
    const under = crossesHeading && heading ? [`under ${brief(heading.text)}`] : [];
    const after = before && !(under.length && before === heading) ? [`after ${brief(before.text)}`] : [];
    return `Moved: ${lines[now]?.text.trim()}, now ${[...under, ...after].join(", ") || "first"}`;
  });
}
