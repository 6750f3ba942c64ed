// Decides what a site made of one step of a sign-in, from plain data.
import { plain, says, saysOnly } from "../../page/sign-in/vocabulary.ts";
import { LOGIN_PARTS } from "../../protocol/logins.ts";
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

/** `more`: the site shows the next step. `final`: nothing that the page does later would change it. */
export type Verdict = { final?: boolean } & (
  | { is: "accepted"; more: boolean }
  | { is: "refused" | "unclear" | "unsent"; why: string }
);

type Sent = SignInSurvey & { form: SignInForm };

const REFUSALS = [400, 401, 403, 422, 423, 429];
/** A page with more links than this is more than a message. */
const FEW_LINKS = 3;

const withoutQuery = (url = ""): string => url.replace(/[?#].*/s, "");
const order = ({ part }: SignInForm): number => LOGIN_PARTS.indexOf(part);

/** The label of the field that takes the step's own value. */
export const mainLabel = ({ fields, password, code, username }: SignInForm): string =>
  fields.find(({ id }) => id === (password ?? code?.[0] ?? username))?.label ?? "";

const WANTS_MORE = "the site wants something more";

/** What speaks against success on a page that no longer shows the form. */
function misgiving(before: SignInSurvey, sent: SignInForm, page: SignInSurvey): string | undefined {
  const { text, links, url } = page;
  // The form's own word for its secret is known in any language.
  const label = plain(mainLabel(sent));
  const signsIn = (way: string) =>
    saysOnly("signIn", way) || saysOnly("signInOrUp", way) || (way === sent.button?.label && !says("goesOn", way));
  const brief = text !== undefined && links.length <= FEW_LINKS;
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

function showsSuccess(before: SignInSurvey, sent: SignInForm, page: SignInSurvey, exchange: Exchange): boolean {
  const moved = ![before.url, sent.action].map(withoutQuery).includes(withoutQuery(page.url));
  const keeps =
    exchange.setsCookie || (page.origin === before.origin && page.stored.some((name) => !before.stored.includes(name)));
  // Where nothing was sent, the page alone is the judge, and it has put something else in the form's place.
  const judgedItself = exchange.sent === "no" && !page.blanks && page.text !== before.text && page.text?.trim() !== "";
  return keeps || page.offersSignOut || page.namesAccount || (moved && page.links.length > FEW_LINKS) || judgedItself;
}

/** The steps of the same sign-in that are shown now. A form in doubt is one only if it is the same again, or a later one. */
function stepsIn(after: SignInSurvey[], before: Sent): SignInForm[] {
  const sent = before.form;
  return after.flatMap(({ form, url }) => {
    if (!form) return [];
    const { is } = form.standing;
    if (order(form) > order(sent)) return is !== "other" || sent.part === "username" ? form : [];
    // A lone field with another label asks for something more, such as a PIN.
    const alike =
      order(form) < order(sent) ||
      (form.password !== undefined && form.username !== undefined) ||
      mainLabel(form) === mainLabel(sent);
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
  if (before.form.part === "username") return { is: "unclear", why: "the site shows no field for the password" };
  if (page.url !== before.url && page.text !== undefined && says("checks", new URL(page.url).pathname))
    return { is: "unclear", why: WANTS_MORE };
  if (signedIn) return { is: "accepted", more: false, final: true };
  if (complains(before, page) && page.links.length <= FEW_LINKS)
    return { is: "refused", why: "the page says so", final: true };
  const why = misgiving(before, before.form, page);
  if (!why && after.some((one) => showsSuccess(before, before.form, one, exchange)))
    return { is: "accepted", more: false };
  return {
    is: "unclear",
    why: why ?? "the form has gone, but the site set no cookie, and shows neither the account nor a way to sign out",
  };
}

/** `before` is the document that held the form. `after` is what the tab shows now, with the form's frame or else the top first. */
export function verdictOn(before: Sent, after: SignInSurvey[], exchange: Exchange): Verdict {
  const { status = 0, stopped, sent, closed } = exchange;
  const [page = before] = after;
  if (page.stopped) return { is: "unsent", why: page.stopped, final: true };
  if (stopped) return { is: "unsent", why: "the owner's rules stopped its request", final: true };
  if (closed && sent !== "no" && Number(status) < 400) return { is: "accepted", more: false, final: true };

  const steps = stepsIn(after, before);
  const again = steps.some((form) => order(form) <= order(before.form));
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
