import type { ListFound } from "../../protocol/rows.ts";
import { cellsOf } from "../../view/cells.ts";
import { nodesIn, type PageNode } from "../../view/node.ts";
import { screenBox } from "../dom/geometry.ts";
import { elementOf } from "../dom/ids.ts";
import { closest, elementsOf, holds, parentOf } from "../dom/tree.ts";
import { rowsOf, TABLES } from "../facts/grid.ts";
import { levelOf, regionOf } from "../facts/layout.ts";
import { alike, isCell, kindOf } from "../facts/record.ts";
import { learnSecrets } from "../facts/secrets.ts";
import { isRendered, reachable } from "../facts/sight.ts";
import { Collector } from "./collector.ts";
import { cutToSection, partAt } from "./part.ts";

/** A row counts for at most this many characters. */
const FULL_ROW = 150;
const SAMPLE = 7;
const SECTION_READ = 10_000;

/** A table, or a run of like rows or cards in one parent. */
export interface List {
  holder: Element;
  isTable: boolean;
  rows: Element[];
  score?: number;
}

function runsIn(holder: Element, children: Element[], least: number): List[] {
  const runs: Element[][] = [];
  for (const child of children) {
    if (isCell(child) || !isRendered(child)) continue;
    const run = runs.find(([first]) => first && alike(first, child));
    if (run) run.push(child);
    else if (runs.length < 20) runs.push([child]);
  }
  return runs.filter(({ length }) => length >= least).map((rows) => ({ holder, isTable: false, rows }));
}

/** Every run under an element that has `least` like children, and so may be a list. Of a long run, only the first rows are looked into. */
function listsIn(root: Element, least: number): List[] {
  const lists: List[] = [];
  for (const pending = [root]; pending.length; ) {
    const holder = pending.pop() as Element;
    if (holder.matches("script,style,svg,select,head") || !isRendered(holder)) continue;
    const isTable = holder.matches(TABLES);
    const children = isTable ? rowsOf(holder) : elementsOf(holder);
    const found = isTable ? [{ holder, isTable, rows: children }] : runsIn(holder, children, least);
    lists.push(...found.filter(({ rows }) => rows.length));
    const skipped = new Set(found.flatMap(({ rows }) => rows.slice(20)));
    pending.push(...children.filter((child) => !skipped.has(child)).reverse());
  }
  return lists;
}

const weightOf = ({ holder, isTable, rows }: List): number =>
  (rows.length - 0.9) *
  (isTable ? 3 : 1) *
  (closest(holder, (one) => regionOf(one) || /^(menu|menubar|tablist)$/.test(one.role ?? "")) ? 0.1 : 1);

/** Many records with some words in each make the list that a page is about. A few of its rows are read to tell. */
function scoreOf(list: List): number {
  if (list.score !== undefined) return list.score;
  const collector = new Collector("rows", [], { screen: screenBox(), window: reachable(), limit: FULL_ROW });
  const step = Math.ceil(Math.min(list.rows.length, 20) / SAMPLE);
  const sample = list.rows.slice(0, 20).filter((_, at) => at % step === 0);
  const nodes = sample.flatMap((row) => collector.begin([row]).tree().children);
  const lengthOf = (row: PageNode) =>
    cellsOf(row)
      .map(({ text }) => text)
      .join(" ")
      .trim().length;
  const typical = Math.min(FULL_ROW, nodes.map(lengthOf).sort((a, b) => a - b)[nodes.length >> 1] ?? 0);
  const isLayout = list.isTable && sample.some((row) => row.querySelector(TABLES));
  const areRecords = list.isTable || nodes.some(({ record, tag }) => record && tag !== "p");
  list.score = typical * weightOf(list) * (isLayout ? 0.03 : areRecords ? 1 : 0.2);
  return list.score;
}

/** Lists that are too short to win, whatever their rows say, are not read. */
function best(lists: List[]): List | undefined {
  let found: List | undefined;
  for (const [list, weight] of lists.map((one) => [one, weightOf(one)] as const).sort((a, b) => b[1] - a[1]))
    if (weight * FULL_ROW > (found?.score ?? 0) && scoreOf(list) > (found?.score ?? 0)) found = list;
  return found;
}

function sectionAt(heading: Element): Set<object | undefined> {
  const { roots, from } = partAt(heading);
  const collector = new Collector("text", roots, {
    screen: screenBox(),
    window: reachable(),
    limit: SECTION_READ,
    from,
  });
  return new Set(nodesIn(cutToSection(collector.tree(), from)).map(({ source }) => source));
}

/** The list that an element is, holds, heads or stands in. */
function listAt(target: Element): List | undefined {
  const all = listsIn(document.documentElement, 2);
  if (levelOf(target)) {
    const section = sectionAt(target);
    const own = best(all.filter(({ holder }) => section.has(holder)));
    if (own?.isTable) return own;
    const after = all.filter(
      ({ rows: [first] }) => first && target.compareDocumentPosition(first) === Node.DOCUMENT_POSITION_FOLLOWING,
    );
    const first = after.find((list) => list.isTable || scoreOf(list) > 20);
    const inRun = all.some(
      ({ rows }) => rows.length > 2 && rows.some((row) => holds(row, target) && !holds(row, first?.holder ?? null)),
    );
    if (first && !inRun) return best(after.filter(({ holder }) => holds(first.holder, holder)));
  }
  const table = closest(target, (one) => one.matches(TABLES));
  const around = best(all.filter(({ rows }) => rows.some((row) => holds(row, target))));
  const inside = best(all.filter(({ holder }) => holds(target, holder)));
  const own = inside && (inside.rows.length > 2 || inside.isTable || !around) ? inside : undefined;
  return own ?? all.find(({ holder }) => holder === table) ?? around;
}

function signatureOf({ holder, isTable, rows }: List): string {
  const above = [holder, parentOf(holder)].flatMap((one) => (one ? kindOf(one) : []));
  const heading = isTable && rows[0]?.querySelector("th,[role=columnheader]")?.textContent.replace(/\P{L}/gu, "");
  return [...above, isTable ? heading : rows[0]?.localName].join(" ");
}

let current: (List & { signature: string }) | undefined;

/** Finds the list to read: the one at an element, the one like that of an earlier page, or the page's main one. */
export function findList(id?: number, signature?: string): ListFound | undefined {
  learnSecrets();
  const like = () => best(listsIn(document.documentElement, 1).filter((one) => signatureOf(one) === signature));
  const list = signature ? like() : id ? listAt(elementOf(id)) : best(listsIn(document.documentElement, 2));
  current = list && { ...list, signature: signatureOf(list) };
  return current && { score: scoreOf(current), signature: current.signature };
}

/** Whether the list that was last found is still there, and is of this kind. */
export const isCurrentList = (signature: string): boolean =>
  current?.signature === signature && current.holder.isConnected;

/** The list that was found, with the rows that it has now. */
export function currentList(): List | undefined {
  if (current && !current.holder.isConnected) findList(undefined, current.signature);
  if (!current) return undefined;
  const {
    holder,
    isTable,
    rows: [model],
  } = current;
  const rows = isTable
    ? rowsOf(holder)
    : elementsOf(holder).filter((row) => model && alike(model, row) && isRendered(row));
  return { holder, isTable, rows };
}
