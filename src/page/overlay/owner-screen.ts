import type { Focus } from "../../protocol/screen.ts";
import { shorten } from "../../text.ts";
import { announce } from "../act/fields.ts";
import { findElement, Refusal } from "../dom/ids.ts";
import { closest, focused } from "../dom/tree.ts";

const MOST_OPTIONS = 2000;
const dropsDown = (element: Element | null): element is HTMLSelectElement =>
  element instanceof HTMLSelectElement && !element.multiple && element.size <= 1 && !element.matches(":disabled");

export function describeFocus(): Focus {
  const element = focused();
  if (!element || element === document.body) return { origin };
  const { left, top, width, height } = element.getBoundingClientRect();
  const listed = dropsDown(element) ? [...element.options].slice(0, MOST_OPTIONS) : undefined;
  const options = listed?.map((one) => ({
    label: shorten(one.label, 200),
    selected: one.selected,
    disabled: one.matches(":disabled"),
  }));
  return { origin, at: { x: left + Math.min(width / 2, 120), y: top + Math.min(height / 2, 60) }, options };
}

/** Focuses a select in place of a click, which would open a list that the picture cannot show. */
export function focusSelect(id: number): boolean {
  const select = closest(findElement(id) ?? null, dropsDown) as HTMLSelectElement | undefined;
  select?.focus({ preventScroll: true });
  return select !== undefined;
}

export function chooseFocused(index: number): void {
  const select = focused();
  if (!dropsDown(select) || select.options[index]?.matches(":disabled") !== false)
    throw new Refusal("not-editable", "That list no longer has the focus. Tap it again.");
  select.selectedIndex = index;
  announce(select);
}
