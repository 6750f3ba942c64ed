import type { SignInForm } from "../../protocol/sign-in.ts";
import { offersSignOut, shownFields, surroundingsOf } from "./collect.ts";
import { choose, judge, judgeFurther } from "./judge.ts";
import { idOf, isPassword } from "./page-facts.ts";
import type { Surroundings } from "./surroundings.ts";

/** A page with more fields than this is at some other business, unless one of them takes a secret. */
const FEW_FIELDS = 8;
const FEW_FURTHER = 4;
const MOST_JUDGED = 12;

/** The password field that was filled last, where no code was filled with it. */
let given: number | undefined;

let passwordLabel: string | undefined;

export function notePasswordLabel(label?: string): void {
  passwordLabel = label;
}

export function noteFilled(form?: SignInForm): void {
  given = form?.code ? undefined : form?.password;
}

const takesSecret = (input: HTMLInputElement): boolean =>
  isPassword(input) || input.autocomplete === "one-time-code" || input.maxLength === 1;

function pageWith(shown: HTMLInputElement[]): Surroundings["page"] {
  let signedIn: boolean | undefined;
  return {
    title: document.title,
    path: location.pathname + (/^#!?\//.test(location.hash) ? location.hash : ""),
    fields: shown.length,
    passwordLabel,
    // This reads every link, so it is done only where a verdict hangs on it.
    get signedIn() {
      return (signedIn ??= offersSignOut());
    },
  };
}

/** The form that asks for further fields, on a page that asks for little else. `first` is the field that it starts from. */
export function furtherForm(first?: number): SignInForm | undefined {
  const shown = shownFields();
  const page = pageWith(shown);
  const blanks =
    shown.length > FEW_FURTHER ? [] : shown.filter((field) => (first ? idOf(field) === first : !field.value));
  const [form] = blanks.flatMap((field) => judgeFurther(surroundingsOf(field, page)) ?? []);
  return form && { ...form, origin };
}

/** Each form that one of the fields that pass `test` is the main field of. */
export function formsOf(test: (field: HTMLInputElement) => boolean = () => true): SignInForm[] {
  const shown = shownFields();
  const fields = shown.filter(test);
  const secret = fields.filter(takesSecret);
  const plain = shown.length > FEW_FIELDS ? [] : fields.filter((field) => !secret.includes(field));
  const page = pageWith(shown);
  return [...secret, ...plain].slice(0, MOST_JUDGED).flatMap((field) => {
    const form = judge(surroundingsOf(field, page));
    return form ? { ...form, origin } : [];
  });
}

/** The step of a sign-in that this document shows. Another form is given only where there is none. */
export const signInForm = (test?: (field: HTMLInputElement) => boolean): SignInForm | undefined =>
  choose(formsOf(test), given);
