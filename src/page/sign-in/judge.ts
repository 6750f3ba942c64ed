// Decides what a form is, from plain data. Its shape must be that of a sign-in. Words can then hold it back, and no
// word lets a form of another shape through.
import type { FormField } from "../../protocol/logins.ts";
import { type SignInForm, STANDINGS, type Standing } from "../../protocol/sign-in.ts";
import { type Box, boxOf, isAside, isSignIn } from "./box.ts";
import { isCaptchaField, isCard, isCode, isCodeBox, isPasswordField, mayBeCode, nameLikelihood } from "./fields.ts";
import type { Control, Surroundings } from "./surroundings.ts";
import { says } from "./vocabulary.ts";
import { pathOf, type Words, wordsOn } from "./wording.ts";

export type Judged = Omit<SignInForm, "origin">;
type Finding = [applies: unknown, why: string];

const CARD = "it takes a payment card";
const SIGNS_UP = "it makes a new account";
const NEW_PASSWORD = "it sets a new password";
const DOES_MORE = "it does more than sign in";
const SAYS_NOTHING = "nothing on it says that it signs in";

const QUESTION = /[^\n.:!?？؟]{6,150}[?？؟]/g;

const reasons = (findings: Finding[]): string[] => findings.flatMap(([applies, why]) => (applies ? why : []));
const count = (...signs: unknown[]): number => signs.filter(Boolean).length;
const isOpen = ({ kind, fixed }: Control): boolean => kind === "field" && !fixed;

/**
 * Whether the form shows what it is for. A form that closes an account may ask for the same fields, with the same
 * markup (`declared`) and the same link for a lost password. So those can only bear out another sign.
 */
function showsPurpose(words: Words, declared: boolean): boolean {
  const purposes = count(words.placeTells, words.page);
  const mentions = count(
    words.button,
    words.buttonId,
    words.place && !words.placeTells,
    words.pageMentions && !words.page,
  );
  const support = count(declared, words.forgot, words.remembers);
  return (
    words.buttonTells ||
    (purposes > 0 && (words.plainButton || purposes + mentions + support > 1)) ||
    (words.remembers && (mentions > 0 || (words.markup && words.forgot)))
  );
}

/** What speaks against any step of a sign-in. */
function against(words: Words, { fields, rival }: Box): Finding[] {
  return [
    [fields.some(isCard) && !words.sure, CARD],
    [words.buttonSignsUp || (words.placeSignsUp && (!(words.sure || words.place) || rival)), SIGNS_UP],
    [words.buttonActs || words.grave, DOES_MORE],
  ];
}

function doubts(words: Words, box: Box, { page }: Surroundings): Finding[] {
  const consents = box.others.some(
    ({ kind, label, required }) => kind === "check" && (required || says("consent", label)),
  );
  const named = words.button || words.place;
  return [
    [box.rival, `its button ${JSON.stringify(box.rival?.label)} might be the one that sends it`],
    [box.button && isAside(box.button), "its only button seems to do something else"],
    [box.button?.kind === "link" && !box.button.listens, "its only button may just lead to another page"],
    [!words.button && (words.placeChanges || (words.graveText && !words.place)), "its words speak of a change"],
    [
      !words.sure && (consents || words.placeSignsUp || (words.markupSignsUp && !words.place)),
      "it looks like a sign-up",
    ],
    [!words.button && words.offersBoth, "its heading speaks of signing up too"],
    [!named && box.split, "it is part of a larger form"],
    [!named && words.pageOther, "its page is about something else"],
    [!words.buttonTells && page.signedIn && box.anchor.masked, "someone is signed in already"],
  ];
}

/** One reason to refuse a form only raises a doubt where its button says that it signs in. */
function standingOf(box: Box, refusals: Finding[], doubtful: Finding[], otherwise: Standing): Standing {
  const [refusal, another] = reasons(refusals);
  if (refusal && (another || !says("signIn", box.button?.label))) return { is: "other", why: refusal };
  const why = refusal ?? reasons(doubtful)[0];
  return why ? { is: "doubtful", why } : otherwise;
}

function formOf(box: Box, parts: Pick<Judged, "part" | "username" | "password" | "code">, standing: Standing): Judged {
  const { fields, button, heading, action } = box;
  const own = [parts.username, parts.password, ...(parts.code ?? [])];
  const describe = ({ id, kind, label, name, masked, filled, required }: Control): FormField => ({
    id,
    label,
    name,
    masked,
    required,
    filled: filled || (kind === "select" && !required),
  });
  const open = fields.filter(({ fixed }) => !fixed);
  return {
    ...parts,
    standing,
    heading,
    fields: open.map(describe),
    extras: open.filter(({ id }) => !own.includes(id)).map(({ id }) => id),
    button: button && { id: button.id, label: button.label },
    action,
    captcha: open.some((one) => isCaptchaField(one) && !one.filled) || undefined,
  };
}

/** The field that takes a code, or its row of boxes. */
function codeIn(fields: Control[]): Control[] {
  const open = fields.filter(isOpen);
  const named = open.filter(isCode);
  return [open.filter(isCodeBox), named].find(({ length }) => length >= 4 && length <= 10) ?? named.slice(0, 1);
}

function judgePassword(box: Box, around: Surroundings): Judged {
  const { anchor, fields } = box;
  const words = wordsOn(box, around);
  const code = codeIn(fields.filter((one) => one !== anchor));
  const passwords = fields.filter((one) => isOpen(one) && isPasswordField(one));
  const texts = fields.filter((one) => isOpen(one) && !one.masked && !code.includes(one));
  const before = texts.filter((one) => fields.indexOf(one) < fields.indexOf(anchor));
  // Of fields that are equally likely, the nearest is taken.
  const [name] = before.toReversed().sort((a, b) => nameLikelihood(b) - nameLikelihood(a));
  const marked = /current-password/.test(anchor.autocomplete);
  const declared = marked && /username/.test(name?.autocomplete ?? "");
  const isFresh = (one: Control) => says("fresh", one.label, words.sure ? "" : one.name) && !(marked && one === anchor);
  const further = texts.filter((one) => one !== name && !isCaptchaField(one)).length;
  const standing = standingOf(
    box,
    [
      [isCard(anchor), CARD],
      ...against(words, box),
      [passwords.length > 1, NEW_PASSWORD],
      [passwords.some(isFresh), NEW_PASSWORD],
      [further > 2 || (name && says("fresh", name.label) && !words.sure), DOES_MORE],
    ],
    [
      ...doubts(words, box, around),
      [/new-password/.test(anchor.autocomplete) && !words.sure, "its field is marked as a new password"],
      [further > (words.sure ? 1 : 0), "it has more fields than a sign-in needs"],
      [name && !showsPurpose(words, declared), SAYS_NOTHING],
    ],
    name
      ? { is: "sign-in" }
      : { is: "step", why: "it asks for the password alone", named: words.button || words.place },
  );
  const parts = { username: name?.id, password: anchor.id, code: code.length ? code.map(({ id }) => id) : undefined };
  return { ...formOf(box, { part: "password", ...parts }, standing), account: name ? undefined : around.account };
}

function judgeCode(box: Box, around: Surroundings): Judged | undefined {
  const { anchor, fields } = box;
  const words = wordsOn(box, around);
  const { page } = around;
  const alone = () => (words.checks ? fields.length === 1 : page.fields === 1 && !page.signedIn);
  const found = codeIn(fields);
  const code = found.length ? found : mayBeCode(anchor, page.passwordLabel) && alone() ? [anchor] : [];
  if (code[0] !== anchor) return undefined;
  const rest = fields.filter((one) => isOpen(one) && !code.includes(one) && !one.filled);
  const standing = standingOf(
    box,
    against(words, box),
    [...doubts(words, box, around), [rest.length, "it has more fields than a code needs"]],
    { is: "step", why: "it asks for the code alone", named: words.button || words.checks || words.page },
  );
  return formOf(box, { part: "code", code: code.map(({ id }) => id) }, standing);
}

/** A lone field for an address is most often no sign-in at all, and is then not reported. */
function judgeName(box: Box, around: Surroundings): Judged | undefined {
  const { anchor, fields, heading, marks, action, button, text } = box;
  const others = fields.filter((one) => one !== anchor && isOpen(one));
  const outranks = (one: Control) =>
    one.masked || says("password", one.label, one.marks) || nameLikelihood(one) >= nameLikelihood(anchor);
  if (others.length > 1 || others.some(outranks)) return undefined;
  const words = wordsOn(box, around);
  const named = nameLikelihood(anchor) > 0;
  if (named ? others.length && !words.placeTells : !(words.place && (words.page || words.pageMentions)))
    return undefined;
  const declared = /username/.test(anchor.autocomplete);
  const wholePage = words.page && around.page.fields === 1;
  const signs = count(declared, words.sure, words.place || words.markup || words.forgot, words.page, wholePage);
  const subscribes = says("newsletter", heading, marks, action, anchor.marks, button?.label, words.sure ? "" : text);
  const recovers =
    says("forgot", heading, marks, pathOf(action)) || says("forgot", around.page.title, around.page.path);
  const leadsOn = !button || (!isAside(button) && (words.button || says("goesOn", button.label) || declared));
  if (!signs || !leadsOn || subscribes || (recovers && !words.sure)) return undefined;
  const standing = standingOf(
    box,
    against(words, box),
    [
      ...doubts(words, box, around),
      [!named, "nothing says that its field takes the name"],
      [others.length && !words.page, "it has more fields than a name needs"],
      [!showsPurpose(words, declared) || (signs < 2 && !words.sure && !isSignIn(heading)), SAYS_NOTHING],
    ],
    { is: "sign-in" },
  );
  return standing.is === "other" ? undefined : formOf(box, { part: "username", username: anchor.id }, standing);
}

/** A form that asks for none of a login's own parts, but for a further field, such as a branch or a security question. */
export function judgeFurther(around: Surroundings): Judged | undefined {
  const box = boxOf(around);
  const words = wordsOn(box, around);
  const { anchor, fields, button, text, heading } = box;
  const isFresh = fields.some(({ masked, label }) => masked && says("fresh", label));
  if (!isOpen(anchor) || isFresh || reasons(against(words, box)).length) return undefined;
  if (around.page.signedIn && !anchor.masked && !words.checks) return undefined;
  if (says("newsletter", heading, box.marks, button?.label) || says("search", anchor.marks, anchor.type))
    return undefined;
  const why = reasons(doubts(words, box, { ...around, page: { ...around.page, signedIn: false } }))[0];
  const standing: Standing = why
    ? { is: "doubtful", why }
    : { is: "step", why: "it asks for a further field alone", named: words.place || words.page };
  const form = formOf(box, { part: "field" }, standing);
  const [only, another] = form.fields;
  const question = `${text}\n${heading ?? ""}`
    .match(QUESTION)
    ?.find((one) => !says("forgot", one) && !says("aside", one));
  return only && !another ? { ...form, fields: [{ ...only, question: question?.trim() }] } : form;
}

/** The step of a sign-in that the field in the middle is the main field of, or the other form that asks for a secret. */
export function judge(around: Surroundings): Judged | undefined {
  const box = boxOf(around);
  const { anchor, fields } = box;
  if (!isOpen(anchor)) return undefined;
  // Some sites mark a password as a one-time code, to keep autofill out.
  const paired =
    fields.length === 2 && fields[1] === anchor && !fields[0]?.masked && !says("oneTimeCode", anchor.label);
  if (anchor.masked && paired && !isCodeBox(anchor)) return judgePassword(box, around);
  return judgeCode(box, around) ?? (isPasswordField(anchor) ? judgePassword : judgeName)(box, around);
}

/**
 * The form that a person would take for the page's sign-in. A field for a code beside a password belongs to that
 * form, unless it has appeared since the password field `given` was filled.
 */
export function choose<Form extends Judged>(forms: Form[], given?: number): Form | undefined {
  const rank = ({ part, code, standing, extras, button }: Judged) => {
    const host = part === "code" && forms.find((one) => one.password && one.code?.[0] === code?.[0]);
    if (host) return host.password === given ? -1 : Number.MAX_SAFE_INTEGER;
    return (
      STANDINGS.indexOf(standing.is) * 4 + (part === "username" ? 5 : 0) + (extras.length ? 1 : 0) + (button ? 0 : 2)
    );
  };
  return forms.toSorted((a, b) => rank(a) - rank(b))[0];
}
