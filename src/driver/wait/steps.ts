import { BridgeError } from "../../errors.ts";
import { type Doc, DocumentGone } from "../tabs/document.ts";
import { INCIDENTAL_MS } from "./durations.ts";
import { requestsLeftBy } from "./reasons.ts";
import { describeFailure, refusalIn, takeFailures, unansweredError } from "./telling.ts";
import { type Waiting, wait } from "./wait.ts";
import type { Waiter } from "./waiter.ts";

// The ways in which a handler waits in the middle of its work. All are the one loop.

/** Waits until the page has answered the call's input so far. Throws if it has not in time. */
export async function answered(call: Waiter, doc?: Doc): Promise<void> {
  const error = unansweredError((await wait(call, { stake: "action", doc })).left);
  if (error) throw error;
}

/** Waits for the page's drawing alone, as between two parts of one gesture. */
export async function drawn(call: Waiter, doc: Doc): Promise<void> {
  await call.ask(doc.call("rest", { ms: INCIDENTAL_MS / 2, stake: "view", ignored: ["marker"] }));
}

/**
 * Looks until it has found `enough`, or the page is at rest without it. Returns the last thing that it saw, and why
 * the page is still busy.
 */
export async function lookFor<T>(
  call: Waiter,
  look: () => Promise<T>,
  enough: (seen: T) => unknown,
  waiting: Pick<Waiting, "doc" | "atLeastUntil" | "atMostUntil"> = {},
): Promise<{ seen: T; unanswered?: BridgeError }> {
  let found: { seen: T } | undefined;
  const lookOnce = async () => {
    if (call.tab.navigation.pending || call.obstacle()) return false;
    try {
      const seen = await look();
      return enough(seen) && (found = { seen });
    } catch (error) {
      if (error instanceof DocumentGone || call.tab.navigation.pending || call.tab.dialogs.open) return false;
      throw error;
    }
  };
  const { left } = await wait(call, { ...waiting, stake: "search", enough: lookOnce });
  return found ?? { seen: await look(), unanswered: unansweredError(left) };
}

/**
 * Before a call begins, waits for what the step before it left open and that has not had its time. A write of that
 * step which has failed since is told, and keeps a step of a batch from running.
 */
export async function afterLastStep(call: Waiter): Promise<void> {
  // A dialog keeps the page from taking any answer until it has had its own.
  if (call.obstacle()) return;
  const { left } = await wait(call, { stake: "action", only: requestsLeftBy });
  const failures = takeFailures(call.tab.causes.lastStep);
  const error = refusalIn(failures) ?? unansweredError(left);
  if (error && call.request.step) throw new BridgeError(error.code, `The step before this one: ${error.message}`);
  if (left.length) call.checkWanted();
  call.notes.push(...failures.map((failure) => `Since the last call: ${describeFailure(failure)}`));
}
