import type { SignInForm } from "../../protocol/sign-in.ts";
import { actionOf } from "./collect.ts";
import { findElement } from "./page-facts.ts";

// While a form holds a stored login, Chrome's own way of sending it is watched. What the site's scripts send is not:
// they can read the field.

const IN_ADDRESS = "it would have put the password in the page's address";
const DIVERTED = "it turned to another site as it was sent";

let guarded: { form: SignInForm; password?: string; stopped?: string } | undefined;

export const stopReason = (): string | undefined => guarded?.stopped;

function check(event: Event, address: string, exposes: boolean): void {
  if (!guarded || event.defaultPrevented) return;
  const { protocol, origin: to } = new URL(address, location.href);
  const diverted = protocol !== "javascript:" && to !== origin && to !== URL.parse(guarded.form.action ?? "")?.origin;
  if (!exposes && !diverted) return;
  guarded.stopped = exposes ? IN_ADDRESS : DIVERTED;
  event.preventDefault();
}

function onSubmit(event: SubmitEvent): void {
  const [sent, field] = [event.target, findElement(guarded?.form.password ?? guarded?.form.code?.[0] ?? 0)];
  if (!(sent instanceof HTMLFormElement && field instanceof HTMLInputElement) || field.form !== sent) return;
  const button = event.submitter as HTMLButtonElement | null;
  const address = button?.hasAttribute("formaction") ? button.formAction : actionOf(sent);
  const method = button?.formMethod || Reflect.get(HTMLFormElement.prototype, "method", sent);
  check(event, address, Boolean(guarded?.password && field.name && method === "get" && /^http/.test(address)));
}

/** A script's `form.submit()` raises no event of the form's. */
function onNavigate(event: NavigateEvent): void {
  const { password } = guarded ?? {};
  if (!password) return;
  const { url } = event.destination;
  const exposes = !event.destination.sameDocument && [...new URL(url).searchParams.values()].includes(password);
  if (exposes || [...(event.formData?.values() ?? [])].includes(password)) check(event, url, exposes);
}

export function guard(form: SignInForm, password?: string): void {
  guarded = { form, password };
  addEventListener("submit", onSubmit);
  navigation.addEventListener("navigate", onNavigate);
}

export function unguard(): void {
  guarded = undefined;
  removeEventListener("submit", onSubmit);
  navigation.removeEventListener("navigate", onNavigate);
}
