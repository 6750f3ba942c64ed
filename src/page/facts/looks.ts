import { descendants } from "../dom/tree.ts";

// States that a page shows only by how it draws something. They are told from the words that authors commonly use.

const hasClass = (element: Element, pattern: RegExp): boolean =>
  (element.getAttribute("class") ?? "").split(/\s+/).some((name) => pattern.test(name));

/** A state as a class of its own, or as the end of one: `active`, `is-active`, `tab--active`. A variant such as `hover:active` is not one. */
const stateClass = (words: string): RegExp => new RegExp(`^([\\w-]*(?<!no|not|non|un|in)[-_])?(${words})$`, "i");

const ON = stateClass("active|on|checked|enabled|selected");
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
    element.matches("a,input,select,textarea,svg *") ||
    element.querySelector("svg,img")
  )
    return undefined;
  const box = element.getBoundingClientRect();
  const shaped = box.height >= 10 && box.height <= 44 && box.width >= box.height * 1.45 && box.width <= box.height * 3;
  if (!shaped || element.textContent.trim()) return undefined;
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

/** A link that is not one of several places to go, as in a sentence or a cell. There "active" is about what it names. */
const isMention = (element: Element): boolean =>
  element.matches("a[href]") &&
  ((element.previousSibling instanceof Text && /\p{L}/u.test(element.previousSibling.data)) ||
    !element.matches("nav *,li > *,:not(td) > :is(a + a,:has(+ a))"));

export function drawnChoice(element: Element): "selected" | "current" | undefined {
  if (hasClass(element, SELECTED)) return "selected";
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
