import { closest, holds, parentOf } from "../dom/tree.ts";
import { alike, commonAncestor, isCell, isMarkedRow, isRow, rowOf } from "../facts/record.ts";
import { hasWords, holdersOf, plain, says } from "./words.ts";
import type { Placed } from "./writer.ts";

const HEADINGS = "h1,h2,h3,h4,h5,h6,[role=heading]";

export const levelOf = (element: Element): number =>
  element.matches(HEADINGS) ? Number(element.ariaLevel ?? /^h([1-6])$/.exec(element.localName)?.[1] ?? 2) : 0;

/** A place on the page that has the words after `in`. */
interface Place {
  element: Element;
  exact: boolean;
  line: Placed;
  at: number;
}

/** Decides which elements lie in the row, card, section or dialog that some words name. */
export class Within {
  private readonly places: Place[];
  private readonly headings: Array<{ at: number; level: number }>;

  constructor(
    private readonly lines: Placed[],
    typed: string,
  ) {
    const words = plain(typed).replace(/…$/, "");
    const test = (text: string) => (typed.endsWith("…") ? text.includes(words) : hasWords(text, words));
    const places = lines.flatMap((line, at) =>
      says(line, words, test) ? holdersOf(line, words).map((holder) => ({ ...holder, line, at })) : [],
    );
    // Where one row of a list is "report.pdf", its neighbour "old report.pdf" is not meant, even if the first lacks the element.
    const listOf = ({ element }: Place) => rowOf(element)?.parentNode;
    const lists = new Set(places.filter(({ exact }) => exact).map(listOf));
    this.places = places.filter((place) => place.exact || !listOf(place) || !lists.has(listOf(place)));
    this.headings = lines.flatMap(({ level }, at) => (level ? [{ at, level }] : []));
  }

  /** Those of the candidates that the words name most closely. `at` is the index of a candidate's line. */
  narrow<T extends { element: Element; at: number }>(candidates: T[]): T[] {
    const pairs = this.places.flatMap((place) => {
      const beside = candidates.filter(({ at }) => at === place.at);
      const held = (beside.length ? beside : candidates).flatMap((candidate) => {
        const container = commonAncestor(place.element, candidate.element);
        return this.names(place, candidate, container) ? [{ place, candidate, container }] : [];
      });
      const containers = [...new Set(held.map(({ container }) => container))];
      const innermost = containers.find((one) => containers.every((other) => holds(other, one)));
      // All that stands under a heading is equally in its section.
      const section =
        place.line.level && !(innermost && rowOf(place.element) && holds(rowOf(place.element) as Element, innermost));
      return held.filter(({ container }) => section || container === innermost);
    });
    // The words may also stand somewhere else, such as in a sidebar, from where they name the whole page.
    const containers = [...new Set(pairs.map(({ container }) => container))].slice(0, 200);
    const wide = new Set(containers.filter((one) => containers.some((other) => other !== one && holds(one, other))));
    const closeBy = pairs.filter(({ place, container }) => place.line.level || !wide.has(container));
    const exact = closeBy.filter(({ place }) => place.exact);
    return [...new Set((exact.length ? exact : closeBy).map(({ candidate }) => candidate))];
  }

  private names(place: Place, candidate: { element: Element; at: number }, container: Element): boolean {
    const branch = (element: Element) => closest(element, (one) => parentOf(one) === container);
    const [theirs, ours] = [branch(place.element), branch(candidate.element)];
    if (!theirs || !ours) return container !== document.body || place.at === candidate.at;
    const peers = alike(theirs, ours) && !isCell(theirs) && isRow(theirs);
    if (place.at === candidate.at) return !(peers && isMarkedRow(theirs));
    const { level } = place.line;
    if (level) {
      const end = this.headings.find((heading) => heading.at > place.at && heading.level <= level);
      if (candidate.at > place.at)
        return candidate.at < (end?.at ?? this.lines.length) && !this.inOtherRow(place, container);
    }
    if (peers && this.hasOwnWords(ours)) return false;
    if (container.matches("html,body,main,[role=main]") || this.inOtherRow(place, container)) return false;
    // Another heading between the two starts another section.
    const [from, to] = [Math.min(place.at, candidate.at), Math.max(place.at, candidate.at)];
    return (
      isRow(container) ||
      container.matches("dialog,[role$=dialog],fieldset") ||
      !this.headings.some(({ at }) => at > from && at <= to)
    );
  }

  /** Words in one row of a list do not name what stands outside that row. */
  private inOtherRow({ element }: Place, container: Element): boolean {
    const row = closest(element, (one) => one === container || isMarkedRow(one));
    return row !== container && !isMarkedRow(container) && !row?.querySelector("th[scope=rowgroup],th[colspan]");
  }

  /** A card has words of its own. The strip that holds a card's buttons has none. */
  private hasOwnWords(element: Element): boolean {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { parentElement, textContent } = walker.currentNode;
      if (textContent?.trim() && !parentElement?.closest("button,label,select,[role=button]")) return true;
    }
    return false;
  }
}
