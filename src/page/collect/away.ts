import type { Box, Line } from "../../protocol/view.ts";
import { MASK } from "../../redact/mask.ts";
import type { TextLine } from "../../view/line.ts";
import { nodesOf } from "../../view/line.ts";
import { isWrapper } from "../../view/node.ts";
import { census } from "../dom/census.ts";
import { intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { findElement } from "../dom/ids.ts";
import { boxOf } from "../dom/text-range.ts";
import { parentOf } from "../dom/tree.ts";
import { isUnder, type Panel } from "../facts/panels.ts";
import { isBehind, isVisible } from "../facts/sight.ts";

interface Past extends Pick<Line, "id" | "text"> {
  /** Its first words, or its first control. */
  anchor: { element?: Element; node?: Text; offset?: number; text: string };
  scroller?: Element;
  scrollTop: number;
  scrollHeight: number;
  view: number;
}

/** What lies over the page. */
interface Over {
  cover?: Element;
  panels: Panel[];
}

/** A caller's last view may be several readings back, since a page that is not at rest is read again. */
const VIEWS_KEPT = 12;

const past = new Map<string, Past>();
let views = 0;

function isAway({ anchor, scroller, scrollTop, scrollHeight }: Past, window: Box, { cover, panels }: Over): boolean {
  const { element, node, offset = 0, text } = anchor;
  if (!element || !(node ?? element).isConnected)
    // A virtual list drops the rows that it has scrolled past.
    return (
      scroller !== undefined && Math.abs(scroller.scrollTop - scrollTop) > 20 && scroller.scrollHeight >= scrollHeight
    );
  if (!isVisible(element)) return false;
  const start = node ? node.data.indexOf(text.trim().split(" ")[0] ?? "", offset) : 0;
  if (node && (start < 0 || !node.data.replace(/\s+/g, " ").includes(text.replace(/\s+/g, " ").trim()))) return false;
  const box = node ? boxOf(node, start, Math.min(node.length, start + 1)) : element.getBoundingClientRect();
  if (box.height <= 1) return false;
  let shown = window;
  for (let one = parentOf(element); one && one !== document.body; one = parentOf(one)) {
    if (getComputedStyle(one).overflow === "visible") continue;
    if (one.clientHeight <= 1) return false;
    shown = intersect(shown, one.getBoundingClientRect());
  }
  // A drawer that has slid out of the window is closed.
  const slidOut = box.right < -scrollX || (box.left > innerWidth && document.documentElement.scrollWidth <= innerWidth);
  if (slidOut) return false;
  if (!overlaps(box, shown)) return true;
  return cover ? isBehind(cover, element) : panels.some((panel) => isUnder(panel, element, box));
}

function anchorOf(line: TextLine): Past["anchor"] {
  const [first = line.node] = nodesOf(line).filter((node) => !isWrapper(node));
  const [node, offset] = [first.origin?.text as Text | undefined, first.origin?.offset];
  const text = node && first.name.includes(MASK) ? "" : first.name;
  return { element: findElement(first.id), node, offset, text };
}

/** The lines of recent views that this one lacks only because they are off screen or covered. */
export function pushedOut(
  lines: TextLine[],
  rendered: Line[],
  window: Box,
  over: Over,
): Array<Pick<Line, "id" | "text">> {
  const view = ++views;
  for (const [at, line] of lines.entries()) {
    const { id, text } = rendered[at] as Line;
    const scroller = findElement(line.place?.pane?.id ?? 0);
    const { scrollTop = 0, scrollHeight = 0 } = scroller ?? {};
    past.set(`${id} ${text}`, { id, text, anchor: anchorOf(line), scroller, scrollTop, scrollHeight, view });
  }
  const missing = [...past].filter(
    ([key, line]) => line.view < view && (line.view >= view - VIEWS_KEPT || !past.delete(key)),
  );
  return missing
    .map(([, line]) => line)
    .sort((a, b) => b.view - a.view)
    .slice(0, 300)
    .filter((line) => isAway(line, window, over))
    .map(({ id, text }) => ({ id, text }));
}

let restyles = 0;

/** Counts the views before which something on screen changed its look. */
export function countRestyles(): number {
  const shows = (element: Element) =>
    element !== document.body &&
    element !== document.documentElement &&
    overlaps(element.getBoundingClientRect(), screenBox()) &&
    element.checkVisibility({ opacityProperty: true });
  if ([...census.restyled].some(shows)) restyles++;
  census.restyled.clear();
  return restyles;
}
