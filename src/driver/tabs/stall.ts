import { ignore } from "../../errors.ts";
import type { Session } from "../../protocol/cdp.ts";
import { LATE, within } from "../../waiting.ts";
import { INCIDENTAL_MS } from "../wait/durations.ts";

/**
 * Whether a page that does not answer is held up by a script, and not by Chrome's own work on it. Chrome interrupts a
 * script in order to answer the first of these commands, and answers the second only between two tasks.
 */
export async function isStuckInScript(session: Session): Promise<boolean> {
  const answers = (command: Promise<unknown>) =>
    within(INCIDENTAL_MS, command.catch(ignore)).then((answer) => answer !== LATE);
  const [interrupted, free] = await Promise.all([
    answers(session.send("Performance.getMetrics")),
    answers(session.send("Runtime.getIsolateId")),
  ]);
  return interrupted && !free;
}
