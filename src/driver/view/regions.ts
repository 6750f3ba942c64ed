import { MARKS } from "../../protocol/view.ts";
import { tokensIn } from "../../view/budget.ts";
import { span, WORTH_TOKENS } from "../../view/seen.ts";
import { REFS, type Shown } from "../../view/shown.ts";
import type { FrameLine } from "./reading.ts";

const CURRENT = / \((?:current|selected)\)/g;

type AnyLine = Pick<Shown, "text" | "region" | "live">;

/** A line without what differs from page to page of one site: its refs' numbers, and which link is the current one. */
const shapeOf = ({ text }: AnyLine): string => text.replace(MARKS, "[]").replace(REFS, "[]").replace(CURRENT, "");

/** Being at the top of the page makes a header only of a line that is mostly links. A message there is always shown. */
const isFrameOfSite = (line: AnyLine): boolean =>
  line.region !== undefined &&
  !line.live &&
  (line.region !== "top" || (shapeOf(line).split("[]").length > 3 && !/^[|#]/.test(line.text)));

/** The runs of lines of a header, sidebar or footer that the last view had too, each line with its like. */
function unchangedRuns<Line extends AnyLine>(before: Shown[], lines: Line[]): Array<Map<Line, Shown>> {
  const known = new Map<string, Shown[]>();
  for (const line of before.filter(isFrameOfSite))
    known.set(shapeOf(line), [...(known.get(shapeOf(line)) ?? []), line]);
  const runs = [new Map<Line, Shown>()];
  for (const line of lines) {
    const like = isFrameOfSite(line) ? known.get(shapeOf(line))?.shift() : undefined;
    if (like) runs.at(-1)?.set(line, like);
    else runs.push(new Map());
  }
  return runs.filter((run) => tokensIn([...run.values()].map(({ text }) => text).join(" ")) >= WORTH_TOKENS);
}

/** Gives the refs of the last page's header and sidebar to the same lines of this page, so that they need not be shown again. */
export function inheritRefs(before: Shown[], lines: FrameLine[]): void {
  for (const [{ doc, text }, like] of unchangedRuns(before, lines).flatMap((run) => [...run])) {
    const refs = doc.frame.parentId ? [] : (like.text.match(REFS) ?? []);
    const ids = [...text.matchAll(MARKS)].map(([, id]) => Number(id));
    for (const [at, ref] of refs.entries()) doc.inherit(ids[at] ?? 0, Number(ref.slice(2, -1)));
  }
}

function summary(run: Shown[]): string {
  const isCurrent = ({ states = [] }: { states?: string[] }) =>
    states.some((state) => state === "current" || state === "selected");
  const current = run.flatMap(({ parts = [] }) => parts.filter(isCurrent)).map(({ name }) => name);
  const region = [...new Set(run.map((line) => (line.region === "top" ? "links" : line.region)))].join(" and ");
  return `(${region} as before, same refs: ${span(run)}${current.length ? `; current: ${current.join(", ")}` : ""})`;
}

/** Makes one line of each run of a header, sidebar or footer that the caller has just seen. */
export function withoutUnchangedRegions(before: Shown[], lines: Shown[]): Shown[] {
  const sameRefs = (run: Map<Shown, Shown>) =>
    [...run].every(([line, like]) => line.text.replace(CURRENT, "") === like.text.replace(CURRENT, ""));
  const runs = unchangedRuns(before, lines)
    .filter(sameRefs)
    .map((run) => [...run.keys()]);
  return lines.flatMap((line) => {
    const run = runs.find((one) => one.includes(line));
    return !run ? line : run[0] === line ? { ...line, covers: run, text: summary(run) } : [];
  });
}
