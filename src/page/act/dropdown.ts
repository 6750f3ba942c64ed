import { fold } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { elementOf, findElement, idOf } from "../dom/ids.ts";
import { closest, descendants, focused, holds, parentOf } from "../dom/tree.ts";
import { nameOf } from "../facts/name.ts";
import { clean, isPassword, learnSecrets } from "../facts/secrets.ts";
import { scrolls } from "../facts/sight.ts";
import { checkedState, isDisabled } from "../facts/state.ts";
import { isTextControl } from "./fields.ts";

const OPTIONS = "[role=option],[role^=menuitem],[role=treeitem],[role=radio],input[type=radio]";
const LISTED = 30;

const shows = (element: Element): boolean =>
  element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && element.getClientRects().length > 0;
const hasWords = (element: Element): boolean =>
  [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
const showing = (): Element[] =>
  [...descendants(document.documentElement, (one) => getComputedStyle(one).display !== "none")]
    .filter((node) => node instanceof Element)
    .filter((element) => (element.matches(OPTIONS) || hasWords(element)) && shows(element));

/** What showed before a dropdown was opened. Whatever has appeared since is its list, whatever its markup. */
let earlier = new WeakSet<Element>();
let focusedBefore: WeakRef<Element> | undefined;

export function beforeOpening(): void {
  focusedBefore = new WeakRef(focused() ?? document.documentElement);
  earlier = new WeakSet(showing());
}

/** The dropdown itself, and the lists that it says it controls. */
function ownLists(opener?: Element): Element[] {
  const holders = opener ? [opener, opener.closest("[role=combobox]") ?? opener] : [];
  const ids = holders.flatMap((one) =>
    `${one.getAttribute("aria-controls")} ${one.getAttribute("aria-owns")}`.split(" "),
  );
  const root = opener?.getRootNode() as Document | undefined;
  return [...holders, ...ids.flatMap((id) => root?.getElementById(id) ?? [])];
}

function optionsFor(opener?: Element): Element[] {
  const lists = ownLists(opener);
  const all = showing();
  const marked = all.filter((one) => one.matches(OPTIONS));
  const own = marked.filter((one) => lists.some((list) => holds(list, one)));
  // A dropdown may show what is chosen as an option too.
  const fresh = own.filter((one) => !earlier.has(one));
  if (own.length) return fresh.length && opener?.closest("[aria-expanded]") ? fresh : own;
  const open = opener?.closest("[aria-expanded=true]");
  const appeared = marked.filter((one) => !earlier.has(one) || (open && one.role === "option"));
  if (appeared.length) return appeared;
  // Words that are marked within an entry, such as what was searched for, are no entry of their own.
  const entryOf = (one: Element) => closest(one, (outer) => getComputedStyle(outer).display !== "inline") ?? one;
  return [...new Set(all.filter((one) => !earlier.has(one)).map(entryOf))];
}

const plain = (text: string): string => fold(clean(text)).trim();

function labelsOf(option: Element): string[] {
  const text = (option as HTMLElement).innerText ?? "";
  return [text, text.trim().split("\n")[0] ?? "", option.matches(OPTIONS) ? nameOf(option) : ""].map(plain);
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

/** Looks for an option among those that show: by its label, else with `loosely` by its value or a part of its label. */
export function findOption(id: number, wanted: string, loosely: boolean): OptionSearch {
  learnSecrets();
  const options = optionsFor(findElement(id)).filter((option) => !isDisabled(option));
  const words = plain(wanted);
  const tests = [
    (option: Element) => labelsOf(option).includes(words),
    (option: Element) => loosely && ["value", "data-value"].some((name) => option.getAttribute(name) === wanted),
    (option: Element) => loosely && labelsOf(option).some((label) => ` ${label} `.includes(` ${words} `)),
  ];
  const fitting = tests.map((test) => options.filter(test)).find(({ length }) => length) ?? [];
  const [only, another] = fitting.filter((one) => !fitting.some((inner) => inner !== one && holds(one, inner)));
  const labelOf = (one: Element) => shorten(clean((one as HTMLElement).innerText || nameOf(one)).trim(), 40);
  const listed = (another ? fitting : options).map(labelOf);
  const box = focused();
  const selected =
    only && (checkedState(only) === "checked" || only.matches("[aria-multiselectable=true] [aria-selected=true]"));
  return {
    match: only && !another ? { id: idOf(only), label: labelOf(only), selected: Boolean(selected) } : undefined,
    several: another !== undefined,
    listed: listed.slice(0, LISTED).join(" | ") + (listed.length > LISTED ? ` | +${listed.length - LISTED} more` : ""),
    searchBox:
      isTextControl(box) && !box.readOnly && !isPassword(box) && belongsTo(findElement(id), box)
        ? idOf(box)
        : undefined,
  };
}

/** The focus may still be in a field that was filled before. */
function belongsTo(opener: Element | undefined, box: Element): boolean {
  return (opener !== undefined && holds(opener, box)) || box !== focusedBefore?.deref();
}

/** Moves a list that draws only some of its options on by one height. False at its end. */
export function scrollOptions(id: number): boolean {
  const list = closest(
    optionsFor(findElement(id)).at(-1) ?? null,
    (one) => one !== document.documentElement && scrolls(one).y,
  );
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
  const [start = ""] = plain(option.label).split(/[ …]/);
  const around = closest(opener, (one) => (parentOf(one)?.getBoundingClientRect().height ?? 1e3) > 150) ?? opener;
  return plain(`${isTextControl(opener) ? opener.value : ""} ${(around as HTMLElement).innerText}`).includes(start);
}

/** Whether a click on this would follow a link or send a form, and so cannot be meant to open a list. */
export function leavesPage(id: number): boolean {
  const element = elementOf(id);
  const submits = element.matches("form :is(button:not([type]),[type=submit])");
  return !element.matches("[aria-expanded]") && (submits || element.matches("a[href]:not([href^='#'])"));
}
