import type { Cell, PathStep } from "../protocol/rows.ts";
import { isControl, isField, isToggle, isWords, isWrapper, nestedIn, nodesIn, type PageNode } from "./node.ts";
import { printNode } from "./print.ts";
import { WORDS } from "./words.ts";

const TOGGLE_STATE = /^(checked|unchecked|mixed)$/;

/** What a node is worth as data: a field's value and a box's state, and never a name that was guessed. */
function dataOf(node: PageNode): string {
  if (node.role === "text")
    return node.marking === "struck" ? ` ${printNode(node)} ` : node.name + (node.spaceAfter ? " " : "");
  if (isWords(node) || node.role === "break") return ` ${node.name} `;
  const inside = () => node.children.map(dataOf).join("");
  if (isToggle(node)) {
    const state = node.states?.find((one) => TOGGLE_STATE.test(one)) ?? "";
    return ` ${state} ${node.nameSource === "content" ? node.name : ""} `;
  }
  if (isField(node) && !node.multiline && node.role !== "listbox") return ` ${node.value ?? ""} `;
  if (isControl(node) && !isWrapper(node) && !node.children.length)
    return ` ${node.nameSource === "content" ? node.name : ""} ${nestedIn(node).map(dataOf).join("")}`;
  const apart = node.block || (isControl(node) && node.role !== "link");
  return (apart || node.spaceBefore ? " " : "") + inside() + (apart || node.spaceAfter ? " " : "");
}

function contentOf(node: PageNode): Pick<Cell, "text" | "links"> {
  const links = nodesIn(node).flatMap(({ href }) => (href && /^(https?|mailto|tel):/.test(href) ? href : []));
  return { text: dataOf(node).replace(/\s+/g, " ").replaceAll("~~ ~~", " ").trim(), links: [...new Set(links)] };
}

/** The pieces of a card, or of a row that has no cells: each element that has words of its own. */
function piecesOf(node: PageNode, path: PathStep[]): Cell[] {
  const children = node.children.filter(({ field }) => field);
  const hint = node.field?.hint;
  const hasWords = node.children.some((child) => !child.field && isWords(child) && WORDS.test(child.name));
  const isWhole = node.tag === "svg" || (isControl(node) && (node.role !== "link" || children.length < 2));
  if (hasWords || !children.length || isWhole) return [{ path, ...contentOf(node), hint }];
  const pieces = children.flatMap((child) =>
    piecesOf(child, [...path, [child.field?.kind ?? "", child.field?.place ?? 0]]),
  );
  for (const piece of children.length === 1 ? pieces : []) piece.hint ??= hint;
  // A card that is one link.
  const first = pieces.find(({ text }) => text);
  if (first && node.href) first.links = contentOf(node).links;
  return pieces;
}

/** A record's cells. One that spans several columns stands in each. */
export function cellsOf(record: PageNode): Cell[] {
  if (record.role !== "row") return piecesOf(record, []);
  return record.children.flatMap((cell) => {
    const [first, count] = cell.column ?? [0, 1];
    return Array.from({ length: count }, (_, at): Cell => ({ path: [[String(first + at), 0]], ...contentOf(cell) }));
  });
}

/** The name of each column, from a table's heading rows. */
export function headingsOf(rows: PageNode[]): string[] {
  const levels: Array<Set<string>> = [];
  // The box that ticks every row is no heading.
  for (const { path, text } of rows.flatMap(cellsOf).filter((cell) => !TOGGLE_STATE.test(cell.text)))
    (levels[Number(path[0]?.[0])] ??= new Set()).add(text);
  return Array.from(levels, (texts = new Set()) => [...texts].filter(Boolean).join(" / "));
}
