import type { LoginValues } from "../../protocol/logins.ts";
import type { SignInForm } from "../../protocol/sign-in.ts";
import { formsOf, furtherForm, noteFilled } from "./forms.ts";
import { guard, unguard } from "./guard.ts";
import { findElement, idOf, isDisabled, nextFrame, Refusal } from "./page-facts.ts";

let submitted = false;
addEventListener("submit", () => (submitted = true), true);

const inputOf = (id = 0) => findElement(id) as HTMLInputElement | undefined;
const mainField = ({ part, username, password, code, fields }: SignInForm): number | undefined =>
  ({
    username,
    password,
    code: code?.[0],
    field: fields.find(({ id }) => inputOf(id) instanceof HTMLInputElement)?.id,
  })[part];
const essence = ({ part, username, password, code, action, standing }: SignInForm): string =>
  JSON.stringify([part, username, password, code, action, standing.is]);
const refusal = (fact: string) => new Refusal("sign-in-failed", fact);
const changed = () => refusal("The form changed while it was being filled, so it was not submitted. Look at the page.");

/** The form as it is now, if it is still the one that was judged. */
function current(form: SignInForm): SignInForm | undefined {
  const main = mainField(form);
  const forms = form.part === "field" ? [furtherForm(main)] : formsOf((field) => idOf(field) === main);
  return forms.find((now) => now && essence(now) === essence(form));
}

function setValue(field: HTMLInputElement | HTMLSelectElement, value: string): void {
  if (field instanceof HTMLSelectElement) {
    const option = [...field.options].find((one) =>
      [one.label.toLowerCase(), one.value.toLowerCase()].includes(value.toLowerCase()),
    );
    if (!option)
      throw refusal("A list in the form does not offer the value that the login has for it, so nothing was sent.");
    option.selected = true;
  } else field.value = value;
  const typed = { bubbles: true, composed: true, inputType: "insertReplacementText", data: value };
  field.dispatchEvent(new InputEvent("input", typed));
  field.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The page's handlers for the focus run first. No script can run between the check and the write. */
function write(form: SignInForm, id: number, value: string): void {
  inputOf(id)?.focus();
  const field = inputOf(id);
  if (!field || !current(form)) throw changed();
  setValue(field, value);
}

/** Stops watching the form. Unless it was `accepted`, its secrets are taken out again. */
export function endSignIn({ part, password, code = [], fields }: SignInForm, accepted: boolean): void {
  unguard();
  if (accepted) return;
  noteFilled();
  const secrets = fields.filter(
    ({ id, masked, filled }) => id === password || code.includes(id) || ((masked || part === "field") && !filled),
  );
  for (const field of secrets.map(({ id }) => inputOf(id)))
    if (field instanceof HTMLInputElement && field.value) setValue(field, "");
}

export async function fillSignIn(form: SignInForm, { username, password, code, extras }: LoginValues): Promise<void> {
  const boxes = code === undefined ? [] : (form.code ?? []);
  const pieces = boxes.length > 1 ? [...(code ?? "")] : [code];
  if (boxes.length > 1 && pieces.length !== boxes.length)
    throw refusal(`The form has ${boxes.length} boxes, and the code has ${pieces.length} characters.`);
  submitted = false;
  guard(form, password);
  noteFilled(form);
  try {
    for (const [id, value] of extras) write(form, id, value);
    if (form.username) write(form, form.username, username);
    if (form.password) write(form, form.password, password ?? "");
    for (const [index, id] of boxes.entries()) {
      // A framework redraws after each box.
      if (index) await nextFrame();
      write(form, id, pieces[index] ?? "");
    }
  } catch (error) {
    endSignIn(form, false);
    throw error;
  }
}

/** How a filled form is sent: by its button, by Enter in the field that then has the focus, or by `itself` already. */
export function wayToSend(form: SignInForm): number | "enter" | "itself" {
  const last = inputOf(form.part === "code" ? form.code?.at(-1) : mainField(form));
  // A row of boxes often sends its code by itself.
  if (submitted || (form.part === "code" && (!last?.value || last.disabled))) return "itself";
  const now = current(form);
  if (!now || !last) throw changed();
  const button = findElement(now.button?.id ?? 0) as HTMLButtonElement | undefined;
  if (button && isDisabled(button))
    throw refusal(
      "The form's button stays disabled, so nothing was sent. The form may want something more. Look at the page.",
    );
  const checks = last.form && !last.form.noValidate && !button?.formNoValidate && (!button || button.type === "submit");
  const invalid = checks && now.fields.find(({ id }) => inputOf(id)?.validity.valid === false);
  if (invalid)
    throw new Refusal("sign-in-failed", "A field does not take the login's value, so nothing was sent.", invalid.label);
  if (!now.button) last.focus();
  return now.button?.id ?? "enter";
}

/** For a button that the mouse cannot reach, as under a banner about cookies. */
export function pressInPage(id: number): void {
  const button = findElement(id);
  if (!button) throw changed();
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
    button.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true, cancelable: true }));
}
