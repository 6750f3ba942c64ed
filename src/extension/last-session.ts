import { ignore } from "../errors.ts";
import type { SessionState } from "./state.ts";

// Chrome leaves a window out of "Continue where you left off" if another is open when it closes. The agents' window
// must not cost the owner theirs, so what Chrome has left out for its sake is brought back with it.

/** Chrome notes when a window closed in whole seconds. */
const SLACK_S = 3;

/** Notes whether the owner has just closed the last window of their own, or has one again. */
export async function noteWindows({ windowId }: SessionState): Promise<void> {
  const open = await chrome.windows.getAll({ windowTypes: ["normal"] });
  if (open.some(({ id }) => id !== windowId)) await chrome.storage.local.remove("ownerLeft");
  else if (open.length && !(await chrome.storage.local.get("ownerLeft")).ownerLeft)
    await chrome.storage.local.set({ ownerLeft: { at: Date.now() / 1000, windowId } });
}

/** For when the agents' window has been found again. Under the same id, it has been open all along. */
export async function restoreOwnersWindow({ ownerLeft, windowId }: SessionState): Promise<void> {
  if (!ownerLeft || ownerLeft.windowId === windowId) return;
  await chrome.storage.local.remove("ownerLeft");
  const closed = await chrome.sessions.getRecentlyClosed();
  const theirs = closed.findLast(({ lastModified }) => Math.abs(lastModified - ownerLeft.at) < SLACK_S);
  const sessionId = (theirs?.window ?? theirs?.tab)?.sessionId;
  if (sessionId) await chrome.sessions.restore(sessionId).catch(ignore);
}
