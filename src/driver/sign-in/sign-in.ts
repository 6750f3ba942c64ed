import { BridgeError, codeOf } from "../../errors.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { LoginRequest } from "../../protocol/logins.ts";
import type { Arguments } from "../../tools/table.ts";
import type { Acted } from "../actions/acted.ts";
import type { CallContext } from "../calls/call-context.ts";
import { parseChord, press } from "../input/keyboard.ts";
import { DocumentGone, PageRefusal } from "../tabs/document.ts";
import { addressOf } from "../view/render.ts";
import { staysOnSite } from "./same-site.ts";
import { awaitVerdict, type Seen, type Step, stepIn, survey } from "./survey.ts";

/** What is kept of a call's time for the site's answer to a step. */
const SITE_MS = 12_000;
const LEAST_FETCH_MS = 4000;
/** How long a filled form may take to enable its button, or to send itself. */
const REACTION_MS = 400;
const MOST_STEPS = 5;

const failed = (fact: string, next = "Call mcp_handoff, so that the owner signs in.") =>
  new BridgeError("sign-in-failed", fact, next);

function checkFit({ form: { unfit, origin, action } }: Step): void {
  if (unfit) throw failed(`This form gets no stored login, because ${unfit}.`, "Open the site's sign-in page.");
  if (!origin.startsWith("http") || !staysOnSite(origin, action))
    throw failed("This form gets no stored login, because it would be sent to another site or without encryption.");
}

/** Fills and submits. Whatever throws a `PageRefusal` or `DocumentGone` has sent nothing to the site. */
async function submit(call: CallContext, { doc, form }: Step, username: string, value: string): Promise<void> {
  const { tab } = call;
  const since = performance.now();
  await call.send(() => doc.call("fillSignIn", form, username, value));
  const writes = () => tab.traffic.requests.some(({ method, startedAt }) => startedAt >= since && method !== "GET");
  const sentItself = () => tab.navigation.pending || doc.frame.doc !== doc || (form.part === "code" && writes());
  if (!sentItself())
    await call.ask(doc.call("rest", { ms: REACTION_MS, stake: "view", ignored: [] }).catch(logUnexpected));
  if (sentItself()) return;
  let handled = true;
  await call.send(async () => (handled = (await doc.call("submitSignIn", form).catch(unlessGone)) ?? true));
  if (!handled) await call.send(() => press(tab.session, parseChord("Enter")));
}

const unlessGone = (error: unknown) => (error instanceof DocumentGone ? undefined : Promise.reject(error));

/** One call of the tool: the step that the page shows, and those that follow it. */
class SignIn {
  private last?: LoginRequest;

  constructor(
    private readonly call: CallContext,
    private readonly account?: string,
  ) {}

  async run(): Promise<void> {
    const { call } = this;
    let seen = await survey(call);
    for (let count = 0; count < MOST_STEPS; count++) {
      const step = stepIn(call, seen);
      await this.handOffAt(seen, step);
      if (!step || (this.last && step.form.unfit)) break;
      seen = await this.take(step);
    }
    const { last } = this;
    if (last?.part === "username") throw failed("The site took the user name, and shows no field for the password.");
    if (last) await call.context.bridge.loginEnded(last, "finished");
    call.notes.push(
      last
        ? `Signed in as ${JSON.stringify(last.account)}.`
        : "This page shows no sign-in form, so nothing was filled.",
    );
  }

  private async handOffAt(seen: Seen[], step?: Step): Promise<void> {
    const { tab, context } = this.call;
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

  private async fetch(request: LoginRequest): Promise<{ username: string; value: string }> {
    const { call } = this;
    const ms = call.remaining - SITE_MS;
    if (ms < LEAST_FETCH_MS)
      throw new BridgeError(
        "out-of-time",
        "The call has no time left for the next step.",
        "Call browser_sign_in again.",
      );
    return call.context.bridge.loginValue(request, ms).catch((error) => {
      // A routine sends a step again that ran out of time.
      const waits = codeOf(error) === "out-of-time" && !call.request.step;
      throw waits ? new BridgeError("approval-needed", error.message) : error;
    });
  }

  /** Returns what the tab shows once the site has accepted the step. */
  private async take(step: Step): Promise<Seen[]> {
    const { call } = this;
    const { tab } = call;
    const { bridge } = call.context;
    const { origin, part, account: fixed } = step.form;
    checkFit(step);
    const asked = {
      agent: tab.agent,
      origin,
      part,
      url: addressOf(step.doc.frame.url),
      account: this.account ?? fixed,
    };
    const { username, value } = await this.fetch(asked);
    const request = { ...asked, account: username };
    const since = performance.now();
    tab.activity.signingIn = origin;
    try {
      await this.send(step, request, value);
      const verdict = await awaitVerdict(call, step, since);
      if (!verdict)
        throw failed(`The site has not answered the ${part} in time, so it is not sent again.`, "Look at the page.");
      await bridge.loginEnded(request, verdict.accepted ? "accepted" : "refused");
      if (!verdict.accepted)
        throw failed(`The site did not accept the ${part}${part === "password" ? ", which is not tried again" : ""}.`);
      this.last = request;
      return verdict.seen;
    } catch (error) {
      step.doc.call("emptySignIn", step.form).catch(logUnexpected);
      throw error;
    } finally {
      tab.activity.signingIn = undefined;
    }
  }

  private async send(step: Step, request: LoginRequest & { account: string }, value: string): Promise<void> {
    const { call } = this;
    let filling = false;
    const { account: fixed } = step.form;
    try {
      if (fixed && fixed.toLowerCase() !== request.account.toLowerCase())
        throw failed("The form asks for the password of another account.", "Start the sign-in anew.");
      call.checkWanted();
      call.tab.checkVisitable(step.doc.frame);
      if (step.doc.frame.doc !== step.doc) throw new DocumentGone();
      filling = true;
      await submit(call, step, request.account, value);
    } catch (error) {
      const gone = error instanceof DocumentGone;
      if (!filling || gone || (error instanceof PageRefusal && !error.midway))
        await call.context.bridge.loginEnded(request, "unsent");
      throw gone ? failed("The page was replaced before the form was filled, and got nothing.", "Look at it.") : error;
    }
  }
}

export async function signIn(call: CallContext, { account }: Arguments<"browser_sign_in">): Promise<Acted> {
  if (!call.tab.limits.logins)
    throw new BridgeError(
      "tool-off",
      "An agent that may run scripts cannot use stored logins, since a script could read the password.",
      "Call mcp_handoff, or ask the owner to turn the set script off.",
    );
  try {
    await new SignIn(call, account).run();
    return { showing: "changes" };
  } catch (error) {
    if (error instanceof BridgeError && call.outcome.sentAt !== undefined && error.code !== "login-needed")
      return { showing: "changes", failure: error };
    throw error;
  }
}
