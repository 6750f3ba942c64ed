import { shorten } from "../../text.ts";
import { lineWords } from "../../view/line.ts";
import { linesOf } from "../../view/lines.ts";
import type { PageNode } from "../../view/node.ts";
import { contains, hasState } from "../../view/node.ts";
import { entriesIn, fittingOptions, labelOf, optionsAmong } from "../../view/options.ts";
import { listOptions } from "../../view/print.ts";
import { plain } from "../../view/words.ts";
import { treeAroundScreen, treeOf } from "../collect/part.ts";
import { elementOf, findElement, idOf } from "../dom/ids.ts";
import { closest, focused, holds, parentOf } from "../dom/tree.ts";
import { drawnBoxOf, drawnWords, listsOf } from "../facts/drawn-field.ts";
import { isPassword, learnSecrets } from "../facts/secrets.ts";
import { isPageBox, scrolls } from "../facts/sight.ts";
import { checkedState } from "../facts/state.ts";
import { isTextControl } from "./fields.ts";

const LISTED = 30;

/** What showed before a dropdown was opened. */
let earlier = new Set<number>();
let focusedBefore: WeakRef<Element> | undefined;

export function beforeOpening(): void {
  learnSecrets();
  focusedBefore = new WeakRef(focused() ?? document.documentElement);
  earlier = new Set(entriesIn(treeAroundScreen()).map(({ id }) => id));
}

function optionsFor(opener?: Element): PageNode[] {
  learnSecrets();
  const lists = new Set(opener ? listsOf(opener).map(idOf) : []);
  const expansion = opener?.closest("[aria-expanded]")?.ariaExpanded;
  const expanded = expansion ? expansion === "true" : undefined;
  return optionsAmong(entriesIn(treeAroundScreen()), { lists, earlier, expanded });
}

export interface OptionSearch {
  match?: { id: number; label: string; selected: boolean };
  /** More than one option fits. */
  several: boolean;
  /** The options that show, or those that fit. */
  listed: string;
  /** A field that narrows the list has the focus. */
  searchBox?: number;
}

/** A click on an option that is chosen already would take it out of a list that allows several. */
function isChosen(option: PageNode, opener?: Element): boolean {
  const element = findElement(option.id);
  if (hasState(option, "checked") || element?.matches("[aria-multiselectable=true] [aria-selected=true]")) return true;
  const box = opener && drawnBoxOf(opener);
  return box ? drawnWords(box).chosen.some(({ data }) => plain(data) === plain(labelOf(option))) : false;
}

/** Looks for an option among those that show: by its label, else with `loosely` by its value or a part of its label. */
export function findOption(id: number, wanted: string, loosely: boolean): OptionSearch {
  const opener = findElement(id);
  const options = optionsFor(opener).filter((option) => !hasState(option, "disabled"));
  const hasValue = (option: PageNode) =>
    ["value", "data-value"].some((name) => findElement(option.id)?.getAttribute(name) === wanted);
  const ways = [
    fittingOptions(options, wanted, false),
    ...(loosely ? [options.filter(hasValue), fittingOptions(options, wanted, true)] : []),
  ];
  const fitting = ways.find(({ length }) => length) ?? [];
  const [only, another] = fitting.filter((one) => !fitting.some((inner) => inner !== one && contains(one, inner)));
  const box = focused();
  const searches = isTextControl(box) && !box.readOnly && !isPassword(box) && belongsTo(opener, box);
  return {
    match:
      only && !another
        ? { id: only.id, label: shorten(labelOf(only), 40), selected: isChosen(only, opener) }
        : undefined,
    several: another !== undefined,
    listed: listOptions((another ? fitting : options).map(labelOf), LISTED),
    searchBox: searches ? idOf(box) : undefined,
  };
}

/** The focus may still be in a field that was filled before. */
function belongsTo(opener: Element | undefined, box: Element): boolean {
  return (opener !== undefined && holds(opener, box)) || box !== focusedBefore?.deref();
}

/** Moves a list that draws only some of its options on by one height. False at its end. */
export function scrollOptions(id: number): boolean {
  const last = findElement(optionsFor(findElement(id)).at(-1)?.id ?? 0);
  const list = closest(last ?? null, (one) => !isPageBox(one) && scrolls(one).y);
  const from = list?.scrollTop;
  list?.scrollBy({ top: list.clientHeight * 0.9, behavior: "instant" });
  return list?.scrollTop !== from;
}

export const isCollapsed = (id: number): boolean => findElement(id)?.ariaExpanded === "false";

export const isExpanded = (id: number): boolean => Boolean(findElement(id)?.closest("[aria-expanded=true]"));

/** Whether a dropdown, or the small box around it, shows that this option is chosen. Undefined once it has gone. */
export function showsChoice(id: number, option: { id: number; label: string }): boolean | undefined {
  const [opener, chosen] = [findElement(id), findElement(option.id)];
  if (!opener) return undefined;
  if (chosen && (chosen.ariaSelected === "true" || checkedState(chosen) === "checked")) return true;
  const [start = ""] = plain(option.label).split(/[ .]/);
  const around = closest(opener, (one) => (parentOf(one)?.getBoundingClientRect().height ?? 1e3) > 150) ?? opener;
  learnSecrets();
  return plain(
    linesOf(treeOf([around]))
      .map(lineWords)
      .join(" "),
  ).includes(start);
}

/** Whether a click on this would follow a link or send a form, and so cannot be meant to open a list. */
export function leavesPage(id: number): boolean {
  const element = elementOf(id);
  const submits = element.matches("form :is(button:not([type]),[type=submit])");
  return !element.matches("[aria-expanded]") && (submits || element.matches("a[href]:not([href^='#'])"));
}
