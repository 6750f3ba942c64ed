import { holdersOf, plainWords, type TextLine } from "./line.ts";
import { commonAncestor, contains, enclosing, isControl, nodesIn, type PageNode, recordOf } from "./node.ts";
import { hasWords, plain, WORDS } from "./words.ts";

/** A node, and the index of its line. */
export interface Located {
  node: PageNode;
  at: number;
}

/** A place on the page that has the words after `in`. */
interface Anchor extends Located {
  exact: boolean;
  /** Its line is a heading of this rank. */
  level?: number;
}

const isMarked = ({ record }: PageNode): boolean => record?.marked ?? false;
const isPage = ({ tag, parent }: PageNode): boolean => !parent || tag === "html" || tag === "body" || tag === "main";

/** A card has words of its own. The strip that holds a card's buttons has none. */
const hasOwnWords = (node: PageNode): boolean =>
  (!isControl(node) || node.role === "link") &&
  nodesIn(node, (one) => !isControl(one)).some(({ role, name }) => /^(text|link)$/.test(role) && WORDS.test(name));

/** Words in one row of a list do not name what stands outside that row, unless the row heads a group. */
function inOtherRow({ node }: Anchor, container: PageNode): boolean {
  const row = enclosing(node, (one) => one === container || isMarked(one));
  const [first] = row?.children ?? [];
  return row !== container && !isMarked(container) && !(first?.tag === "th" && (first.column?.[1] ?? 1) > 1);
}

/** Decides which nodes lie in the row, card, section or dialog that some words name. */
export class Within {
  private readonly anchors: Anchor[];
  private readonly headings: Array<{ at: number; level: number }>;

  constructor(
    private readonly lines: TextLine[],
    typed: string,
  ) {
    const words = plain(typed).replace(/\.{3}$/, "");
    const says = (text: string) => (typed.endsWith("…") ? text.includes(words) : hasWords(text, words));
    const anchors = lines.flatMap((line, at) =>
      says(plainWords(line)) ? holdersOf(line, words).map((holder) => ({ ...holder, level: line.level, at })) : [],
    );
    // Where one row of a list is "report.pdf", its neighbour "old report.pdf" is not meant, even if the first lacks the element.
    const listOf = ({ node }: Anchor) => recordOf(node)?.parent;
    const lists = new Set(anchors.filter(({ exact }) => exact).map(listOf));
    this.anchors = anchors.filter((anchor) => anchor.exact || !listOf(anchor) || !lists.has(listOf(anchor)));
    this.headings = lines.flatMap(({ level }, at) => (level ? [{ at, level }] : []));
  }

  /** Those of the candidates that the words name most closely. */
  narrow<T extends Located>(candidates: T[]): T[] {
    const pairs = this.anchors.flatMap((anchor) => {
      const beside = candidates.filter(({ at }) => at === anchor.at);
      const held = (beside.length ? beside : candidates).flatMap((candidate) => {
        const container = commonAncestor(anchor.node, candidate.node);
        return this.names(anchor, candidate, container) ? [{ anchor, candidate, container }] : [];
      });
      const containers = [...new Set(held.map(({ container }) => container))];
      const innermost = containers.find((one) => containers.every((other) => contains(other, one)));
      const record = recordOf(anchor.node);
      // All that stands under a heading is equally in its section.
      const section = anchor.level && !(record && contains(record, innermost));
      return held.filter(({ container }) => section || container === innermost);
    });
    // The words may also stand somewhere else, such as in a sidebar, from where they name the whole page.
    const containers = [...new Set(pairs.map(({ container }) => container))].slice(0, 200);
    const wide = new Set(containers.filter((one) => containers.some((other) => other !== one && contains(one, other))));
    const closeBy = pairs.filter(({ anchor, container }) => anchor.level || !wide.has(container));
    const exact = closeBy.filter(({ anchor }) => anchor.exact);
    return [...new Set((exact.length ? exact : closeBy).map(({ candidate }) => candidate))];
  }

  private names(anchor: Anchor, candidate: Located, container: PageNode): boolean {
    const branch = (node: PageNode) => enclosing(node, ({ parent }) => parent === container);
    const [theirs, ours] = [branch(anchor.node), branch(candidate.node)];
    if (!theirs || !ours) return !isPage(container) || anchor.at === candidate.at;
    const peers = theirs.record && ours.record && theirs.tag === ours.tag;
    if (anchor.at === candidate.at) return !(peers && isMarked(theirs));
    const { level } = anchor;
    if (level && candidate.at > anchor.at) {
      const end = this.headings.find((heading) => heading.at > anchor.at && heading.level <= level);
      return candidate.at < (end?.at ?? this.lines.length) && !inOtherRow(anchor, container);
    }
    if ((peers && hasOwnWords(ours)) || isPage(container) || inOtherRow(anchor, container)) return false;
    if (container.record || container.role === "dialog" || container.tag === "fieldset") return true;
    // Another heading between the two starts another section.
    const [from, to] = [Math.min(anchor.at, candidate.at), Math.max(anchor.at, candidate.at)];
    return !this.headings.some(({ at }) => at > from && at <= to);
  }
}
