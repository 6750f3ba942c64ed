import type { SignInForm } from "../../protocol/sign-in.ts";
import type { Tab } from "../tabs/tab.ts";
import { keyOf, unfitness } from "./doubt.ts";

/** What a view of a sign-in form says about the stored logins that would be used on it. */
export function loginAdvice(tab: Tab, form: SignInForm): string | undefined {
  const { standing } = form;
  const holder = tab.frames.docs().find(({ frame }) => frame.main?.context.origin === form.origin);
  const key = keyOf(form, holder?.frame.url ?? tab.url);
  const accounts = (tab.limits.logins ?? []).filter(({ origin, refused, forms }) => {
    const answer = forms.find((one) => one.key === key)?.allowed;
    return (
      origin === form.origin &&
      !refused &&
      (standing.is === "sign-in" || (answer ?? (standing.is === "step" && standing.named)))
    );
  });
  if (!accounts.length || unfitness(form)) return undefined;
  const names = accounts.map(({ username }) => JSON.stringify(username)).join(", ");
  return `This shows a sign-in form, and a login is stored for it (${names}). If the task needs it, call browser_sign_in.`;
}
