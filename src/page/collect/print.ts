import { mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { idOf } from "../dom/ids.ts";
import { nameOf } from "../facts/name.ts";
import { controlRole } from "../facts/role.ts";
import { clean, cleanKeepingLines } from "../facts/secrets.ts";
import { fieldValue, statesOf } from "../facts/state.ts";

export const quote = (text: string): string => JSON.stringify(text);

export function optionsOf(select: HTMLSelectElement, most: number): string {
  const labels = [...select.options].map(({ label }) => shorten(clean(label), 40));
  return labels.slice(0, most).join(" | ") + (labels.length > most ? ` | +${labels.length - most} more` : "");
}

export const LONGEST_VALUE = 200;

export interface Description {
  role: string;
  name: string;
  /** Words that it shows, and that its name lacks. */
  shows?: string;
  value?: string;
}

/** `button "Save" disabled [e12]`. `handle` is what a person would click, where that is a hidden input's label. */
export function print(element: Element, { role, name, shows, value }: Description, handle = element): string {
  const cut = value && value.length > LONGEST_VALUE ? ` (${value.length} characters)` : "";
  return [
    role,
    name && quote(name),
    shows && `(${shows})`,
    value && `= ${quote(shorten(value, LONGEST_VALUE))}${cut}`,
    element instanceof HTMLSelectElement && `(${optionsOf(element, 8)})`,
    ...statesOf(element),
    mark(idOf(handle)),
  ]
    .filter(Boolean)
    .join(" ");
}

export function descriptionOf(element: Element, role = controlRole(element) ?? element.localName): Description {
  return { role, name: nameOf(element), value: cleanKeepingLines(fieldValue(element) ?? "") };
}

export const describe = (element: Element): string => print(element, descriptionOf(element));
