import { IN_WORD } from "../vocabulary.ts";

const PLAIN_LETTERS: Record<string, string> = {
  ß: "ss",
  ø: "o",
  ł: "l",
  đ: "d",
  æ: "ae",
  œ: "oe",
  ё: "е",
  "‘": "'",
  "’": "'",
  "“": '"',
  "”": '"',
};

/** Marks that people leave out when they type: accents, and the vowel points of Arabic and Hebrew. In other scripts a mark makes another letter. */
const OPTIONAL_MARKS =
  /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Hebrew}])\p{M}+|[\u064b-\u0655\u0670]|\u0640|\u00ad|\ufe0f/gu;

/** For comparing without regard to case, accents or spacing. */
export function fold(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase().replace(/ {2,}/g, " ");
  return text
    .normalize("NFKD")
    .replace(OPTIONAL_MARKS, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[ßøłđæœё‘’“”]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .replace(/\s+/g, " ");
}

export const WORDS = /[\p{L}\p{N}]/u;
export const LETTERS = /\p{L}/u;

/** For comparing the page's words with what an agent gives back, which may have the bars and marks that a view adds. */
export const plain = (text: string): string => fold(text.replace(/[|·]|~~/g, " ")).trim();

export const squeezed = (text: string): string => plain(text).replaceAll(" ", "");

/** Whether `words` say something that `name` does not. */
export const lacks = (name: string, words: string): boolean =>
  WORDS.test(words) && !squeezed(name).includes(squeezed(words));

const PART_OF_WORD = new RegExp(IN_WORD, "u");
const inWord = (text: string, at: number): boolean =>
  PART_OF_WORD.test(text[at - 1] ?? "") && PART_OF_WORD.test(text[at] ?? "");

/** Whether `text` has these words whole: "Invoice 10" does not have "Invoice 1". Both are `plain`. */
export function hasWords(text: string, words: string): boolean {
  for (let at = text.indexOf(words); at >= 0 && words; at = text.indexOf(words, at + 1))
    if (!inWord(text, at) && !inWord(text, at + words.length)) return true;
  return false;
}

/** The share of letter pairs that two texts have in common. */
export function likeness(one: string, other: string): number {
  const pairs = (text: string) => new Set([...` ${text}`].map((letter, at) => letter + (text[at] ?? " ")));
  const [mine, theirs] = [pairs(one), pairs(other)];
  return (2 * [...mine].filter((pair) => theirs.has(pair)).length) / (mine.size + theirs.size);
}
