import { ignore } from "../errors.ts";
import { LATE, within } from "../waiting.ts";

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
  // One that was there when this copy was loaded is running now, although the bridge may not be.
  hasTwin().catch(ignore);
}

/** A twin is remembered, because its worker may be asleep or still starting when this one next dials. A message wakes it. */
export async function hasTwin(): Promise<boolean> {
  const { twins = [] }: { twins?: string[] } = await chrome.storage.local.get("twins");
  const running = (await chrome.debugger.getTargets()).flatMap(
    ({ url }) => /^chrome-extension:\/\/(\w+)\/worker\.js$/.exec(url)?.[1] ?? [],
  );
  const others = [...new Set([...twins, ...running])].filter((id) => id !== chrome.runtime.id);
  const answers = await Promise.all(
    others.map((id) => within(ANSWER_MS, chrome.runtime.sendMessage(id, QUESTION)).catch(ignore)),
  );
  const known = others.filter((id, at) => answers[at] === ANSWER || twins.includes(id));
  if (known.length > twins.length) await chrome.storage.local.set({ twins: known });
  return others.some((id, at) => answers[at] === ANSWER || (answers[at] === LATE && twins.includes(id)));
}
