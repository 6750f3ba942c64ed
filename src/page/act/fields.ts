import { valuesOf } from "../../view/numbers.ts";
import { fitting } from "../../view/options.ts";
import { listOptions } from "../../view/print.ts";
import { plain } from "../../view/words.ts";
import { elementOf, idOf, Refusal } from "../dom/ids.ts";
import { closest, focused, holds, parentOf } from "../dom/tree.ts";
import { optionLabels } from "../facts/drawn-field.ts";
import { drawnChoice, isBlank } from "../facts/looks.ts";
import { nameOf } from "../facts/name.ts";
import { CONTROLS } from "../facts/role.ts";
import { clean, isPassword, learnSecrets } from "../facts/secrets.ts";
import { isSliver } from "../facts/sight.ts";
import { checkedState, isDisabled } from "../facts/state.ts";
import { follow } from "../refs/refs.ts";
import { type Aim, aim } from "./aim.ts";
import { inputOf, isHiddenInput, isTerminal, surfaceOf } from "./editors.ts";

/** Inputs that take no typed text, and whose value is set whole. */
const SET_WHOLE = ["date", "time", "datetime-local", "month", "week", "color", "range"];
const DROPDOWN = "[role=combobox],[role=listbox],[role=radiogroup],[aria-haspopup]:not([aria-haspopup=false])";
const DRAWN = "canvas,[role=grid],[role=treegrid],[role=application],[role=textbox]";
/** The widest that one box of a split code is, and the most characters that it takes. */
const BOX = { width: 90, characters: 6 };

export type FieldKind =
  /** An input or textarea; something `contenteditable`; a code editor or a terminal with a hidden input. */
  | "text"
  | "rich"
  | "editor"
  | "terminal"
  /** Something that draws what it makes of key presses, such as a spreadsheet on a canvas. */
  | "keys"
  | "whole"
  /** A slider or a spin button that the page draws, which moves by the arrow keys. */
  | "stepper"
  | "select"
  | "dropdown"
  | "toggle"
  | "file"
  | "readonly"
  | "other";

export interface Field {
  /** The element that takes the input, which need not be the one that was named. */
  input: number;
  kind: FieldKind;
  name: string;
  password: boolean;
  /** Undefined where it is neither, as for a box that is partly ticked. */
  checked?: boolean;
  /** It offers options for what is typed; whether they show now. */
  suggests?: "open" | "closed";
  /** This box and those after it, where one value is split over several. */
  boxes?: Array<{ id: number; length: number }>;
}

export const isTextControl = (element: Element | null): element is HTMLInputElement | HTMLTextAreaElement =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;

/** An input that nobody can see and that holds nothing is there for its key events. */
function onlyCatchesKeys(element: Element): boolean {
  if (!(element instanceof HTMLInputElement) || element.closest(DROPDOWN) || element.value.length > 1) return false;
  const { opacity, width, height } = getComputedStyle(element);
  return Number(opacity) < 0.05 && Math.min(Number.parseFloat(width), Number.parseFloat(height)) <= 10;
}

function kindOf(element: Element): FieldKind {
  if (element instanceof HTMLSelectElement) return "select";
  if (checkedState(element) || element.ariaPressed || (isBlank(element) && !element.matches(CONTROLS))) return "toggle";
  if (isHiddenInput(element)) return isTerminal(element) ? "terminal" : "editor";
  if (element instanceof HTMLInputElement && element.type === "file") return "file";
  if (isTextControl(element) && element.readOnly) return element.matches(DROPDOWN) ? "dropdown" : "readonly";
  if (element instanceof HTMLInputElement && SET_WHOLE.includes(element.type)) return "whole";
  if (onlyCatchesKeys(element)) return "keys";
  if (element.matches(":read-write")) return isTextControl(element) ? "text" : "rich";
  if (element.matches(DROPDOWN)) return "dropdown";
  if (element.matches("[role=slider],[role=spinbutton]"))
    return element.ariaReadOnly === "true" ? "readonly" : "stepper";
  if (element.matches("[aria-readonly=true],[contenteditable=false]")) return "readonly";
  const presses = element.matches("a[href],button,input,summary,[role=button],[role=link]");
  return !presses && closest(element, (one) => one.matches(DRAWN)) ? "keys" : "other";
}

function boxesFrom(first: Element): Field["boxes"] {
  const isBox = (one: Element): one is HTMLInputElement =>
    one instanceof HTMLInputElement &&
    one.maxLength <= BOX.characters &&
    one.offsetWidth > 0 &&
    (one.maxLength === 1 || one.offsetWidth <= BOX.width);
  if (!isBox(first)) return undefined;
  const group = closest(parentOf(first), (one) => one.querySelectorAll("input").length > 1);
  const inputs = [...(group?.querySelectorAll("input") ?? [])];
  const after = inputs.slice(inputs.indexOf(first));
  const level = (one: Element) => Math.abs(one.getBoundingClientRect().top - first.getBoundingClientRect().top) < 8;
  const end = after.findIndex((one) => !isBox(one) || !level(one));
  const run = end < 0 ? after : after.slice(0, end);
  // Without a stated length, only the look of a row of small squares says that each takes one character.
  const squares = run.length >= 4 && run.every((one) => one.offsetWidth <= one.offsetHeight * 1.3);
  if (run.length < 2 || !(squares || run.every(({ maxLength }) => maxLength > 0))) return undefined;
  return run.map((one) => ({ id: idOf(one), length: Math.max(1, one.maxLength) }));
}

/** A redraw may have put another element in its place. */
export function isChecked(id: number): boolean | undefined {
  const element = inputOf(follow(id));
  const state = checkedState(element);
  if (state === "mixed" || element.ariaPressed === "mixed") return undefined;
  return state === "checked" || element.ariaPressed === "true" || (!state && drawnChoice(element) === "on");
}

/** Where a slider or a spin button stands. */
export function position(id: number): { now: number; min: number; max: number } {
  const element = follow(id);
  const [now = Number.NaN] = element.ariaValueNow ? [Number(element.ariaValueNow)] : valuesOf(element.textContent);
  return { now, min: Number(element.ariaValueMin ?? -1e15), max: Number(element.ariaValueMax ?? 1e15) };
}

export function field(id: number): Field {
  learnSecrets();
  const element = inputOf(elementOf(id));
  if (isDisabled(element))
    throw new Refusal("disabled", "That field is disabled. Something else must enable it first.");
  const kind = kindOf(element);
  const combobox =
    kind === "text" && element.closest("[role=combobox],[aria-autocomplete=list],[aria-autocomplete=both]");
  return {
    input: idOf(element),
    kind,
    name: nameOf(element),
    password: isPassword(element),
    checked: isChecked(id),
    suggests: combobox ? (combobox.ariaExpanded === "true" ? "open" : "closed") : undefined,
    boxes: kind === "text" ? boxesFrom(element) : undefined,
  };
}

/** For a field that only holds the value, the one to which it last passed the focus. */
export const standIns = new WeakMap<Element, Element>();

/** Gives an element the focus, and says whether it or a field that it passed the focus to has it now. */
export function tryFocus(id: number): boolean {
  const element = elementOf(id);
  const host = closest(element, (one) => !parentOf(one)?.matches(":read-write")) ?? element;
  const before = focused();
  let moved = false;
  const note = () => (moved = true);
  addEventListener("blur", note, true);
  for (const one of [host, element])
    if (!holds(element, focused())) (one as HTMLElement).focus({ preventScroll: true });
  removeEventListener("blur", note, true);
  const now = focused();
  if (!now || (now === document.body && !element.matches(":read-write"))) return false;
  // A page may pass the focus on, but never into a password field.
  if (now !== element && isPassword(now)) return false;
  const passedOn = (moved || now !== before) && element.matches(":read-write") && now.matches(":read-write");
  if (passedOn && now !== element) standIns.set(element, now);
  return holds(element, now) || holds(now, element) || passedOn;
}

export function focus(id: number): void {
  const element = elementOf(id);
  // The focus may make the page draw the field anew. The ref then means the new one, or is stale.
  if (tryFocus(id) || (!element.isConnected && tryFocus(id))) return;
  throw new Refusal("not-editable", "That field does not take the focus. Click it first.");
}

export function announce(element: Element): void {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

export function setWhole(id: number, value: string): void {
  const input = elementOf(id) as HTMLInputElement;
  const trial = input.cloneNode() as HTMLInputElement;
  trial.value = value.trim();
  if (trial.value !== value.trim().toLowerCase().replace("t", "T").replace("w", "W"))
    throw new Refusal(
      "bad-arguments",
      `That is no value for a ${input.type} field. Write it like 2031-01-28, 14:30, #336699 or 5.`,
    );
  input.value = trial.value;
  announce(input);
}

/** Sets a native select. False if the page put it back. */
export function choose(id: number, wanted: string[], byPart: boolean): boolean {
  const select = elementOf(id) as HTMLSelectElement;
  const options = [...select.options].filter((option) => !option.matches(":disabled"));
  const chosen = wanted.map((text) => {
    const exact = options.find(({ label }) => label === text) ?? options.find(({ value }) => value === text);
    const fits = exact ? [exact] : fitting(options, ({ label }) => [plain(label)], text, byPart);
    if (fits.length < 2) return fits[0];
    const listed = listOptions(
      fits.map(({ label }) => clean(label)),
      50,
    );
    throw new Refusal("ambiguous", "Several options fit. Give one's whole label.", listed);
  });
  if (chosen.includes(undefined) || (!select.multiple && chosen.length !== 1))
    throw new Refusal(
      "bad-arguments",
      `Give ${select.multiple ? "only" : "one of the"} options that it has.`,
      listOptions(optionLabels(select)?.map(clean) ?? [], 50),
    );
  for (const option of select.options) option.selected = chosen.includes(option);
  announce(select);
  return chosen.every((option) => option?.selected || !option?.isConnected);
}

/** Like `aim`, but a field that a styled overlay hides, as in many code editors and selects, may still be used. */
export async function approach(id: number): Promise<Aim | undefined> {
  const element = elementOf(id);
  const shown = isHiddenInput(element) ? surfaceOf(element) : element;
  try {
    return await aim(idOf(shown), false);
  } catch (error) {
    const style = getComputedStyle(shown);
    const isClipped = style.getPropertyValue("clip") !== "auto" || style.clipPath !== "none";
    if (error instanceof Refusal && (isSliver(shown) || isClipped) && shown.checkVisibility()) return undefined;
    throw error;
  }
}
