import { MARKS, mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { liveRole } from "../dom/census.ts";
import { idOf } from "../dom/ids.ts";
import { childrenOf, descendants, parentOf } from "../dom/tree.ts";
import { isDropArea } from "../facts/affordance.ts";
import { columnHead } from "../facts/cell-label.ts";
import { gridOf } from "../facts/grid.ts";
import { nameOf } from "../facts/name.ts";
import { clean } from "../facts/secrets.ts";
import { isPageBox, isReadable, scrolls } from "../facts/sight.ts";
import { readWires } from "./diagram.ts";
import { quote } from "./print.ts";
import { type Reader, type Steps, type Visit, wordsShown } from "./scope.ts";

const TALL_ROW = 300;

const grids = new WeakMap<Reader, Map<Element, ReturnType<typeof gridOf> | undefined>>();

/** A row's cells by column. Only a table in which some cell spans rows is worked out as a whole. */
function cellsOf(reader: Reader, row: Element): Element[] {
  const table = row instanceof HTMLTableRowElement ? row.closest("table") : null;
  if (table) {
    const known = grids.get(reader) ?? new Map();
    grids.set(reader, known);
    if (!known.has(table)) known.set(table, table.querySelector("[rowspan]") ? gridOf(table) : undefined);
    const cells = known.get(table)?.get(row);
    if (cells) return cells;
  }
  const cells = [...childrenOf(row)]
    .filter((cell) => cell instanceof Element)
    .filter((cell) => cell.checkVisibility() || cell.localName === "slot");
  return cells.flatMap((cell) =>
    Array(cell instanceof HTMLTableCellElement ? Math.min(cell.colSpan, 100) : 1).fill(cell),
  );
}

function* tableRow(reader: Reader, { element, box, scope }: Visit): Steps {
  const { out } = reader;
  let last: Element | undefined;
  for (const cell of cellsOf(reader, element)) {
    out.space();
    out.piece("|");
    out.space();
    if (cell === last) continue;
    last = cell;
    if (parentOf(cell) === element) {
      yield reader.element(cell, { ...scope, inline: true });
      continue;
    }
    // A cell from a row above is said again, without its refs.
    const [end, named] = [out.capture(), out.named.length];
    const own = cell.getBoundingClientRect();
    yield reader.element(cell, { ...scope, inline: true, clip: reader.shows(box, scope) ? own : scope.clip });
    out.named.length = named;
    out.piece(shorten(end(false).replace(MARKS, "").trim(), 80));
  }
  out.flush(element, true);
}

function* heading(reader: Reader, visit: Visit, level: number): Steps {
  const { element, scope } = visit;
  reader.lineBreak(scope);
  const text = (yield* wordsShown(reader, visit, { inControl: scope.inControl })).trim();
  // A heading that is all one link or button goes by that one's name. It keeps a ref where there is a section to read.
  const isOne = text.match(MARKS)?.length === 1 && text.endsWith("\u0002");
  const ref = isOne && text.startsWith("button ") ? "" : ` ${mark(idOf(element))}`;
  const named = isOne ? undefined : { role: "heading", names: [text.replace(MARKS, "").trim()] };
  if (text) reader.own(visit, `${"#".repeat(Math.min(level, 6))} ${text}${ref}`, { level }, named);
}

/** A drop area goes by its label, or by the words that head it. */
function dropAreaName(area: Element): string {
  if (area.matches("[aria-label],[aria-labelledby]")) return nameOf(area);
  const firstWords = (element?: Element | null) => {
    let seen = 0;
    for (const node of element ? descendants(element) : []) {
      if (++seen > 60) break;
      if (node instanceof Text && /\p{L}/u.test(node.data) && isReadable(node)) return node.data;
    }
    return undefined;
  };
  const own = area.firstElementChild?.matches("h1,h2,h3,h4,h5,h6,header") || !area.firstElementChild;
  const parent = parentOf(area);
  const head =
    parent?.firstElementChild !== area && parent !== document.body && (parent?.childElementCount ?? 0) < 6
      ? parent?.firstElementChild
      : undefined;
  return shorten(clean((own && firstWords(area)) || firstWords(head) || "").trim(), 40);
}

/** A row that is too tall for one line, such as a board's, is read cell by cell. Each then needs its column's name. */
function columnName({ element, box }: Visit): string {
  const row = element.parentElement;
  if (!(element instanceof HTMLTableCellElement && row instanceof HTMLTableRowElement)) return "";
  if (box.height < TALL_ROW || row.cells.length < 2) return "";
  return shorten(clean(columnHead(element, row) ?? "").trim(), 40);
}

function paneLine({ element, style }: Visit): string | undefined {
  const { x, y } = scrolls(element, style);
  const rest = element.scrollHeight - element.clientHeight - element.scrollTop;
  const more = [y && element.scrollTop > 4 && "above", y && rest > 4 && "below", x && "sideways"].filter(Boolean);
  const clipped = (y ? style.overflowY : style.overflowX) === "hidden" ? " (clipped)" : "";
  return more.length ? `pane, more ${more.join(" and ")}${clipped} ${mark(idOf(element))}` : undefined;
}

/** Headings, table rows, columns, dialogs, panes, drop areas and alerts. */
export function* structure(reader: Reader, visit: Visit, entire: boolean): Steps {
  const { element, style, box, scope } = visit;
  const { out } = reader;
  const role = element.getAttribute("role") ?? element.localName;
  const level = role === "heading" ? Number(element.ariaLevel ?? 2) : Number(/^h([1-6])$/.exec(role)?.[1]);
  if (level) return yield heading(reader, visit, level);
  if ((role === "tr" || role === "row") && box.height < TALL_ROW && !element.querySelector("table,iframe"))
    return yield tableRow(reader, visit);
  const announce = (text: string, role: string, name = "") =>
    reader.shows(box, scope) && reader.own(visit, text, { alone: true }, { role, names: [name] });
  if (role === "dialog" || role === "alertdialog") {
    const name = element.matches("[aria-label],[aria-labelledby]") ? nameOf(element) : "";
    reader.lineBreak(scope);
    if (name) out.say(element, name);
    announce(name ? `dialog ${quote(name)}:` : "dialog:", "dialog", name);
  }
  const column = !scope.mute && !scope.editing && columnName(visit);
  if (column) announce(`column ${quote(column)} ${mark(idOf(element))}`, "column", column);
  const pane = !reader.whole && !entire && style.overflow !== "visible" && !isPageBox(element) && paneLine(visit);
  if (pane) announce(pane, "pane");
  else if (!scope.mute && !scope.editing && reader.request.mode !== "text" && isDropArea(element, box)) {
    const name = dropAreaName(element);
    announce(`droparea ${name && `${quote(name)} `}${mark(idOf(element))}`, "droparea", name);
  }
  const live = liveRole(element);
  if (element.localName === "svg" && box.height > 100) {
    const from = out.named.length;
    yield reader.inside(visit);
    return readWires(reader, visit, from);
  }
  if (!live) return yield reader.inside(visit);
  out.flush(scope.block);
  out.prefix = `${live}: `;
  yield reader.inside(visit);
  out.flush(element);
  out.prefix = "";
}
