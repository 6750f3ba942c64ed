import type { Box } from "../../protocol/view.ts";
import { liveRole } from "../dom/census.ts";
import { overlaps } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import {
  isClosedMenu,
  isGutter,
  isMenuLayer,
  isPopup,
  isReadableWhole,
  isShortList,
  regionOf,
} from "../facts/layout.ts";
import { markingOf } from "../facts/marking.ts";
import { isUnder, type Panel } from "../facts/panels.ts";
import { backdrop, clipWithin, isOver, isPageBox, reachable, scrolls } from "../facts/sight.ts";
import type { Mode, Scope, Visit } from "./scope.ts";

/** What is the same for every element of one walk. */
export interface Frame {
  mode: Mode;
  whole: boolean;
  screen: Box;
  /** The screen with its margin, or the whole document. */
  window: Box;
  /** What lies over the page. */
  cover?: Element;
  panels?: Panel[];
  /** What is see-through is read too, since it may be fading in. */
  unfaded?: boolean;
  /** A dialog or an open list has been read to its end, though it scrolls. */
  readPopup?: boolean;
}

/** What holds for an element itself. Undefined where nothing in it is to be read. */
export function enter(
  frame: Frame,
  element: Element,
  style: CSSStyleDeclaration,
  box: Box,
  outer: Scope,
): Scope | undefined {
  const { whole, cover, panels } = frame;
  const { position } = style;
  const scope = {
    ...outer,
    depth: outer.depth + 1,
    background: backdrop(style, outer.background),
    cursor: style.cursor,
  };
  const place = (changes: Scope["place"]) => (scope.place = { ...scope.place, ...changes });
  if (position === "fixed") {
    Object.assign(scope, { clip: whole ? frame.window : frame.screen, cutTo: undefined });
    place({ pane: undefined });
  } else if (position === "absolute") scope.clip = outer.floatClip;
  if (position === "fixed" || position === "sticky") place({ pinned: true });
  if (isMenuLayer(element, position, box)) place({ layer: idOf(element) });
  scope.marking = markingOf(element, style) ?? outer.marking;
  if (scope.editing && isGutter(element)) return undefined;
  if (!frame.unfaded && Number(style.opacity) < 0.05) {
    if (isClosedMenu(element, style)) return undefined;
    scope.textHidden = true;
  }
  if (scope.place.covered && cover && (element === cover || (position !== "static" && isOver(cover, element, box))))
    place({ covered: false });
  if (panels?.length) place({ covered: panels.some((panel) => isUnder(panel, element, box)) });
  if (frame.mode === "target" && (element.ariaHidden === "true" || element.hasAttribute("inert")))
    place({ inert: true });
  if (whole) return scope;
  if (liveRole(element)) scope.clip = reachable();
  const region = scope.place.region ? undefined : regionOf(element);
  if (region) place({ region });
  const showing = overlaps(box, scope.clip) && overlaps(box, frame.screen);
  if (!scope.entire && !scope.place.covered && showing && isPopup(element, cover)) {
    const bottom = Math.max(box.bottom, box.top + element.scrollHeight);
    Object.assign(scope, { entire: true, clip: { ...scope.clip, top: box.top, bottom } });
    place({ region: undefined });
  }
  return scope;
}

/** Whether what a pane could be scrolled to is read as well. */
export function readsThrough(whole: boolean, element: Element, { entire }: Scope): boolean {
  return whole || ((entire || isShortList(element)) && isReadableWhole(element));
}

/** What an element's children inherit from it. */
export function scopeWithin(frame: Frame, visit: Visit, changes?: Partial<Scope>): Scope {
  const { element, style, box, display } = visit;
  const scope = { ...visit.scope, ...changes };
  if (display === "inline" && style.position === "static" && style.clipPath === "none") return scope;
  const overflows = style.overflow !== "visible";
  const through = overflows && readsThrough(frame.whole, element, scope);
  const clip = clipWithin(element, style, box, scope.clip, through);
  // What a row cuts off for want of room, as with an ellipsis, is still its data.
  if (frame.mode !== "rows" || !overlaps(clip, clip)) scope.clip = clip;
  if (overflows && !isPageBox(element)) {
    const { x, y } = scrolls(element, style);
    if (y) scope.place = { ...scope.place, pane: { id: idOf(element), box } };
    if (x || y) scope.cutTo = (y ? style.overflowY : style.overflowX) === "hidden" ? box : undefined;
    frame.readPopup ||= y && through && scope.entire;
  }
  if (scope.floatClip !== scope.clip && (style.position !== "static" || style.transform !== "none"))
    scope.floatClip = scope.clip;
  if (scope.inControl && isGroup(element)) Object.assign(scope, { inControl: false, arrow: undefined });
  return scope;
}

/** Inside a control, this holds other things than the control's name. */
export const isGroup = (element: Element): boolean =>
  /^(group|menu|tree|listbox)$/.test(element.role ?? element.localName);
