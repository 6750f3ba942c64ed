// Controls, bidirectional overrides, zero-width spaces and tag characters: a person sees none of them, but a terminal
// or a model obeys them.
const UNSEEN = /[\p{Cc}\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Someone else's text, made safe to show: well-formed, with line breaks and tabs as its only controls. */
export function printable(text: string): string {
  return text.toWellFormed().replace(UNSEEN, (found) => (found === "\n" || found === "\t" ? found : ""));
}

export function oneLine(text: string, limit = Number.POSITIVE_INFINITY): string {
  return shorten(printable(text.replace(/\s+/g, " ")).trim(), limit);
}

/** The nearest offset at or before `offset` that does not split a surrogate pair. */
export function wholeCharacter(text: string, offset: number): number {
  const unit = text.charCodeAt(offset);
  return offset > 0 && unit >= 0xdc00 && unit <= 0xdfff ? offset - 1 : offset;
}

export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, wholeCharacter(text, limit))}…`;
}

export function size(bytes: number): string {
  const units = ["KB", "MB", "GB"];
  const power = Math.min(units.length, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power === 0 ? `${bytes} bytes` : `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power - 1]}`;
}

/** One word for a POSIX shell, whatever it contains. */
export function shellWord(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** What a person pasted, without a byte-order mark, surrounding space or surrounding quotes. */
export function unwrapPasted(text: string): string {
  const trimmed = text.replace(/[\u200b\ufeff]/g, "").trim();
  return /^(["'`“‘]).*["'`”’]$/s.test(trimmed) ? trimmed.slice(1, -1).trim() : trimmed;
}

/** Keeps a page's own `[e12]` from passing for a ref. */
export function defuse(text: string): string {
  return text.replace(/\[(\s*e\d+\s*)\]/g, "($1)");
}

const MOST_RANGES = 12;

/** Rising numbers, such as `1-3, 7`. */
export function ranges(numbers: number[]): string {
  const starts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const ends = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  const all = starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`));
  return all.slice(0, MOST_RANGES).join(", ") + (all.length > MOST_RANGES ? `, … ${numbers.at(-1)}` : "");
}
