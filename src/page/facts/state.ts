import { shorten } from "../../text.ts";
import { census } from "../dom/census.ts";
import { closest } from "../dom/tree.ts";
import { drawnChoice, drawnSwitch, isBusy, looksDisabled, looksSelected } from "./looks.ts";
import { FIELDS, isEditor } from "./role.ts";
import { clean, isPassword } from "./secrets.ts";

const OPENS_LIST = "[role=combobox],[aria-haspopup]:not([aria-haspopup=false],[role=treeitem])";

export function isDisabled(element: Element): boolean {
  if (element.matches(":disabled") || element.closest("[aria-disabled=true]")) return true;
  return census.roots.size > 0 && closest(element, (one) => one.ariaDisabled === "true") !== undefined;
}

export function checkedState(element: Element): string | undefined {
  if (element instanceof HTMLInputElement && ["checkbox", "radio"].includes(element.type))
    return element.indeterminate ? "mixed" : element.checked ? "checked" : "unchecked";
  const state = element.ariaChecked ?? (element.ariaPressed === null ? drawnSwitch(element) : undefined);
  return { true: "checked", false: "unchecked", mixed: "mixed" }[String(state)];
}

export function statesOf(element: Element): string[] {
  const details = element.localName === "summary" ? element.parentElement?.hasAttribute("open") : undefined;
  const invalid = element.ariaInvalid === "true" || element.matches(":user-invalid");
  const complaint = invalid && (element as HTMLInputElement).validationMessage;
  const checked = checkedState(element);
  const current = element.ariaCurrent !== null && element.ariaCurrent !== "false";
  const told = checked ?? element.ariaPressed ?? element.ariaSelected ?? element.ariaCurrent ?? element.ariaExpanded;
  return [
    isPassword(element) && "password",
    checked,
    // A dropdown or a menu is closed unless it says otherwise.
    { true: "expanded", false: !element.matches(OPENS_LIST) && "collapsed" }[String(details ?? element.ariaExpanded)],
    element.ariaPressed === "true" && "pressed",
    element.ariaSelected === "true" && "selected",
    current && "current",
    told === null && !element.matches(FIELDS) && drawnChoice(element),
    isBusy(element) && "busy",
    (isDisabled(element) || looksDisabled(element)) && "disabled",
    element.matches("input[readonly]:not([role=combobox]),textarea[readonly]") && "readonly",
    element.matches(":required") && "required",
    invalid && (complaint ? `invalid (${shorten(clean(complaint), 80)})` : "invalid"),
  ].filter((state) => typeof state === "string");
}

/** The states of a row or an item that is no control. Only those that hold are told, since every row has the others. */
export function rowStates(element: Element): string[] {
  const selected = element.ariaSelected === "true" || (element.ariaSelected === null && looksSelected(element));
  const expansion = { true: "expanded", false: "collapsed" }[String(element.ariaExpanded)];
  return [expansion, selected && "selected"].filter((state) => typeof state === "string");
}

/** The least and the most that a slider or a stepper takes. */
export function rangeOf(element: Element, role: string): [string, string] | undefined {
  if (role !== "slider" && role !== "spinbutton") return undefined;
  const { min, max } = element as HTMLInputElement;
  const ends = [
    element.ariaValueMin ?? (min || (role === "slider" && "0")),
    element.ariaValueMax ?? (max || (role === "slider" && "100")),
  ];
  return ends.every((end) => end && Math.abs(Number(end)) < 1e15)
    ? [String(Number(ends[0])), String(Number(ends[1]))]
    : undefined;
}

/** A field's whole text. Secret fields give the mask. */
export function fieldValue(element: Element): string | undefined {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(", ");
  if (element instanceof HTMLTextAreaElement) return element.value;
  const isSelect =
    element.role === "combobox" && !(element instanceof HTMLInputElement) && element.ariaExpanded !== "true";
  if (isEditor(element) || isSelect) return (element as HTMLElement).innerText.trim();
  if (!(element instanceof HTMLInputElement)) return element.ariaValueText ?? element.ariaValueNow ?? undefined;
  if (element.type === "file") return [...(element.files ?? [])].map(({ name }) => name).join(", ");
  return ["checkbox", "radio", "button", "submit", "reset", "image"].includes(element.type) ? undefined : element.value;
}
