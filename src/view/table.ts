import { groupBy } from "../group-by.ts";
import type { Cell, PathStep, Row } from "../protocol/rows.ts";

const keyOf = (path: PathStep[]): string => path.map(([kind, place]) => `/${kind}:${place}`).join("");
const familyOf = (path: PathStep[], depth: number): string => `${keyOf(path.slice(0, depth))}/${path[depth]?.[0]}`;

/** Like elements of which rows have different numbers, such as labels, are one column. A fixed number are one each. */
function joinVarying(rows: Cell[][]): void {
  for (let depth = 0; rows.some((cells) => cells.some(({ path }) => path.length > depth)); depth++) {
    const counts = new Map<string, Set<number>>();
    for (const cells of rows) {
      const own = new Map<string, number>();
      for (const { path } of cells.filter((cell) => cell.path.length > depth)) {
        const family = familyOf(path, depth);
        own.set(family, Math.max(own.get(family) ?? 0, path[depth]?.[1] ?? 0));
      }
      for (const [family, count] of own) counts.set(family, (counts.get(family) ?? new Set()).add(count));
    }
    // A row's own parts stay apart, even where some rows have one more.
    if (depth === 0) continue;
    for (const { path } of rows.flat()) {
      const step = path[depth];
      if (step && (counts.get(familyOf(path, depth))?.size ?? 0) > 1) path[depth] = [step[0], 0];
    }
  }
}

/** A place that holds plain words in one row and further elements in another is one column. */
function keysOf(rows: Cell[][]): Map<Cell, string> {
  const cells = rows.flat();
  const leaves = new Set(cells.filter(({ text }) => text).map(({ path }) => keyOf(path)));
  const outermost = ({ path }: Cell) =>
    path.map((_, at) => keyOf(path.slice(0, at + 1))).find((key) => leaves.has(key));
  return new Map(cells.map((cell) => [cell, outermost(cell) ?? keyOf(cell.path)]));
}

/** Each column in its place, also one that the first rows lack. */
function orderOf(rows: string[][]): string[] {
  const order: string[] = [];
  const known = new Set<string>();
  for (const keys of rows)
    for (const [at, key] of keys.entries())
      if (!known.has(key) && known.add(key)) order.splice(at ? order.indexOf(keys[at - 1] ?? "") + 1 : 0, 0, key);
  return order;
}

interface Column {
  name: string;
  /** The page gives it that name, so it counts even if it is empty. */
  headed: boolean;
  texts: string[];
  links: string[];
}

function columnsOf(headings: string[], found: Row[]): Column[] {
  const rows = found.map(({ cells }) => cells.map((cell) => ({ ...cell, path: [...cell.path] })));
  joinVarying(rows);
  const keys = keysOf(rows);
  const grouped = rows.map((cells) => groupBy(cells, (cell) => keys.get(cell) ?? ""));
  const columns: Column[] = [];
  const names = new Set<string>();
  const order = orderOf(grouped.map((groups) => [...groups.keys()]));
  // A table's columns have numbers.
  order.sort((a, b) => Number.parseInt(a.slice(1), 10) - Number.parseInt(b.slice(1), 10) || 0);
  for (const key of order) {
    const cells = grouped.map((groups) => groups.get(key) ?? []);
    const texts = cells.map((own) => own.flatMap(({ text }) => text || []).join("; "));
    const links = cells.map((own) => [...new Set(own.flatMap((cell) => cell.links))].join(" "));
    const [sample] = cells.flat();
    const heading = headings[Number(sample?.path[0]?.[0])];
    // What a few rows hold on the side is not what its hint calls it for all.
    const given = heading || (texts.filter(Boolean).length * 4 >= rows.length ? sample?.hint : undefined);
    const name = given && (heading || !names.has(given)) ? given : `column ${names.size + 1}`;
    if (!heading && !texts.some(Boolean) && !links.some(Boolean)) continue;
    columns.push({ name, headed: Boolean(heading), texts, links });
    names.add(name);
  }
  return columns;
}

const hasText = ({ headed, texts }: Column): boolean => headed || texts.some(Boolean);

/** Rows as a table: the names of the columns first. Links get a column after their text, and empty columns go. */
export function tabulate(headings: string[], rows: Row[]): string[][] {
  const table: string[][] = [];
  for (const column of columnsOf(headings, rows)) {
    const { name, texts, links } = column;
    if (hasText(column)) table.push([name, ...texts]);
    const repeats = (other: string[]) => links.every((link, at) => link === other[at + 1]);
    if (links.some(Boolean) && !table.some(repeats)) table.push([`${name} link`, ...links]);
  }
  return Array.from({ length: rows.length + 1 }, (_, at) => table.map((column) => column[at] ?? ""));
}

/** A row as a program gets it. Its `id` is a target, also after its list has been redrawn. */
export interface RowData {
  id: number;
  text: string;
  cells: Record<string, string>;
  links: string[];
}

/** Rows with their cells by heading. A heading that a table has twice is numbered. */
export function rowData(headings: string[], rows: Row[]): RowData[] {
  const columns = columnsOf(headings, rows).filter(hasText);
  const keys = columns.map(({ name }, at) => {
    const earlier = columns.slice(0, at).filter((column) => column.name === name).length;
    return earlier ? `${name} ${earlier + 1}` : name;
  });
  return rows.map(({ id, cells }, at) => ({
    id,
    text: columns.flatMap(({ texts }) => texts[at] || []).join(" | "),
    cells: Object.fromEntries(columns.map(({ texts }, place) => [keys[place], texts[at] ?? ""])),
    links: [...new Set(cells.flatMap(({ links }) => links))],
  }));
}
