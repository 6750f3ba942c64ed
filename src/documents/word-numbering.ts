import { child, children, valueIn, type Xml } from "./office.ts";
import { isOn, property, type Styles } from "./word-styles.ts";

const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
const ENDINGS: Record<string, string> = { one: "st", two: "nd", few: "rd" };

function roman(count: number): string {
  const [letters, worth] = Object.entries(ROMAN).find(([, value]) => value <= count) ?? [];
  return letters && worth ? letters + roman(count - worth) : "";
}

/** After z comes aa, and then bb. */
const lettered = (alphabet: string) => (count: number) =>
  alphabet.charAt((count - 1) % alphabet.length).repeat(Math.ceil(count / alphabet.length));

const NUMERALS: Record<string, (count: number) => string> = {
  none: () => "",
  decimalZero: (count) => String(count).padStart(2, "0"),
  lowerRoman: roman,
  upperRoman: (count) => roman(count).toUpperCase(),
  lowerLetter: lettered("abcdefghijklmnopqrstuvwxyz"),
  upperLetter: lettered("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
  russianLower: lettered("абвгдежзиклмнопрстуфхцчшщыэюя"),
  russianUpper: lettered("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ"),
  ordinal: (count) => count + (ENDINGS[new Intl.PluralRules("en", { type: "ordinal" }).select(count)] ?? "th"),
};

/** A system of numerals that is not listed gives the same number in digits. */
const numeral = (count: number, system = ""): string =>
  Object.hasOwn(NUMERALS, system) && count >= 0 && count < 4000 ? (NUMERALS[system]?.(count) ?? "") : String(count);

const withAttribute = (parent: Xml | undefined, name: string, attribute: string, value?: string | number) =>
  children(parent, name).find(({ attributes }) => attributes[attribute] === String(value));

/** Counts numbered paragraphs as Word does (ECMA-376, part 1, 17.9). The file stores no paragraph's number. */
export class Numbering {
  /** Lists of one definition count on from each other. */
  private readonly counts = new Map<Xml, Array<number | undefined>>();
  private readonly restarted = new Set<Xml>();

  constructor(
    private readonly part: Xml | undefined,
    private readonly styles: Styles,
  ) {}

  /** Counts a paragraph, and returns its number or bullet with its depth. */
  next(paragraph: Xml, styles: Xml[]): { label: string; depth: number } | undefined {
    const sources = [paragraph, ...styles].map((one) => child(child(one, "pPr"), "numPr"));
    const list = this.list(property(sources, "numId")?.attributes.val);
    const definition = this.definitionOf(list);
    if (!definition) return undefined;
    const ids = styles.map(({ attributes }) => attributes.styleId);
    const tied = children(definition, "lvl").find((level) => ids.includes(valueIn(level, "pStyle") ?? ""));
    const depth = Math.min(
      8,
      Math.abs(Number(property(sources, "ilvl")?.attributes.val ?? tied?.attributes.ilvl)) || 0,
    );
    const override = (at: number) => withAttribute(list, "lvlOverride", "ilvl", at);
    const level = (at: number) => child(override(at), "lvl") ?? withAttribute(definition, "lvl", "ilvl", at);
    const start = (at: number) => Number(valueIn(override(at), "startOverride") ?? valueIn(level(at), "start") ?? 0);

    const counts = this.counts.get(definition) ?? [];
    this.counts.set(definition, counts);
    const restart = child(override(depth), "startOverride");
    if (restart && !this.restarted.has(restart)) counts[depth] = undefined;
    if (restart) this.restarted.add(restart);
    for (let at = 0; at < depth; at++) counts[at] ??= start(at);
    counts[depth] = (counts[depth] ?? start(depth) - 1) + 1;
    for (let at = depth + 1; at < counts.length; at++)
      if (depth < Number(valueIn(level(at), "lvlRestart") ?? at)) counts[at] = undefined;

    if (valueIn(level(depth), "numFmt") === "bullet") return { label: "-", depth };
    const inDigits = isOn(child(level(depth), "isLgl"));
    const label = (valueIn(level(depth), "lvlText") ?? "").replace(/%([1-9])/g, (_, place) =>
      numeral(counts[place - 1] ?? start(place - 1), inDigits ? "decimal" : valueIn(level(place - 1), "numFmt")),
    );
    return { label, depth };
  }

  private list(id?: string): Xml | undefined {
    return id && id !== "0" ? withAttribute(this.part, "num", "numId", id) : undefined;
  }

  /** A definition may only point to a style, whose list has the levels. */
  private definitionOf(list?: Xml): Xml | undefined {
    const of = (one?: Xml) => withAttribute(this.part, "abstractNum", "abstractNumId", valueIn(one, "abstractNumId"));
    const [linked] = this.styles.chain(valueIn(of(list), "numStyleLink"));
    return of(this.list(valueIn(child(child(linked, "pPr"), "numPr"), "numId"))) ?? of(list);
  }
}
