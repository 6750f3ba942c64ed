import type { Box, Point } from "../../protocol/view.ts";
import { mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import type { PageNode } from "../../view/node.ts";
import { isControl, isWrapper, nodesIn, ownWords, speaksForContent } from "../../view/node.ts";
import { quote, withRole } from "../../view/print.ts";
import { WORDS } from "../../view/words.ts";
import { Collector } from "../collect/collector.ts";
import { centre, frameOrigin, intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { findElement } from "../dom/ids.ts";
import { closest, elementAt, holds, isFrame, parentOf } from "../dom/tree.ts";
import { learnSecrets } from "../facts/secrets.ts";
import { findCover, isPageBox } from "../facts/sight.ts";

const MOST = 1000;

/** Something on screen that the owner's mark can point at. */
export interface Spot {
  /** Where it lies on top. */
  boxes: Box[];
  description: string;
  /** Its place in reading order. */
  order: number;
  frame?: Point & { id: number; scale: number };
}

/** What is left of a box around a hole in it. */
function without(box: Box, hole: Box): Box[] {
  const { left, top, right, bottom } = intersect(box, hole);
  const parts = [
    { ...box, bottom: top },
    { ...box, top: bottom },
    { left: box.left, right: left, top, bottom },
    { left: right, right: box.right, top, bottom },
  ];
  return parts.filter((part) => overlaps(part, part));
}

/** The parts of an element's boxes that no header, menu or dialog lies over. */
function uncovered(element: Element, layers: Element[]): Box[] {
  let boxes = [...element.getClientRects()]
    .map((rect) => intersect(rect, screenBox()))
    .filter((box) => overlaps(box, box));
  for (const layer of layers.filter((one) => !holds(one, element))) {
    const over = layer.getBoundingClientRect();
    const hides = (box: Box) => overlaps(box, over) && holds(layer, elementAt(centre(intersect(box, over))));
    boxes = boxes.flatMap((box) => (hides(box) ? without(box, over) : box));
  }
  // What is left may still lie outside the pane that holds it.
  const pane = closest(parentOf(element), (one) => !isPageBox(one) && getComputedStyle(one).overflowY !== "visible");
  const shown =
    pane &&
    getComputedStyle(element).position === "static" &&
    !layers.some((one) => holds(pane, one) && holds(one, element));
  return shown
    ? boxes.map((box) => intersect(box, pane.getBoundingClientRect())).filter((box) => overlaps(box, box))
    : boxes;
}

/** The things on screen, by their elements. Words in a control count as that control. */
function thingsIn(tree: PageNode): Map<number, string> {
  const things = new Map<number, string>();
  const visit = (node: PageNode, spoken: boolean): void => {
    const { id, role, tag, parent, name } = node;
    if ((isControl(node) && !isWrapper(node)) || role === "frame" || role === "heading") things.set(id, withRole(node));
    else if (!spoken && (role === "image" || tag === "img" || tag === "svg"))
      things.set(id, withRole({ ...node, role: "image" }));
    else if (!spoken && role === "text" && parent && WORDS.test(name) && !things.has(id))
      things.set(id, `text ${quote(shorten(ownWords(parent), 100))}`);
    for (const child of node.children) visit(child, spoken || speaksForContent(node) || role === "heading");
  };
  visit(tree, false);
  return things;
}

/** Outer elements come before those inside them. */
export function spots(): Spot[] {
  learnSecrets();
  const [screen, cover] = [screenBox(), findCover()];
  const tree = new Collector("view", [document.documentElement], { screen, window: screen, cover }).tree();
  const layers = nodesIn(tree)
    .filter(({ floating, place, parent }) => floating || (place?.pinned && !parent?.place?.pinned))
    .flatMap(({ id }) => findElement(id) ?? []);
  const things = [...thingsIn(tree)].slice(0, MOST).flatMap(([id, words]) => {
    const element = findElement(id);
    return element ? { element, id, words } : [];
  });
  const depthOf = (element: Element) => things.filter((other) => other.element.contains(element)).length;
  return things
    .map((thing, order) => ({ ...thing, order, depth: depthOf(thing.element) }))
    .sort((a, b) => a.depth - b.depth)
    .flatMap(({ element, id, words, order }) => {
      const boxes = uncovered(element, layers);
      const frame = isFrame(element) ? { id, ...frameOrigin(element) } : undefined;
      return boxes.length ? { boxes, description: `${words} ${mark(id)}`, order, frame } : [];
    });
}
