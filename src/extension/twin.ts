import { ignore } from "../errors.ts";
import { within } from "../waiting.ts";

// Each bridge has a copy of the extension with an id of its own. Chrome passes a message between two extensions only
// inside one profile, so a copy that answers has been loaded into the same profile as this one.

const QUESTION = "Are you Pikobot?";
const ANSWER = "I am Pikobot.";
const ANSWER_MS = 2000;

/** `isTaken` says whether this copy has a bridge's key. One from a store may have none. */
export function answerTwins(isTaken: () => Promise<boolean>): void {
  chrome.runtime.onMessageExternal.addListener((message, _sender, respond) => {
    if (message === QUESTION) isTaken().then((taken) => respond(taken && ANSWER));
    return message === QUESTION;
  });
}

export async function hasTwin(): Promise<boolean> {
  const others = (await chrome.debugger.getTargets())
    .flatMap(({ url }) => /^chrome-extension:\/\/(\w+)\/worker\.js$/.exec(url)?.[1] ?? [])
    .filter((id) => id !== chrome.runtime.id);
  const ask = (id: string) => within(ANSWER_MS, chrome.runtime.sendMessage(id, QUESTION)).catch(ignore);
  return (await Promise.all(others.map(ask))).includes(ANSWER);
}
