import { nodesIn, type PageNode } from "../node.ts";
import { dropAbsorbedWords, dropMereWrappers, mergeNestedTwins } from "./duplicates.ts";
import { mergePinnedRows } from "./pinned-rows.ts";

/** A pass is given every node of a tree, in reading order, and rewrites the tree in place. */
export type Pass = (nodes: PageNode[]) => void;

/** What every reading gets, so that views, searches, targets and tables agree. */
const PASSES: Pass[] = [mergePinnedRows, dropAbsorbedWords, mergeNestedTwins, dropMereWrappers];

export function distil(root: PageNode, more: Pass[] = []): PageNode {
  for (const pass of [...PASSES, ...more]) pass(nodesIn(root));
  return root;
}
