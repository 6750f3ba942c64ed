import { commonAncestor, isControl, isWords, isWrapper, type PageNode, type Placement } from "./node.ts";
import { plain, squeezed } from "./words.ts";

/** A node, or what a view writes between nodes. */
export type Item = PageNode | string;

/** The nodes that are read as one line. */
export interface TextLine {
  /** The node that it stands for. */
  node: PageNode;
  items: Item[];
  place?: Placement;
  /** It is a control's own line, or was joined with one. */
  control?: boolean;
  /** For a heading. */
  level?: number;
  /** For a row of a tree. */
  depth?: number;
  /** It is an alert or a status message. */
  live?: boolean;
  /** It is a record that stands among others. */
  inList?: boolean;
  /** It is certainly a record: by its markup, or by a neighbour from the very same template. */
  marked?: boolean;
  /** It is never joined to another line: code, a table's row, or what introduces the lines below it. */
  alone?: boolean;
}

/** Whether an item is something of the page, and not just space. */
export const isWritten = (item: Item | undefined): item is PageNode =>
  typeof item === "object" && (item.role !== "text" || item.name.trim() !== "");

export const nodesOf = ({ items }: TextLine): PageNode[] => items.filter(isWritten);

/** What a person would say that an item reads, without its role and states. */
export function wordsOf(item: Item): string {
  if (typeof item === "string") return item && " ";
  if (item.role === "text") return item.verbatim ? item.name : item.name.trim();
  if (isWords(item) || item.role === "dialog") return item.name;
  if (item.nameSource === "row") return "";
  return isControl(item) && !isWrapper(item) ? [item.name, item.shows, item.value].filter(Boolean).join(" ") : "";
}

export const lineWords = ({ items }: TextLine): string => items.map(wordsOf).join("").replace(/\s+/g, " ").trim();

export const lengthOf = (lines: TextLine[]): number =>
  lines.reduce((sum, { items }) => items.reduce((inner, item) => inner + wordsOf(item).length, sum), 0);

const plainLines = new WeakMap<TextLine, string>();

/** A line's words, made `plain`. */
export function plainWords(line: TextLine): string {
  const words = plainLines.get(line) ?? plain(lineWords(line));
  plainLines.set(line, words);
  return words;
}

export interface Holder {
  node: PageNode;
  /** The words are all that it says. */
  exact: boolean;
  /** The last item of the line that has a part of them. */
  last?: PageNode;
}

/** The innermost nodes of a line that hold these words. */
export function holdersOf(line: TextLine, words: string): Holder[] {
  const wanted = squeezed(words);
  const spans: Array<{ node: PageNode; start: number; end: number }> = [];
  let text = "";
  for (const node of nodesOf(line)) {
    const start = text.length;
    text += squeezed(wordsOf(node));
    if (text.length > start) spans.push({ node, start, end: text.length });
  }
  const holders = new Map<PageNode, Holder>();
  for (let at = text.indexOf(wanted); at >= 0 && wanted && holders.size < 20; ) {
    const end = at + wanted.length;
    const [first, last] = [spans.find((span) => span.end > at), spans.find((span) => span.end >= end)];
    if (!first || !last) break;
    const node = commonAncestor(first.node, last.node);
    const exact = holders.get(node)?.exact || (first.start === at && last.end === end);
    holders.set(node, { node, exact, last: last.node });
    at = text.indexOf(wanted, end);
  }
  return holders.size ? [...holders.values()] : [{ node: line.node, exact: false }];
}
