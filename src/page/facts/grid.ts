import { untilChanged } from "../dom/census.ts";
import { elementsOf } from "../dom/tree.ts";
import { CELLS, isCell } from "./record.ts";
import { isRendered } from "./sight.ts";

export const TABLES = "table:not([role=presentation],[role=none]),[role=table],[role=grid],[role=treegrid]";
const WIDEST = 1000;

/** A row's cell in each column. One that spans several places stands in each of them. */
export type Cells = Array<Element | undefined>;

export const isTableRow = (element: Element): boolean =>
  element.role === "row" || (element.localName === "tr" && !/^(option|button|link)$/.test(element.role ?? ""));

export function rowsOf(table: Element): Element[] {
  return elementsOf(table).flatMap((child) => {
    if (child.matches(TABLES) && !child.matches("[role=grid] table")) return [];
    return child.matches("tr,[role=row]") ? (isRendered(child) ? [child] : []) : rowsOf(child);
  });
}

/** Whatever else stands among a row's cells is read as one. */
const cellsIn = (row: Element): Element[] =>
  elementsOf(row).flatMap((child) => {
    if (isCell(child)) return child.checkVisibility() || isRendered(child) ? child : [];
    if (!isRendered(child)) return [];
    return child.localName === "slot" || child.querySelector(CELLS) ? cellsIn(child) : child;
  });

export function gridOf(rows: Element[]): Map<Element, Cells> {
  const grid = new Map(rows.map((row) => [row, [] as Cells]));
  for (const [at, row] of rows.entries()) {
    const own = grid.get(row) ?? [];
    const cells = cellsIn(row);
    const others = cells.some(isCell) ? cells.filter((cell) => !isCell(cell)) : [];
    let column = 0;
    for (const cell of cells.filter((one) => !others.includes(one))) {
      const spans =
        cell instanceof HTMLTableCellElement
          ? [cell.colSpan, cell.rowSpan || rows.length]
          : [cell.ariaColSpan, cell.ariaRowSpan];
      const [across = 1, down = 1] = spans.map((span) => Math.max(1, Number(span) || 1));
      if (Number(cell.ariaColIndex) > 0) column = Math.min(WIDEST, Number(cell.ariaColIndex)) - 1;
      while (own[column]) column++;
      const end = Math.min(WIDEST + cells.length, column + across);
      for (let below = at; below < at + down && rows[below]?.parentElement === row.parentElement; below++)
        for (let place = column; place < end; place++) (grid.get(rows[below] as Element) ?? [])[place] = cell;
      column = end;
    }
    own.push(...others.filter((one) => one.textContent.trim() || one.matches("input,button,a,:has(input,button,a)")));
  }
  return grid;
}

const cellTags = (row?: Element): string =>
  row
    ? cellsIn(row)
        .map(({ localName }) => localName)
        .join()
    : "";

/** Whether a row has words only in its heading cells. So has a record whose name is a heading, and whose other cells are blank. */
export function looksLikeHeadings(row: Element): boolean {
  const cells = cellsIn(row);
  const heads = (cell: Element) => cell.matches("th:not([scope=row]),[role=columnheader]");
  return cells.some(heads) && cells.every((cell) => heads(cell) || !cell.textContent.trim());
}

/** The rows that name a table's columns. Where its markup does not say which they are, they must differ from its records. */
export function headingRowsOf(rows: Element[]): Element[] {
  const isHeading = (row: Element, at: number) => {
    if (row.matches("thead > *")) return true;
    if (!looksLikeHeadings(row)) return false;
    if (row.querySelector("[role=columnheader],[scope=col]")) return true;
    // Only a heading that spans something has further headings below it.
    const above = rows[at - 1];
    if (above)
      return (
        !above.matches("thead > *") &&
        above.querySelector("[colspan],[rowspan]") !== null &&
        cellTags(row) !== cellTags(rows.at(-1))
      );
    return !cellTags(row).includes("td") || !rows.slice(1, 4).some((other) => cellTags(other) === cellTags(row));
  };
  const firstRecord = rows.findIndex((row, at) => !isHeading(row, at));
  return firstRecord < 0 ? rows : rows.slice(0, firstRecord);
}

const spansRows = untilChanged((table) => table.querySelector("[rowspan],[aria-rowspan]") !== null);

/** Works out the columns of rows as they are asked for. It must not outlive a change to the page. */
export class Grids {
  private readonly tables = new Map<Element | null, Map<Element, Cells> | undefined>();

  /** Only a table in which some cell spans rows is worked out as a whole. */
  cellsOf(row: Element): Cells {
    const table = row.closest(TABLES);
    if (!this.tables.has(table)) this.tables.set(table, table && spansRows(table) ? gridOf(rowsOf(table)) : undefined);
    return this.tables.get(table)?.get(row) ?? gridOf([row]).get(row) ?? [];
  }
}

/** A row, with the parts of it that its grid draws apart because their columns are pinned. */
export function partsOfRow(row: Element): Element[] {
  const index = isTableRow(row) ? Number(row.ariaRowIndex) : 0;
  const parts =
    index > 0 ? row.closest(TABLES)?.querySelectorAll(`[aria-rowindex="${index}"]:is(tr,[role=row])`) : undefined;
  return parts?.length ? [...parts] : [row];
}
