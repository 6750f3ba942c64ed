import type { Reading } from "../../protocol/view.ts";
import { census, isPassword } from "./page-facts.ts";
import { asksForName, signInForm } from "./survey.ts";

function isCaptcha(element: Element): boolean {
  const marks = ["src", "title", "name"].map((name) => element.getAttribute(name)).join();
  return /captcha|turnstile|challenges\.cloudflare|arkoselabs/i.test(marks) && !/size=invisible/.test(marks);
}

/** What a view that names these elements says about signing in. */
export function signInInView(named: Element[]): Pick<Reading, "wantsOwner" | "signIn"> {
  if (named.some((element) => element.localName !== "a" && isCaptcha(element))) return { wantsOwner: "CAPTCHA" };
  const asks = (element: Element) => isPassword(element) || element.getAttribute("autocomplete") === "one-time-code";
  return named.some(asks) || asksForName([...census.inputs], (input) => named.includes(input))
    ? { wantsOwner: "sign-in form", signIn: signInForm() }
    : {};
}
