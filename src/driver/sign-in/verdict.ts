// Decides what a site made of one step of a sign-in, from plain data.
import { plain, says, saysOnly } from "../../page/sign-in/vocabulary.ts";
import { LOGIN_PARTS, type LoginPart } from "../../protocol/logins.ts";
import type { SignInForm, SignInSurvey } from "../../protocol/sign-in.ts";
import { keyOf } from "./doubt.ts";

/** What the network showed. */
export interface Exchange {
  /** `maybe`: the page made a request that could not be read, or has a socket. */
  sent: "yes" | "maybe" | "no";
  /** Its own request was kept back by the rules, or is still `waiting` for the owner. */
  stopped: boolean;
  waiting: boolean;
  /** Of the answer to the sign-in's own request, or of the page that it led to. `failed`: there was none. */
  status?: number | "failed";
  setsCookie: boolean;
  /** Its window has closed itself. */
  closed: boolean;
}

/**
 * `more`: the site shows the next step. `final`: nothing that the page does later would change it. `unproven`: nothing
 * speaks against success, and the site can be asked. `wants`: the page has a form for further fields.
 */
export type Verdict = { final?: boolean } & (
  | { is: "accepted"; more: boolean }
  | { is: "refused" | "unclear" | "unsent"; why: string; unproven?: true; wants?: SignInForm }
);

export interface Sent extends SignInSurvey, Progress {
  form: SignInForm;
}

/** What a sign-in has given before the step at hand. */
export interface Progress {
  /** The last of the login's own parts. */
  reached?: LoginPart;
  passwordLabel?: string;
}

const REFUSALS = [400, 401, 403, 422, 423, 429];
/** A page with more links than this is more than a message. */
const FEW_LINKS = 3;

export const withoutQuery = (url = ""): string => url.replace(/[?#].*/s, "");
const order = (part?: LoginPart): number => (LOGIN_PARTS as readonly unknown[]).indexOf(part);
export const isMessage = ({ text, links }: SignInSurvey): boolean => text !== undefined && links.length <= FEW_LINKS;
export const reachedBy = ({ form, reached }: Sent): LoginPart | undefined =>
  form.part === "field" ? reached : form.part;
const questionsOf = ({ fields }: SignInForm): string => fields.map(({ question, label }) => question ?? label).join();

/** The label of the field that takes the step's own value. */
export const mainLabel = ({ fields, password, code, username }: SignInForm): string =>
  fields.find(({ id }) => id === (password ?? code?.[0] ?? username))?.label ?? "";

const WANTS_MORE = "the site wants something more";

/** What speaks against success on a page that no longer shows the form. */
function misgiving(before: SignInSurvey, sent: SignInForm, page: SignInSurvey): string | undefined {
  const { text = "", links, url } = page;
  // The form's own word for its secret is known in any language.
  const label = plain(mainLabel(sent));
  const signsIn = (way: string) =>
    saysOnly("signIn", way) || saysOnly("signInOrUp", way) || (way === sent.button?.label && !says("goesOn", way));
  const brief = isMessage(page);
  const leadsBack = (link: string) => withoutQuery(link) === withoutQuery(before.url) || /history\./.test(link);
  if (page.errors.some((error) => !before.errors.includes(error))) return "the page shows an error";
  if (brief && says("complaint", text)) return "the page speaks of an error";
  if (url !== before.url && says("complaint", url.replace(/^\w+:\/\/[^/]*/, "")))
    return "its address speaks of an error";
  if (page.ways.some(signsIn) || (brief && links.some(leadsBack))) return "the page leads back to the sign-in";
  if (brief && (says("password", text) || (label.length > 1 && plain(text).includes(label))))
    return "the page speaks of the password";
  if (page.form?.standing.is === "step" || (brief && (page.blanks || says("checks", text)))) return WANTS_MORE;
  return undefined;
}

/** A refusal may also set a cookie, repeat the name or lead to another page. So each of those needs a second sign. */
function showsSuccess(before: Sent, page: SignInSurvey, exchange: Exchange): boolean {
  const moved = ![before.url, before.form.action].map(withoutQuery).includes(withoutQuery(page.url));
  const keeps =
    exchange.setsCookie || (page.origin === before.origin && page.stored.some((name) => !before.stored.includes(name)));
  // Where nothing was sent, the page alone is the judge, and it has put something else in the form's place.
  const judgedItself = exchange.sent === "no" && !page.blanks && page.text !== before.text;
  const changed = keeps || judgedItself || (moved && !isMessage(page));
  const greets = page.greetings.some((line) => !before.greetings.includes(line));
  return (page.hasAccountMenu && changed) || (greets && (changed || page.namesAccount));
}

/** The steps of the same sign-in that are shown now. A form in doubt is one only if it is the same again, or a later one. */
function stepsIn(after: SignInSurvey[], before: Sent): SignInForm[] {
  const sent = before.form;
  const reached = order(reachedBy(before));
  return after.flatMap(({ form, url }) => {
    if (!form) return [];
    const { is } = form.standing;
    if (form.part === "field") return form;
    if (order(form.part) > reached) return is !== "other" || reached < order("password") ? form : [];
    // A lone field with another label asks for something more, such as a PIN.
    const alike =
      order(form.part) < reached ||
      (form.password !== undefined && form.username !== undefined) ||
      mainLabel(form) === (sent.part === "field" ? before.passwordLabel : mainLabel(sent));
    const same = keyOf(form, url) === keyOf(sent, before.url) || (alike && (is === "sign-in" || is === "step"));
    return form.origin === sent.origin && same ? form : [];
  });
}

/** Whether the page has begun to say that the secret was wrong. */
function complains(before: Sent, { errors, text }: SignInSurvey): boolean {
  const news = [...errors.filter((error) => !before.errors.includes(error)), text === before.text ? "" : text];
  return news.some(
    (words) => says("complaint", words) && says(before.form.part === "code" ? "code" : "password", words),
  );
}

function onFormAgain({ sent }: Exchange, final: boolean): Verdict {
  if (sent === "no") return { is: "unsent", why: "the page sent nothing when it was submitted" };
  return sent === "yes" || final
    ? { is: "refused", why: "the form came back", final }
    : { is: "unclear", why: "the form is still there" };
}

function onFormGone(before: Sent, after: SignInSurvey[], exchange: Exchange, signedIn: boolean): Verdict {
  const [page = before] = after;
  if (after.some(({ obstacle }) => obstacle) && !signedIn && !complains(before, page))
    return { is: "accepted", more: true };
  if (page.further && isMessage(page) && !complains(before, page))
    return { is: "unclear", why: WANTS_MORE, wants: page.further };
  if (order(reachedBy(before)) < order("password"))
    return { is: "unclear", why: "the site shows no field for the password", wants: page.further };
  if (page.url !== before.url && page.text !== undefined && says("checks", new URL(page.url).pathname))
    return { is: "unclear", why: WANTS_MORE };
  if (complains(before, page) && page.links.length <= FEW_LINKS)
    return { is: "refused", why: "the page says so", final: true };
  if (signedIn) return { is: "accepted", more: false, final: true };
  const why = misgiving(before, before.form, page);
  if (why) return { is: "unclear", why, wants: why === WANTS_MORE ? page.further : undefined };
  if (after.some((one) => showsSuccess(before, one, exchange))) return { is: "accepted", more: false };
  return { is: "unclear", why: "the form has gone, but nothing shows a session", unproven: true, wants: page.further };
}

/** `before` is the document that held the form. `after` is what the tab shows now, with the form's frame or else the top first. */
export function verdictOn(before: Sent, after: SignInSurvey[], exchange: Exchange): Verdict {
  const { status = 0, stopped, sent, closed } = exchange;
  const [page = before] = after;
  if (page.stopped) return { is: "unsent", why: page.stopped, final: true };
  if (stopped) return { is: "unsent", why: "the owner's rules stopped its request", final: true };
  if (closed && sent !== "no" && Number(status) < 400) return { is: "accepted", more: false, final: true };

  const steps = stepsIn(after, before);
  const again = steps.some((form) =>
    form.part === "field"
      ? before.form.part === "field" && questionsOf(form) === questionsOf(before.form)
      : order(form.part) <= order(reachedBy(before)),
  );
  // Some sites ask for the code with an error status.
  if (steps.length && !again) return { is: "accepted", more: true, final: true };
  if (status === "failed") return { is: "unclear", why: "its request got no answer", final: true };
  if (status >= 400)
    return { is: REFUSALS.includes(status) ? "refused" : "unclear", why: `the site answered with status ${status}` };
  const signedIn = !before.offersSignOut && after.some(({ offersSignOut }) => offersSignOut);
  const complained = complains(before, page);
  return again && (complained || !signedIn)
    ? onFormAgain(exchange, complained)
    : onFormGone(before, after, exchange, signedIn);
}
