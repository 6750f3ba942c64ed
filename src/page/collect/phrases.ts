import { fold, MARKS } from "../../protocol/view.ts";

export const WORDS = /[\p{L}\p{N}]/u;

export const oneRun = (text: string): string => text.replace(MARKS, "").replace(/\s+/g, " ").trim();

/** Whether `words` say something that `name` does not. */
export const lacks = (name: string, words: string): boolean =>
  WORDS.test(words) && !fold(name).replaceAll(" ", "").includes(fold(words).replaceAll(" ", ""));
