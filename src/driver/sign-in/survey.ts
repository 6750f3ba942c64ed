import { logUnexpected } from "../../protocol/faults.ts";
import { LOGIN_PARTS, type SignInForm, type SignInSurvey } from "../../protocol/logins.ts";
import { LATE, sleep, within } from "../../waiting.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Doc } from "../tabs/document.ts";
import { settle } from "../wait/settle.ts";

const FRAME_MS = 1500;
/** How long a form may stay after it was sent before that counts as a refusal. Some pages leave only after a pause. */
const LINGER_MS = 3000;
const LOOK_AGAIN_MS = 200;
/** What the call needs in order to show the page. */
const RENDER_MS = 3000;

export interface Seen extends SignInSurvey {
  doc: Doc;
}

export type Step = Seen & { form: SignInForm };

/** What each document that the agent may see shows of a sign-in, the top one first. */
export async function survey(call: CallContext): Promise<Seen[]> {
  const top = await call.top();
  const { tab } = call;
  const inner = tab.frames.docs().filter((doc) => doc !== top && tab.mayVisit(doc.frame));
  const look = async (doc: Doc): Promise<Seen[]> => {
    const asked = doc.call("surveySignIn").catch(logUnexpected);
    const seen = await (doc === top ? call.ask(asked) : within(FRAME_MS, asked));
    return seen && seen !== LATE ? [{ ...seen, doc }] : [];
  };
  return (await Promise.all([top, ...inner].map(look))).flat();
}

/** The form to fill: one with a stored login before any other, and a fit one before an unfit one. */
export function stepIn(call: CallContext, all: Seen[]): Step | undefined {
  const stored = ({ origin }: Seen) => call.tab.limits.logins?.some((login) => login.origin === origin);
  const rank = (step: Step) => (stored(step) ? 0 : 2) + (step.form.unfit ? 1 : 0);
  return all.filter((seen): seen is Step => seen.form !== undefined).sort((a, b) => rank(a) - rank(b))[0];
}

/** Watches what the site makes of a step that was sent at `since`. Undefined where it does not say in time. */
export async function awaitVerdict(
  call: CallContext,
  sent: Step,
  since: number,
): Promise<{ accepted: boolean; seen: Seen[] } | undefined> {
  const { origin, part } = sent.form;
  const { failure } = await settle(call, sent.doc, false);
  if (failure) throw failure;
  for (let quietSince = performance.now(); call.remaining > RENDER_MS; await sleep(LOOK_AGAIN_MS)) {
    // A popup that closes itself has done its job.
    if (call.tab.gone) await settle(call, undefined, false);
    const { navigation, traffic, held, frames } = call.tab;
    const stayed = sent.doc.frame.doc === sent.doc;
    const writing =
      stayed && call.step.requests.some(({ open, writes, startedAt }) => open && writes && startedAt >= since);
    const arriving = frames.all.get(sent.doc.frame.id)?.arriving;
    if (navigation.pending || arriving || held.waiting || writing) {
      quietSince = performance.now();
      continue;
    }
    const seen = await survey(call);
    const lingered = performance.now() > quietSince + LINGER_MS;
    if (seen[0]?.doc !== frames.top.doc || (navigation.parsing && !lingered)) continue;
    const own = seen.filter((one) => one.origin === origin);
    const forms = own.flatMap(({ form }) => (form && !form.unfit ? form : []));
    const again = forms.some((form) => LOGIN_PARTS.indexOf(form.part) <= LOGIN_PARTS.indexOf(part));
    if (forms.length && !again) return { accepted: true, seen };
    const turnedAway = !stayed && [401, 429].includes(traffic.status ?? 0);
    const complains = own.some((one) => one.complains && !(stayed && sent.complains));
    if (turnedAway || complains) return { accepted: false, seen };
    if (!again) return { accepted: true, seen };
    if (lingered) return { accepted: false, seen };
  }
  return undefined;
}
