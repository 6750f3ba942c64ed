const PLAIN = "0123456789+-−=()n";
const SIGNS = { superscript: "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", subscript: "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙ" };

/** Raised or lowered text, written so that 10² cannot pass for 102. An ordinal's ending or a sign needs no mark. */
export function shifted(text: string, position?: string): string {
  if (position !== "superscript" && position !== "subscript") return text;
  const signs = [...text].map((letter) => (letter === " " ? letter : SIGNS[position][PLAIN.indexOf(letter)]));
  if (signs.every(Boolean)) return signs.join("");
  if (/^\s*(st|nd|rd|th|e|er|re|ème|[^\p{L}\p{N}]*)\s*$/u.test(text)) return text;
  return `${position === "superscript" ? "^" : "_"}(${text})`;
}
