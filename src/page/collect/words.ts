import { fold, MARKS } from "../../protocol/view.ts";
import { commonAncestor } from "../facts/record.ts";
import { type Atom, type Placed, spoken } from "./writer.ts";

/** For comparing what a view printed with what an agent gives back, which may or may not have the bars between cells. */
export const plain = (text: string): string => fold(text.replace(MARKS, " ").replaceAll("|", " ")).trim();

const squeezed = (text: string): string => plain(text).replaceAll(" ", "");

/** A letter or digit of a script that puts spaces between its words. */
const IN_WORD = /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}])[\p{L}\p{N}]/u;
const joined = (text: string, at: number): boolean => IN_WORD.test(text[at - 1] ?? "") && IN_WORD.test(text[at] ?? "");

/** Whether `text` has these words whole: "Invoice 10" does not have "Invoice 1". Both are `plain`. */
export function hasWords(text: string, words: string): boolean {
  for (let at = text.indexOf(words); at >= 0 && words; at = text.indexOf(words, at + 1))
    if (!joined(text, at) && !joined(text, at + words.length)) return true;
  return false;
}

/** Whether a line has these words, as it is printed or as it reads without its roles and states. */
export function says(line: Placed, words: string, test = (text: string) => text.includes(words)): boolean {
  if (test(plain(line.text)) || test(plain(line.text.replace(MARKS, "")))) return true;
  return line.atoms.length > 0 && test(plain(spoken(line)));
}

export interface Holder {
  element: Element;
  /** The words are all that it says. */
  exact: boolean;
}

/** The innermost elements of a line that hold these words. Ask only of a line that `says` them, since atoms are not masked. */
export function holdersOf(line: Placed, words: string): Holder[] {
  const wanted = squeezed(words);
  const spans: Array<{ atom: Atom; start: number; end: number }> = [];
  let text = "";
  for (const atom of line.atoms) {
    const start = text.length;
    text += squeezed(atom.text);
    if (text.length > start) spans.push({ atom, start, end: text.length });
  }
  const holders = new Map<Element, boolean>();
  for (
    let at = text.indexOf(wanted);
    at >= 0 && wanted && holders.size < 20;
    at = text.indexOf(wanted, at + wanted.length)
  ) {
    const first = spans.find(({ end }) => end > at);
    const last = spans.find(({ end }) => end >= at + wanted.length);
    if (!first || !last) break;
    const element = commonAncestor(first.atom.element, last.atom.element);
    holders.set(element, holders.get(element) || (first.start === at && last.end === at + wanted.length));
  }
  if (!holders.size) return [{ element: line.element, exact: false }];
  return [...holders].map(([element, exact]) => ({ element, exact }));
}

/** The share of letter pairs that two texts have in common. */
export function likeness(one: string, other: string): number {
  const pairs = (text: string) => new Set([...` ${text}`].map((letter, at) => letter + (text[at] ?? " ")));
  const [mine, theirs] = [pairs(one), pairs(other)];
  return (2 * [...mine].filter((pair) => theirs.has(pair)).length) / (mine.size + theirs.size);
}
