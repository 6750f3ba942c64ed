import { mark } from "../../protocol/view.ts";
import { linesOf } from "../../view/lines.ts";
import { nodesIn, type PageNode, remove } from "../../view/node.ts";
import { printLine, withRole } from "../../view/print.ts";
import { SECTIONING, sectionOf } from "../../view/section.ts";
import { intersect, screenBox } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { closest, parentOf } from "../dom/tree.ts";
import { partsOfRow } from "../facts/grid.ts";
import { levelOf } from "../facts/layout.ts";
import { reachable } from "../facts/sight.ts";
import { Collector } from "./collector.ts";
import { controlFacts } from "./controls.ts";
import { isLargePage } from "./prefilter.ts";

/** The tree of some elements, with all that can be scrolled to. Call `learnSecrets` first. */
export const treeOf = (roots: Element[], limit?: number): PageNode =>
  new Collector("text", roots, { screen: screenBox(), window: reachable(), limit }).tree();

/** What to collect to have an element's section, and the rest of its row. */
export function partAt(element: Element): { roots: Element[]; from?: Element } {
  const bounds = levelOf(element) && closest(parentOf(element), (one) => one.matches(SECTIONING));
  return bounds ? { roots: [bounds], from: element } : { roots: partsOfRow(element) };
}

/** Leaves only a heading's section of such a tree. */
export function cutToSection(tree: PageNode, heading?: Element): PageNode {
  if (!heading) return tree;
  const own = nodesIn(tree).filter(({ source }) => source === heading);
  const start = own.find(({ role }) => role === "heading") ?? own[0];
  const section = { ...tree, children: start ? sectionOf(start) : [] };
  // The heading at which the walk ended may lie within the last part.
  remove(
    nodesIn(section).filter(
      (node) => node.role === "heading" && node !== start && (node.level ?? 0) <= levelOf(heading),
    ),
  );
  return section;
}

/** What a person can read in an element, masked. Call `learnSecrets` first. */
export const readText = (element: Element): string =>
  linesOf(treeOf([element]))
    .map((line) => printLine(line, { bare: true }))
    .join("\n");

/** One element as a view would print it, with its role. */
export function describe(element: Element): string {
  const id = idOf(element);
  const node = { id, role: "generic", name: "", children: [], box: screenBox(), ...controlFacts(element) };
  return `${withRole(node)} ${mark(id)}`;
}

/** How many screens above and below are read of a large page. */
const SCREENS_AROUND = 2;

/** The tree of a page with every pane read to its end, or of the part of a large page that is near the screen. */
export function treeAroundScreen(): PageNode {
  const screen = screenBox();
  const near = { ...screen, top: -innerHeight * SCREENS_AROUND, bottom: innerHeight * (1 + SCREENS_AROUND) };
  const [mode, window] = isLargePage()
    ? (["view", intersect(near, reachable())] as const)
    : (["target", reachable()] as const);
  return new Collector(mode, [document.documentElement], { screen, window }).tree();
}
