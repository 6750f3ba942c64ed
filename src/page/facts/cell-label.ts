import { descendants } from "../dom/tree.ts";
import { gridOf } from "./grid.ts";
import { isReadable, isRendered } from "./sight.ts";

const CHOICES = "button,select,textarea,[role=button]";
const NO_LABEL = `a[href],${CHOICES}`;
const LONGEST = 40;
/** Working out a table's columns is not worth it for a long one, whose fields are told apart by their rows. */
const MOST_ROWS = 100;
/** A row's name must differ from this many rows on each side. */
const NEIGHBOURS = 4;

function textsIn(root: Element, skipped = NO_LABEL): Text[] {
  const texts: Text[] = [];
  for (const node of descendants(root, (one) => !one.matches(skipped)))
    if (node instanceof Text && /\p{L}/u.test(node.data) && texts.push(node) >= 12) break;
  return texts;
}

/** Of a row's words that the rows around it lack: its longest link, or else the first. For a row that stands alone, its longest. */
function rowLead(row: HTMLTableRowElement): string | undefined {
  const others: Element[] = [];
  for (const way of ["nextElementSibling", "previousElementSibling"] as const)
    for (let one = row[way], count = 0; one && count < NEIGHBOURS; one = one[way], count++) others.push(one);
  const shared = new Set(others.flatMap((one) => textsIn(one, CHOICES)).map(({ data }) => data.trim()));
  const own = textsIn(row, CHOICES).filter((node) => !shared.has(node.data.trim()) && isReadable(node));
  const longest = own.toSorted((a, b) => b.data.trim().length - a.data.trim().length);
  if (!others.some((one) => one.querySelector("td"))) return longest[0]?.data;
  return (longest.find((node) => node.parentElement?.closest("a[href]")) ?? own[0])?.data;
}

export function columnHead(cell: HTMLTableCellElement, row: HTMLTableRowElement): string | undefined {
  const table = row.closest("table");
  const head = table?.rows[0];
  if (!table || !head || head === row || !(head.parentElement === table.tHead || !head.querySelector("td"))) return;
  const grid = table.rows[MOST_ROWS] ? undefined : gridOf([...table.rows].filter(isRendered));
  const header = grid?.get(head)?.[grid.get(row)?.indexOf(cell) ?? -1];
  return (header as HTMLElement | undefined)?.innerText.trim().split("\n")[0];
}

/** What a person calls a control that is alone in a table's cell: its row and its column. */
export function cellLabel(control: Element): string | undefined {
  const cell = control.closest("td");
  const row = cell?.parentElement;
  if (!cell || !(row instanceof HTMLTableRowElement) || textsIn(cell).some(isReadable)) return undefined;
  // A row that holds several labels and fields is a layout, in which each label stands beside its field.
  const column = columnHead(cell, row);
  if (!column && !control.matches("[type=checkbox],[type=radio],[role=checkbox]")) return undefined;
  if (!column && cell.cellIndex > 0) return undefined;
  const parts = [rowLead(row), column].flatMap((words) =>
    words && words.trim().length <= LONGEST ? words.trim() : [],
  );
  return parts.join(", ") || undefined;
}
