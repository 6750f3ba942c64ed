import type { ListFound } from "../../protocol/rows.ts";
import { elementOf } from "../dom/ids.ts";
import { closest, elementsOf, holds, parentOf } from "../dom/tree.ts";
import { rowsOf, TABLES } from "../facts/grid.ts";
import { levelOf, sectionOf } from "../facts/layout.ts";
import { alike, isCell, isRow, kindOf } from "../facts/record.ts";
import { isRendered } from "../facts/sight.ts";

const FURNITURE = "nav,aside,footer,[role=navigation],[role=menu],[role=menubar],[role=tablist],[role=contentinfo]";

/** A table, or a run of like rows or cards in one parent. */
export interface List {
  holder: Element;
  isTable: boolean;
  rows: Element[];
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

/** Every list under an element that has `least` rows. Of a long run, only the first rows are looked into. */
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

/** Many rows with some text in each make the list that a page is about. */
function scoreOf({ holder, isTable, rows }: List): number {
  const sample = rows.slice(0, 20);
  const lengths = sample.map((row) =>
    Math.min(150, ((row as HTMLElement).innerText ?? "").trim().length || (row.shadowRoot ? 50 : 0)),
  );
  const typical = lengths.toSorted((a, b) => a - b)[lengths.length >> 1] ?? 0;
  const layout = isTable && sample.some((row) => row.querySelector(TABLES));
  const weight = layout ? 0.1 : isTable ? 3 : sample.some(isRow) && !sample[0]?.matches("p") ? 1 : 0.2;
  return typical * (rows.length - 0.9) * weight * (holder.closest(FURNITURE) ? 0.1 : 1);
}

function best(lists: List[]): List | undefined {
  const scores = lists.map(scoreOf);
  const top = scores.reduce((a, b) => Math.max(a, b), 0);
  return top ? lists[scores.indexOf(top)] : undefined;
}

/** The list that an element is, holds, heads or stands in. */
function listAt(target: Element): List | undefined {
  const all = listsIn(document.documentElement, 2);
  if (levelOf(target)) {
    const section = sectionOf(target);
    const own = best(all.filter(({ holder }) => section.some((part) => holds(part, holder))));
    if (own?.isTable) return own;
    const after = all.filter(
      ({ rows: [first] }) => first && target.compareDocumentPosition(first) === Node.DOCUMENT_POSITION_FOLLOWING,
    );
    const [first] = after.filter((list) => list.isTable || scoreOf(list) > 20);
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
