import type { Cell, Row, RowReading } from "../../protocol/rows.ts";
import { elementOf, idOf } from "../dom/ids.ts";
import { closest, holds, parentOf } from "../dom/tree.ts";
import { isCell } from "../facts/record.ts";
import { learnSecrets } from "../facts/secrets.ts";
import { isPageBox, scrolls } from "../facts/sight.ts";
import { isDisabled } from "../facts/state.ts";
import { contentOf, piecesOf, type Sight, sightAround, sightIn } from "./list-cells.ts";
import { currentList, elementsOf, type List } from "./lists.ts";

const WIDEST = 1000;

const scrollerOf = ({ rows, holder }: List): Element =>
  closest(parentOf(rows.at(-1) ?? holder), (one) => !isPageBox(one) && scrolls(one).y) ??
  document.scrollingElement ??
  document.documentElement;

const cellsOf = (row: Element): Element[] =>
  elementsOf(row).flatMap((child) => (isCell(child) ? child : cellsOf(child)));

/** Each row's cells by column. A cell that spans stands in every place that it covers. */
function gridOf(rows: Element[]): Array<Array<Element | undefined>> {
  const grid: Array<Array<Element | undefined>> = rows.map(() => []);
  for (const [at, row] of rows.entries()) {
    let column = 0;
    for (const cell of cellsOf(row).filter((one) => one.checkVisibility())) {
      const spans =
        cell instanceof HTMLTableCellElement
          ? [cell.colSpan, cell.rowSpan || rows.length]
          : [cell.ariaColSpan, cell.ariaRowSpan];
      const [across = 1, down = 1] = spans.map((span) => Math.max(1, Number(span) || 1));
      if (Number(cell.ariaColIndex) > 0) column = Number(cell.ariaColIndex) - 1;
      while (grid[at]?.[column]) column++;
      const end = Math.min(WIDEST, column + across);
      for (let below = at; below < at + down && rows[below]?.parentElement === row.parentElement; below++)
        for (let place = column; place < end; place++) (grid[below] as Element[])[place] = cell;
      column = end;
    }
  }
  return grid;
}

function isHeading(row: Element, cells: Array<Element | undefined>): boolean {
  const heads = (cell?: Element) =>
    !cell || cell.matches("th:not([scope=row]),[role=columnheader]") || !cell.textContent.trim();
  return (
    row.matches("thead > *") || (cells.every(heads) && cells.some((cell) => cell?.matches("th,[role=columnheader]")))
  );
}

/** The headings of a table, the rows that are no headings, and how to read one. */
function tableOf(rows: Element[], around: Sight) {
  const grid = gridOf(rows);
  const places = new Map(rows.map((row, at) => [row, grid[at] ?? []]));
  const read = (row: Element): Cell[] => {
    const sight = sightIn(row, around);
    return (places.get(row) ?? []).flatMap((cell, column): Cell[] =>
      cell && sight ? [{ path: [[String(column), 0]], ...contentOf(cell, sight) }] : [],
    );
  };
  const firstBody = rows.findIndex((row, at) => !isHeading(row, grid[at] ?? []));
  const head = firstBody < 0 ? rows : rows.slice(0, firstBody);
  const levels: Array<Set<string>> = [];
  // The box that ticks every row is no heading.
  for (const { path, text } of head.flatMap(read).filter((cell) => !/^((un)?checked|mixed)$/.test(cell.text)))
    (levels[Number(path[0]?.[0])] ??= new Set()).add(text);
  const headings = Array.from(levels, (texts = new Set()) => [...texts].filter(Boolean).join(" / "));
  // Some tables repeat their headings at the foot.
  const words = (row: Element) => row.textContent.replace(/\s+/g, "");
  const repeated = new Set(head.map(words));
  const body = rows
    .slice(head.length)
    .filter(
      (row) => !((row.matches("tfoot > *") || isHeading(row, places.get(row) ?? [])) && repeated.has(words(row))),
    );
  return { headings, body, read, headRows: new Set(head.map((row) => row.ariaRowIndex ?? row)).size };
}

/** A grid with pinned columns draws each row in several parts, which have one number. */
function joined(rows: Row[]): Row[] {
  const byIndex = new Map<number | Row, Row>();
  for (const row of rows) {
    const key = row.index ? row.index + row.y * 1e6 : row;
    byIndex.set(key, { ...row, cells: [...(byIndex.get(key)?.cells ?? []), ...row.cells] });
  }
  return [...byIndex.values()];
}

function saysLoading({ holder, rows }: List): boolean {
  const after = [rows.at(-1), holder, parentOf(holder)].map((one) => one?.nextElementSibling);
  const busy = "[aria-busy=true],[role=progressbar],progress,[class*=load i],[class*=spinner i]";
  const says = (one: Element) => one.matches(busy) || one.querySelector(busy) || /^\W*loading/i.test(one.textContent);
  return (
    holder.ariaBusy === "true" ||
    after.some((one) => one?.checkVisibility() && one.textContent.length < 80 && says(one))
  );
}

/** Reads up to `most` rows of the list that was found, from `fromY` on, in the order in which they are drawn. */
export function readRows(fromY: number, most: number): RowReading | undefined {
  const list = currentList();
  if (!list) return undefined;
  learnSecrets();
  const around = sightAround(list.rows.at(-1) ?? list.holder);
  const table = list.isTable ? tableOf(list.rows, around) : undefined;
  const scroller = scrollerOf(list);
  const origin = scroller.scrollTop - (isPageBox(scroller) ? 0 : scroller.getBoundingClientRect().top);
  const placed = (table?.body ?? list.rows).map((element) => {
    const { top, height } = (
      element.getClientRects().length ? element : (element.firstElementChild ?? element)
    ).getBoundingClientRect();
    return { element, y: Math.round(top + origin), height, moved: /absolute/.test(getComputedStyle(element).position) };
  });
  // A virtual list places its rows itself, and reuses them in any order.
  if (placed.some(({ moved }) => moved)) placed.sort((a, b) => a.y - b.y);
  const start = placed.findIndex(({ y }) => y >= fromY);
  const wanted = start < 0 ? [] : placed.slice(start).filter(({ height }) => height > 1);
  const rows = wanted.slice(0, most).map(({ element, y }): Row => {
    const index = Number(element.ariaRowIndex ?? element.ariaPosInSet) || undefined;
    return { id: idOf(element), y, index, cells: table ? table.read(element) : piecesOf(element, around) };
  });
  const count = Number(list.holder.ariaRowCount ?? list.rows[0]?.ariaSetSize) - (table?.headRows ?? 0);
  return {
    headings: table?.headings ?? [],
    rows: joined(rows).filter(({ cells }) => cells.some(({ text, links }) => text || links.length)),
    more: wanted.length > most,
    loading: saysLoading(list),
    statedColumns: Number(list.holder.ariaColCount) || undefined,
    stated: count > 0 ? count : undefined,
  };
}

/** Scrolls the list to its start, or so far that its last row is at the top. Says whether it moved. */
export function scrollList(to: "start" | "on"): boolean {
  const list = currentList();
  if (!list) return false;
  const scroller = scrollerOf(list);
  const before = scroller.scrollTop;
  const top = isPageBox(scroller) ? 0 : scroller.getBoundingClientRect().top;
  const last = list.rows.reduce((lowest, row) => Math.max(lowest, row.getBoundingClientRect().top), -1e9);
  scroller.scrollTo({ top: to === "start" ? 0 : before + Math.max(0, last - top - 40), behavior: "instant" });
  return scroller.scrollTop !== before;
}

export interface Pager {
  address?: string;
  /** It is switched off, as on the last page. */
  off: boolean;
  /** It is a part of a row, and only happens to have the name. */
  inRow: boolean;
}

export function pager(id: number): Pager {
  const element = elementOf(id);
  const dimmed = [element, parentOf(element)].some((one) => one?.classList.contains("disabled"));
  const list = currentList();
  return {
    address:
      element instanceof HTMLAnchorElement && !/^#?$/.test(element.getAttribute("href") ?? "")
        ? element.href
        : undefined,
    off: isDisabled(element) || dimmed || getComputedStyle(element).pointerEvents === "none",
    inRow:
      list?.rows.some((row) => holds(row, element) && !row.matches("tfoot > *,:last-child:has(> [colspan])")) ?? false,
  };
}
