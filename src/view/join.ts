import type { Box } from "../protocol/view.ts";
import { type Item, lengthOf, lineWords, nodesOf, type TextLine, wordsOf } from "./line.ts";
import { isControl, isToggle, isWords, type PageNode, takesValue } from "./node.ts";

/** Parts that stand side by side are one line up to this height. Taller ones are columns. */
const BAND_HEIGHT = 64;
const ROW_HEIGHT = 140;
const CARD_HEIGHT = 440;
const LONGEST = 420;

/** A ref or a role shows where one part ends. Between plain words a bar does. */
function separator(before: TextLine, after: TextLine, container: PageNode): string {
  const [last, next] = [nodesOf(before).at(-1), nodesOf(after)[0]];
  if (!last || !next || !isWords(last) || (after.control && isControl(next))) return " ";
  if (/[:,·•|]$/.test(wordsOf(last)) || /^[·•|]/.test(wordsOf(next))) return " ";
  return before.node.id === container.id || after.node.id === container.id ? " " : " | ";
}

/** A checkbox is often named by words that its row shows as well. They are said once. */
function withoutEchoes(parts: TextLine[]): TextLine[] {
  const own = parts.find((part) => part.control && isToggle(part.node));
  if (!own) return parts;
  const toggle = own.node;
  const others = parts.filter((part) => part !== own);
  const echo = others.find((part) => nodesOf(part).every(isWords) && lineWords(part) === toggle.name);
  if (echo) return parts.filter((part) => part !== echo);
  const shown = others.flatMap(nodesOf).map(wordsOf);
  if (shown.some((words) => words.length >= 8 && toggle.name.includes(words))) toggle.omit = "name";
  return parts;
}

function joined(all: TextLine[], node: PageNode): TextLine[] {
  const parts = withoutEchoes(all);
  const [first] = parts;
  if (!first || all.length < 2) return all;
  const items = parts.flatMap((part, at): Item[] =>
    at ? [separator(parts[at - 1] ?? first, part, node), ...part.items] : part.items,
  );
  const place = (parts.find((part) => !part.place?.margin) ?? first).place;
  const [control, level] = [parts.some((part) => part.control), parts.find((part) => part.level)?.level];
  return [{ ...first, node, items, place, control, level, inList: false }];
}

/** A menu that hangs from a row is no part of it, and follows it. */
function apartFromMenus(lines: TextLine[], node: PageNode): [own: TextLine[], menus: TextLine[]] {
  const isOwn = ({ place }: TextLine) => place?.layer === node.place?.layer;
  return [lines.filter(isOwn), lines.filter((line) => !isOwn(line))];
}

const joinable = (lines: TextLine[]): boolean =>
  lines.every(
    ({ alone, place }) => !alone && place?.hidden !== "folded" && place?.pinned === lines[0]?.place?.pinned,
  ) &&
  lines.filter(({ node }) => node.role === "treeitem").length < 2 &&
  lengthOf(lines) <= LONGEST;

/** A child of a container, and the index of its first line. */
export interface Part {
  start: number;
  box: Box;
}

function bandsOf(start: number, parts: Part[]): Array<{ start: number; top: number; bottom: number }> {
  const bands: ReturnType<typeof bandsOf> = [];
  for (const { start: from, box } of parts) {
    const band = bands.at(-1);
    if (band && box.top < band.bottom - 2 && box.bottom > band.top + 2) {
      band.top = Math.min(band.top, box.top);
      band.bottom = Math.max(band.bottom, box.bottom);
    } else bands.push({ start: band ? from : start, top: box.top, bottom: box.bottom });
  }
  return bands;
}

/** Makes one line of each run of children that stand side by side, as in a flex row or in a grid that has no row elements. */
export function joinBands(all: TextLine[], node: PageNode, start: number, parts: Part[]): void {
  const bands = bandsOf(start, parts);
  const rest = all.splice(start);
  for (const [at, band] of bands.entries()) {
    const own = rest.slice(band.start - start, (bands[at + 1]?.start ?? Number.POSITIVE_INFINITY) - start);
    const [lines, menus] = band.bottom - band.top > BAND_HEIGHT ? [[], []] : apartFromMenus(own, node);
    const joins = lines.length > 1 && joinable(lines) && lines.filter(({ inList }) => inList).length <= 1;
    const one = joins && joined(lines, node).map((line) => ({ ...line, inList: bands.length > 2 }));
    for (const line of one ? [...one, ...menus] : own) all.push(line);
  }
}

function fitsOneLine(lines: TextLine[], { record, box }: PageNode): boolean {
  const [height, peers] = [box.bottom - box.top, record?.peers ?? 0];
  const rows = lines.filter(({ inList }) => inList);
  const isList = rows.length > (height > ROW_HEIGHT ? 1 : 2) || rows.some(({ marked }) => marked);
  const headings = lines.filter(({ level }) => level);
  if (isList || !joinable(lines) || headings.length > 1 || headings[0]?.level === 1) return false;
  if (height <= ROW_HEIGHT) return record?.marked || peers > 1 || lines.length <= 5;
  return peers > 0 && lines.length <= 8 && lengthOf(lines) <= 270 && !lines.flatMap(nodesOf).some(takesValue);
}

/** Makes one line of a record's lines, which begin at `start`, unless they are too much for one, or are themselves a list. */
export function joinRecord(all: TextLine[], node: PageNode, start: number): void {
  const { record, box } = node;
  const [count, height] = [all.length - start, box.bottom - box.top];
  if (!record || !count || count > 60 || height > CARD_HEIGHT) return;
  const [lines, menus] = apartFromMenus(all.slice(start), node);
  if (!lines.length || lines.length > 14 || (lines.length > 1 && !fitsOneLine(lines, node))) return;
  const inList = record.stacked || height > BAND_HEIGHT || (!record.peers && box.right - box.left > 200);
  const marked = record.marked || (record.twin && !lines.flatMap(nodesOf).every(isWords));
  all.splice(start, count, ...joined(lines, node).map((line) => ({ ...line, inList, marked })), ...menus);
}
