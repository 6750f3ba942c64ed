import type { Point } from "../../protocol/view.ts";
import { centre, intersect, screenBox } from "../dom/geometry.ts";
import { elementOf, idOf } from "../dom/ids.ts";
import { closest, elementAt, isFrame, parentOf } from "../dom/tree.ts";
import { findCover, isPageBox, scrolls } from "../facts/sight.ts";
import { nextFrame } from "../isolated/quiet.ts";
import { isHiddenInput, surfaceOf } from "./editors.ts";

export type Direction = "down" | "up" | "left" | "right" | "top" | "bottom";

const isPane = (element: Element, axis: "x" | "y"): boolean => !isPageBox(element) && scrolls(element)[axis];
const middle = (): Element | null => elementAt({ x: innerWidth / 2, y: innerHeight / 2 });

/** What a person's wheel would move: the document, or in an app or dialog, the pane in the middle. */
export function mainScroller(cover?: Element, axis: "x" | "y" = "y"): Element | null {
  const page = document.scrollingElement;
  const overflows = page && (axis === "y" ? page.scrollHeight > innerHeight + 4 : page.scrollWidth > innerWidth + 4);
  if (overflows && !cover) return page;
  return closest(middle(), (element) => isPane(element, axis)) ?? page;
}

/** What is in the middle of the screen. In a frameset that is its largest frame. */
function mainFrame(): Element | null {
  const area = ({ clientWidth, clientHeight }: Element) => clientWidth * clientHeight;
  return [...document.querySelectorAll("frame")].sort((a, b) => area(b) - area(a))[0] ?? middle();
}

export interface Scrolled {
  moved: boolean;
  /** The frame that should scroll instead. */
  frame?: number;
  /** Nothing scrolls there by itself, but the page may move something for a wheel: where, and how far a screen is. */
  wheel?: Point & { distance: number };
}

let wheeled: { drawn: () => string; before: string; taken: boolean } | undefined;

function wheelOver(element: Element | null): Scrolled["wheel"] {
  const box = element && intersect(element.getBoundingClientRect(), screenBox());
  const point = box ? centre(box) : centre(screenBox());
  const hit = elementAt(point);
  // A wheel over a number field would change it.
  if (!hit || hit instanceof HTMLInputElement || isFrame(hit)) return undefined;
  const area = closest(hit, (one) => one.clientHeight > 100 && one.scrollHeight < innerHeight * 3) ?? hit;
  const drawn = () => {
    const now = elementAt(point);
    return `${scrollY} ${now && idOf(now)} ${now?.getBoundingClientRect().top} ${now?.getBoundingClientRect().left} ${area.textContent}`;
  };
  // What a canvas draws cannot be compared.
  wheeled = { drawn, before: drawn(), taken: hit instanceof HTMLCanvasElement };
  return { ...point, distance: (box ? box.bottom - box.top : innerHeight) * 0.9 };
}

/** Where to turn the wheel for the clipped list that holds an element, by a little less than that list's height. */
export function wheelAt(id: number): Scrolled {
  const clips = (one: Element) => !isPageBox(one) && /hidden|clip/.test(getComputedStyle(one).overflowY);
  const list = closest(parentOf(elementOf(id)), clips);
  const wheel = list && wheelOver(list);
  return { moved: false, wheel: wheel && { ...wheel, distance: wheel.distance * 0.7 } };
}

/** Whether the wheel has moved anything since this was last asked. */
export async function wheelMoved(): Promise<boolean> {
  for (let frame = 0; wheeled && frame < 4; frame++) {
    await nextFrame();
    const now = wheeled.drawn();
    if (now === wheeled.before) continue;
    wheeled.before = now;
    return true;
  }
  return wheeled?.taken ?? false;
}

export function scroll(direction?: Direction, id?: number, natively = false): Scrolled {
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  const named = id === undefined ? undefined : elementOf(id);
  const target = named && isHiddenInput(named) ? surfaceOf(named) : named;
  if (target && isFrame(target) && direction) return { moved: false, frame: id };
  if (target && !direction && !isPane(target, axis)) {
    target.scrollIntoView({ block: "center", behavior: "instant" });
    return { moved: true };
  }
  const own = closest(target ?? null, (element) => isPane(element, axis));
  const wheel = target && !own && !natively ? wheelOver(target) : undefined;
  if (wheel) return { moved: false, wheel };
  // Without a doctype, a frameset has no element that scrolls.
  const pane = own ?? mainScroller(findCover(), axis) ?? document.documentElement;
  const before = pane.scrollTop + pane.scrollLeft;
  const [down, across] = [Math.min(pane.clientHeight || innerHeight, innerHeight) * 0.9, pane.clientWidth * 0.9];
  const steps = {
    down: [0, down],
    up: [0, -down],
    right: [across, 0],
    left: [-across, 0],
    top: [0, -1e8],
    bottom: [0, 1e8],
  };
  const [left, top] = steps[direction ?? "down"];
  pane.scrollBy({ left, top, behavior: "instant" });
  const moved = pane.scrollTop + pane.scrollLeft !== before;
  const inner = moved || target ? null : mainFrame();
  if (inner && isFrame(inner)) return { moved, frame: idOf(inner) };
  return { moved, wheel: inner && !natively ? wheelOver(null) : undefined };
}
