import type { SignInForm } from "../../protocol/logins.ts";
import { findElement, nextFrame, Refusal } from "./page-facts.ts";
import { actionOf, signInForm, submitterOf } from "./survey.ts";

let submitted = false;
addEventListener("submit", () => (submitted = true), true);

const essence = (form?: SignInForm): string =>
  JSON.stringify([form?.part, form?.origin, form?.fields, form?.action, form?.unfit]);
const inputOf = (id?: number): HTMLInputElement | undefined => findElement(id ?? 0) as HTMLInputElement | undefined;
const changed = () =>
  new Refusal(
    "sign-in-failed",
    "The form changed while it was being filled, so it was not submitted. Look at the page.",
  );

function setValue(input: HTMLInputElement, value: string): void {
  input.value = value;
  input.dispatchEvent(
    new InputEvent("input", { bubbles: true, composed: true, inputType: "insertReplacementText", data: value }),
  );
  input.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The page's handlers for the focus run first. No script can run between the check and the write. */
function write(form: SignInForm, id: number, value: string): void {
  inputOf(id)?.focus();
  const input = inputOf(id);
  if (!input || essence(signInForm()) !== essence(form)) throw changed();
  setValue(input, value);
}

export function emptySignIn({ part, fields }: SignInForm): void {
  for (const input of part === "username" ? [] : fields.map(inputOf)) if (input?.value) setValue(input, "");
}

export async function fillSignIn(form: SignInForm, username: string, value: string): Promise<void> {
  const { nameField, fields } = form;
  const pieces = fields.length > 1 ? [...value] : [value];
  if (pieces.length !== fields.length)
    throw new Refusal(
      "sign-in-failed",
      `The form has ${fields.length} boxes, and the code has ${pieces.length} characters.`,
    );
  submitted = false;
  try {
    if (nameField) write(form, nameField, username);
    for (const [index, id] of fields.entries()) {
      // A framework redraws after each box.
      if (index) await nextFrame();
      write(form, id, pieces[index] ?? "");
    }
  } catch (error) {
    emptySignIn(form);
    throw error;
  }
}

/** Returns false where the page has neither a form nor a button, and only Enter is left. */
export function submitSignIn(form: SignInForm): boolean {
  const input = inputOf(form.fields.at(-1));
  // A row of boxes often sends its code by itself.
  if (submitted || (form.part === "code" && (!input?.value || input.disabled))) return true;
  const submitter = input && submitterOf(input);
  if (!input || actionOf(input, submitter) !== form.action) {
    emptySignIn(form);
    throw changed();
  }
  let diverted = false;
  const lastCheck = (event: SubmitEvent) => {
    diverted = !event.defaultPrevented && actionOf(input, event.submitter) !== form.action;
    if (diverted) event.preventDefault();
  };
  addEventListener("submit", lastCheck);
  if (submitter) submitter.click();
  else if (input.form) HTMLFormElement.prototype.requestSubmit.call(input.form);
  else input.focus();
  removeEventListener("submit", lastCheck);
  if (!diverted) return Boolean(submitter ?? input.form);
  emptySignIn(form);
  throw changed();
}
