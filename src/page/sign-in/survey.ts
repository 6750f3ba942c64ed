import type { SignInForm, SignInSurvey } from "../../protocol/logins.ts";
import { census, childrenOf, closest, holds, idOf, isPassword, nameOf } from "./page-facts.ts";

// Markup decides where it can: `type`, `autocomplete` and the number of fields. Words settle the rest.
const SIGNS_IN =
  /\b(sign|log) ?(in|on)\b|authenticat|anmeld|einlogg|connexion|connecter|iniciar sesi|entrar|accedi|inloggen/;
const GOES_ON = /\b(next|continue|verify|submit|confirm|ok|go|enter|weiter|suivant|continuer|siguiente|avanti)\b/;
const SIGNS_UP = /sign ?up|regist|create|\bjoin\b|subscribe|get started|inscri|erstellen|crear|créer/;
const OTHER_ACT =
  /\b(change|reset|update|save|set|delete|remove|deactivate|disable|transfer|pay|buy|withdraw)\b|ändern|löschen/;
const GRAVE_ACT =
  /delet|deactivat|permanent|close (your |my )?account|transfer|payment|purchase|withdraw|lösch|supprim|elimin/;
const CHECKS_IDENTITY = /\b(auth|sso|sessions?|2 ?fa|mfa|t?otp)\b|verif|two (factor|step)/;
const ASIDE =
  /\b(show|hide|reveal|toggle|forgot|cancel|back|resend|help|passkey|(in|on|continue) with (?!(a |your )?(password|e ?mail)))/;
const NAMES_USER = /user|e ?mail|login|account|identifier|benutzer|usuario/;
const NAMES_CODE =
  /\b([tm]?otp|2 ?fa|mfa|passcode)\b|one time|two factor|(verification|authenticat\w+|security|sms|digit|login) code/;
const NOT_A_CODE = /promo|coupon|discount|gift|zip|postal|card|cv[vc]|recovery|backup|scratch|captcha/;
const WRONG = "incorrect|invalid|wrong|not (correct|valid|recogni[sz]ed)|falsch|ungültig";
const WHAT = "password|credentials|code|login|sign.in|authentication|passwort";
const COMPLAINT = new RegExp(`(${WRONG}).{0,40}(${WHAT})|(${WHAT}).{0,40}(${WRONG})|(${WHAT}) (has )?failed`, "i");
const CAPTCHA = /captcha|turnstile|challenges\.cloudflare|arkoselabs/i;
/** More text than this is a page of the site, whose words about passwords and passkeys mean nothing. */
const SHORT_PAGE = 1500;

const words = (...texts: Array<string | null | undefined>): string =>
  texts
    .join(" ")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_\-[\]./]+/g, " ")
    .toLowerCase();
const wordsOf = (input: HTMLInputElement): string => words(input.name, input.id, input.placeholder, nameOf(input));

/** A name-first page often holds a password field that no person sees, for password managers. */
function isShown(element: Element): boolean {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const placed = width > 3 && height > 3 && right + scrollX > 0 && bottom + scrollY > 0 && innerWidth > 3;
  const hidden = closest(element, (one) => one.matches("[aria-hidden=true],[inert]"));
  return placed && !hidden && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

function* descendants(root: Element): Iterable<Element> {
  for (const child of childrenOf(root)) if (child instanceof Element) yield* [child, ...descendants(child)];
}

const isButton = (element: Element): boolean =>
  element.matches("button,[role=button],input:is([type=submit],[type=button],[type=image])") && isShown(element);
const submits = (button: Element): boolean => /^(submit|image)$/.test((button as HTMLButtonElement).type);
const buttonsIn = (scope: Element): Element[] =>
  [...descendants(scope)].filter((one) => isButton(one) && !ASIDE.test(words(nameOf(one))));

/** The form, or where there is none, the nearest part of the page that has a button. */
const scopeOf = (input: HTMLInputElement): Element =>
  input.form ?? closest(input, (one) => buttonsIn(one).some(nameOf)) ?? document.body;

export function submitterOf(input: HTMLInputElement): HTMLElement | undefined {
  const owned = input.form ? Reflect.get(HTMLFormElement.prototype, "elements", input.form) : [];
  const outside = [...owned].filter((one) => isButton(one) && submits(one) && !holds(scopeOf(input), one));
  const buttons = [...buttonsIn(scopeOf(input)), ...outside];
  const saying = (pattern: RegExp) => buttons.filter((one) => pattern.test(words(nameOf(one))));
  const real = buttons.filter((one) => input.form && submits(one));
  const candidates = [
    saying(SIGNS_IN).filter((one) => real.includes(one)),
    real.filter(nameOf),
    saying(SIGNS_IN),
    saying(GOES_ON),
    real,
  ];
  return (candidates.flat()[0] ?? saying(SIGNS_UP)[0] ?? saying(OTHER_ACT)[0]) as HTMLElement | undefined;
}

export function actionOf(input: HTMLInputElement, submitter: Element | null = null): string | undefined {
  if (!input.form) return undefined;
  if (submitter?.hasAttribute("formaction")) return (submitter as HTMLButtonElement).formAction;
  // A field named "action" would shadow the property.
  return Reflect.get(HTMLFormElement.prototype, "action", input.form);
}

function unfitness(
  field: HTMLInputElement,
  passwords: HTMLInputElement[],
  others: HTMLInputElement[],
): string | undefined {
  const submitter = submitterOf(field);
  const button = words(submitter && nameOf(submitter));
  const isNew = (input: HTMLInputElement) => /new-password/.test(input.autocomplete) || /\bnew\b/.test(wordsOf(input));
  if (passwords.length > 1 || passwords.some(isNew)) return "it sets a new password";
  if (SIGNS_IN.test(button)) return undefined;
  const heading = words(
    scopeOf(field).querySelector("h1,h2,h3,legend")?.textContent ?? document.querySelector("h1")?.textContent,
  );
  if (SIGNS_UP.test(button) || (SIGNS_UP.test(heading) && !SIGNS_IN.test(heading))) return "it makes a new account";
  const action = actionOf(field, submitter)?.replace(/^\w+:\/\/[^/]*|[?#].*/g, "");
  const whole = words(button, action, Reflect.get(HTMLElement.prototype, "innerText", scopeOf(field)));
  if (OTHER_ACT.test(button) || GRAVE_ACT.test(whole) || others.length > 2) return "it does more than sign in";
  // A page of the site that asks for a secret in passing wants it for something else.
  const place = words(document.title, location.pathname, action, heading);
  return SIGNS_IN.test(place) || CHECKS_IDENTITY.test(place) || shortText()
    ? undefined
    : "nothing shows that it signs in";
}

function formWith(part: SignInForm["part"], fields: HTMLInputElement[], more: Partial<SignInForm> = {}): SignInForm[] {
  const [first] = fields;
  return first
    ? [{ part, origin, fields: fields.map(idOf), action: actionOf(first, submitterOf(first)), ...more }]
    : [];
}

const isUsername = (input: HTMLInputElement): boolean =>
  /username|email/.test(input.autocomplete) || input.type === "email" || NAMES_USER.test(wordsOf(input));

/** A code may be typed into a password field too. */
function isCode(input: HTMLInputElement): boolean {
  const said = wordsOf(input);
  return input.autocomplete === "one-time-code" || (NAMES_CODE.test(said) && !NOT_A_CODE.test(said));
}

function passwordForms(shown: HTMLInputElement[]): SignInForm[] {
  const isOne = (input: HTMLInputElement) => isPassword(input) && input.maxLength !== 1 && !isCode(input);
  return shown
    .filter((input) => isOne(input) && !input.disabled)
    .flatMap((field) => {
      const scope = scopeOf(field);
      const near = (input: HTMLInputElement) => (field.form ? input.form === field.form : holds(scope, input));
      const others = shown.filter(
        (input) => near(input) && !isOne(input) && !isCode(input) && !input.disabled && !input.readOnly,
      );
      const name =
        others.find(({ autocomplete }) => /username/.test(autocomplete)) ?? others.find(isUsername) ?? others[0];
      const fixed = name
        ? undefined
        : [...census.inputs].find((input) => near(input) && /username/.test(input.autocomplete));
      const unfit = unfitness(
        field,
        shown.filter((input) => near(input) && isOne(input)),
        others,
      );
      return formWith("password", [field], {
        nameField: name && idOf(name),
        account: fixed?.value || undefined,
        unfit,
      });
    });
}

function codeForms(shown: HTMLInputElement[], text: string): SignInForm[] {
  const boxes = shown.filter(({ maxLength }) => maxLength === 1);
  const usable = shown.filter(({ disabled }) => !disabled);
  const named = usable.filter(isCode);
  const plain = (input: HTMLInputElement) =>
    /\b(code|token)\b/.test(wordsOf(input)) && !NOT_A_CODE.test(wordsOf(input));
  const asked = usable.length === 1 && /verif|authenticat|two.(factor|step)|\bsent\b|sign.?in|log.?in/i.test(text);
  const row = [boxes, named].find(({ length }) => length >= 4 && length <= 10);
  const fields = row ?? (named.length ? named.slice(0, 1) : asked ? usable.filter(plain) : []);
  return formWith("code", fields, { unfit: fields[0] && unfitness(fields[0], [], []) });
}

function nameForms(shown: HTMLInputElement[]): SignInForm[] {
  const usable = shown.filter(({ disabled, readOnly }) => !disabled && !readOnly);
  const page = words(document.title, location.pathname, document.querySelector("h1,h2")?.textContent);
  const isStep = (field: HTMLInputElement) => {
    const [scope, submitter] = [scopeOf(field), submitterOf(field)];
    const button = words(submitter && nameOf(submitter));
    const marked = /username/.test(field.autocomplete) || SIGNS_IN.test(page);
    const alone = usable.every((other) => other === field || !holds(scope, other));
    const leadsOn = SIGNS_IN.test(button) || (marked && (!button || GOES_ON.test(button)));
    return alone && leadsOn && !unfitness(field, [], []);
  };
  return formWith("username", usable.filter((input) => isUsername(input) && isStep(input)).slice(0, 1));
}

/** Whether the first step of a name-first sign-in is in view. Every view asks this, so most pages are ruled out at once. */
export function asksForName(inputs: HTMLInputElement[], inView: (input: HTMLInputElement) => boolean): boolean {
  const typed = inputs.filter(({ type }) => /^(text|email|tel)$/.test(type));
  return typed.length <= 5 && nameForms(typed.filter(inView)).length > 0;
}

/** The step of a sign-in that this document shows. A form that is unfit is named only where there is no other. */
export function signInForm(): SignInForm | undefined {
  census.update();
  const shown = [...census.inputs]
    .filter((input) => /^(text|email|password|tel|number)$/.test(input.type) && isShown(input))
    .sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  const [passwords, codes] = [passwordForms(shown), codeForms(shown, shortText())];
  // Where the field for a code appears below a password that has been given, the code is the step.
  const given = ({ fields }: SignInForm) => shown.some((input) => idOf(input) === fields[0] && input.value);
  const forms = passwords.some(given) ? [...codes, ...passwords] : [...passwords, ...codes];
  return forms.find(({ unfit }) => !unfit) ?? nameForms(shown)[0] ?? forms[0];
}

/** Empty for a page with much text. */
function shortText(): string {
  const text = document.body?.innerText ?? "";
  return text.length < SHORT_PAGE ? `${text} ` : "";
}

function showsCaptcha(): boolean {
  const marks = (element: Element) => ["src", "title", "name", "alt"].map((name) => element.getAttribute(name)).join();
  const solved = [...document.querySelectorAll<HTMLInputElement>("[name$=-response]")].some(
    (one) => CAPTCHA.test(one.name) && one.value,
  );
  const isOne = (one: Element) => CAPTCHA.test(marks(one)) && !/size=invisible/.test(marks(one)) && isShown(one);
  return !solved && [...document.querySelectorAll("iframe,img,input")].some(isOne);
}

export function surveySignIn(): SignInSurvey {
  const [form, text] = [signInForm(), shortText()];
  const asksPasskey =
    /(use|with|using|insert|touch|tap) (a|an|your) (passkey|security key)|(sign|log).?in with passkey/i.test(text);
  const offersOne = /(create|add|set up) (a|your) passkey/i.test(text);
  const obstacle =
    showsCaptcha() && (form || text) ? "CAPTCHA" : !form && asksPasskey && !offersOne ? "passkey" : undefined;
  return { origin, form, obstacle, complains: COMPLAINT.test(text) };
}
