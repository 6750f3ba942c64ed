import type { Box, Point } from "../../protocol/view.ts";

export const screenBox = (): Box => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

export function intersect(a: Box, b: Box): Box {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** Whether more than a sliver of `a` lies in `b`. Text that is hidden for screen readers is one pixel square. */
export function overlaps(a: Box, b: Box): boolean {
  return (
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1
  );
}

export function centre(box: Box): Point {
  return { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
}

/** Where a frame's own document starts on this one's screen, and by how much it is scaled. */
export function frameOrigin(frame: Element): Point & { scale: number } {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = box.width / ((frame as HTMLElement).offsetWidth || 1) || 1;
  const x = box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
  return { x, y: box.top + (frame.clientTop + Number.parseFloat(style.paddingTop)) * scale, scale };
}

/** An element that makes no box of its own is where its children are. */
export function boxOfElement(element: Element): DOMRect {
  const box = element.getBoundingClientRect();
  if (box.height || box.width || !element.firstElementChild || getComputedStyle(element).display !== "contents")
    return box;
  const range = document.createRange();
  range.selectNodeContents(element);
  return range.getBoundingClientRect();
}
