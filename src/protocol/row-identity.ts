import type { RowIdentity } from "./program.ts";
import type { Row } from "./rows.ts";

const MOST = 1000;
const clipped = (all: string[]): string[] => all.slice(0, MOST).map((one) => one.slice(0, MOST));
const textsOf = ({ cells }: Row): string[] => clipped(cells.flatMap(({ text }) => text || []));
const linksOf = ({ cells }: Row): string[] => clipped(cells.flatMap(({ links }) => links));
const wholeOf = (texts: string[], links: string[]): string => JSON.stringify([texts, links]);

/** The identity of each row of a list. */
export function identitiesOf(rows: Row[], list: string): RowIdentity[] {
  const read = rows.map((row) => ({ y: row.y, texts: textsOf(row), links: linksOf(row) }));
  const holders = new Map<string, number>();
  for (const { texts, links } of read)
    for (const one of new Set([...texts, ...links])) holders.set(one, (holders.get(one) ?? 0) + 1);
  const twins = new Map<string, number>();
  return read.map(({ y, texts, links }, at) => {
    const twin = twins.get(wholeOf(texts, links)) ?? 0;
    twins.set(wholeOf(texts, links), twin + 1);
    // A row's number in the list passes to its neighbour when it goes.
    const isKey = (one: string) => holders.get(one) === 1 && Number.parseInt(one.replace("#", ""), 10) !== at + 1;
    const keys = [texts.find(isKey) ?? [], links.find(isKey) ?? []].flat();
    return { list, y, texts, links, keys, twin };
  });
}

/** The row that reads just as it did, or else the only one that has one of its keys and at least half of its texts. */
export function rowWith({ texts, links, keys, twin }: RowIdentity, rows: Row[]): Row | undefined {
  const whole = wholeOf(texts, links);
  const same = rows.filter((row) => wholeOf(textsOf(row), linksOf(row)) === whole);
  if (same.length) return same[Math.min(twin, same.length - 1)];
  const [only, other] = rows.filter((row) => {
    const own = textsOf(row);
    const kept = texts.filter((text) => own.includes(text)).length;
    return kept * 2 >= texts.length && [...own, ...linksOf(row)].some((one) => keys.includes(one));
  });
  return other ? undefined : only;
}
