import type { Box } from "../../protocol/view.ts";
import { census } from "../dom/census.ts";
import { overflowOf } from "../dom/scrolling.ts";
import { isRow, peersOf } from "./record.ts";
import { lastWordsBox } from "./sight.ts";

const LANDMARKS = new Map([
  ["header", "header"],
  ["banner", "header"],
  ["nav", "navigation"],
  ["navigation", "navigation"],
  ["aside", "sidebar"],
  ["complementary", "sidebar"],
  ["footer", "footer"],
  ["contentinfo", "footer"],
]);

/** The part of a site's frame that an element is, if it is one. An article's own header is not. */
export function regionOf(element: Element): string | undefined {
  const landmark = LANDMARKS.get(element.role ?? "") ?? LANDMARKS.get(element.localName);
  const named =
    landmark ?? /^(?:site-?|page-?|app-?)?(header|sidebar|navbar|footer)$/i.exec(element.id)?.[1]?.toLowerCase();
  return named && (named === "navigation" || !element.closest("article,section,dialog,[role=dialog],li"))
    ? named
    : undefined;
}

const SHORT_LIST = { characters: 400, lines: 15 };

const POPUPS = "dialog,[role=dialog],[role=alertdialog],[role=menu],[role=listbox],:popover-open";

/** A dialog or an open list, which is read whole since the next step is nearly always somewhere in it. */
export function isPopup(element: Element, cover?: Element): boolean {
  if (!(element.hasAttribute("role") || census.floating.has(element)) || !element.matches(POPUPS))
    return element === cover && element.scrollHeight > element.clientHeight && !element.querySelector("main,nav");
  const floats = (one: Element | null, depth: number): boolean =>
    one !== null && (census.floating.has(one) || (depth > 0 && floats(one.parentElement, depth - 1)));
  return floats(element, 3);
}

/** Whether all of a pane's content is there to be read, and is not too much. A virtual list has only what is near the screen. */
export function isReadableWhole(pane: Element): boolean {
  if (pane.scrollHeight <= pane.clientHeight + 4) return true;
  const end = pane.getBoundingClientRect().top - overflowOf(pane).above + pane.scrollHeight;
  return (
    pane.scrollHeight < innerHeight * 5 &&
    end - (lastWordsBox(pane)?.bottom ?? end) < 300 &&
    !census.floating.has(pane.firstElementChild?.firstElementChild as Element)
  );
}

/** A pane with so little in it that scrolling to the rest would cost more than reading it. */
export function isShortList(pane: Element): boolean {
  const { scrollHeight, clientHeight } = pane;
  if (scrollHeight <= clientHeight + 4 || scrollHeight > clientHeight * 3 || pane.scrollWidth > pane.clientWidth + 4)
    return false;
  if (!/auto|scroll/.test(getComputedStyle(pane).overflowY)) return false;
  const text = (pane as HTMLElement).innerText ?? "";
  return text.length <= SHORT_LIST.characters && text.trim().split(/\n+/).length <= SHORT_LIST.lines;
}

/** A menu that is faded out until it is opened. Buttons that merely appear on hover can still be clicked. */
export function isClosedMenu(element: Element, style: CSSStyleDeclaration): boolean {
  return (
    census.floating.has(element) &&
    element.childElementCount > 0 &&
    (style.pointerEvents === "none" || element.matches("[role=menu],[role=listbox],ul")) &&
    !element.matches(":focus-within")
  );
}

/** A word that is set letter by letter, each in a box of its own, is still one word. */
export function isLetter(element: Element, style: CSSStyleDeclaration, box: Box): boolean {
  const single = (one: Element | null) =>
    one !== null && !one.firstElementChild && one.textContent.length <= 1 && one.localName === element.localName;
  if (!single(element) || !(single(element.nextElementSibling) || single(element.previousElementSibling))) return false;
  const tight =
    box.right - box.left <= Number.parseFloat(style.fontSize) * 1.1 &&
    style.paddingLeft === "0px" &&
    Number.parseFloat(style.marginRight) <= 2;
  const neighbour = (element.nextElementSibling ?? element.previousElementSibling)?.getBoundingClientRect();
  const gap = neighbour ? Math.max(neighbour.left - box.right, box.left - neighbour.right) : 0;
  return tight && gap <= 2;
}

/** The labels of a chart run on, and so does anything that makes no box. A row that makes none is still a row. */
export function startsLine(element: Element, display: string): boolean {
  if (display === "contents") return element.childElementCount > 1 && element.localName !== "slot" && isRow(element);
  return !/^(inline|ruby)/.test(display) && !(element instanceof SVGTextElement);
}

export const isMenuLayer = (element: Element, position: string, box: Box): boolean =>
  (position === "absolute" || position === "fixed") && (box.bottom - box.top > 64 || element.matches(POPUPS));

/** An editor's line numbers are no part of its text. */
export const isGutter = (element: Element): boolean =>
  /gutter|line-?numbers?\b/i.test(element.getAttribute("class") ?? "") && !/\p{L}/u.test(element.textContent);

/** An editor that draws its own lines leaves an empty one without a line break in it. */
export const isEmptyLine = (element: Element, box: Box): boolean =>
  box.bottom - box.top > 4 &&
  !element.textContent.replace("\u200b", "").trim() &&
  peersOf(element, 4).some((peer) => peer.textContent.trim() && peer.className === element.className);

/** Whether all that follows a child in normal flow lies below it. */
export function flowsDown(style: CSSStyleDeclaration, child: Element): boolean {
  if (
    !/^(block|flow-root|table-row-group)$/.test(style.display) ||
    style.columnCount !== "auto" ||
    style.columnWidth !== "auto"
  )
    return false;
  const { float, position, transform } = getComputedStyle(child);
  return (
    float === "none" &&
    position === "static" &&
    transform === "none" &&
    style.writingMode === "horizontal-tb" &&
    child instanceof HTMLElement
  );
}

/** Controls in running text keep a line each, so only boxes that a layout has put side by side are read as one. */
export function setsSideBySide(element: Element, display: string): boolean {
  if (/^(inline|contents)$/.test(display) || !element.firstElementChild) return false;
  if (/flex|grid|table-row/.test(display)) return true;
  return (
    element.childElementCount > 1 &&
    element !== document.body &&
    getComputedStyle(element.firstElementChild).float !== "none"
  );
}

export const HEADINGS = "h1,h2,h3,h4,h5,h6,[role=heading]";

export const levelOf = (element?: Element | null): number =>
  element?.matches(HEADINGS) && (element.role ?? "heading") === "heading"
    ? Number(element.ariaLevel ?? /^h([1-6])$/.exec(element.localName)?.[1]) || 2
    : 0;
