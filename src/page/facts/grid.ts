/** For each row of a table, the cell that covers each column. A cell that spans several places stands in each of them. */
export function gridOf(table: HTMLTableElement): Map<HTMLTableRowElement, HTMLTableCellElement[]> {
  const grid = new Map<HTMLTableRowElement, HTMLTableCellElement[]>();
  let reaching: Array<{ cell: HTMLTableCellElement; rows: number } | undefined> = [];
  let group: Element | null = null;
  for (const row of table.rows) {
    if (!row.checkVisibility()) continue;
    if (row.parentElement !== group) reaching = [];
    group = row.parentElement;
    const places = reaching.map((span) =>
      span && span.rows > 1 ? { cell: span.cell, rows: span.rows - 1 } : undefined,
    );
    let column = 0;
    for (const cell of row.cells) {
      if (!cell.checkVisibility()) continue;
      while (places[column]) column++;
      for (let more = Math.min(cell.colSpan, 100); more > 0; more--)
        places[column++] = { cell, rows: cell.rowSpan || Number.POSITIVE_INFINITY };
    }
    reaching = places;
    grid.set(
      row,
      places.flatMap((span) => span?.cell ?? []),
    );
  }
  return grid;
}
