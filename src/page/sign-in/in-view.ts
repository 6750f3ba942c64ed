import type { Reading } from "../../protocol/view.ts";
import { isCaptcha } from "./collect.ts";
import { signInForm } from "./forms.ts";
import { isPassword } from "./page-facts.ts";
import { says } from "./vocabulary.ts";

/** Every view asks, so a field is judged only if its own markup allows that it is part of a sign-in. */
function mayBeStep(input: HTMLInputElement): boolean {
  const { type, autocomplete, name, id, placeholder, ariaLabel, labels, maxLength } = input;
  if (isPassword(input) || type === "email" || /username|one-time-code/.test(autocomplete) || maxLength === 1)
    return true;
  const words = `${name} ${id} ${placeholder} ${ariaLabel ?? ""} ${labels?.[0]?.textContent.slice(0, 100) ?? ""}`;
  return says("name", words) || says("oneTimeCode", words);
}

/** What a view that names these elements says about signing in. */
export function signInInView(named: Element[]): Pick<Reading, "wantsOwner" | "signIn"> {
  if (named.some(isCaptcha)) return { wantsOwner: "CAPTCHA" };
  const fields = named.filter((one) => one instanceof HTMLInputElement && mayBeStep(one));
  const form = fields.length ? signInForm((field) => fields.includes(field)) : undefined;
  if (form?.captcha) return { wantsOwner: "CAPTCHA" };
  return form && form.standing.is !== "other" ? { wantsOwner: "sign-in form", signIn: form } : {};
}
