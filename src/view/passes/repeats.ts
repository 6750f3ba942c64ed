import type { Item } from "../line.ts";
import { lineWords, nodesOf, type TextLine } from "../line.ts";
import type { PageNode } from "../node.ts";
import { isWords, takesValue } from "../node.ts";
import { printLine, quote } from "../print.ts";

const ALIKE_SHOWN = 3;
const ALIKE_CUT = 12;
const FORMATTING_ICONS = 10;

/** A chart may have hundreds of marks that can be clicked and that have no names. A few stand for the rest. */
function withoutRunsOfNameless(lines: TextLine[]): TextLine[] {
  const shapeOf = (line?: TextLine) => {
    const { role, name, nameSource, shows } = line?.node ?? {};
    const nameless = line?.items.length === 1 && nameSource === "markup" && /^(click|dragg)able$/.test(role ?? "");
    return nameless ? `${role} ${name} ${shows}` : undefined;
  };
  const kept: TextLine[] = [];
  for (let at = 0, end = 1; at < lines.length; at = end++) {
    const shape = shapeOf(lines[at]);
    while (shape && shapeOf(lines[end]) === shape) end++;
    const run = lines.slice(at, end);
    const next = run.length > ALIKE_CUT ? run[ALIKE_SHOWN] : undefined;
    const rest = next && { ...next, items: [`(${run.length - ALIKE_SHOWN} more alike, in mode index)`] };
    kept.push(...(rest ? [...run.slice(0, ALIKE_SHOWN), rest] : run));
  }
  return kept;
}

/** A click on a label may be passed on to its field. */
const isLabel = (node: PageNode): boolean =>
  isWords(node) || (node.role === "clickable" && node.nameSource === "content");

/** The words before a field are its name too. */
function withoutLabels(lines: TextLine[]): TextLine[] {
  const bare = (words: string) => words.replace(/[\s:*]+$/, "");
  const names = (words: string, field: PageNode) =>
    (takesValue(field) || field.nameSource === "nearby") && bare(field.name) === bare(words);
  for (const line of lines) {
    const [label, field] = nodesOf(line);
    if (label && isLabel(label) && field && line.items[0] === label && names(label.name.trim(), field))
      line.items = line.items.slice(line.items.indexOf(field));
  }
  return lines.filter((line, at) => {
    const [next] = lines[at + 1] ? nodesOf(lines[at + 1] as TextLine) : [];
    return !(next && !line.live && nodesOf(line).every(isLabel) && !line.alone && names(lineWords(line), next));
  });
}

/**
 * What every row of a list repeats is given once: the name that all their checkboxes share, and a ref for a mere
 * number whose address the row has already.
 */
function withoutRepeatsInRows(lines: TextLine[]): TextLine[] {
  let boxAbove: string | undefined;
  for (const line of lines) {
    const nodes = line.inList ? nodesOf(line) : [];
    const addresses = new Set<string | undefined>();
    const links = nodes.filter(({ href, acts }) => href && !acts);
    for (const link of links.length > 2 ? links : []) {
      if (/\p{L}{3}/u.test(link.name)) addresses.add(link.href);
      else if (addresses.has(link.href)) link.omit = "ref";
    }
    const box = nodes.slice(0, 2).find(({ role }) => role === "checkbox");
    if (box && nodes.length > 1 && box.name === boxAbove) box.omit = "name";
    boxAbove = box?.name;
  }
  return lines;
}

/** A picture and a name that lead to one place, as an author's do, are one link. */
function withoutDoubledLinks(lines: TextLine[]): TextLine[] {
  for (const line of lines) {
    const nodes = nodesOf(line);
    const doubles = nodes.filter(
      ({ href, name, acts }, at) => href && !acts && href === nodes[at + 1]?.href && name === nodes[at + 1]?.name,
    );
    const isDouble = (item?: Item) => doubles.some((one) => one === item);
    if (doubles.length)
      line.items = line.items.filter((item, at) => !isDouble(item) && !(item === " " && isDouble(line.items[at - 1])));
  }
  return lines;
}

/** The icons that format an editor's text are seldom needed, since text is typed with its markup or replaced within it. */
function withoutFormattingBars(lines: TextLine[]): TextLine[] {
  return lines.map((line, at) => {
    const [nodes, next] = [nodesOf(line), lines[at + 1]?.node];
    const isBar = nodes.length >= FORMATTING_ICONS && nodes.every(({ role, look }) => role === "button" && look);
    if (!isBar || next?.tag !== "textarea") return line;
    return { ...line, items: [`(${nodes.length} icons, from ${quote(nodes[0]?.name ?? "")} on: see mode index)`] };
  });
}

/** Some tables say their headings again at the foot. */
function withoutRepeatedHeadings(lines: TextLine[]): TextLine[] {
  let headings: { words: string; table?: PageNode } | undefined;
  return lines.filter((line) => {
    const { role, parent, children } = line.node;
    if (role !== "row" || !children.some(({ tag }) => tag === "th")) return true;
    if (parent?.tag === "thead") headings = { words: printLine(line, { bare: true }), table: parent.parent };
    return !(
      parent?.tag === "tfoot" &&
      headings?.table === parent.parent &&
      headings?.words === printLine(line, { bare: true })
    );
  });
}

/** Leaves out of a view what costs tokens and tells nothing more. */
export const withoutRepeats = (lines: TextLine[]): TextLine[] =>
  [
    withoutRunsOfNameless,
    withoutLabels,
    withoutDoubledLinks,
    withoutFormattingBars,
    withoutRepeatedHeadings,
    withoutRepeatsInRows,
  ].reduce((kept, pass) => pass(kept), lines);
