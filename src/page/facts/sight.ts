import type { Box } from "../../protocol/view.ts";
import { census } from "../dom/census.ts";
import { centre, intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { overflowOf } from "../dom/scrolling.ts";
import { boxOf } from "../dom/text-range.ts";
import { closest, elementAt, holds, parentOf } from "../dom/tree.ts";

const NOWHERE: Box = { left: 0, top: 0, right: 0, bottom: 0 };
const EVERYWHERE: Box = { left: -1e9, top: -1e9, right: 1e9, bottom: 1e9 };

/** The document, less what no scrolling can reach, such as text at `left: -9999px`. */
export function reachable(): Box {
  const page = document.scrollingElement ?? document.documentElement;
  const { left, right } = overflowOf(page, getComputedStyle(document.body ?? page));
  // A page that is written from the right cannot be scrolled past that edge.
  const fromRight = document.body?.matches(":dir(rtl)");
  return { ...EVERYWHERE, top: -scrollY, left: -left, right: fromRight ? innerWidth + right : EVERYWHERE.right };
}

/** A box that is smaller than this either way is hiding its content, and not showing a part of it. */
const SMALLEST_WINDOW = 40;

/** Where the last words in an element are drawn. */
export function lastWordsBox(element: Element): Box | undefined {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  let node = walker.lastChild();
  for (let tries = 0; node && tries < 40; tries++, node = walker.previousNode()) {
    range.selectNodeContents(node);
    const box = node.nodeValue?.trim() ? range.getBoundingClientRect() : undefined;
    if (box && box.height > 1) return box;
  }
  return undefined;
}

/** Whether a box without scroll bars cuts words off. Script can still scroll it. */
function clips(element: Element, axis: "x" | "y"): boolean {
  if (Math.min(element.clientWidth, element.clientHeight) < SMALLEST_WINDOW) return false;
  if (Math.abs(axis === "y" ? element.scrollTop : element.scrollLeft) > 4) return true;
  const [words, box] = [lastWordsBox(element), element.getBoundingClientRect()];
  if (!words) return false;
  const aside = words.left >= box.right - 2 || (element.matches(":dir(rtl)") && words.right <= box.left + 2);
  return axis === "y" ? words.top >= box.bottom - 2 : aside;
}

export function scrolls(element: Element, style = getComputedStyle(element)): { x: boolean; y: boolean } {
  const moves = (overflow: string, axis: "x" | "y") =>
    /auto|scroll/.test(overflow) || (overflow === "hidden" && clips(element, axis));
  return {
    x: style.overflowX !== "visible" && element.scrollWidth > element.clientWidth + 4 && moves(style.overflowX, "x"),
    y: style.overflowY !== "visible" && element.scrollHeight > element.clientHeight + 4 && moves(style.overflowY, "y"),
  };
}

/** The root's overflow, and often the body's, belongs to the screen. */
export function isPageBox(element: Element): boolean {
  const root = document.documentElement;
  return element === root || (element === document.body && getComputedStyle(root).overflow === "visible");
}

/** What is left of `clip` for an element's content. With `throughPanes`, what can be scrolled to counts as showing. */
export function clipWithin(
  element: Element,
  style: CSSStyleDeclaration,
  box: Box,
  clip: Box,
  throughPanes: boolean,
): Box {
  if (style.position !== "static" && /^rect\([01]px,? [01]px,? [01]px/.test(style.getPropertyValue("clip")))
    return NOWHERE;
  if (/^(inset\((50|100)%\)|circle\(0)/.test(style.clipPath)) return NOWHERE;
  if (style.overflow === "visible" || /^(inline|contents)$/.test(style.display) || isPageBox(element)) return clip;
  if (throughPanes && overlaps(box, clip) && Object.values(scrolls(element, style)).includes(true)) {
    const { above, left } = overflowOf(element, style);
    return { ...EVERYWHERE, top: box.top - above, left: box.left - left };
  }
  const across = style.overflowX === "visible" ? clip : box;
  const down = style.overflowY === "visible" ? clip : box;
  return intersect(clip, { left: across.left, right: across.right, top: down.top, bottom: down.bottom });
}

export const isClear = (colour: string): boolean => /^rgba\(.*, 0(\.0\d*)?\)$/.test(colour);
export const channels = (colour: string): number[] => (colour.match(/[\d.]+/g) ?? []).map(Number);

let lastPair = { one: "", other: "", alike: false };

/** Most words have the colours of those before them. */
function alike(one: string, other: string): boolean {
  if (one !== lastPair.one || other !== lastPair.other) {
    const [a, b] = [channels(one), channels(other)];
    const near = b.every((value, at) => Math.abs(value - (a[at] ?? 0)) < 8);
    lastPair = { one, other, alike: near && one.startsWith("rgb") && other.startsWith("rgb(") };
  }
  return lastPair.alike;
}

/** The colour behind an element's content: empty where it is a picture or cannot be told. */
export function backdrop(style: CSSStyleDeclaration, outer: string): string {
  if (style.backgroundImage !== "none") return "";
  const { backgroundColor } = style;
  return isClear(backgroundColor) ? outer : backgroundColor;
}

function canvasColour(): string {
  const scheme =
    document.head?.querySelector("meta[name=color-scheme]") ??
    getComputedStyle(document.documentElement).colorScheme !== "normal";
  return scheme || window !== top ? "" : "rgb(255, 255, 255)";
}

/** Whether a person could read an element's own text. */
export function legible(element: Element, style: CSSStyleDeclaration, behind: string, visibility = "visible"): boolean {
  if (style.visibility !== visibility || Number.parseFloat(style.fontSize) < 3) return false;
  if (Number.parseFloat(style.textIndent) < -900) return false;
  // Flutter paints its words on a canvas, and repeats them in elements that it makes transparent.
  const { color } = style;
  if (element instanceof SVGElement || (isClear(color) && element.closest("flt-semantics"))) return true;
  if (isClear(color)) return !behind;
  if (!alike(color, behind) || style.textShadow !== "none") return true;
  // Text in its background's colour may still lie over a picture that is no ancestor of it.
  const { x, y } = centre(element.getBoundingClientRect());
  const stack = document.elementsFromPoint(x, y);
  if (!stack.length) return closest(element, (one) => getComputedStyle(one).position !== "static") !== undefined;
  const decorated = (one: Element) =>
    ["::before", "::after"].some((part) => getComputedStyle(one, part).position === "absolute");
  return stack.some((one) => (!holds(one, element) && !holds(element, one)) || decorated(one));
}

/** A modal dialog, or a backdrop that takes every click meant for the page. */
export function findCover(): Element | undefined {
  const screen = screenBox();
  const fills = (element: Element): boolean => {
    const { left, top, right, bottom } = intersect(element.getBoundingClientRect(), screen);
    return right - left > innerWidth * 0.95 && bottom - top > innerHeight * 0.95;
  };
  const modal = [...census.floating].findLast((element) => element.matches("dialog:modal"));
  if (modal) return modal;
  const walls = [...census.floating].filter((element) => {
    if (!fills(element)) return false;
    const style = getComputedStyle(element);
    return style.position === "fixed" && !(Number(style.zIndex) < 0);
  });
  if (!walls.length) return undefined;
  const hits = [0.03, 0.97].flatMap((x) =>
    [0.03, 0.5, 0.97].map((y) => elementAt({ x: innerWidth * x, y: innerHeight * y })),
  );
  return walls.findLast((wall) => hits.filter((hit) => holds(wall, hit)).length >= 3);
}

/** Whether a positioned element is drawn over the cover, as a dialog is over a backdrop that is its sibling. */
export function isOver(cover: Element, element: Element, box: Box): boolean {
  if (holds(element, cover) || !overlaps(box, screenBox())) return false;
  const hit = elementAt(centre(intersect(box, screenBox())));
  return holds(element, hit);
}

export function isBehind(cover: Element, element: Element): boolean {
  const above = (one: Element) =>
    getComputedStyle(one).position !== "static" && isOver(cover, one, one.getBoundingClientRect());
  return !holds(cover, element) && !closest(element, above);
}

/** The ancestors of everything that shows although they may not. */
export function leadingOnScreen(window: Box): Set<Element> {
  const ancestors = new Set<Element>();
  const showing = [...census.floating].filter((element) => overlaps(element.getBoundingClientRect(), window));
  for (const start of [...showing, ...census.live])
    for (let one: Element | null = start; one && !ancestors.has(one); one = parentOf(one)) ancestors.add(one);
  return ancestors;
}

/** What the elements around something do to it. */
export interface Surroundings {
  background: string;
  clip: Box;
  /** The clip of the nearest positioned ancestor, which is the one that an absolute element obeys. */
  floatClip: Box;
  /** It is see-through. */
  textHidden: boolean;
}

/** The surroundings of an element's content, for a reading that starts there and not at the top. */
export function surroundingsIn(
  element: Element | null,
  window: Box,
  known = new Map<Element, Surroundings>(),
): Surroundings {
  const unknown: Element[] = [];
  const nearest = closest(element, (one) => known.has(one) || !unknown.push(one));
  let around = (nearest && known.get(nearest)) ?? {
    background: canvasColour(),
    clip: window,
    floatClip: window,
    textHidden: false,
  };
  for (const one of unknown.reverse()) {
    const style = getComputedStyle(one);
    const { position } = style;
    const outer = position === "fixed" ? window : position === "absolute" ? around.floatClip : around.clip;
    const clip = clipWithin(one, style, one.getBoundingClientRect(), outer, true);
    around = {
      background: backdrop(style, around.background),
      clip,
      floatClip: position !== "static" || style.transform !== "none" ? clip : around.floatClip,
      textHidden: around.textHidden || Number(style.opacity) < 0.05,
    };
    known.set(one, around);
  }
  return around;
}

/** Whether a person could read this text, for one that is met outside a walk. */
export function isReadable(node: Text): boolean {
  const parent = parentOf(node);
  if (!parent || !isVisible(parent)) return false;
  const { background, clip } = surroundingsIn(parent, reachable());
  return overlaps(boxOf(node, 0, node.length), clip) && legible(parent, getComputedStyle(parent), background);
}

/** Whether an element is drawn: neither it nor anything around it is hidden or faded out. It may be off screen. */
export const isVisible = (element: Element): boolean =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

/** Like `isVisible`, for what holds other things: it may make no box of its own, and they may show although it is invisible. */
export const isRendered = (element: Element): boolean =>
  element.checkVisibility({ opacityProperty: true }) || getComputedStyle(element).display === "contents";

/** For what has no box to measure, such as words that CSS draws: whether its style alone hides it. */
export function isStyledAway(style: CSSStyleDeclaration): boolean {
  const least = (...lengths: string[]) =>
    Math.min(...lengths.map((length) => Number.parseFloat(length)).filter(Number.isFinite));
  if (style.display === "none" || Number(style.opacity) < 0.05 || least(style.left, style.top) < -900) return true;
  return (
    (style.overflow !== "visible" && least(style.height, style.width) <= 1) ||
    style.transform.startsWith("matrix(0, 0,")
  );
}

export function isSliver(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return width < 4 || height < 4;
}
