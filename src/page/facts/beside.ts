import { boxOf } from "../dom/text-range.ts";
import { descendants, holds, parentOf } from "../dom/tree.ts";
import { isReadable } from "./sight.ts";

const OTHERS =
  "button,select,textarea,input:not([type=hidden]),[role=button],[role=switch],[role=checkbox],[role=radio],[role=combobox]";
const LONGEST = 80;

type Way = "previousSibling" | "nextSibling";

const isControl = (node: Node): boolean => node instanceof Element && node.matches(OTHERS) && node.checkVisibility();

/** A sentence above a field, or a line that tells when something happened, is there to be read unless it asks for something. */
const isProse = (text: string): boolean =>
  text.trim().split(/\s+/).length > (/([.…!]|\d:\d\d)\s*$/.test(text) ? 2 : 5) && !/[:?*]\s*$/.test(text);

/** The first readable words in a node, or `null` where they belong to another control. */
function wordsIn(node: Node, way: Way): Text | null | undefined {
  let [seen, first] = [0, undefined as Text | undefined];
  for (const part of node instanceof Element ? [[node], descendants(node)] : [[node]])
    for (const one of part) {
      if (++seen > 40) return first ?? null;
      if (isControl(one)) return null;
      if (!(one instanceof Text && /[\p{L}\p{N}]/u.test(one.data) && isReadable(one))) continue;
      // In "To: Kim" the label has its value already.
      if (first?.data.trimEnd().endsWith(":") && first.parentElement !== one.parentElement) return null;
      if (first) continue;
      if (one.parentElement?.closest("label")?.control) return null;
      if (way === "nextSibling") return one;
      first = one;
    }
  return first?.parentElement?.closest("a[href]") ? null : first;
}

function nextTo(start: Node, way: Way): Text | null | undefined {
  let sibling = start[way];
  for (let step = 0; sibling && step < 6; step++, sibling = sibling[way]) {
    const words = wordsIn(sibling, way);
    if (words !== undefined) return words;
  }
  return undefined;
}

/** The legend of a fieldset names the only box in it that takes text. */
export function legendOf(control: Element): string | undefined {
  const fieldset = control.closest("fieldset");
  const fields = [...(fieldset?.querySelectorAll(":read-write") ?? [])].filter((one) => one.checkVisibility());
  if (fields.length !== 1 || fields[0] !== control) return undefined;
  return fieldset?.querySelector<HTMLElement>(":scope > legend")?.innerText;
}

/**
 * The words that a person takes for the label of a control that has none: those level with it, or for a field also
 * those just above it. A checkbox's are mostly after it, and any other's before.
 */
export function wordsBeside(control: Element, kind: "box" | "switch" | "field"): string | undefined {
  const box = control.getBoundingClientRect();
  const ways =
    kind === "box" ? (["nextSibling", "previousSibling"] as const) : (["previousSibling", "nextSibling"] as const);
  let beyondAnother = false;
  let start: Element | null = control;
  for (let depth = 0; start && start !== document.body && depth < 4; depth++, start = parentOf(start))
    for (const way of ways) {
      if (kind === "field" && way === "nextSibling") continue;
      const node = nextTo(start, way);
      // Words above another control are that one's label.
      if (node === null) beyondAnother ||= way === "previousSibling";
      if (!node || (kind === "field" && !/\p{L}/u.test(node.data))) continue;
      const words = boxOf(node, 0, node.length);
      const level = words.top < box.bottom + 8 && words.bottom > box.top - 8;
      const above =
        kind === "field" && words.bottom <= box.top + 2 && box.top - words.bottom < 30 && words.left < box.right;
      if (
        above &&
        isProse(holds(node.parentElement ?? start, control) ? node.data : (node.parentElement?.innerText ?? ""))
      )
        continue;
      const inHeading = node.parentElement?.closest("h1,h2") && !level;
      if ((level || (above && !beyondAnother)) && !inHeading && node.data.trim().length <= LONGEST) return node.data;
    }
  return undefined;
}
