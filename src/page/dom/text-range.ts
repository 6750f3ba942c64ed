import type { Box } from "../../protocol/view.ts";

const range = document.createRange();

export function boxOf(node: Text, start: number, end: number): DOMRect {
  range.setStart(node, start);
  range.setEnd(node, end);
  return range.getBoundingClientRect();
}

/** The start of the first line of text that lies below `y`. */
function offsetAt(node: Text, y: number): number {
  let [low, high] = [0, node.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxOf(node, middle, middle + 1).bottom < y) low = middle + 1;
    else high = middle;
  }
  return low === node.length ? low : node.data.lastIndexOf("\n", low) + 1;
}

/** A text node and its place. With `byLine`, a long one such as a log is narrowed to the lines within `clip`. */
export function shownPart(node: Text, clip: Box, byLine: boolean): { text: string; box: Box; start: number } {
  const box = boxOf(node, 0, node.length);
  if (!byLine || node.length < 400) return { text: node.data, box, start: 0 };
  const start = offsetAt(node, clip.top);
  const end = node.data.indexOf("\n", offsetAt(node, clip.bottom));
  return { text: node.data.slice(start, end < 0 ? undefined : end), box, start };
}
