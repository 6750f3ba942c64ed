import { boxOfElement } from "../dom/geometry.ts";
import { closest, parentOf } from "../dom/tree.ts";

/** A row is one record of a list, a grid or a table, or one card among like cards, whatever its markup. */
const MARKED_ROWS = "tr,li,[role=row],[role=listitem],[role=treeitem],[role=option],article,[role=article]";
const CELLS = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";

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

export function isRow(element: Element): boolean {
  if (isMarkedRow(element)) return true;
  if (isCell(element) || !element.firstElementChild) return false;
  const peers = peersOf(element);
  if (!peers.length) return false;
  const box = boxOfElement(element);
  const others = peers.map(boxOfElement).filter(({ height }) => height);
  const beside = ({ top, bottom }: DOMRect) => top < box.bottom - 2 && bottom > box.top + 2;
  return others.length > 0 && (box.height > CARD_HEIGHT || !others.some(beside));
}

/** The innermost row that holds an element, or is it. */
export const rowOf = (element: Element): Element | undefined => closest(element, isRow);

/** The innermost element that holds both. */
export function commonAncestor(one: Element, other: Element): Element {
  const above = new Set<Element>();
  for (let element: Element | null = one; element; element = parentOf(element)) above.add(element);
  return closest(other, (element) => above.has(element)) ?? document.documentElement;
}
