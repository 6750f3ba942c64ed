import type { Given, SignInSurvey } from "../../protocol/sign-in.ts";
import { isCaptcha, isShown, offersSignOut, shownFields, textOf } from "./collect.ts";
import { furtherForm, notePasswordLabel, signInForm } from "./forms.ts";
import { stopReason } from "./guard.ts";
import { clean, nameOf } from "./page-facts.ts";
import { says } from "./vocabulary.ts";

/** More text than this is a page of the site, whose words about passwords and errors mean nothing. */
const SHORT_PAGE = 1500;
const MOST_READ = 300;

const all = <One extends Element>(selector: string): One[] => [...document.querySelectorAll<One>(selector)];
const shown = <One extends Element>(selector: string): One[] => all<One>(selector).slice(0, MOST_READ).filter(isShown);

function showsCaptcha(): boolean {
  const solved = all<HTMLInputElement>("[name$=-response]").some(
    ({ name, value }) => /captcha|turnstile/.test(name) && value,
  );
  return !solved && all("iframe,img,input").some((one) => isCaptcha(one) && isShown(one));
}

function errors(short: boolean): string[] {
  const marked = "[class*=error i],[id*=error i],[class*=alert-danger]";
  return shown(`${marked},[role=alert]`).flatMap((one) => {
    const text = clean(textOf(one)).trim();
    return /\p{L}/u.test(text) && text.length < 300 && ((short && one.matches(marked)) || says("complaint", text))
      ? text
      : [];
  });
}

const isBlank = (field: HTMLInputElement): boolean =>
  !field.value && field.type !== "search" && !says("search", field.name, nameOf(field));

function storedNames(): string[] {
  try {
    const cookies = document.cookie.split("; ").map((cookie) => cookie.replace(/=.*/s, ""));
    return [...cookies, ...Object.keys(localStorage), ...Object.keys(sessionStorage)].filter(Boolean);
  } catch {
    // A sandboxed frame may keep nothing.
    return [];
  }
}

const wordsIn = (text: string): string =>
  ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;

/** Whether the account's name is all that one of its menus or links says. A refusal may repeat the name in a sentence. */
function hasMenuOf(account: string): boolean {
  const name = wordsIn(account);
  const words = (menu: Element) => [textOf(menu), menu.ariaLabel, menu.getAttribute("title")];
  return shown("a,button,summary,[role=button],[aria-haspopup]").some((menu) =>
    words(menu).some((text) => text && wordsIn(text) === name),
  );
}

/** Its headings, and its first line unless that is a link, where they welcome someone. */
function greetings(whole: string): string[] {
  const first = /\S.*/.exec(whole)?.[0] ?? "";
  const isLink = shown("a").some((link) => says("greeting", textOf(link)));
  const lines = [...shown("h1,h2").map(textOf), isLink ? "" : first];
  return lines.filter((line) => line.length < 100 && says("greeting", line)).map((line) => clean(line).trim());
}

/** `given` is what the step before this one was given. */
export function surveySignIn(given?: Given): SignInSurvey {
  const account = given?.account;
  if (given) notePasswordLabel(given.passwordLabel);
  const form = signInForm();
  const whole = document.body ? textOf(document.body) : "";
  const text = whole.length < SHORT_PAGE ? clean(whole) : undefined;
  const captcha = form?.captcha || (showsCaptcha() && (form ?? text !== undefined));
  const passkey = !form && says("passkey", text) && !says("makesPasskey", text);
  return {
    origin,
    url: location.href,
    form,
    further: text === undefined || (form?.username && form.password) ? undefined : furtherForm(),
    obstacle: captcha ? "CAPTCHA" : passkey ? "passkey" : undefined,
    text,
    errors: errors(text !== undefined),
    links: shown<HTMLAnchorElement>("a[href]:not([href^='#'])").map(({ href }) => String(href)),
    ways: shown("a,button,[role=button]")
      .map((way) => textOf(way).trim())
      .filter(({ length }) => length < 30),
    offersSignOut: offersSignOut(),
    blanks: shownFields().some(isBlank),
    namesAccount: Boolean(account) && wordsIn(whole).includes(wordsIn(account ?? "")),
    hasAccountMenu: account ? hasMenuOf(account) : false,
    greetings: greetings(whole),
    stored: storedNames(),
    stopped: stopReason(),
  };
}
