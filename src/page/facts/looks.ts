import { PASSING } from "../dom/census.ts";
import { descendants } from "../dom/tree.ts";
import { iconOf, partsOf } from "./icons.ts";
import { isClear } from "./sight.ts";

// States that a page shows only by how it draws something. They are told from the words that authors commonly use.

const hasClass = (element: Element, pattern: RegExp): boolean =>
  (element.getAttribute("class") ?? "").split(/\s+/).some((name) => pattern.test(name));

/** A state as a class of its own, or as the end of one: `active`, `is-active`, `tab--active`. A variant such as `hover:active` is not one. */
const stateClass = (words: string): RegExp => new RegExp(`^([\\w-]*(?<!no|not|non|un|in)[-_])?(${words})$`, "i");

const ON = stateClass("active|on|checked|enabled|selected");
/** Of those, the ones that mean it on any element. */
const SWITCHED_ON = stateClass("on|checked");
const SELECTED = stateClass("selected");
const CURRENT = stateClass("active|current");
const BUSY = stateClass("loading|busy|spinner|loader|submitting|saving|spin");
const DISABLED = stateClass("disabled");
const SWITCH = /(^|[-_])(toggle|switch)([-_]|$)/i;

function knobOf(element: Element, box: DOMRect): DOMRect | undefined {
  const knobs = [...element.children].map((child) => child.getBoundingClientRect());
  return knobs.find(
    ({ width, height }) => height > box.height * 0.55 && Math.abs(width - height) < 3 && width < box.width * 0.7,
  );
}

/** Whether a switch that is drawn with plain elements is on. Undefined for anything else. */
export function drawnSwitch(element: Element): boolean | undefined {
  if (
    element.childElementCount > 3 ||
    element.textContent.trim() ||
    element.matches("a,input,select,textarea,svg *") ||
    element.querySelector("svg,img")
  )
    return undefined;
  const box = element.getBoundingClientRect();
  const shaped = box.height >= 10 && box.height <= 44 && box.width >= box.height * 1.45 && box.width <= box.height * 3;
  if (!shaped) return undefined;
  const knob = knobOf(element, box);
  const round = Number.parseFloat(getComputedStyle(element).borderTopLeftRadius) >= box.height / 2 - 1;
  if (!hasClass(element, SWITCH) && !(knob && round)) return undefined;
  const input = element.querySelector<HTMLInputElement>("input[type=checkbox]");
  if (input) return input.checked;
  const offCentre = knob ? knob.left + knob.right - box.left - box.right : 0;
  if (Math.abs(offCentre) > 4) return offCentre > 0 !== element.matches(":dir(rtl)");
  return (
    hasClass(element, ON) ||
    /^(on|checked|true)$/.test(element.getAttribute("data-state") ?? element.getAttribute("data-checked") ?? "")
  );
}

/** A small patch of colour in the shape of a switch, with nothing in it. */
export function isBlank(element: Element): boolean {
  if (element.firstChild || element.matches("input,select,textarea,img,svg *")) return false;
  const { width, height } = element.getBoundingClientRect();
  const shaped = height >= 10 && height <= 32 && width >= height * 1.45 && width <= height * 3;
  return shaped && !isClear(getComputedStyle(element).backgroundColor);
}

/** The classes and glyphs of a control, apart from those that follow the pointer and the focus. */
export function lookOf(control: Element): string[] {
  const tokens = partsOf(control).flatMap((part) => [
    ...(part.getAttribute("class") ?? "").replace(PASSING, "").split(/\s+/),
    ...["data-icon", "data-testid", "data-state"].map((name) => part.getAttribute(name)),
    part.localName === "use" || part.localName === "img" ? iconOf(part) : undefined,
  ]);
  return tokens.filter((token): token is string => /^[\w-]{2,40}$/.test(token ?? "")).slice(0, 24);
}

/** A link that is not one of several places to go, as in a sentence or a cell. There "active" is about what it names. */
const isMention = (element: Element): boolean =>
  element.matches("a[href]") &&
  ((element.previousSibling instanceof Text && /\p{L}/u.test(element.previousSibling.data)) ||
    !element.matches("nav *,li > *,:not(td) > :is(a + a,:has(+ a))"));

export const looksSelected = (element: Element): boolean => hasClass(element, SELECTED);

export function drawnChoice(element: Element): "selected" | "current" | "on" | undefined {
  if (looksSelected(element)) return "selected";
  if (isBlank(element) && hasClass(element, SWITCHED_ON)) return "on";
  return hasClass(element, CURRENT) && !isMention(element) ? "current" : undefined;
}

export const looksDisabled = (element: Element): boolean => hasClass(element, DISABLED);

export const isSpinner = (element: Element): boolean =>
  hasClass(element, BUSY) &&
  [null, "::before", "::after"].some((part) => getComputedStyle(element, part).animationName !== "none");

export function isBusy(control: Element): boolean {
  if (control.ariaBusy === "true" || hasClass(control, BUSY)) return true;
  let seen = 0;
  for (const node of descendants(control)) {
    if (++seen > 8) break;
    if (node instanceof Element && (node.role === "progressbar" || isSpinner(node)) && node.checkVisibility())
      return true;
  }
  return false;
}
