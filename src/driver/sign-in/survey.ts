import { logUnexpected } from "../../protocol/faults.ts";
import { type Given, type SignInSurvey, STANDINGS } from "../../protocol/sign-in.ts";
import { LATE, within } from "../../waiting.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Doc } from "../tabs/document.ts";
import { INCIDENTAL_MS } from "../wait/durations.ts";
import { lookFor } from "../wait/steps.ts";
import { withFurther } from "./further.ts";
import type { Sent } from "./verdict.ts";

export interface Seen extends SignInSurvey {
  doc: Doc;
}

export type Step = Seen & Sent;

/** What each document that the agent may see shows of a sign-in, the top one first. */
export async function survey(call: CallContext, given?: Given): Promise<Seen[]> {
  const top = await call.top();
  const { tab } = call;
  const inner = tab.frames.docs().filter((doc) => doc !== top && tab.mayVisit(doc.frame));
  const look = async (doc: Doc): Promise<Seen[]> => {
    const asked = doc.call("surveySignIn", given);
    const seen = await (doc === top ? call.ask(asked) : within(INCIDENTAL_MS, asked.catch(logUnexpected)));
    return seen && seen !== LATE ? [{ ...withFurther(tab, seen, given), doc }] : [];
  };
  return (await Promise.all([top, ...inner].map(look))).flat();
}

/** An app may still be about to draw its form. Some show it only once its picture has loaded. */
export async function firstSurvey(call: CallContext): Promise<Seen[]> {
  const { requests, page } = call.tab.traffic;
  const loading = requests.some((one) => one.type === "Image" && one.open && one.page === page && !one.thirdParty);
  const atLeastUntil = loading ? performance.now() + INCIDENTAL_MS : undefined;
  const shows = (all: Seen[]) => all.some(({ form, obstacle }) => form ?? obstacle);
  const { seen, unanswered } = await lookFor(call, () => survey(call), shows, { atLeastUntil });
  if (unanswered) throw unanswered;
  return seen;
}

/** The form to fill: one with a stored login before any other, and then the one that is least in doubt. */
export function stepIn(call: CallContext, all: Seen[]): Step | undefined {
  const stored = ({ origin }: Seen) => call.tab.limits.logins?.some((login) => login.origin === origin);
  const rank = (step: Step) => (stored(step) ? 0 : STANDINGS.length) + STANDINGS.indexOf(step.form.standing.is);
  return all.filter((seen): seen is Step => seen.form !== undefined).sort((a, b) => rank(a) - rank(b))[0];
}
