import { census } from "../dom/census.ts";
import { isClear, isStyledAway, legible } from "./sight.ts";

/** Letters, digits and the signs that mean something by themselves. Separators, arrows and quotes are decoration. */
const MEANINGFUL = /[\p{L}\p{N}\p{Sc}%+−✓✔✗✘★☆*]|^\s*-\s*$/u;

function drawn(element: Element, part: "::before" | "::after", behind: string): string | undefined {
  const style = getComputedStyle(element, part);
  const { content } = style;
  if (!content.includes('"')) return undefined;
  // What follows a slash is for screen readers, and an address or a counter has no words to give.
  const strings = content
    .replace(/\b(url|counters?|image-set)\((?:"(?:[^"\\]|\\.)*"|[^)])*\)/g, "")
    .matchAll(/"((?:[^"\\]|\\.)*)"|\/.*/g);
  const text = [...strings]
    .map(([, string = ""]) => string.replace(/\\([\da-f]{1,6}) ?|\\(.)/g, (_, code, letter) => (code ? " " : letter)))
    .join("");
  if (!MEANINGFUL.test(text) || isStyledAway(style)) return "";
  // An icon font draws a glyph for a single letter.
  const glyph = text.length === 1 && /icon|awesome|glyph/i.test(style.fontFamily);
  const own = isClear(style.backgroundColor) ? behind : style.backgroundColor;
  if (glyph || !legible(element, style, own)) return "";
  return style.display === "inline" && style.position === "static" && style.marginLeft === style.marginRight
    ? text
    : ` ${text} `;
}

/** The words that CSS draws before and after an element's content, such as a diff's line numbers and signs. */
export function generatedText(element: Element, behind: string): [before?: string, after?: string] {
  if (census.undecorated.has(element) || !(element instanceof HTMLElement)) return [];
  const [before, after] = [drawn(element, "::before", behind), drawn(element, "::after", behind)];
  if (before === undefined && after === undefined) census.undecorated.add(element);
  return [before, after];
}

const numbers = new WeakMap<Element, { at: number; value: number }>();

/** The number of an item in an ordered list. */
export function itemNumber(item: Element, style: CSSStyleDeclaration): string {
  const list = item.parentElement;
  if (style.display !== "list-item" || style.listStyleType !== "decimal" || !(list instanceof HTMLOListElement))
    return "";
  const step = list.reversed ? -1 : 1;
  const first = list.reversed && !list.hasAttribute("start") ? list.childElementCount : list.start;
  let [value, steps] = [first - step, 0];
  for (let one: Element | null = item; one; one = one.previousElementSibling) {
    if (!(one instanceof HTMLLIElement) || one.hidden) continue;
    const known = numbers.get(one);
    const given = one.hasAttribute("value") ? one.value : known?.at === census.mutations ? known.value : undefined;
    if (given === undefined) steps++;
    else {
      value = given;
      break;
    }
  }
  value += steps * step;
  numbers.set(item, { at: census.mutations, value });
  return `${value}. `;
}
