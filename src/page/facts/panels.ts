import type { Box } from "../../protocol/view.ts";
import { census } from "../dom/census.ts";
import { centre, intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { closest, elementAt, holds } from "../dom/tree.ts";
import { isClear } from "./sight.ts";

/** A drawer or a side panel. It is so high that no scrolling brings out what lies under it. */
export interface Panel {
  element: Element;
  box: Box;
}

const LEAST = { width: 150, shareOfHeight: 0.7 };

export function findPanels(): Panel[] {
  return [...census.floating]
    .map((element) => ({ element, box: intersect(element.getBoundingClientRect(), screenBox()) }))
    .filter(
      ({ box }) => box.right - box.left >= LEAST.width && box.bottom - box.top >= innerHeight * LEAST.shareOfHeight,
    );
}

const isPainted = (element: Element): boolean => !isClear(getComputedStyle(element).backgroundColor);

/** Whether a panel hides an element from its left edge to its right. */
export function isUnder(panel: Panel, element: Element, box: Box): boolean {
  if (box.left < panel.box.left - 1 || box.right > panel.box.right + 1 || !overlaps(box, panel.box)) return false;
  if (holds(panel.element, element) || holds(element, panel.element)) return false;
  // A hit test passes through such an element, even where it is on top.
  if (getComputedStyle(element).pointerEvents === "none") return false;
  const hit = elementAt(centre(intersect(box, panel.box)));
  return holds(panel.element, closest(hit, isPainted) ?? null);
}
