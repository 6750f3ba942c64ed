import { shorten } from "../text.ts";
import { tokensIn } from "./budget.ts";
import { REFS, type Shown } from "./shown.ts";

/** A shorter run is cheaper to repeat than to sum up. */
export const WORTH_TOKENS = 40;
const FEWEST_LINES = 3;
const KEPT = 3000;

/** The first and the last words of some lines, by which an agent finds them in an earlier answer. */
export function span(lines: Shown[]): string {
  const wordsOf = (line: Shown | undefined, at: number) => {
    const text = line?.text.replace(REFS, "").trim() ?? "";
    return shorten((line?.parts?.length !== 1 && line?.parts?.at(at)?.name) || text, 24);
  };
  return `${wordsOf(lines[0], 0)} … ${wordsOf(lines.at(-1), -1)}`;
}

/** The lines of one document that a caller has been given. */
export class SeenLines {
  private readonly lines = new Set<string>();

  /** A ref tells which element a line is about. Without one, only the element itself does. */
  private static keyOf = ({ text, key }: Shown): string => (text.match(REFS) ? text : `${key} ${text}`);

  add(lines: Shown[]): void {
    for (const line of lines) this.lines.add(SeenLines.keyOf(line));
    for (const oldest of [...this.lines].slice(0, -KEPT)) this.lines.delete(oldest);
  }

  /** A message is news each time that it shows. */
  has(line: Shown): boolean {
    return !line.live && this.lines.has(SeenLines.keyOf(line));
  }

  /** Makes one line of each run of lines that the caller has been given. `among` limits that to some of them. */
  abridge(lines: Shown[], among: (line: Shown) => boolean = () => true): Shown[] {
    const kept: Shown[] = [];
    for (let at = 0, end = 1; at < lines.length; at = end++) {
      const known = (line?: Shown) => line !== undefined && among(line) && this.has(line);
      while (known(lines[at]) && known(lines[end])) end++;
      const run = lines.slice(at, end);
      const [first] = run;
      const worthIt = run.length >= FEWEST_LINES && tokensIn(run.map(({ text }) => text).join(" ")) >= WORTH_TOKENS;
      if (first && worthIt)
        kept.push({ ...first, parts: [], covers: run, text: `(${run.length} lines as before: ${span(run)})` });
      else kept.push(...run);
    }
    return kept;
  }
}
