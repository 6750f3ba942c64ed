import { fold, type Line, MARKS, mark } from "../../protocol/view.ts";
import { wholeCharacter } from "../../text.ts";
import { idOf } from "../dom/ids.ts";
import { boxOf } from "../dom/text-range.ts";
import { closest, holds } from "../dom/tree.ts";
import { rowOf } from "../facts/record.ts";
import { clean } from "../facts/secrets.ts";
import { hasWords, holdersOf, plain, says } from "./words.ts";
import { type Placed, spoken } from "./writer.ts";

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
    const open = text.lastIndexOf("\u0001", offset);
    return open > text.lastIndexOf("\u0002", offset - 1) ? open : wholeCharacter(text, Math.min(offset, text.length));
  };
  const [start, end] = [at < 70 ? 0 : edge(at - 70), edge(at + words.length + 70)];
  return `${start ? "…" : ""}${text.slice(start, end).trim()}${end < text.length ? "…" : ""}`;
}

/** Gives the very element that has the words a ref, unless it is in a link or a control that has one. */
function withRef(text: string, line: Placed, holder: Element, words: string): string {
  const hasRef = (one: Element) => text.includes(mark(idOf(one)));
  const owner = closest(holder, (one) => hasRef(one) || one === line.element);
  const wraps = owner && owner !== holder && new RegExp(`(clickable|draggable)[a-z ]* ${mark(idOf(owner))}`).test(text);
  if (owner && hasRef(owner) && !wraps) return text;
  const own = line.atoms.filter(({ element }) => holds(holder, element));
  const last = clean(own.at(-1)?.text ?? "").trim();
  const from =
    own.length === line.atoms.length || !last
      ? -1
      : text.indexOf(last, Math.max(0, fold(text).indexOf(words) - last.length));
  const at = from < 0 ? text.length : from + last.length;
  return `${text.slice(0, at)} ${mark(idOf(holder))}${text.slice(at)}`;
}

/** The other lines of a row that is too tall to be one line, so that its buttons come with its words. */
function restOfRow(lines: Placed[], at: number, holder: Element): [before: string[], after: string[]] {
  const row = lines[at]?.row || lines[at]?.alone ? undefined : rowOf(holder);
  const run = (step: number) => {
    const found: string[] = [];
    for (
      let next = at + step;
      row && lines[next] && holds(row, lines[next]?.element ?? null) && found.length <= 8;
      next += step
    )
      found.push(lines[next]?.text ?? "");
    return found;
  };
  const [before, after] = [run(-1).reverse(), run(1)];
  const all = [...before, ...after];
  return all.length <= 8 && all.join().length < WHOLE_ROW / 2 && all.join().includes("\u0001")
    ? [before, after]
    : [[], []];
}

/** How far the words are from what shows: in their own pane if that hides them, and else on the page. */
function placeOf(line: Placed, holder: Element, words: string): Pick<Line, "distance" | "pane"> {
  const atom = line.atoms.find(
    ({ element, text }) => holds(holder, element) && plain(text).includes(words.split(" ")[0] ?? ""),
  );
  const { node, offset = 0, text = "" } = atom ?? {};
  const start = node ? Math.min(node.length - 1, offset + Math.max(0, fold(text).indexOf(words))) : 0;
  const own = node && boxOf(node, start, Math.min(node.length, start + 2));
  const { top, bottom } = own?.height ? own : holder.getBoundingClientRect();
  const pane = line.scroller?.getBoundingClientRect();
  if (line.scroller && pane && (top >= pane.bottom - 2 || bottom <= pane.top + 2))
    return {
      distance: (top < pane.top ? top - pane.top : Math.max(top, pane.bottom) - pane.top) / pane.height,
      pane: idOf(line.scroller),
    };
  return { distance: top < 0 && bottom > 2 ? 0 : top / innerHeight };
}

/** The lines that have these words, each as its whole row, with a ref for the element that has them. */
export function matches(lines: Placed[], typed: string): { found: Line[]; unfinished: boolean } {
  const words = plain(typed) || fold(typed);
  const test = plain(typed) ? undefined : () => false;
  const found: Line[] = [];
  const given = new Set<string>();
  for (const [at, line] of lines.entries()) {
    const { id, kind, hidden, window, element } = line;
    if (kind === "frame")
      found.push({ id, kind, window, text: line.text, distance: element.getBoundingClientRect().top / innerHeight });
    if (kind === "frame" || !(says(line, words, test) || fold(line.text).includes(words))) continue;
    if (found.length >= MOST) return { found, unfinished: true };
    const [{ element: holder, exact } = { element, exact: false }] = holdersOf(line, words).sort(
      (a, b) => Number(b.exact) - Number(a.exact),
    );
    const printed = plain(line.text).includes(words) || plain(line.text.replace(MARKS, "")).includes(words);
    const whole =
      line.text.replace(MARKS, "").length <= (line.row || line.alone || kind === "control" ? WHOLE_ROW : WHOLE_LINE);
    let text = whole ? line.text : excerpt(line.text, words);
    // The words may be in the part of a value or of a select's options that a view leaves out.
    if (!printed && /…" \(\d+ characters|\+\d+ more\)/.test(text)) text += ` has "${excerpt(spoken(line), words)}"`;
    if (hidden === "folded") text += ` (folded: open ${mark(id)} first)`;
    else {
      const [before, after] = restOfRow(lines, at, holder);
      const row = [...before, line.text, ...after].join();
      if (before.length + after.length && given.has(row)) continue;
      given.add(row);
      text = [...before, withRef(text.trim(), line, holder, words), ...after].join(" | ");
    }
    const rank =
      (hidden === "folded" ? 8 : 0) +
      (exact ? 0 : hasWords(plain(line.text), words) ? 2 : 4) +
      (kind === "control" || line.level ? 0 : 1);
    found.push({ id: idOf(holder), kind, text, hidden, rank, ...placeOf(line, holder, words) });
  }
  return { found, unfinished: false };
}
