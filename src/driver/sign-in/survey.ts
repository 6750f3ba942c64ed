import { logUnexpected } from "../../protocol/faults.ts";
import { type Given, type SignInForm, type SignInSurvey, STANDINGS } from "../../protocol/sign-in.ts";
import { LATE, within } from "../../waiting.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Doc } from "../tabs/document.ts";
import { INCIDENTAL_MS } from "../wait/durations.ts";

export interface Seen extends SignInSurvey {
  doc: Doc;
}

export type Step = Seen & { form: SignInForm };

/** What each document that the agent may see shows of a sign-in, the top one first. */
export async function survey(call: CallContext, given?: Given): Promise<Seen[]> {
  const top = await call.top();
  const { tab } = call;
  const inner = tab.frames.docs().filter((doc) => doc !== top && tab.mayVisit(doc.frame));
  const look = async (doc: Doc): Promise<Seen[]> => {
    const asked = doc.call("surveySignIn", given);
    const seen = await (doc === top ? call.ask(asked) : within(INCIDENTAL_MS, asked.catch(logUnexpected)));
    return seen && seen !== LATE ? [{ ...seen, doc }] : [];
  };
  return (await Promise.all([top, ...inner].map(look))).flat();
}

/** The form to fill: one with a stored login before any other, and then the one that is least in doubt. */
export function stepIn(call: CallContext, all: Seen[]): Step | undefined {
  const stored = ({ origin }: Seen) => call.tab.limits.logins?.some((login) => login.origin === origin);
  const rank = (step: Step) => (stored(step) ? 0 : STANDINGS.length) + STANDINGS.indexOf(step.form.standing.is);
  return all.filter((seen): seen is Step => seen.form !== undefined).sort((a, b) => rank(a) - rank(b))[0];
}
