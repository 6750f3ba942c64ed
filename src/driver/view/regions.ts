import { groupBy } from "../../group-by.ts";
import { MARKS } from "../../protocol/view.ts";
import { tokensIn } from "../../view/budget.ts";
import { span, WORTH_TOKENS } from "../../view/seen.ts";
import { REFS, type Shown } from "../../view/shown.ts";
import type { FrameLine } from "./reading.ts";

const CURRENT = / \((?:current|selected)\)/g;

type AnyLine = Pick<Shown, "text" | "region" | "live"> & { parts?: unknown[] };

/** The lines of the page before this one, on the same site. */
export interface LastPage {
  lines: Shown[];
  /** The site has answered an action with that page again, as it does after a form. */
  isSame: boolean;
}

/** A line without what differs from page to page of one site: its refs' numbers, the current link, and a footer's figures. */
function shapeOf({ text, region }: AnyLine): string {
  const shape = text.replace(MARKS, "[]").replace(REFS, "[]").replace(CURRENT, "");
  return region === "footer" ? shape.replace(/\d+ ?ms\b/g, "") : shape;
}

/** Being at the top of the page makes a header only of a line that is mostly links. */
const isFrameOfSite = ({ region, parts = [], text }: AnyLine): boolean =>
  region !== undefined && (region !== "top" || (parts.length > 2 && !/^[|#]/.test(text)));

/** The runs of lines that the last page had too, each line with its like. A message is always shown. */
function unchangedRuns<Line extends AnyLine>(
  { lines: before, isSame }: LastPage,
  lines: Line[],
): Array<Map<Line, Shown>> {
  const counts = (line: AnyLine) => !line.live && (isSame || isFrameOfSite(line));
  const known = groupBy(before.filter(counts), shapeOf);
  const runs = [new Map<Line, Shown>()];
  let last: Shown | undefined;
  for (const line of lines) {
    const likes = counts(line) ? known.get(shapeOf(line)) : undefined;
    // Of equal rows, nothing tells which is which.
    const like = isFrameOfSite(line) ? likes?.shift() : likes?.length === 1 ? likes[0] : undefined;
    if (!like || (!isFrameOfSite(line) && last !== before[before.indexOf(like) - 1])) runs.push(new Map());
    if (like) runs.at(-1)?.set(line, like);
    last = like;
  }
  return runs.filter((run) => tokensIn([...run.values()].map(({ text }) => text).join(" ")) >= WORTH_TOKENS);
}

/** Gives the refs of those lines to the same lines of this page, so that they need not be shown again. */
export function inheritRefs(lastPage: LastPage, lines: FrameLine[]): void {
  for (const [{ doc, text }, like] of unchangedRuns(lastPage, lines).flatMap((run) => [...run])) {
    const refs = doc.frame.parentId ? [] : (like.text.match(REFS) ?? []);
    const ids = [...text.matchAll(MARKS)].map(([, id]) => Number(id));
    for (const [at, ref] of refs.entries()) doc.inherit(ids[at] ?? 0, Number(ref.slice(2, -1)));
  }
}

function summary(run: Shown[]): string {
  const parts = run.flatMap((line) => line.parts ?? []);
  const current = parts.filter(({ states }) => states?.some((state) => state === "current" || state === "selected"));
  const regions = new Set(
    run.map((line) => (!isFrameOfSite(line) ? "content" : line.region === "top" ? "links" : line.region)),
  );
  const now = current.length ? `; current: ${current.map(({ name }) => name).join(", ")}` : "";
  return `(${[...regions].join(" and ")} as before, same refs: ${span(run)}${now})`;
}

/** Makes one line of each run that the caller has just seen on the last page. */
export function withoutUnchanged(lastPage: LastPage, lines: Shown[]): Shown[] {
  const sameRefs = (run: Map<Shown, Shown>) =>
    [...run].every(([line, like]) => String(line.text.match(REFS)) === String(like.text.match(REFS)));
  const runs = unchangedRuns(lastPage, lines)
    .filter(sameRefs)
    .map((run) => [...run.keys()]);
  return lines.flatMap((line) => {
    const run = runs.find((one) => one.includes(line));
    return !run ? line : run[0] === line ? { ...line, covers: run, text: summary(run) } : [];
  });
}
