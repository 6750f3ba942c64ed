import { type FormField, storedName } from "../../protocol/logins.ts";
import type { Given, SignInForm, SignInSurvey } from "../../protocol/sign-in.ts";
import type { Tab } from "../tabs/tab.ts";

const blanksOf = ({ fields }: SignInForm): FormField[] => fields.filter(({ filled }) => !filled);

/** The empty fields of the form that no stored login of its site has a value for. */
export function unstored(tab: Tab, form: SignInForm, account?: string): FormField[] {
  const names = (tab.limits.logins ?? [])
    .filter(({ origin, username }) => origin === form.origin && username === (account ?? username))
    .flatMap(({ fields }) => fields);
  return blanksOf(form).filter((field) => storedName(names, field) === undefined);
}

/**
 * A form that asks only for further fields is a step of the sign-in where the owner has stored each of them. One that asks
 * again for what went with the password is the site's own business, such as a filter by branch.
 */
export function withFurther(tab: Tab, seen: SignInSurvey, given?: Given): SignInSurvey {
  const { further, ...rest } = seen;
  if (!further) return seen;
  if (blanksOf(further).some((field) => storedName(given?.extras ?? [], field))) return rest;
  return unstored(tab, further, given?.account).length ? seen : { ...rest, form: further };
}
