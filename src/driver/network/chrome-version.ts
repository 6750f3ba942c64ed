import { BridgeError } from "../../errors.ts";
import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";

/** An older Chrome accepts the offline rules, which hold writes and sockets, and does not apply them. */
const OLDEST_CHROME = 149;

export const oldChrome = (fact: string): BridgeError =>
  new BridgeError(
    "old-chrome",
    `${fact}, so the owner's rules cannot be kept.`,
    `The owner must update Chrome to ${OLDEST_CHROME} or later.`,
  );

/** Throws where the browser says that it is too old. */
export async function checkChromeVersion(session: Session): Promise<void> {
  // A page that is replaced just then gives no answer.
  const answer = await session.send("Runtime.evaluate", { expression: "navigator.userAgent" }).catch(logUnexpected);
  const major = Number(/Chrome\/(\d+)/.exec(String(answer?.result.value))?.[1]);
  if (major < OLDEST_CHROME) throw oldChrome(`The desktop's Chrome is version ${major}`);
}
