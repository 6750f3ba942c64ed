import { fold } from "../../view/words.ts";
import { census, untilChanged } from "../dom/census.ts";
import { closest, parentOf } from "../dom/tree.ts";
import { realValue } from "../facts/secrets.ts";

/** A page with fewer elements than this is simply read whole. */
const LARGE_PAGE = 3000;
/** A part with fewer characters than this is read whole if it has the words, so that a row keeps its other cells. */
const SMALL_PART = 600;
const LONG_LIST = 50;
const LABELS = ["aria-label", "title", "alt", "placeholder", "value"];
const IN_LINE = /^(a|span|b|i|u|s|em|strong|code|kbd|mark|small|sub|sup|abbr|time|label|td|th|br|slot|font|var|samp)$/;

const squeezed = (text: string): string =>
  (/^[\0-\x7f]*$/.test(text) ? text.toLowerCase() : fold(text)).replace(/[\s|·~\u200b]+/g, "");

/** Folding takes most of a search's time. */
const textOf = untilChanged((element) => squeezed(element.textContent));

export const isLargePage = (): boolean => document.getElementsByTagName("*")[LARGE_PAGE] !== undefined;

/** Words to look for, without laying anything out. */
class Needle {
  private readonly words: string;
  /** The elements that have the words outside their text, and their ancestors. */
  private readonly leading = new Set<Element>();

  constructor(typed: string) {
    this.words = squeezed(typed.replace(/…$/, ""));
    const quoted = CSS.escape(typed.replace(/…$/, ""));
    const lead = (start: Element | null) => {
      for (let one = start; one && !this.leading.has(one); one = parentOf(one)) this.leading.add(one);
    };
    for (const root of [document, ...census.roots]) {
      for (const element of root.querySelectorAll(LABELS.map((name) => `[${name}*="${quoted}" i]`).join()))
        lead(element);
      if (root instanceof ShadowRoot && this.isIn(root.textContent)) lead(root.host);
    }
    for (const label of census.labels) if (this.isIn(label.textContent)) lead(label.control);
    for (const field of [...census.inputs, ...census.textInputs])
      if (
        this.isIn(field instanceof HTMLInputElement ? realValue(field) : ((field as HTMLTextAreaElement).value ?? ""))
      )
        lead(field);
  }

  private isIn(text: string): boolean {
    return text.length >= this.words.length && squeezed(text).includes(this.words);
  }

  mayBeIn(element: Element): boolean {
    return this.leading.has(element) || textOf(element).includes(this.words);
  }
}

/** Spares a search of a large page the parts that cannot match. Reading a row costs a hundred times more than this test. */
export class Prefilter {
  /** Parts that may match were passed over, since enough had been read. */
  overflowed = false;
  private passed = 0;
  private readonly grids = new Map<Element | null, Set<Element>>();
  private readonly always = new Set<Element>();

  private constructor(
    private readonly needle: Needle,
    private readonly most: number,
    /** Looked for as well, except in the rows of a long list. */
    private readonly second?: Needle,
  ) {
    const kept = `iframe,frame,object,embed,slot${second ? ",h1,h2,h3,h4,h5,h6,dialog,[role=dialog]" : ""}`;
    for (const root of [document, ...census.roots])
      for (const start of root.querySelectorAll(kept))
        closest(start, (one) => this.always.has(one) || !this.always.add(one));
  }

  static for(words: string | undefined, most = Number.POSITIVE_INFINITY, second?: string): Prefilter | undefined {
    if (!words || !isLargePage()) return undefined;
    return new Prefilter(new Needle(words), most, second === undefined ? undefined : new Needle(second));
  }

  /** In a grid without row elements, the cells that are level with one that may match. */
  private mates(container: Element | null, grid: CSSStyleDeclaration): Set<Element> {
    let mates = this.grids.get(container);
    if (mates) return mates;
    mates = new Set();
    this.grids.set(container, mates);
    const [cells, columns] = [[...(container?.children ?? [])], grid.gridTemplateColumns.split(" ").length];
    if (columns < 2 || cells.length <= LONG_LIST) return mates;
    for (const [at, cell] of cells.entries()) {
      if (mates.size / columns > this.most || !this.needle.mayBeIn(cell)) continue;
      for (const mate of cells.slice(at - (at % columns), at - (at % columns) + columns)) mates.add(mate);
    }
    return mates;
  }

  /** Whether to pass over a child, to read all of it, or to filter its own children. */
  judge(element: Element, siblings: number, grid?: CSSStyleDeclaration): "skip" | "read" | "filter" {
    if (grid && this.mates(element.parentElement, grid).has(element)) return "read";
    // A grid that draws only the rows on screen may draw each in several parts.
    if (element.matches("[role$=grid]") && !element.getElementsByTagName("*")[LARGE_PAGE]) return "read";
    if (this.overflowed && siblings > LONG_LIST) return "skip";
    if (siblings === 1 || element.childElementCount > LONG_LIST) return "filter";
    if (siblings <= LONG_LIST && element.textContent.length > 200_000) return "filter";
    const found = this.needle.mayBeIn(element) || (siblings <= LONG_LIST && this.second?.mayBeIn(element));
    if (!found)
      return this.always.has(element)
        ? "filter"
        : IN_LINE.test(element.localName) && siblings <= LONG_LIST * 4
          ? "read"
          : "skip";
    if (textOf(element).length > SMALL_PART) return "filter";
    this.overflowed ||= ++this.passed > this.most;
    return this.overflowed ? "skip" : "read";
  }
}
