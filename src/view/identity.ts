import { onlyTicked, tellsTime, withoutTimes } from "./clock.ts";
import { hasState, isControl, isField, nodesIn, ownWords, type PageNode, takesValue } from "./node.ts";
import { LETTERS, WORDS } from "./words.ts";

/** What a record says, beside the records around it. */
export interface RowWords {
  texts: string[];
  /** Those of its texts that no row near it has. */
  own: string[];
  /** The first of those with letters in it. Its counts are left out where it is unique without them. */
  lead?: string;
  /** The texts of the rows near it. */
  near: Set<string>;
}

/** The record that a node belongs to: a row, a card or a dialog. */
export interface Row extends RowWords {
  /** How many parents above the element it is. */
  up: number;
  /** Which of the row's elements of its kind this one is, and of how many. */
  place: string;
  /** It may be a mere layout, so it helps to find an element again, but a change in it proves nothing. */
  doubtful: boolean;
  /** What its pictures, buttons and fields say. */
  contents: string[];
  /** For a button in a row that no words head: the first of those that no row near it has. */
  key?: string;
  /** How often something has been entered in it. */
  edits: number;
}

/** What makes something the thing that an agent saw, whichever element stands for it. */
export interface Identity {
  tag: string;
  role: string;
  caption: string;
  /** For a link or a tab: what it is apart from a count beside its words. */
  opens?: string;
  /** For a link that is in no list: where it leads. */
  href?: string;
  row?: Row;
  /** For a button that is in no list, or in a list of one: the words around it, which say what it acts on. */
  subject?: { up: number; texts: string[] };
}

const LONGEST = 200;

export const withoutNumbers = (text: string): string => text.replace(/\d[\d.,]*/g, "#");

/** A number after a word, as in "Invoice 12", names something, and so do a date and a time. Any other counts something. */
export function withoutCounts(text: string): string {
  if (tellsTime(text) || /\d[./-]\d+[./-]\d/.test(text)) return text;
  return text.replace(/(?<![\p{L}\d.,#/-]|\p{L}\.? )\d{1,4}([.,]\d{1,3})*(?![\d\p{L}])/gu, "#");
}

/** What a node says of itself. A name from an icon or from the row changes with these, and so is none. */
export function captionOf(node: PageNode): string {
  const { name, nameSource, href = "" } = node;
  const isOwn = nameSource === "content" || nameSource === "label" || (nameSource === "nearby" && takesValue(node));
  const words = nameSource ? (isOwn ? name : href) : name || ownWords(node);
  return words.replaceAll("~~", "").slice(0, LONGEST);
}

/** Where a link leads tells a count from a name. Without that, only a number in brackets or in a badge is a count. */
export function openerOf(node: PageNode, caption: string, address = ""): string | undefined {
  const opens = node.tag === "a" || /^(link|tab|treeitem|option)$/.test(node.role);
  if (!(opens || hasState(node, "expanded") || hasState(node, "collapsed"))) return undefined;
  if (!LETTERS.test(caption) || tellsTime(caption)) return undefined;
  const badge = nodesIn(node).find(({ role, name }) => role === "text" && /^\s*\d{1,4}\+?\s*$/.test(name));
  const words = address
    ? caption.replace(/[\d.,+()]+/g, "")
    : caption.replace(/\(\d+\+?\)/, "").replace(badge?.name.trim() ?? "", "");
  return `${address} ${words.replaceAll(" ", "")}`;
}

/** What a button or a field says is a state of its row, and not what the row is about. */
const isChangeable = (node: PageNode): boolean => /^(button|switch|alert|status)$/.test(node.role) || takesValue(node);

/** The first runs of words in a node that say what it is about. */
export function textsIn(root: PageNode, most: number, isPassing?: (node: PageNode) => boolean): string[] {
  const counts = (node: PageNode) => !isChangeable(node) && !isPassing?.(node);
  const says = (node: PageNode) =>
    node.role === "text" ||
    (isControl(node) && !isField(node) && !node.children.length && node.nameSource === "content");
  return nodesIn(root, counts)
    .filter((node) => says(node) && WORDS.test(node.name) && counts(node))
    .slice(0, most)
    .map(({ name }) => name.trim().slice(0, LONGEST));
}

export const contentsOf = (row: PageNode): string[] =>
  nodesIn(row)
    .map((node) =>
      takesValue(node)
        ? (node.value ?? "")
        : /^(image|button)$/.test(node.role) && node.nameSource !== "markup"
          ? node.name
          : "",
    )
    .filter((text) => WORDS.test(text));

export function rowWords(texts: string[], near: Set<string>): RowWords {
  const own = texts.filter((text) => !near.has(text));
  const worded = own.filter((text) => LETTERS.test(text));
  const first = worded.find((text) => !tellsTime(text)) ?? worded[0];
  const bare = first && withoutCounts(first);
  const counts = bare !== first && ![...near].some((text) => withoutCounts(text) === bare);
  return { texts, own, near, lead: counts ? bare : first };
}

/** Whether a text is another one after these seconds, as "5 minutes ago" becomes "6 minutes ago". */
const hasAged = (text: string, now: string[], seconds: number): boolean =>
  tellsTime(text) && now.some((other) => onlyTicked(text, other, seconds));

/** Whether two rows are about the same thing. A status, a count or an age in a row may change, but not what heads it. */
export function sameRow(was: Row | undefined, now: Row | undefined, seconds: number): boolean {
  if (!was || !now || (was.doubtful && now.doubtful)) return true;
  if (was.key && now.edits <= was.edits && !now.contents.includes(was.key)) return false;
  // Where rows differ only by their times, one that has aged cannot be told from its neighbour.
  const isTold = (text: string) =>
    ![...was.near, ...now.near].some((other) => withoutTimes(other) === withoutTimes(text));
  const lost = was.texts.filter(
    (text) => !now.texts.includes(text) && !(hasAged(text, now.texts, seconds) && isTold(text)),
  );
  if (!lost.length) return true;
  if (!was.lead || (was.lead !== now.lead && !now.own.includes(was.lead))) return false;
  // A row that is headed by its position keeps that heading when its content moves on to a neighbour.
  const moved = lost.filter((text) => was.own.includes(text) && now.near.has(text));
  const arrived = now.own.filter((text) => was.near.has(text));
  return !(moved.length > 1 || (moved.length && arrived.length)) && lost.length <= Math.max(2, was.texts.length / 2);
}

/**
 * Whether other words have taken the place of some that a button stood among, or a link leads elsewhere. Words that only
 * came or went are no sign.
 */
export function hasNewSubject(before: Identity, after: Identity, seconds: number): boolean {
  const [{ subject: was }, { subject: now }] = [before, after];
  const pathOf = ({ href }: Identity) => href?.replace(/([?&])(_?wp)?(nonce|token|csrf|_|t)=[^&]*/gi, "$1");
  if (before.href && after.href && pathOf(before) !== pathOf(after)) return true;
  if (!was || !now || was.up !== now.up) return false;
  const lost = was.texts.filter((text) => !now.texts.includes(text) && !hasAged(text, now.texts, seconds));
  return lost.length > 0 && now.texts.some((text) => !was.texts.includes(text));
}
