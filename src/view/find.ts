import { type Line, MARKS, mark } from "../protocol/view.ts";
import { wholeCharacter } from "../text.ts";
import { type Holder, holdersOf, lengthOf, lineWords, nodesOf, plainWords, type TextLine } from "./line.ts";
import { contains, isWords, recordOf } from "./node.ts";
import { hasRef, printLine, render } from "./print.ts";
import { fold, hasWords, plain } from "./words.ts";

/** A line up to this length is given whole, and a row up to that. */
const WHOLE_LINE = 200;
const WHOLE_ROW = 600;
const MOST = 300;

/** The part of a long text around some words. */
function excerpt(text: string, words: string): string {
  const folded = fold(text);
  const found = folded.includes(words) ? folded.indexOf(words) : folded.indexOf(words.split(" ")[0] ?? "");
  const at = Math.max(0, found);
  const edge = (offset: number): number => {
    const space = text.indexOf(" ", offset);
    if (space >= 0 && space < offset + 30) return space;
    const ref = [...text.matchAll(MARKS)].find(({ index, 0: { length } }) => index < offset && offset < index + length);
    return ref?.index ?? wholeCharacter(text, Math.min(offset, text.length));
  };
  const [start, end] = [at < 70 ? 0 : edge(at - 70), edge(at + words.length + 70)];
  return `${start ? "…" : ""}${text.slice(start, end).trim()}${end < text.length ? "…" : ""}`;
}

/** The line, with a ref for the very element that has the words. */
function withRef(line: TextLine, { node, last }: Holder, words: string): string {
  const nodes = nodesOf(line);
  const needsRef = !nodes.some((one) => hasRef(one) && (one.id === node.id || (line.level && one === line.node)));
  if (lengthOf([line]) <= (line.inList || line.alone || line.control ? WHOLE_ROW : WHOLE_LINE)) {
    const after = nodes.findLast((one) => one.id === last?.id) ?? last;
    return printLine(line, { extraRef: needsRef ? { id: node.id, after } : undefined });
  }
  const text = excerpt(printLine(line), words);
  return text.includes(mark(node.id)) ? text : `${text} ${mark(node.id)}`;
}

/** The other lines of a record that is too tall to be one line, so that its buttons come with its words. */
function restOfRecord(lines: TextLine[], at: number, { node }: Holder): [before: TextLine[], after: TextLine[]] {
  const record = lines[at]?.inList || lines[at]?.alone ? undefined : recordOf(node);
  const run = (step: number) => {
    const found: TextLine[] = [];
    for (let next = at + step; record && contains(record, lines[next]?.node) && found.length <= 8; next += step)
      found.push(lines[next] as TextLine);
    return found;
  };
  const [before, after] = [run(-1).reverse(), run(1)];
  const all = [...before, ...after];
  const worthIt = all.length <= 8 && lengthOf(all) < WHOLE_ROW / 2 && all.flatMap(nodesOf).some(hasRef);
  return worthIt ? [before, after] : [[], []];
}

/** How far the words are from what shows: in their own pane if that hides them, and else on the page. */
function distanceOf(line: TextLine, { node }: Holder, words: string, screen: number): Pick<Line, "distance" | "pane"> {
  const { box } = node;
  const share = isWords(node) ? Math.max(0, fold(node.name).indexOf(words)) / (node.name.length || 1) : 0;
  const top = box.top + Math.max(0, box.bottom - box.top - 20) * share;
  const bottom = share ? top + 20 : box.bottom;
  const { id, box: pane } = line.place?.pane ?? {};
  if (pane && (top >= pane.bottom - 2 || bottom <= pane.top + 2)) {
    const from = top < pane.top ? top : Math.max(top, pane.bottom);
    return { distance: (from - pane.top) / (pane.bottom - pane.top), pane: id };
  }
  return { distance: top < 0 && bottom > 2 ? 0 : top / screen };
}

/** The lines that have these words, each as its whole record. `screen` is the height of the screen. */
export function find(lines: TextLine[], typed: string, screen: number): { found: Line[]; unfinished: boolean } {
  const words = plain(typed) || fold(typed);
  const found: Line[] = [];
  const given = new Set<TextLine>();
  for (const [at, line] of lines.entries()) {
    if (line.node.role === "frame") {
      found.push({ ...render(line), distance: line.node.box.top / screen });
      continue;
    }
    const printed = printLine(line, { bare: true });
    const shown = plain(printed).includes(words) || fold(printed).includes(words);
    // A view leaves out most of a long value, and of a long list of options.
    const unshown = shown ? undefined : nodesOf(line).flatMap(({ value, options = [] }) => [value ?? "", ...options]);
    const inField = unshown?.find((text) => plain(text).includes(words));
    if (given.has(line) || !(shown || inField || plainWords(line).includes(words))) continue;
    if (found.length >= MOST) return { found, unfinished: true };
    const holders = holdersOf(line, words);
    const holder = holders.find(({ exact }) => exact) ?? (holders[0] as Holder);
    const { kind, hidden } = render(line);
    let text = `${excerpt(lineWords(line), words)} (folded: open ${mark(line.node.id)} first)`;
    if (hidden !== "folded") {
      const [before, after] = restOfRecord(lines, at, holder);
      for (const other of after) given.add(other);
      const own = inField ? `${printLine(line)} has "${excerpt(inField, words)}"` : withRef(line, holder, words);
      text = [...before.map((one) => printLine(one)), own.trim(), ...after.map((one) => printLine(one))].join(" | ");
    }
    const closeness = holder.exact ? 0 : hasWords(plainWords(line), words) ? 2 : 4;
    const rank = (hidden === "folded" ? 8 : 0) + closeness + (line.control || line.level ? 0 : 1);
    found.push({ id: holder.node.id, kind, text, hidden, rank, ...distanceOf(line, holder, words, screen) });
  }
  return { found, unfinished: false };
}
