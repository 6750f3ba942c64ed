// A PDF knows only where each run of letters stands. This puts the runs back into lines, rows and columns.
import { shifted } from "./raised.ts";

/** Text on one baseline. `baseline` grows down the page, and `size` is the font's. */
export interface Run {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
}

/** Lines that were written one under the other: a paragraph, a wrapped cell or a tight column. */
type Block = [Run, ...Run[]];

const last = (block: Block): Run => block.at(-1) ?? block[0];
const level = (a: Run, b: Run): boolean => Math.abs(a.baseline - b.baseline) < Math.max(a.size, b.size) * 0.55;
const rightOf = (block: Block): number => Math.max(...block.map(({ right }) => right));
const isProse = (block: Block): boolean => block.filter(({ text }) => text.length >= 30).length >= 4;

/** Smaller letters off the baseline of what they follow. */
function positionOf(run: Run, before: Run): string | undefined {
  const rise = (before.baseline - run.baseline) / before.size;
  if (run.size > before.size * 0.87 || Math.abs(rise) < 0.1) return undefined;
  return rise > 0 ? "superscript" : "subscript";
}

/** Joins neighbouring runs. A gap wider than a letter is a column's edge. */
function phrases(runs: Run[]): Run[] {
  const joined: Run[] = [];
  let spaced = false;
  for (const run of runs) {
    const before = joined.at(-1);
    if (!run.text.trim()) {
      spaced ||= run.text !== "";
      continue;
    }
    const gap = before ? Math.max(run.left - before.right, before.left - run.right) : 0;
    // Justified text stretches the space after a sentence most.
    const widest = /\p{Ll}[.,;:]$/u.test(before?.text ?? "") ? 1.6 : 0.9;
    if (before && level(before, run) && gap < Math.max(before.size, run.size) * widest) {
      before.text += spaced || gap > run.size * 0.15 ? ` ${run.text}` : shifted(run.text, positionOf(run, before));
      [before.left, before.right] = [Math.min(before.left, run.left), Math.max(before.right, run.right)];
    } else joined.push({ ...run });
    spaced = false;
  }
  return joined;
}

function blocksOf(lines: Run[]): Block[] {
  const blocks: Block[] = [];
  for (const line of lines) {
    const block = blocks.at(-1);
    const above = block && last(block);
    const drop = above ? (line.baseline - above.baseline) / line.size : 0;
    const under = above && line.left < above.right && line.right > above.left && Math.abs(line.size - above.size) < 1;
    if (block && under && drop > 0.5 && drop < 1.45) block.push(line);
    else blocks.push([line]);
  }
  return blocks;
}

/** Blocks that were written one beside the other. */
function bandsOf(blocks: Block[]): Block[][] {
  const bands: Block[][] = [];
  for (const block of blocks) {
    const [first] = block;
    const band = bands.at(-1) ?? [];
    const overlaps = (other: Block) =>
      first.baseline - first.size < last(other).baseline && last(block).baseline > other[0].baseline - first.size;
    if (band.some(overlaps) && band.every((other) => rightOf(other) <= first.left + 1)) band.push(block);
    else bands.push([block]);
  }
  return bands;
}

/** In a row that has a cell of one line, the taller cells are wrapped text. Each becomes one run, level with the rest. */
function unwrapped(band: Block[]): Run[] {
  const single = band.length > 1 && band.every((block) => block.length <= 8) && band.find(({ length }) => length === 1);
  if (!single) return band.flat();
  const { baseline } = single[0];
  return band.map((block) => ({ ...block[0], baseline, text: block.map(({ text }) => text).join(" ") }));
}

/** The column that each cell stands under, where every cell has one of its own. */
function placesIn(columns: Run[], row: Run[]): number[] | undefined {
  const places = row.map((cell) => {
    const shared = columns.map(({ left, right }) => Math.min(right, cell.right) - Math.max(left, cell.left));
    if (shared.filter((width) => width > 0).length > 1) return -1;
    // Figures are often set to the right, under a heading that is set to the left.
    const under = shared.findIndex((width) => width > 0);
    return under >= 0 ? under : columns.findLastIndex(({ left }) => left <= cell.left);
  });
  return places.every((place, at) => place > (places[at - 1] ?? -1)) ? places : undefined;
}

/** A row of three or more cells heads a table, and the rows under it keep their empty cells, as a debit has no credit. */
function linesOf(rows: Run[][]): string[] {
  let columns: Run[] = [];
  return rows.map((row) => {
    const texts = row.map(({ text }) => text.replace(/\s+/g, " ").trim());
    const places = row.length > 1 && row.length < columns.length ? placesIn(columns, row) : undefined;
    if (!places) {
      if (row.length > 1) columns = row.length > 2 ? row : [];
      return texts.join(" | ");
    }
    const cells = columns.map((_, column) => texts[places.indexOf(column)] ?? "");
    return cells.join(" | ").replace(/ {2,}/g, " ").trim();
  });
}

export function layOut(runs: Run[]): string {
  const blocks = blocksOf(phrases(runs));
  const prose = blocks.filter(isProse);
  const beside = (a: Block, b: Block) =>
    rightOf(a) <= b[0].left && a[0].baseline < last(b).baseline && b[0].baseline < last(a).baseline;
  // Columns of prose are read in the order in which they were written, and everything else from the top down.
  const inColumns = prose.some((a) => prose.some((b) => beside(a, b)));
  const cells = inColumns ? blocks.flat() : bandsOf(blocks).flatMap(unwrapped);
  const rows: Block[] = [];
  for (const cell of inColumns ? cells : cells.toSorted((a, b) => a.baseline - b.baseline)) {
    const row = rows.at(-1);
    if (row && level(row[0], cell)) row.push(cell);
    else rows.push([cell]);
  }
  return linesOf(rows.map((row) => row.toSorted((a, b) => a.left - b.left))).join("\n");
}
