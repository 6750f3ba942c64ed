import { shorten } from "../../text.ts";
import { nodesIn, type PageNode } from "../../view/node.ts";
import { liveRole } from "../dom/census.ts";
import { idOf } from "../dom/ids.ts";
import { overflowOf } from "../dom/scrolling.ts";
import { descendants, holds, parentOf } from "../dom/tree.ts";
import { isDropArea } from "../facts/affordance.ts";
import { columnHead } from "../facts/cell-label.ts";
import { isTableRow, TABLES } from "../facts/grid.ts";
import { LABELLED } from "../facts/label.ts";
import { levelOf } from "../facts/layout.ts";
import { nameOf } from "../facts/name.ts";
import { clean } from "../facts/secrets.ts";
import { isPageBox, isReadable, scrolls } from "../facts/sight.ts";
import { arrowOf, depthOf } from "../facts/tree-item.ts";
import { addWires } from "./diagram.ts";
import { isGroup, readsThrough } from "./inherit.ts";
import { nested, type Steps, type Visit, type Walk } from "./scope.ts";

const TALL_ROW = 300;
/** An inline box up to this height stays in its line, whatever it is made of. */
const BADGE_HEIGHT = 40;

/** All that a node shows, also in its controls. */
function allWords(node: PageNode): string {
  const parts = nodesIn(node, ({ nameSource }) => !nameSource).filter(
    (one) => one !== node && one.nameSource !== "markup",
  );
  const words = parts.map((one) => `${one.spaceBefore ? " " : ""}${one.name}${one.spaceAfter ? " " : ""}`);
  return clean(words.join("")).trim();
}

function* tableRow(walk: Walk, { element, box, scope, node }: Visit): Steps {
  const table = element.ariaRowIndex && element.closest(TABLES);
  Object.assign(node, {
    role: "row",
    level: depthOf(element),
    gridRow: table ? `${idOf(table)} ${element.ariaRowIndex}` : undefined,
  });
  const cells = walk.grids.cellsOf(element);
  const inCell = { ...scope, inline: true, filtering: false, arrow: arrowOf(element) };
  for (const [at, cell] of cells.entries()) {
    if (!cell || cell === cells[at - 1]) continue;
    const own = cell.getBoundingClientRect();
    if (!walk.whole && own.width && (own.right <= scope.clip.left || own.left >= scope.clip.right)) continue;
    const column = [at, cells.lastIndexOf(cell) - at + 1] as [number, number];
    const place = walk.add(node, cell, own, scope, { role: "cell", tag: cell.localName, column });
    const above = !holds(element, cell);
    yield walk.element(
      cell,
      above && walk.shows(box, scope) ? { ...inCell, clip: own } : inCell,
      place,
      own.height ? own : undefined,
    );
    if (!above || walk.mode === "rows") continue;
    // A cell from a row above is said again, without its refs.
    const name = shorten(allWords(place), 80);
    place.children = [];
    walk.add(place, cell, box, scope, { role: "text", name });
  }
}

/** A drop area goes by its label, or by the words that head it. */
function dropAreaName(area: Element): string {
  if (area.matches(LABELLED)) return nameOf(area);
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
  const headed = parent?.firstElementChild !== area && parent !== document.body && (parent?.childElementCount ?? 0) < 6;
  return shorten(
    clean((own && firstWords(area)) || (headed && firstWords(parent?.firstElementChild)) || "").trim(),
    40,
  );
}

/** A row that is too tall for one line, such as a board's, is read cell by cell. Each then needs its column's name. */
function columnName({ element, box }: Visit): string {
  const row = element.parentElement;
  if (!(element instanceof HTMLTableCellElement && row instanceof HTMLTableRowElement)) return "";
  if (box.height < TALL_ROW || row.cells.length < 2) return "";
  return shorten(clean(columnHead(element, row) ?? "").trim(), 40);
}

/** Where a pane has more than it shows. */
function moreIn(walk: Walk, { element, style, scope }: Visit): string | undefined {
  if (walk.whole || style.overflow === "visible" || isPageBox(element)) return undefined;
  const { x, y } = scrolls(element, style);
  if (!(x || y) || readsThrough(false, element, scope)) return undefined;
  const { above, below } = overflowOf(element, style);
  const more = [y && above > 4 && "above", y && below > 4 && "below", x && "sideways"].filter(Boolean);
  const clipped = (y ? style.overflowY : style.overflowX) === "hidden" ? " (clipped)" : "";
  return more.length ? `more ${more.join(" and ")}${clipped}` : undefined;
}

/** The roles that an element has as a part of the page, from the outermost. */
function areasOf(walk: Walk, visit: Visit): Array<Partial<PageNode>> {
  const { element, box, scope } = visit;
  const live = liveRole(element);
  const isDialog = /^(alert)?dialog$/.test(element.getAttribute("role") ?? element.localName);
  const plain = !scope.textHidden && !scope.editing;
  const [column, more] = [plain && columnName(visit), moreIn(walk, visit)];
  const drops = !more && plain && walk.mode !== "text" && isDropArea(element, box);
  const areas = [
    isDialog && { role: "dialog", name: element.matches(LABELLED) ? nameOf(element) : "" },
    column && { role: "column", name: column },
    more && { role: "pane", value: more },
    drops && { role: "droparea", name: dropAreaName(element) },
  ].filter((area) => typeof area === "object");
  return [
    ...(areas.length && walk.mode !== "rows" && walk.shows(box, scope) ? areas : []),
    ...(live ? [{ role: live }] : []),
  ];
}

/** Headings, table rows, dialogs, panes and every other element that is no control. */
export function* structure(walk: Walk, visit: Visit): Steps {
  const { element, display, box, scope, node } = visit;
  if (scope.inControl && (isGroup(element) || element.localName === "table")) node.role = "group";
  if (
    scope.inline ||
    node.role === "group" ||
    (display === "inline" && !element.matches("[role],h1,h2,h3,h4,h5,h6,svg,dialog"))
  )
    return yield* walk.inside(visit);
  const level = levelOf(element);
  if (level && !scope.inControl) {
    yield walk.inside(visit, { inline: true });
    return void Object.assign(node, { role: "heading", level, name: allWords(node), block: true });
  }
  const isBadge =
    display.startsWith("inline-") && box.height <= BADGE_HEIGHT && !element.querySelector("[role=menu],ul,li");
  if (isBadge && !liveRole(element)) return yield* walk.inside(visit, { inline: walk.mode !== "rows" });
  if (
    isTableRow(element) &&
    (walk.mode === "rows" || (box.height < TALL_ROW && !element.querySelector("table,iframe")))
  )
    return yield* tableRow(walk, visit);
  let inner = visit;
  for (const [at, area] of areasOf(walk, visit).entries())
    if (at) inner = nested(walk, inner, area);
    else Object.assign(node, area);
  yield* walk.inside(inner);
  if (element.localName === "svg" && box.height > 100) addWires(walk, inner);
}
