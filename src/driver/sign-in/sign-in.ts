import { BridgeError, codeOf } from "../../errors.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { FormField, LoginRequest, LoginValues } from "../../protocol/logins.ts";
import type { SignInForm } from "../../protocol/sign-in.ts";
import { shellWord } from "../../text.ts";
import type { Arguments } from "../../tools/table.ts";
import type { Acted } from "../actions/acted.ts";
import type { CallContext } from "../calls/call-context.ts";
import { type Doc, DocumentGone } from "../tabs/document.ts";
import { addressOf } from "../view/render.ts";
import { EXPECTED_MS, READ_MS, RESERVE_MS } from "../wait/durations.ts";
import { Attempt } from "./attempt.ts";
import { doubtAbout, keyOf, unfitness } from "./doubt.ts";
import { unstored } from "./further.ts";
import { awaitVerdict, send } from "./send.ts";
import { firstSurvey, type Seen, type Step, stepIn } from "./survey.ts";
import { mainLabel, type Progress, reachedBy, type Verdict } from "./verdict.ts";

type Taken = LoginRequest & { account: string };

const failed = (fact: string, next = "Call mcp_handoff, so that the owner signs in.") =>
  new BridgeError("sign-in-failed", fact, next);

/** The form that a site showed in answer to the step before it. A later call goes on from there, and only from there. */
const nextSteps = new WeakMap<Doc, { key: string; origin: string; account: string } & Progress>();

const MOST_STEPS = 8;

function noteNext({ doc, url }: Seen, form: SignInForm, last: Step, account: string): void {
  const passwordLabel = last.form.password ? mainLabel(last.form) : last.passwordLabel;
  nextSteps.set(doc, { key: keyOf(form, url), origin: last.origin, account, reached: reachedBy(last), passwordLabel });
}

/** Names the fields in the page's part of the result. */
function lacking(call: CallContext, fields: FormField[], origin: string, fact: string, then: string): BridgeError {
  const nameOf = ({ question, label, name }: FormField) => question ?? (/[\p{L}\p{N}]/u.test(label) ? label : name);
  call.page.push(...fields.map((field) => `No value for: ${nameOf(field)}`));
  const store = `browser-bridge logins edit ${shellWord(origin)} --field LABEL=VALUE`;
  return failed(fact, `Fill it in if you know it, and ${then}. The owner can store it: ${store}`);
}

function failureOf({ is, why }: Exclude<Verdict, { is: "accepted" }>, { part }: Taken): BridgeError {
  const what = { username: "user name", password: "password", code: "code", field: "further field" }[part];
  if (is === "unsent") return failed(`The form was not sent: ${why}.`, "Look at the page.");
  if (is === "refused")
    return failed(
      `The site did not accept the ${what}: ${why}.${part === "password" || part === "field" ? " It is not tried again." : ""}`,
    );
  const again = part === "username" ? "" : " It is not tried again without the owner's word.";
  return failed(`It cannot be told whether the sign-in worked: ${why}.${again}`, "Look at the page.");
}

async function handOffAt({ tab, context }: CallContext, seen: Seen[], step?: Step): Promise<void> {
  const stored = (one: Seen) => tab.limits.logins?.some(({ origin }) => origin === one.origin);
  const { obstacle, origin } = seen.find((one) => one.obstacle && one === (step ?? one) && stored(one)) ?? {};
  if (!obstacle) return;
  await context.bridge.handOff(tab.agent, `The sign-in at ${origin} asks for a ${obstacle}`);
  throw new BridgeError(
    "login-needed",
    `The sign-in asks for a ${obstacle}, so you are paused and the owner has been called.`,
    "Wait with mcp_status {waitSeconds: 45}.",
  );
}

function requestFor(call: CallContext, { doc, form, url }: Step, account?: string): LoginRequest {
  const { origin, part, fields, code, extras } = form;
  const next = nextSteps.get(doc);
  const follows =
    next?.origin === origin &&
    next.key === keyOf(form, url) &&
    next.account.toLowerCase() === (account ?? next.account).toLowerCase();
  // A site may show an account by its address after it was given the name.
  const fixed = follows ? undefined : form.account;
  if (fixed && account && fixed.toLowerCase() !== account.trim().toLowerCase())
    throw failed("The form asks for the password of another account.", "Start the sign-in anew.");
  return {
    agent: call.tab.agent,
    origin,
    part,
    url: addressOf(doc.frame.url),
    account: follows ? next.account : (account ?? fixed),
    codeField: part === "password" ? fields.find(({ id }) => id === code?.[0]) : undefined,
    extras: fields.filter(({ id }) => extras.includes(id)),
    doubt: doubtAbout(form, url, follows),
  };
}

async function valuesFor(call: CallContext, request: LoginRequest): Promise<LoginValues> {
  // The rest of the call's time is the site's.
  const ms = call.remaining - READ_MS - RESERVE_MS;
  if (ms < EXPECTED_MS)
    throw new BridgeError("out-of-time", "The call has no time left for the next step.", "Call browser_sign_in again.");
  const values = await call.context.bridge.loginValues(request, ms).catch((error) => {
    // A routine sends a step again that ran out of time.
    const waits = codeOf(error) === "out-of-time" && !call.request.step;
    throw waits ? new BridgeError("approval-needed", error.message) : error;
  });
  if (!("missing" in values)) return values;
  throw lacking(
    call,
    values.missing,
    request.origin,
    "Nothing was sent, because the login has no value for a field.",
    "call browser_sign_in again",
  );
}

/** Gives one form its values. Returns what the tab shows once the site has accepted them. */
async function take(
  call: CallContext,
  step: Step,
  account?: string,
): Promise<{ taken: Taken; seen: Seen[]; more: boolean }> {
  const { tab } = call;
  const { bridge } = call.context;
  const { doc, form } = step;
  const asked = requestFor(call, step, account);
  const values = await valuesFor(call, asked);
  const taken = { ...asked, account: values.username };
  const attempt = new Attempt(call, step, values);
  let verdict: Verdict | undefined;
  let filling = false;
  try {
    call.checkWanted();
    tab.checkVisitable(doc.frame);
    if (doc.frame.doc !== doc) throw new DocumentGone();
    nextSteps.delete(doc);
    filling = true;
    await send(call, step, values, attempt);
    const answer = await awaitVerdict(call, step, taken.account, attempt);
    verdict = answer.verdict;
    const wants = verdict.is === "unclear" ? verdict.wants : undefined;
    const asking = answer.seen.find(({ further }) => wants && further === wants);
    if (wants && asking) {
      noteNext(asking, wants, step, taken.account);
      const fact = "The sign-in seems not to be finished: the page asks for a field that the login has no value for.";
      throw lacking(call, unstored(tab, wants, taken.account), taken.origin, fact, "send the form");
    }
    if (verdict.is !== "accepted") throw failureOf(verdict, taken);
    return { taken, seen: answer.seen, more: verdict.more };
  } catch (error) {
    if (!(error instanceof DocumentGone)) throw error;
    throw failed(
      `The page was replaced before the form was ${filling ? "sent" : "filled, and got nothing"}.`,
      "Look at it.",
    );
  } finally {
    const { sent, waiting } = attempt.exchange;
    attempt.end();
    doc.call("endSignIn", form, verdict?.is === "accepted").catch(logUnexpected);
    await bridge.loginEnded(taken, verdict?.is ?? (filling && (sent !== "no" || waiting) ? "unclear" : "unsent"));
  }
}

/** The step that the page shows, and those that follow it. */
async function run(call: CallContext, account?: string): Promise<string> {
  let seen = await firstSurvey(call);
  let last: { step: Step; taken: Taken } | undefined;
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const step = stepIn(call, seen);
    const unfit = step && unfitness(step.form);
    if (unfit) throw failed(`This form gets no stored login, because ${unfit}.`, "Open the site's sign-in page.");
    if (step && last) noteNext(step, step.form, last.step, last.taken.account);
    await handOffAt(call, seen, step);
    if (!step && last) throw failed("The site asks for something more than the login has.");
    if (!step) return "This page shows no sign-in form, so nothing was filled.";
    const { reached, passwordLabel } = nextSteps.get(step.doc) ?? {};
    const next = { ...step, reached, passwordLabel };
    const { taken, more, seen: after } = await take(call, next, account);
    [seen, last] = [after, { step: next, taken }];
    if (more) continue;
    await call.context.bridge.loginEnded(taken, "finished");
    return `Signed in as ${JSON.stringify(taken.account)}.`;
  }
  throw failed("The site goes on asking for more.");
}

export async function signIn(call: CallContext, { account }: Arguments<"browser_sign_in">): Promise<Acted> {
  if (!call.tab.limits.logins)
    throw new BridgeError(
      "tool-off",
      "An agent that may run scripts cannot use stored logins, since a script could read the password.",
      "Call mcp_handoff, or ask the owner to turn the set script off.",
    );
  try {
    call.notes.push(await run(call, account));
    return { showing: "changes" };
  } catch (error) {
    if (error instanceof BridgeError && call.outcome.sentAt !== undefined && error.code !== "login-needed")
      return { showing: "changes", failure: error };
    throw error;
  }
}
