import type { Tab } from "./tab.ts";

const ATTACH_MS = 2000;

/** Waits until the popup that a page has just opened is guarded, and says whether it may be sent on its way. */
export async function releasePopup(opener: Tab): Promise<boolean> {
  const since = Date.now() - ATTACH_MS / 2;
  const waiting = () => opener.popups.find((popup) => popup.isArmed && !popup.released && popup.attachedAt > since);
  opener.awaitedPopups++;
  await opener.changes.until(waiting, ATTACH_MS);
  const popup = waiting();
  if (popup) popup.update({ released: true });
  else opener.note("A popup was closed, since Chrome did not hand it over in time to be guarded.");
  opener.update({ awaitedPopups: opener.awaitedPopups - 1 });
  return popup !== undefined || opener.control.takenOver;
}
