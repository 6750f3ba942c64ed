import type { Row, RowReading } from "../../protocol/rows.ts";
import { cellsOf, headingsOf } from "../../view/cells.ts";
import type { PageNode } from "../../view/node.ts";
import { onlyWordsFor } from "../../vocabulary.ts";
import { census } from "../dom/census.ts";
import { boxOfElement, screenBox } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { closest, parentOf } from "../dom/tree.ts";
import { gridOf, isHeadingRow } from "../facts/grid.ts";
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

/** The nodes of some rows. The parts of a row with pinned columns are one. */
function collectRows(rows: Element[]): PageNode[] {
  return new Collector("rows", rows, { screen: screenBox(), window: reachable() }).tree().children;
}

/** A table's heading rows, and the others. */
function tableOf(rows: Element[]): { head: Element[]; body: Element[] } {
  const heads = (row: Element) => isHeadingRow(row, gridOf([row]).get(row) ?? []);
  const firstBody = rows.findIndex((row) => !heads(row));
  const head = firstBody < 0 ? rows : rows.slice(0, firstBody);
  // Some tables repeat their headings at the foot.
  const words = (row: Element) => row.textContent.replace(/\s+/g, "");
  const repeated = new Set(head.map(words));
  return {
    head,
    body: rows
      .slice(head.length)
      .filter((row) => !(repeated.has(words(row)) && (row.matches("tfoot > *") || heads(row)))),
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

/**
 * Reads up to `most` rows of the list that was found, from `fromY` on, in the order in which they are drawn. With
 * `asTargets`, each row's number stays with that row when the list is redrawn.
 */
export function readRows(fromY: number, most: number, asTargets = false): RowReading | undefined {
  const list = currentList();
  if (!list) return undefined;
  learnSecrets();
  const { head, body } = list.isTable ? tableOf(list.rows) : { head: [], body: list.rows };
  const scroller = scrollerOf(list);
  const origin = scroller.scrollTop - (isPageBox(scroller) ? 0 : scroller.getBoundingClientRect().top);
  const placed = body.map((element) => {
    const { top, height } = boxOfElement(element);
    return { element, y: Math.round(top + origin), height, moved: census.floating.has(element) };
  });
  // A virtual list places its rows itself, and reuses them in any order. A pane that fills from the bottom reverses them.
  if (placed.some(({ moved }) => moved) || (placed[0]?.y ?? 0) > (placed.at(-1)?.y ?? 0) || body[0]?.ariaRowIndex)
    placed.sort((a, b) => a.y - b.y);
  const start = placed.findIndex(({ y }) => y >= fromY);
  const wanted = start < 0 ? [] : placed.slice(start).filter(({ height }) => height > 1);
  // The parts of one row are never read apart.
  const taken = wanted.filter(({ y }, at) => at < most || y === wanted[most - 1]?.y);
  const elements = taken.map(({ element }) => element);
  if (asTargets) {
    nextReading();
    reconcile(elements);
  }
  const places = new Map(taken.map((place) => [idOf(place.element), place]));
  const rows = collectRows(elements).map((node): Row => {
    const { element, y = 0 } = places.get(node.id) ?? {};
    return {
      id: node.id,
      y,
      index: Number(element?.ariaRowIndex ?? element?.ariaPosInSet) || undefined,
      cells: cellsOf(node),
    };
  });
  const headRows = collectRows(head);
  const count = Number(list.holder.ariaRowCount ?? list.rows[0]?.ariaSetSize) - headRows.length;
  return {
    headings: headingsOf(headRows),
    rows: rows.filter(({ cells }) => cells.some(({ text, links }) => text || links.length)),
    more: wanted.length > taken.length,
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
  scroller.scrollTo({ top: to === "start" ? -1e9 : before + Math.max(0, last - top - 40), behavior: "instant" });
  return scroller.scrollTop !== before;
}
