import { type PageNode, remove } from "../node.ts";

/** A grid draws its pinned columns in boxes of their own, so that one row comes in several parts. */
export function mergePinnedRows(nodes: PageNode[]): void {
  const firsts = new Map<string, PageNode>();
  const merged: PageNode[] = [];
  for (const part of nodes) {
    if (!part.gridRow) continue;
    const first = firsts.get(part.gridRow);
    if (!first || Math.abs(first.box.top - part.box.top) > 4) {
      firsts.set(part.gridRow, part);
      continue;
    }
    for (const cell of part.children) cell.parent = first;
    first.children = [...first.children, ...part.children].sort((a, b) => (a.column?.[0] ?? 0) - (b.column?.[0] ?? 0));
    merged.push(part.parent?.parent && part.parent.source === part.source ? part.parent : part);
  }
  remove(merged);
}
