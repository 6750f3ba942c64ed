import { BridgeError, codeOf } from "../../errors.ts";
import type { LoginValues } from "../../protocol/logins.ts";
import { aimAt } from "../actions/aiming.ts";
import type { CallContext } from "../calls/call-context.ts";
import { parseChord, press } from "../input/keyboard.ts";
import * as mouse from "../input/mouse.ts";
import { type Doc, DocumentGone } from "../tabs/document.ts";
import { EXPECTED_MS } from "../wait/durations.ts";
import { settle } from "../wait/settle.ts";
import { answered, lookFor } from "../wait/steps.ts";
import { unansweredIn } from "../wait/telling.ts";
import type { Attempt } from "./attempt.ts";
import { holdsSession } from "./session.ts";
import { type Seen, type Step, survey } from "./survey.ts";
import { mainLabel, type Verdict, verdictOn } from "./verdict.ts";

const unlessGone = (error: unknown) => (error instanceof DocumentGone ? undefined : Promise.reject(error));

async function pressButton(call: CallContext, doc: Doc, id: number): Promise<void> {
  const outOfReach = (error: unknown) =>
    /^(covered|not-visible)$/.test(codeOf(error) ?? "") ? undefined : Promise.reject(error);
  const aim = await aimAt(call, { doc, id }, true).catch(outOfReach);
  if (aim) await call.send(() => mouse.click(call.tab, aim, {}));
  else await call.send(() => doc.call("pressInPage", id).catch(unlessGone));
}

/** Fills the form and sends it as a person would, unless it sends itself. */
export async function send(
  call: CallContext,
  { doc, form }: Step,
  values: LoginValues,
  attempt: Attempt,
): Promise<void> {
  const { tab } = call;
  await call.send(() => doc.call("fillSignIn", form, values));
  // The page may check a field before it enables its button.
  await answered(call, doc);
  const left = tab.gone || tab.navigation.pending || doc.frame.doc !== doc;
  const way = left || (form.part === "code" && attempt.isOut) ? "itself" : await call.ask(doc.call("wayToSend", form));
  attempt.noteSent(way === "itself" ? way : "press");
  if (way === "itself") return;
  if (way === "enter") await call.send(() => press(tab.session, parseChord("Enter")));
  else await pressButton(call, doc, way);
}

/** Waits until the site has dealt with a step that was sent, and says what it made of it. */
export async function awaitVerdict(
  call: CallContext,
  sent: Step,
  account: string,
  attempt: Attempt,
): Promise<{ verdict: Verdict; seen: Seen[] }> {
  let settled = await settle(call, sent.doc, false);
  // The button moved from under the mouse.
  if (settled.missed && sent.form.button) {
    await call.send(() => sent.doc.call("pressInPage", sent.form.button?.id ?? 0).catch(unlessGone));
    settled = await settle(call, sent.doc, false);
  }
  if (settled.failure) throw settled.failure;
  const late = () =>
    new BridgeError("sign-in-failed", `The site has not answered the ${sent.form.part} in time.`, "Look at the page.");
  const held = settled.left.some(({ kind }) => kind === "owner");
  if (unansweredIn(settled.left) || (held && attempt.exchange.sent !== "yes")) throw late();

  const passwordLabel = sent.form.password ? mainLabel(sent.form) : sent.passwordLabel;
  const beside = sent.form.fields.filter(({ id }) => sent.form.part !== "field" && sent.form.extras.includes(id));
  const given = { account, passwordLabel, extras: beside.map(({ label }) => label) };
  const look = async () => {
    const seen = await survey(call, given);
    const own = seen.filter(({ doc }) => doc.frame.id === sent.doc.frame.id);
    const after = [...own, ...seen.filter((one) => !own.includes(one) && (one === seen[0] || one.form))];
    return { seen, page: after[0], verdict: verdictOn(sent, after, attempt.exchange) };
  };
  const first = await look();
  // What waits for the owner may be a part of the sign-in, or only a write of the next page. Success shows which.
  if (held && first.verdict.is !== "accepted" && !("unproven" in first.verdict)) throw late();
  if (first.verdict.final) return first;
  // Some pages go on after a pause, and nothing shows when an answer is due on a socket.
  const waiting = attempt.exchange.sent === "maybe" && first.verdict.is !== "accepted";
  const atLeastUntil = waiting ? performance.now() + EXPECTED_MS : undefined;
  const { unanswered } = await lookFor(call, look, ({ verdict }) => verdict.final, { doc: sent.doc, atLeastUntil });
  if (unanswered) throw late();
  await answered(call);
  const { seen, page, verdict } = await look();
  const admitted = "unproven" in verdict && page && (await holdsSession(call, sent, page, attempt.loaded));
  return { seen, verdict: admitted ? { is: "accepted", more: false } : verdict };
}
