import type { Row, RowReading } from "../../protocol/rows.ts";
import type { Box } from "../../protocol/view.ts";
import { cellsOf, headingsOf } from "../../view/cells.ts";
import { onlyWordsFor } from "../../vocabulary.ts";
import { census } from "../dom/census.ts";
import { boxOfElement, screenBox } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { closest, parentOf } from "../dom/tree.ts";
import { headingRowsOf, looksLikeHeadings } from "../facts/grid.ts";
import { learnSecrets } from "../facts/secrets.ts";
import { isPageBox, reachable, scrolls } from "../facts/sight.ts";
import { nextReading, reconcile } from "../refs/refs.ts";
import { Collector } from "./collector.ts";
import { currentList, type List } from "./lists.ts";

const scrollerOf = ({ rows, holder }: List): Element =>
  closest(parentOf(rows.at(-1) ?? holder), (one) => !isPageBox(one) && scrolls(one).y) ??
  document.scrollingElement ??
  document.documentElement;

const LOADING = onlyWordsFor("loading");

/** A table's heading rows, and the others. */
function tableOf(rows: Element[]): { head: Element[]; body: Element[] } {
  const head = headingRowsOf(rows);
  // Some tables repeat their headings at the foot.
  const words = (row: Element) => row.textContent.replace(/\s+/g, "");
  const repeated = new Set(head.map(words));
  return {
    head,
    body: rows
      .slice(head.length)
      .filter(
        (row) => !(head.length && repeated.has(words(row)) && (row.matches("tfoot > *") || looksLikeHeadings(row))),
      ),
  };
}

function saysLoading({ holder, rows }: List): boolean {
  const after = [rows.at(-1), holder, parentOf(holder)].map((one) => one?.nextElementSibling);
  const busy = "[aria-busy=true],[role=progressbar],progress,[class*=load i],[class*=spinner i]";
  const says = (one: Element) => one.matches(busy) || one.querySelector(busy) || LOADING.test(one.textContent);
  return (
    holder.ariaBusy === "true" ||
    after.some((one) => one?.checkVisibility() && one.textContent.length < 80 && says(one))
  );
}

/** A list's rows in the order in which they are drawn, and how far they have been read. */
interface Cursor {
  list: List;
  head: Element[];
  rows: Element[];
  at: number;
  collector: Collector;
}

let cursor: Cursor | undefined;

/** Where an element is from the start of its list, however that is scrolled. */
function measure(list: List): (box: Box) => number {
  const scroller = scrollerOf(list);
  const origin = scroller.scrollTop - (isPageBox(scroller) ? 0 : scroller.getBoundingClientRect().top);
  return ({ top }) => Math.round(top + origin);
}

function cursorAt(list: List, fromY: number): Cursor {
  const { head, body } = list.isTable ? tableOf(list.rows) : { head: [], body: list.rows };
  const yOf = measure(list);
  const placed = body.map((element) => ({ element, y: yOf(boxOfElement(element)) }));
  // A virtual list places its rows itself, and reuses them in any order. A pane that fills from the bottom reverses them.
  if (
    body.some((row) => census.floating.has(row)) ||
    (placed[0]?.y ?? 0) > (placed.at(-1)?.y ?? 0) ||
    body[0]?.ariaRowIndex
  )
    placed.sort((a, b) => a.y - b.y);
  const at = placed.findIndex(({ y }) => y >= fromY);
  const collector = new Collector("rows", [], { screen: screenBox(), window: reachable() });
  return { list, head, rows: placed.map(({ element }) => element), at: at < 0 ? placed.length : at, collector };
}

function readAt(from: Cursor, most: number, asTargets?: boolean): RowReading {
  const { list, head, collector } = from;
  const yOf = measure(list);
  const taken: Element[] = [];
  for (let last: number | undefined; from.at < from.rows.length; from.at++) {
    const row = from.rows[from.at] as Element;
    const { top, height } = boxOfElement(row);
    // The parts of one row are never read apart.
    if (taken.length >= most && top !== last) break;
    if (height > 1 && taken.push(row)) last = top;
  }
  const tree = collector.begin(taken).tree();
  if (asTargets) {
    nextReading();
    reconcile(taken, tree);
  }
  const rows = tree.children.map((node): Row => {
    const element = node.source as Element;
    const index = Number(element.ariaRowIndex ?? element.ariaPosInSet) || undefined;
    return { id: idOf(element), y: yOf(node.box), index, cells: cellsOf(node) };
  });
  const headRows = collector.begin(head).tree().children;
  const count = Number(list.holder.ariaRowCount ?? list.rows[0]?.ariaSetSize) - headRows.length;
  const more = from.at < from.rows.length;
  cursor = more && !asTargets ? from : undefined;
  return {
    headings: headingsOf(headRows),
    rows: rows.filter(({ cells }) => cells.some(({ text, links }) => text || links.length)),
    more,
    loading: saysLoading(list),
    statedColumns: Number(list.holder.ariaColCount) || undefined,
    stated: count > 0 ? count : undefined,
  };
}

/**
 * Reads up to `most` rows of the list that was found, from `fromY` on, in the order in which they are drawn. With
 * `asTargets`, each row's number stays with that row when the list is redrawn.
 */
export function readRows(fromY: number, most: number, asTargets = false): RowReading | undefined {
  learnSecrets();
  const list = currentList();
  return list && readAt(cursorAt(list, fromY), most, asTargets);
}

/** Reads the rows that the last reading left, without going over the whole list again. Undefined if they have been redrawn. */
export function readMoreRows(most: number): RowReading | undefined {
  learnSecrets();
  const next = cursor?.rows.slice(cursor.at - 1, cursor.at + most) ?? [];
  return cursor && next.every(({ isConnected }) => isConnected) ? readAt(cursor, most) : undefined;
}

/** Scrolls the list to its start, or so far that its last row is at the top. Says whether it moved. */
export function scrollList(to: "start" | "on"): boolean {
  const list = currentList();
  if (!list) return false;
  const scroller = scrollerOf(list);
  const before = scroller.scrollTop;
  const top = isPageBox(scroller) ? 0 : scroller.getBoundingClientRect().top;
  const last = list.rows.reduce((lowest, row) => Math.max(lowest, row.getBoundingClientRect().top), -1e9);
  scroller.scrollTo({ top: to === "start" ? -1e9 : before + Math.max(0, last - top - 40), behavior: "instant" });
  return scroller.scrollTop !== before;
}
