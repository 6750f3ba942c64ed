import type { SignInForm } from "../../protocol/logins.ts";
import type { Tab } from "../tabs/tab.ts";

/** What a view of a sign-in form says about the stored logins that this agent may use on it. */
export function loginAdvice(tab: Tab, form: SignInForm): string | undefined {
  const accounts = (tab.limits.logins ?? []).filter(({ origin }) => origin === form.origin && !form.unfit);
  if (!accounts.length) return undefined;
  const names = accounts.map(({ username }) => JSON.stringify(username)).join(", ");
  return `This shows a sign-in form, and a login is stored for it (${names}). If the task needs it, call browser_sign_in.`;
}
