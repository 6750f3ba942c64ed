import { census } from "../dom/census.ts";
import { overlaps } from "../dom/geometry.ts";
import { closest, parentOf } from "../dom/tree.ts";
import { isSliver } from "./sight.ts";

/** An editor such as Monaco, CodeMirror 5 or xterm.js takes its keys in an element that nobody sees. */
function isHidden(input: Element): boolean {
  if (input.ariaHidden === "true" || !input.checkVisibility({ visibilityProperty: true })) return false;
  const [style, parent] = [getComputedStyle(input), parentOf(input)];
  if (!(input instanceof HTMLTextAreaElement)) return style.position !== "static" && !input.textContent;
  if (input.tabIndex < 0 && !input.matches(":focus") && !input.ariaLabel) return false;
  const clipped = parent !== null && getComputedStyle(parent).overflow === "hidden" && isSliver(parent);
  return clipped || isSliver(input) || Number(style.opacity) === 0 || Number(style.zIndex) < 0;
}

/** The box in which a hidden input's text is drawn: the nearest one around it, or else the one that follows it. */
function surfaceOf(input: Element): Element | undefined {
  const around = closest(parentOf(input), (one) => !isSliver(one) && one.childElementCount > 1);
  if (around && !around.matches("html,body,form,main") && !around.querySelector("[type=submit],label")) return around;
  const next = closest(input, (one) => parentOf(one) === around)?.nextElementSibling;
  const { left, top } = input.getBoundingClientRect();
  const near = { left: left - 30, top: top - 30, right: left + 30, bottom: top + 30 };
  return next?.matches("pre,div,canvas") && overlaps(next.getBoundingClientRect(), near) ? next : undefined;
}

/** Each box that shows an editor's text, with the hidden element that takes its keys. */
export function editorSurfaces(): Map<Element, Element> {
  const surfaces = new Map<Element, Element>();
  for (const input of census.textInputs) {
    const surface = isHidden(input) ? surfaceOf(input) : undefined;
    if (surface && !surfaces.has(surface)) surfaces.set(surface, input);
  }
  return surfaces;
}
