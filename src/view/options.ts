import {
  enclosing,
  isControl,
  isField,
  isWords,
  isWrapper,
  nodesIn,
  ownWords,
  type PageNode,
  speaksForContent,
} from "./node.ts";
import { hasWords, plain, WORDS } from "./words.ts";

const isOption = ({ role }: PageNode): boolean => /^(option|menuitem.*|treeitem|radio)$/.test(role);

/** Everything that shows and could be an entry of a list, whatever its markup. */
export function entriesIn(root: PageNode): PageNode[] {
  // What is only clickable may be the whole list, which listens for all its entries.
  const isEntry = (node: PageNode) => speaksForContent(node) && !isField(node) && node.role !== "clickable";
  return nodesIn(root, (node) => !isEntry(node) || node.role === "treeitem").filter(
    (node) => isOption(node) || (WORDS.test(node.name) && (isWords(node) || isEntry(node))),
  );
}

export interface Opening {
  /** The dropdown itself, and the lists that it says it controls. */
  lists: Set<number>;
  /** What showed before it was opened. Whatever has appeared since is its list. */
  earlier: Set<number>;
  expanded?: boolean;
}

/** The options of a dropdown, among what shows. */
export function optionsAmong(entries: PageNode[], { lists, earlier, expanded }: Opening): PageNode[] {
  const isFresh = ({ id }: PageNode) => !earlier.has(id);
  const isOwn = (node: PageNode) => enclosing(node, ({ id }) => lists.has(id));
  const marked = entries.filter(isOption);
  const own = marked.filter(isOwn);
  // A dropdown may show what is chosen as an option too.
  if (own.length) return expanded !== undefined && own.some(isFresh) ? own.filter(isFresh) : own;
  const appeared = marked.filter((node) => isFresh(node) || (expanded && node.role === "option"));
  if (appeared.length) return appeared;
  // Words that are marked within an entry, such as what was searched for, are no entry of their own.
  const entryOf = (node: PageNode) =>
    enclosing(node, (one) => one.block || (isControl(one) && !isWrapper(one))) ?? node;
  return [...new Set(entries.filter(isFresh).map(entryOf))];
}

export const labelOf = (option: PageNode): string => (isControl(option) && option.name) || ownWords(option);

/** An option answers to its whole label, and to its first line where a description follows that. */
function labelsOf(option: PageNode): string[] {
  const first = nodesIn(option).find((node) => node.role === "text" && WORDS.test(node.name));
  return [labelOf(option), ownWords(option), first?.parent ? ownWords(first.parent) : ""].map(plain);
}

/** Of some options, those that are called `wanted`, or else with `loosely` those that have it as a part. */
export function fitting<T>(options: T[], labels: (option: T) => string[], wanted: string, loosely: boolean): T[] {
  const words = plain(wanted);
  const tests = [
    (own: string[]) => own[0] === words,
    (own: string[]) => own.includes(words),
    (own: string[]) => loosely && own.some((label) => hasWords(label, words)),
    (own: string[]) => loosely && /\p{L}{2}$/u.test(words) && own.some((label) => ` ${label}`.includes(` ${words}`)),
  ];
  const all = options.map(labels);
  return tests.map((test) => options.filter((_, at) => test(all[at] ?? []))).find(({ length }) => length) ?? [];
}

export const fittingOptions = (options: PageNode[], wanted: string, loosely: boolean): PageNode[] =>
  fitting(options, labelsOf, wanted, loosely);
