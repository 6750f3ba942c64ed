import { sleep } from "../../waiting.ts";
import { opensForOwner } from "./loans.ts";
import type { Tab } from "./tab.ts";

/** By then the transport has let go of a popup that is the owner's. */
const DISMISSAL_MS = 250;

/** Answers a page that has opened a blank popup: whether it may send that on its way. */
export async function releasePopup(opener: Tab): Promise<boolean> {
  if (opensForOwner(opener)) return sleep(DISMISSAL_MS).then(() => true);
  if (await opener.popups.release()) return true;
  opener.notes.add("A popup was closed, since Chrome did not hand it over in time to be guarded.");
  return opener.takeover.active;
}
