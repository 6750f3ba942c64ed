/** A sign and digits with marks between them, perhaps with a currency or a unit around them. A plus starts a phone number. */
const AMOUNT = /^([-−]?)[^\d\s+(.,−-]{0,4}\s?([-−]?)([\d.,][\d.,'’\s]*?)\s?[^\d\s.,]{0,5}$/u;

/** The values that a text may stand for: "1.250" is two, depending on the language. None if it is no number. */
export function valuesOf(text: string): number[] {
  const [, before, after, digits] = AMOUNT.exec(text.trim()) ?? [];
  return [".", ","].flatMap((decimal) => {
    const [whole = "", fraction = "", more] = digits?.split(decimal) ?? [];
    const grouped = /^(\d*|[1-9]\d{0,2}(\D\d{2,3})*\D\d{3})$/.test(whole);
    if (!grouped || more !== undefined || /\D/.test(fraction) || !(whole || fraction)) return [];
    return Number(`${before || after ? "-" : ""}${whole.replace(/\D/g, "") || 0}.${fraction || 0}`);
  });
}

/** Whether two texts are the same number. Undefined unless both are numbers. */
export function sameNumber(one: string, other: string): boolean | undefined {
  const [mine, theirs] = [valuesOf(one), valuesOf(other)];
  if (!mine.length || !theirs.length || Math.max(...mine.map(Math.abs)) >= 1e15) return undefined;
  return mine.some((value) => theirs.includes(value));
}
