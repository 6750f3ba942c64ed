import type { Box } from "../../protocol/view.ts";
import type { PageNode, RecordFacts } from "../../view/node.ts";
import { boxOfElement } from "../dom/geometry.ts";
import { parentOf } from "../dom/tree.ts";
import { LAYOUT_CLASS } from "./icons.ts";
import { CONTROLS, FIELDS } from "./role.ts";

/** A row is one record of a list, a grid or a table, or one card among like cards, whatever its markup. */
const MARKED_ROWS = "tr,li,[role=row],[role=listitem],[role=treeitem],[role=option],article,[role=article]";
export const CELLS = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";

export const isMarkedRow = (element: Element): boolean => element.matches(MARKED_ROWS);
export const isCell = (element: Element): boolean => element.matches(CELLS);

/** Whether two siblings come from one template. Rows differ in classes such as `odd` and `selected`, so one in common will do. */
export function alike(one: Element, other: Element): boolean {
  if (one.localName !== other.localName || one.getAttribute("role") !== other.getAttribute("role")) return false;
  if (isMarkedRow(one)) return true;
  const [mine, theirs] = [[...one.classList], other.classList];
  const sameStart = one.firstElementChild?.localName === other.firstElementChild?.localName;
  if (!mine.length || !theirs.length) return sameStart && mine.length + theirs.length <= 1;
  const shared = mine.filter((name) => theirs.contains(name)).length;
  return shared === Math.max(mine.length, theirs.length) || (shared > 0 && sameStart);
}

/** Up to `reach` siblings on each side that are like an element. */
export function peersOf(element: Element, reach = 2): Element[] {
  const peers: Element[] = [];
  for (const way of ["previousElementSibling", "nextElementSibling"] as const) {
    let sibling = element[way];
    for (let step = 0; sibling && step < reach; step++, sibling = sibling[way])
      if (alike(element, sibling)) peers.push(sibling);
  }
  return peers;
}

/** Like siblings that stand side by side are the cells of one row, unless each is as tall as a card. */
const CARD_HEIGHT = 64;
const MOST_FIELDS = 60;

/** The kind of an element: its tag and first class, without the numbers that tell one row from the next. */
export const kindOf = (element: Element): string =>
  `${element.localName}.${(element.classList[0] ?? "").replace(/\d+|^(odd|even|active|selected|first|last)$/g, "")}`;

/** What makes an element a record among others. Undefined if nothing does. */
export function recordFacts(element: Element, box: Box = boxOfElement(element)): RecordFacts | undefined {
  const marked = isMarkedRow(element);
  if (!marked && (isCell(element) || !element.firstElementChild)) return undefined;
  const peers = peersOf(element);
  const others = peers.map(boxOfElement).filter(({ height }) => height);
  const beside = ({ top, bottom }: Box) => top < box.bottom - 2 && bottom > box.top + 2;
  if (!marked && (!others.length || (box.bottom - box.top <= CARD_HEIGHT && others.some(beside)))) return undefined;
  return {
    marked,
    peers: peers.length,
    stacked: others.some(({ top }) => Math.abs(top - box.top) > 4),
    twin: peers.some(({ className }) => className && className === element.className),
  };
}

export const isRow = (element: Element): boolean => isMarkedRow(element) || recordFacts(element) !== undefined;

export const DIALOGS = "dialog,[role=dialog],[role=alertdialog]";

/** A row that is no control is told by its words as a whole, some of which may change. */
const isWholeRow = (element: Element): boolean =>
  !element.matches(CONTROLS) && (element.matches("tr,[role=row]") || (element.childElementCount > 1 && isRow(element)));

/** Markup that is the same in the copies of one control. What holds other things has none. */
export function stampOf(element: Element): string {
  const isControl = element.matches(CONTROLS);
  if (!isControl && (isWholeRow(element) || element.childElementCount > 8 || element.clientHeight > 160)) return "";
  const given = (names: string[]) => names.map((name) => element.getAttribute(name)).find(Boolean);
  const words = given(["aria-label"]) || (!element.matches(FIELDS) && element.textContent.trim().slice(0, 400));
  const others = element.matches(FIELDS) ? ["name", "placeholder"] : ["title", "alt", "href"];
  return (
    words || given(element.matches("[type=button],[type=submit]") ? ["value", ...others] : others) || element.localName
  );
}

interface RecordAround {
  record: Element;
  /** How many parents above the element it is. */
  up: number;
  doubtful: boolean;
  /** Whether a record near it has a copy of the element. */
  repeats(): boolean;
}

/**
 * The rows, cards and dialogs that an element is or lies in, from the innermost. Two like boxes may be only a layout,
 * unless the other one has this control too, also where that shows only under the pointer.
 */
export function* recordsAround(element: Element, reach: number, stamped = stampOf): Generator<RecordAround> {
  if (isWholeRow(element)) yield { record: element, up: 0, doubtful: false, repeats: () => false };
  const stamp = stamped(element);
  for (
    let [record, up] = [parentOf(element), 1];
    record && record.localName !== "body" && up <= 12;
    up++, record = parentOf(record)
  ) {
    const isDialog = record.matches(DIALOGS);
    if (!isDialog && (isCell(record) || record.clientHeight > innerHeight)) continue;
    const marked = isDialog || isMarkedRow(record);
    const peers = peersOf(record, reach);
    const copies = () =>
      peers.flatMap((peer) => {
        const same = peer.getElementsByTagName(element.localName);
        return same[30] ? [] : [...same];
      });
    const repeats = () => stamp !== "" && copies().some((copy) => stamped(copy) === stamp);
    const sure = marked || repeats();
    if (sure || copies().length) yield { record, up, doubtful: !sure, repeats };
  }
}

function hintOf(element: Element): string | undefined {
  const said = ["itemprop", "data-label"].map((name) => element.getAttribute(name)).find(Boolean);
  const tag = element.matches("h1,h2,h3,h4,h5,h6") ? "title" : element.localName === "time" ? "time" : undefined;
  const own = [...element.classList]
    .slice(0, 2)
    .find((name) => !LAYOUT_CLASS.test(name) && !/\b(cell|item|text|small|left|right)\b/.test(name));
  return [said, tag, own].find((name) => name && /^[a-z][a-z_ -]{2,24}$/i.test(name)) ?? undefined;
}

/** Which part of its card an element is. */
export function fieldFacts(element: Element): PageNode["field"] {
  const kind = kindOf(element);
  let place = 0;
  for (
    let one = element.previousElementSibling, step = 0;
    one && step < MOST_FIELDS;
    one = one.previousElementSibling, step++
  )
    if (kindOf(one) === kind) place++;
  return { kind, place, hint: hintOf(element) };
}
