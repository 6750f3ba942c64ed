import { BridgeError } from "../../errors.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { uncertain } from "../../protocol/result.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import type { SentInput } from "../calls/outcome.ts";
import * as mouse from "../input/mouse.ts";
import type { Doc } from "../tabs/document.ts";
import { drawn } from "../wait/steps.ts";
import { aimAt, showCursor } from "./aiming.ts";

const ATTEMPTS = 4;

/**
 * Our script swallows a press that would land on something else, as when the layout shifts while pictures arrive.
 * This notes that the page never saw it, and waits for a good moment to aim again.
 */
export async function prepareRetry(call: CallContext, doc: Doc, press: SentInput, attempt: number): Promise<void> {
  press.withhold();
  if (attempt === ATTEMPTS)
    throw new BridgeError(
      "covered",
      "The element kept moving as it was clicked, so the click was held back.",
      "Take a snapshot.",
    );
  await drawn(call, doc);
}

/**
 * Chrome confirms a click that one of its own prompts has taken. The page is asked beside whatever comes next, so the
 * function that is returned has its answer once the page has answered anything later.
 */
export function watchArrival(doc: Doc, press: SentInput): () => BridgeError | undefined {
  let lost = false;
  doc.call("pressLost").then((answer) => (lost = answer), logUnexpected);
  return () => {
    if (!lost) return undefined;
    press.doubt();
    return uncertain("The click did not reach the element's page: one of Chrome's own prompts may be in the way.");
  };
}

/** A click that is one step of a call. It has landed if it opened a dialog or left the page. */
export async function clickInPassing(call: CallContext, target: Target, verb: string): Promise<void> {
  const { tab } = call;
  for (let attempt = 1; ; attempt++) {
    const aim = await aimAt(call, target, true);
    await showCursor(call, aim, `${verb} · ${aim.name}`);
    const press = await call.send(() => mouse.click(tab, aim));
    const reacted = tab.until(() => tab.navigation.pending || call.obstacle(), 2000).then(() => false);
    const loss = watchArrival(target.doc, press);
    const missed = await Promise.race([target.doc.call("missed").catch(logUnexpected), reacted]);
    const failure = loss();
    if (failure) throw failure;
    if (!missed) return;
    await prepareRetry(call, target.doc, press, attempt);
  }
}

/** A click that a call can do without, where something lies over the element. */
export async function clickIfFree(call: CallContext, target: Target, verb: string): Promise<void> {
  await clickInPassing(call, target, verb).catch((error) => {
    if (!/^(covered|not-visible)$/.test(error.code)) throw error;
  });
}
