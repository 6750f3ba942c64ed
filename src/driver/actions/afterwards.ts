import type { CallContext } from "../calls/call-context.ts";
import { tabGone } from "../tabs/tab.ts";

/** Whether the page has opened a dialog or is being left, so that it can be asked nothing more. */
export const movedOn = (call: CallContext): boolean => Boolean(call.obstacle() || call.tab.navigation.pending);

/** Asks the page about an input that has gone out. Undefined if the page has moved on, as it may well have. */
export async function afterwards<T>(call: CallContext, question: () => Promise<T>): Promise<T | undefined> {
  // What could not be read back for a menu is set again.
  const lost = () => call.tab.gone && call.tab.returning && call.outcome.repeatable;
  if (lost()) throw tabGone();
  if (movedOn(call)) return undefined;
  const answer = question();
  const left = call.tab.until(() => movedOn(call), 8000).then((yes) => (yes ? undefined : answer));
  return call.ask(Promise.race([answer, left])).catch((error) => {
    if (lost() || !(error.code === "stale-ref" || movedOn(call))) throw error;
    return undefined;
  });
}
