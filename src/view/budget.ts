import type { Shown } from "./shown.ts";

/** An estimate from above, since a model's own tokenizer is not at hand. */
export function tokensIn(text: string): number {
  let tokens = 1;
  for (const [piece] of text.matchAll(/[A-Z]?[a-z]+|\d{1,3}|[^ ]/gu)) {
    const code = piece.codePointAt(0) ?? 0;
    if (code >= 0x80) tokens += code < 0x800 ? 1 : code < 0x10000 ? 2 : 4;
    else if (piece.length === 1 || code < 0x41) tokens += 1;
    // Letters that make no word, as in an identifier or a hash, split into far more tokens than a word does.
    else tokens += Math.ceil(piece.length / (piece.length > 14 || /[^aeiouy]{4}|^[^aeiouy]+$/.test(piece) ? 1.7 : 5));
  }
  return tokens;
}

/** The lines that fit, in their order. The margin gives way first, then the end of the screen. */
export function fit<T extends Shown>(lines: T[], budget: number): { kept: T[]; leftOut: number } {
  const kept = new Set<T>();
  let left = budget;
  for (const line of [...lines.filter(({ margin }) => !margin), ...lines.filter(({ margin }) => margin)]) {
    left -= tokensIn(line.text);
    if (left < 0) break;
    kept.add(line);
  }
  return { kept: lines.filter((line) => kept.has(line)), leftOut: lines.length - kept.size };
}
