import { computeAccessibleName } from "dom-accessibility-api";
import { shorten } from "../../text.ts";
import { descendants } from "../dom/tree.ts";
import { legendOf, wordsBeside } from "./beside.ts";
import { className, iconName, innerLabel } from "./icons.ts";
import { drawnSwitch } from "./looks.ts";
import { FIELDS } from "./role.ts";
import { clean } from "./secrets.ts";
import { isReadable } from "./sight.ts";
import { checkedState } from "./state.ts";

/** What these hold is their value or their options, and never their name. */
const HOLDERS = "[role=listbox],[role=combobox][aria-expanded=true]";

function accessibleName(element: Element): string {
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

/** For a control that nobody labelled: the words beside it, or the best that its markup says. */
function guessedName(element: Element): string {
  const isField = element.matches(FIELDS);
  const own =
    !isField && !element.matches(HOLDERS) && ((element as HTMLElement).innerText ?? element.textContent).trim();
  if (own && clean(own).trim() && (/\p{L}/u.test(own) || showsWords(element))) return own;
  const isSwitch = element.role === "switch" || drawnSwitch(element) !== undefined;
  const kind = isSwitch ? "switch" : checkedState(element) ? "box" : isField && "field";
  const words =
    (!isField && innerLabel(element)) || (kind && wordsBeside(element, kind)) || (isField && legendOf(element));
  // A select's only icon is its arrow.
  return words || (element.localName !== "select" && iconName(element)) || className(element);
}

export function nameOf(element: Element): string {
  const name =
    clean(accessibleName(element)).trim() ||
    ["placeholder", "aria-placeholder", "data-placeholder"]
      .map((name) => element.getAttribute(name))
      .find((text) => text && /\p{L}/u.test(text)) ||
    (element as HTMLInputElement).labels?.[0]?.textContent.trim();
  // An icon's label often repeats the words beside it.
  return shorten(
    clean(name || guessedName(element))
      .trim()
      .replace(/^(.{4,100}) \1$/, "$1"),
    100,
  );
}
