import { type FormField, storedName } from "../../protocol/logins.ts";
import type { SignInForm, SignInSurvey } from "../../protocol/sign-in.ts";
import type { Tab } from "../tabs/tab.ts";

export const blanksOf = ({ fields }: SignInForm): FormField[] => fields.filter(({ filled }) => !filled);

/** The empty fields of the form that no stored login of its site has a value for. */
export function unstored(tab: Tab, form: SignInForm, account?: string): FormField[] {
  const names = (tab.limits.logins ?? [])
    .filter(({ origin, username }) => origin === form.origin && username === (account ?? username))
    .flatMap(({ fields }) => fields);
  return blanksOf(form).filter((field) => storedName(names, field) === undefined);
}

/** A form that asks only for further fields is a step of the sign-in where the owner has stored each of them. */
export function withFurther(tab: Tab, seen: SignInSurvey, account?: string): SignInSurvey {
  const { further } = seen;
  return further && !unstored(tab, further, account).length ? { ...seen, form: further, further: undefined } : seen;
}
