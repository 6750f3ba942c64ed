import { wholeCharacter } from "../../text.ts";
import { elementOf, Refusal } from "../dom/ids.ts";
import { closest, focused } from "../dom/tree.ts";
import { masked } from "../facts/secrets.ts";
import { nextFrame } from "../isolated/quiet.ts";
import { selectedText } from "./editors.ts";
import { focus, isTextControl } from "./fields.ts";

const MARKUP = "a[href],b,strong,i,em,u,s,img,table,ul,ol,h1,h2,h3";

/** Editors learn of a selection from an event that comes a moment later. */
async function select(range: Range): Promise<void> {
  getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  await nextFrame();
}

/** Focuses a field and selects what it holds. Returns the number of links and other markup in that. */
export async function selectAll(id: number): Promise<number> {
  focus(id);
  const now = focused();
  if (isTextControl(now)) {
    now.select();
    return 0;
  }
  const [element, range] = [elementOf(id), new Range()];
  // An editor may put its own caret back when it gets the focus.
  await nextFrame();
  range.selectNodeContents(element);
  await select(range);
  return [...element.querySelectorAll(MARKUP)].filter((one) => one.matches("[src]") || one.textContent).length;
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** The one place of `words`, whatever its spacing. Only what the agent may read is found. */
function locate(whole: string, words: string): [number, number] {
  const literal = words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const patterns = [literal, literal.replace(/\s+/g, "\\s+")].map((source) => new RegExp(source, "g"));
  const readable = masked(whole);
  const pattern = patterns.find((one) => readable.match(one));
  const all = pattern ? [...whole.matchAll(pattern)] : [];
  if (all.length > 1)
    throw new Refusal(
      "ambiguous",
      `Those words are in the field ${all.length} times. Give more of the words around them.`,
    );
  const [found] = all;
  if (!found) throw new Refusal("not-found", "Those words are not in the field. Read it with browser_get_text.");
  return [found.index, found.index + found[0].length];
}

/** The least that must change, in whole words, so that markup in the words given around it is kept. */
function smallestEdit(whole: string, words: string, text: string): Edit {
  let [start, end] = locate(whole, words);
  const split = (some: string): string[] => some.match(/[\p{L}\p{M}\p{N}]+|./gsu) ?? [];
  const [old, next] = [split(whole.slice(start, end).replaceAll("\u00a0", " ")), split(text)];
  for (; old.length && old[0] === next[0]; next.shift()) start += old.shift()?.length ?? 0;
  for (; old.length && old.at(-1) === next.at(-1); next.pop()) end -= old.pop()?.length ?? 0;
  return { start, end, text: next.join("") };
}

/** An element's text with a line break between blocks, and the node that each part of it comes from. */
function flatten(root: Element): { whole: string; parts: Array<{ node: Text; at: number }> } {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  const parts: Array<{ node: Text; at: number }> = [];
  let whole = "";
  let block: Element | undefined;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node instanceof HTMLBRElement) whole += "\n";
    if (!(node instanceof Text) || !node.parentElement?.checkVisibility()) continue;
    const own = closest(node.parentElement, (one) => !getComputedStyle(one).display.startsWith("inline"));
    if (block && own !== block && !whole.endsWith("\n")) whole += "\n";
    block = own;
    parts.push({ node, at: whole.length });
    whole += node.data;
  }
  return { whole, parts };
}

function rangeOf(root: Element, { start, end }: Edit): Range {
  const { parts } = flatten(root);
  const range = new Range();
  const last = parts.find(({ node, at }) => at + node.length >= end) ?? parts.at(-1);
  const first = start === end ? last : parts.findLast(({ at }) => at <= start);
  const within = ({ node, at }: (typeof parts)[number], offset: number) =>
    Math.max(0, Math.min(node.length, offset - at));
  if (first) range.setStart(first.node, within(first, start));
  if (last) range.setEnd(last.node, within(last, end));
  return range;
}

/** What is typed at the edge of a link lands outside it. So a link's new words go in among its old ones, which then go. */
function keepingLink(root: Element, whole: string, edit: Edit): Edit[] {
  const { start, end, text } = edit;
  const common = rangeOf(root, edit).commonAncestorContainer;
  const inLink = (common instanceof Element ? common : common.parentElement)?.closest("a");
  const pivot = wholeCharacter(whole, end - 1);
  if (!inLink || !text || text.includes("\n") || pivot <= start) return [edit];
  return [
    { start: pivot, end: pivot, text },
    { start: pivot + text.length, end: end + text.length, text: "" },
    { start, end: pivot, text: "" },
  ];
}

const applied = (whole: string, { start, end, text }: Edit): string => whole.slice(0, start) + text + whole.slice(end);

/** The edits that turn `words` into `text`, and what the field should hold then. */
export function planEdits(id: number, words: string, text: string): { edits: Edit[]; result: string } {
  const element = elementOf(id);
  const whole = isTextControl(element) ? element.value : flatten(element).whole;
  const edit = smallestEdit(whole, words, text);
  const result = applied(whole, edit);
  if (edit.start === edit.end && !edit.text) return { edits: [], result };
  if (!isTextControl(element)) return { edits: keepingLink(element, whole, edit), result };
  // Email and number fields have no selection but the whole.
  return { edits: [element.selectionStart === null ? { start: 0, end: whole.length, text: result } : edit], result };
}

/** Selects what an edit replaces. */
export async function selectPart(id: number, edit: Edit): Promise<void> {
  const element = elementOf(id);
  focus(id);
  if (isTextControl(element))
    return element.selectionStart === null ? element.select() : element.setSelectionRange(edit.start, edit.end);
  await nextFrame();
  await select(rangeOf(element, edit));
}

/** The whole text of an editor with a hidden input, all of which is selected, with `words` replaced. */
export function rewritten(id: number, words: string, text: string): string {
  const whole = selectedText(elementOf(id));
  if (!whole) throw new Refusal("not-editable", "That editor does not give its text. Type the whole text instead.");
  return applied(whole, smallestEdit(whole, words, text));
}
