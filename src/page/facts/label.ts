import { computeAccessibleName } from "dom-accessibility-api";
import { printable } from "../../text.ts";
import type { NameSource } from "../../view/node.ts";
import { descendants } from "../dom/tree.ts";
import "../dom/labels.ts";
import { legendOf, wordsBeside } from "./beside.ts";
import { cellLabel } from "./cell-label.ts";
import { drawnBoxOf, drawnWords, selectBehind } from "./drawn-field.ts";
import { generatedText } from "./generated.ts";
import { className, iconName, innerLabel } from "./icons.ts";
import { drawnSwitch, isBlank } from "./looks.ts";
import { isMarkedRow } from "./record.ts";
import { FIELDS } from "./role.ts";
import { isReadable } from "./sight.ts";

/** What an element is called, before anything in that is masked. */
export interface Label {
  text: string;
  source: NameSource;
}

/** What these hold is their value or their options, and never their name. */
const HOLDERS = "[role=listbox],[role=combobox][aria-expanded=true]";
const BOXES = "[type=checkbox],[type=radio],[aria-checked]";
export const LABELLED = "[aria-label],[aria-labelledby]";

/** Icon fonts' glyphs say nothing. */
const says = (text: string | null | undefined | false): text is string =>
  typeof text === "string" &&
  printable(text)
    .replace(/[\ue000-\uf8ff\u00ad]/g, "")
    .trim() !== "";

/** Nothing but its words names such an element. */
const isPlain = (element: Element): boolean =>
  !element.firstElementChild &&
  element.matches(`:is(button,a):not([role],[aria-owns],${LABELLED})`) &&
  says(element.textContent) &&
  !(element as HTMLButtonElement).labels?.length &&
  generatedText(element, "").every((words) => words === undefined);

function accessibleName(element: Element): string {
  // The library is several times slower, and a long table has thousands of these.
  if (isPlain(element)) return element.textContent;
  try {
    return computeAccessibleName(element, { computedStyleSupportsPseudoElements: true });
  } catch (error) {
    if (error instanceof RangeError) return "";
    throw error;
  }
}

/** Hidden words are often an icon's label. A hidden number is a value that the page holds back. */
const showsWords = (element: Element): boolean =>
  [...descendants(element)].some((node) => node instanceof Text && node.data.trim() && isReadable(node));

function givenLabel(element: Element): Label | undefined {
  const text = [
    () => accessibleName(element),
    ...["placeholder", "aria-placeholder", "data-placeholder"].map(
      (name) => () => /\p{L}/u.test(element.getAttribute(name) ?? "") && element.getAttribute(name),
    ),
    () => (element as HTMLInputElement).labels?.[0]?.textContent,
  ].reduce<string | null | undefined | false>((found, next) => (says(found) ? found : next()), false);
  if (!says(text)) return undefined;
  const labelled = element.matches(LABELLED);
  const row = labelled && element.matches(BOXES) && element.parentElement?.closest("tr,li,[role=row]");
  if (row && isMarkedRow(row) && !(element as HTMLInputElement).labels?.length && row.textContent.includes(text))
    return { text, source: "row" };
  const shown =
    element.matches("[type=submit],[type=button],[type=reset]") ||
    (!element.matches(FIELDS) && says(element.textContent));
  return { text, source: shown && !labelled ? "content" : "label" };
}

/** For a control that nobody labelled: the words beside it, or the best that its markup says. */
function guessedLabel(element: Element): Label {
  const isField = element.matches(FIELDS);
  const own = !isField && !element.matches(HOLDERS) && ((element as HTMLElement).innerText ?? element.textContent);
  if (says(own) && (/\p{L}/u.test(own) || showsWords(element))) return { text: own, source: "content" };
  const inner = !isField && innerLabel(element);
  if (inner) return { text: inner, source: "label" };
  const isSwitch = element.role === "switch" || drawnSwitch(element) !== undefined || isBlank(element);
  const kind = isSwitch
    ? "switch"
    : element.matches(BOXES)
      ? "box"
      : (isField || element.role === "combobox") && "field";
  const inTable = kind && cellLabel(element);
  if (inTable) return { text: inTable, source: kind === "field" ? "nearby" : "row" };
  const box = drawnBoxOf(element);
  const words =
    (kind && wordsBeside(box ?? element, kind)) ||
    (isField && legendOf(element)) ||
    (box && drawnWords(box).prompt[0]?.data);
  if (words) return { text: words, source: "nearby" };
  // A select's only icon is its arrow.
  return { text: (element.localName !== "select" && iconName(element)) || className(element), source: "markup" };
}

export function labelOf(element: Element): Label {
  const select = selectBehind(element);
  return (select && givenLabel(select)) || givenLabel(element) || guessedLabel(element);
}
