import type { Line, Reading } from "../../protocol/view.ts";
import { MARKS, mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import type { TextLine } from "../../view/line.ts";
import { nodesOf } from "../../view/line.ts";
import type { PageNode } from "../../view/node.ts";
import { nodesIn } from "../../view/node.ts";
import { hasRef, isCut } from "../../view/print.ts";
import { mainScroller } from "../act/scroll.ts";
import { findElement } from "../dom/ids.ts";
import { overflowOf } from "../dom/scrolling.ts";
import { clean } from "../facts/secrets.ts";
import { reconcile } from "../refs/refs.ts";

/** Settles which number each of these elements has, and returns a way to put that into lines that were made before. */
function settleRefs(ids: Iterable<number>, tree: PageNode): (id: number) => number {
  const changes = reconcile(
    [...new Set(ids)].flatMap((id) => findElement(id) ?? []),
    tree,
  );
  return (id) => changes.get(id) ?? id;
}

export function settleLines(tree: PageNode, lines: TextLine[]): void {
  const settled = settleRefs(
    [...lines.flatMap(nodesOf).filter(hasRef), ...lines.filter(isCut).map(({ node }) => node)].map(({ id }) => id),
    tree,
  );
  for (const node of nodesIn(tree)) node.id = settled(node.id);
}

/** Only the few matches of a search are settled, since that costs more than finding them. */
export function settleMatches(lines: Line[], tree: PageNode): Line[] {
  const settled = settleRefs(
    lines.flatMap(({ text }) => [...text.matchAll(MARKS)].map(([, id]) => Number(id))),
    tree,
  );
  return lines.map((line) => ({
    ...line,
    id: settled(line.id),
    text: line.text.replace(MARKS, (_, id) => mark(settled(Number(id)))),
  }));
}

export function readingOf(lines: Line[], serial: number, cover?: Element): Reading {
  const scroller = mainScroller(cover) ?? document.documentElement;
  const isPage = scroller === document.scrollingElement;
  const height = (isPage ? innerHeight : scroller.clientHeight) || 1;
  const { above, below } = isPage
    ? { above: scrollY, below: scroller.scrollHeight - scrollY - height }
    : overflowOf(scroller);
  return {
    serial,
    title: shorten(clean(document.title), 120),
    lines,
    above: above / height,
    below: Math.max(0, below) / height,
    position: `${Math.round(scroller.scrollTop / 40)} ${Math.round(scrollX / 40)}`,
    pushedOut: [],
    covered: false,
  };
}
