import type { Focus } from "../../protocol/screen.ts";
import type { Box, Point } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { announce } from "../act/fields.ts";
import { describe, quote } from "../collect/print.ts";
import { frameOrigin, intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { findElement, idOf, Refusal } from "../dom/ids.ts";
import { childrenOf, closest, elementAt, focused, holds, isFrame } from "../dom/tree.ts";
import { nameOf } from "../facts/name.ts";
import { controlRole } from "../facts/role.ts";
import { clean, learnSecrets } from "../facts/secrets.ts";

// What the console needs to know about a page, for the owner's marks and hands.

const MOST_SPOTS = 1000;
const MOST_OPTIONS = 2000;
/** A box that is partly covered is tested in this many parts each way. */
const PARTS = 6;

/** Something on screen that a mark can point at. */
export interface Spot {
  /** Where it lies on top. */
  boxes: Box[];
  description: string;
  frame?: Point & { id: number; scale: number };
}

function cut({ left, top, right, bottom }: Box, parts: number): Box[] {
  const [width, height] = [(right - left) / parts, (bottom - top) / parts];
  return Array.from({ length: parts * parts }, (_, at) => {
    const [x, y] = [left + (at % parts) * width, top + Math.floor(at / parts) * height];
    return { left: x, top: y, right: x + width, bottom: y + height };
  });
}

function uncovered(element: Element, box: Box): Box[] {
  const onTop = ({ left, top, right, bottom }: Box) =>
    holds(element, elementAt({ x: (left + right) / 2, y: (top + bottom) / 2 }));
  const clear = cut(box, 2).filter(onTop).length;
  return clear === 4 ? [box] : clear ? cut(box, PARTS).filter(onTop) : [];
}

function spotOf(element: Element): Spot | undefined {
  const hasText = [...childrenOf(element)].some((child) => child instanceof Text && child.data.trim());
  const named = controlRole(element) || isFrame(element) || element.matches("img,svg,canvas,video");
  if (!named && !hasText) return undefined;
  const rects = [...element.getClientRects()].filter((rect) => overlaps(rect, screenBox()));
  const boxes = rects.flatMap((rect) => uncovered(element, intersect(rect, screenBox())));
  if (!boxes.length) return undefined;
  const text = named || nameOf(element) ? "" : shorten(clean(element.textContent ?? "").trim(), 100);
  const description = describe(element).replace(' ""', () => (text ? ` ${quote(text)}` : ' ""'));
  return { boxes, description, frame: isFrame(element) ? { id: idOf(element), ...frameOrigin(element) } : undefined };
}

/** Outer elements come before those inside them. What is inside a control counts as that control. */
export function spots(): Spot[] {
  learnSecrets();
  const found: Spot[] = [];
  const visit = (element: Element, inControl: boolean): void => {
    const isControl = controlRole(element) !== undefined;
    const spot = found.length < MOST_SPOTS && (isControl || !inControl) && spotOf(element);
    if (spot) found.push(spot);
    for (const child of childrenOf(element)) if (child instanceof Element) visit(child, inControl || isControl);
  };
  if (document.body) visit(document.body, false);
  return found;
}

const dropsDown = (element: Element | null): element is HTMLSelectElement =>
  element instanceof HTMLSelectElement && !element.multiple && element.size <= 1 && !element.matches(":disabled");

export function describeFocus(): Focus {
  const element = focused();
  if (!element || element === document.body) return { origin };
  const { left, top, width, height } = element.getBoundingClientRect();
  const listed = dropsDown(element) ? [...element.options].slice(0, MOST_OPTIONS) : undefined;
  const options = listed?.map((one) => ({
    label: shorten(one.label, 200),
    selected: one.selected,
    disabled: one.matches(":disabled"),
  }));
  return { origin, at: { x: left + Math.min(width / 2, 120), y: top + Math.min(height / 2, 60) }, options };
}

/** Focuses a select in place of a click, which would open a list that the picture cannot show. */
export function focusSelect(id: number): boolean {
  const select = closest(findElement(id) ?? null, dropsDown) as HTMLSelectElement | undefined;
  select?.focus({ preventScroll: true });
  return select !== undefined;
}

export function chooseFocused(index: number): void {
  const select = focused();
  if (!dropsDown(select) || select.options[index]?.matches(":disabled") !== false)
    throw new Refusal("not-editable", "That list no longer has the focus. Tap it again.");
  select.selectedIndex = index;
  announce(select);
}
