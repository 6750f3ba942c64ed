import type { Point } from "../../protocol/view.ts";
import { intersect, screenBox } from "../dom/geometry.ts";
import { elementOf } from "../dom/ids.ts";
import { elementAt, holds } from "../dom/tree.ts";

/** Anything lower is a row or a card, which is dropped on in its middle. */
const AREA_HEIGHT = 150;
const STOPS = [0.5, 0.7, 0.3, 0.85, 0.15, 0.95];

/** A place in a large area, such as a column or a canvas, at which nothing lies yet. */
export function emptyPoint(id: number): Point | undefined {
  const area = elementOf(id);
  const { left, top, right, bottom } = intersect(area.getBoundingClientRect(), screenBox());
  const [width, height] = [right - left, bottom - top];
  if (height < AREA_HEIGHT) return undefined;
  const isEmpty = (point: Point): boolean => {
    const hit = elementAt(point);
    const box = hit?.getBoundingClientRect();
    return holds(area, hit) && box !== undefined && box.width * box.height > (width * height) / 2;
  };
  const points = STOPS.flatMap((x) => STOPS.map((y) => ({ x: left + width * x, y: top + height * y })));
  return points.find((point) => [0, -20, 20].every((by) => isEmpty({ x: point.x, y: point.y + by })));
}

/** 1 where a row is dragged onto a later one of its list, -1 onto an earlier one, and otherwise 0. */
export function directionInList(draggedId: number, id: number): number {
  const [dragged, row] = [elementOf(draggedId), elementOf(id)];
  if (dragged === row || dragged.parentNode !== row.parentNode) return 0;
  return dragged.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING ? 1 : -1;
}
