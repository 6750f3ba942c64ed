import { printable } from "../../text.ts";
import { isControl, isWords, type PageNode } from "../../view/node.ts";
import { ticks } from "../dom/clocks.ts";
import { shownPart } from "../dom/text-range.ts";
import { parentOf } from "../dom/tree.ts";
import { cleanKeepingSpaces } from "../facts/secrets.ts";
import type { Scope, Visit, Walk } from "./scope.ts";

/** Icon fonts' glyphs are dropped. */
export const collapsed = (text: string): string =>
  printable(text.replace(/[\s\ue000-\uf8ff]+/g, " ").replaceAll("\u00ad", ""));
const spaced = (text: string): string => printable(text.replace(/[\ue000-\uf8ff\u00ad]/g, "").replace(/[^\S\t]/g, " "));

/** Words that an element draws, and that no text node has. */
export function addWords(walk: Walk, { element, box, node }: Visit, scope: Scope, words?: string): void {
  if (words && walk.shows(box.height ? box : (parentOf(element) ?? element).getBoundingClientRect(), scope))
    walk.add(node, element, box, scope, { role: "text", name: collapsed(words) });
}

export function addText(walk: Walk, { element, style, node, box: around }: Visit, scope: Scope, source: Text): void {
  const collapse = style.whiteSpaceCollapse;
  // Data has no use for the place of its words, unless something may cut them off.
  const isUncut = walk.mode === "rows" && scope.clip.top === -1e9 && around.height > 1 && around.width > 1;
  const { text, box, start } = isUncut
    ? { text: source.data, box: around, start: 0 }
    : shownPart(source, scope.clip, collapse !== "collapse" && !walk.whole);
  if (text.trim() && !walk.shows(box, scope)) return;
  const marking = scope.editing ? undefined : scope.marking;
  const facts = { role: "text", marking, ticks: !walk.whole && /\d/.test(text) && ticks(element) };
  // Editors indent with no-break spaces, where the spaces of the source still collapse.
  const indented =
    collapse === "collapse" && text.includes("\u00a0") && (scope.editing || text.startsWith("\u00a0\u00a0"));
  const lines = collapse !== "collapse" ? text.split("\n") : [indented ? text.replace(/[ \t\n]+/g, " ") : text];
  const verbatim = (indented || !/^(collapse|preserve-breaks)$/.test(collapse)) && (scope.editing || !scope.inControl);
  const height = (box.bottom - box.top) / lines.length;
  let offset = start;
  for (const [at, line] of lines.entries()) {
    const top = box.top + at * height;
    const own = walk.whole && lines.length > 1 ? { left: box.left, right: box.right, top, bottom: top + height } : box;
    const showsBlank = box.bottom >= scope.clip.top && box.top <= scope.clip.bottom && !scope.place.covered;
    if (at)
      walk.add(
        node,
        element,
        own,
        scope,
        scope.inline ? { role: "text", name: " " } : { role: "break", verbatim: showsBlank },
      );
    walk.add(node, element, own, scope, {
      ...facts,
      verbatim,
      origin: { text: source, offset },
      name: verbatim ? spaced(line) : collapsed(line),
    });
    offset += line.length + 1;
  }
}

/** Masks words that run on, and puts what is left of them back into their nodes. A string stands for a gap between two. */
function maskRun(run: Array<PageNode | string>): void {
  const texts = run.map((part) => (typeof part === "string" ? part : part.name));
  const whole = texts.join("");
  const safe = whole.trim() ? cleanKeepingSpaces(whole) : whole;
  if (safe === whole) return;
  let [head, tail, start] = [0, 0, 0];
  while (head < safe.length && safe[head] === whole[head]) head++;
  while (tail < Math.min(safe.length, whole.length) - head && safe.at(-1 - tail) === whole.at(-1 - tail)) tail++;
  let middle = safe.slice(head, safe.length - tail);
  for (const [at, part] of run.entries()) {
    const [from, to] = [start, (start += texts[at]?.length ?? 0)];
    if (typeof part === "string" || to <= head) continue;
    part.name = whole.slice(from, Math.max(from, head)) + middle + whole.slice(Math.max(from, whole.length - tail), to);
    middle = "";
  }
}

/** A secret may span several text nodes, so words are masked as they are joined on screen. Names are masked already. */
export function maskText(root: PageNode): void {
  let run: Array<PageNode | string> = [];
  const end = () => {
    if (run.length) maskRun(run);
    run = [];
  };
  const gap = () => {
    const last = run.at(-1);
    if (typeof last === "object" && !last.name.endsWith(" ")) run.push(" ");
  };
  const visit = (node: PageNode): void => {
    const apart = node.block || node.role === "break" || node.role === "cell" || isControl(node);
    if (apart) end();
    else if (node.spaceBefore) gap();
    if (isWords(node)) run.push(node);
    for (const child of node.children) visit(child);
    if (apart) end();
    else if (node.spaceAfter) gap();
  };
  visit(root);
  end();
}
