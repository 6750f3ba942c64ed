import type { PageState } from "../../protocol/page.ts";
import { hearsDriver } from "./questions.ts";
import { current, later } from "./shared.ts";

// A tab that goes back to its owner keeps this script until it navigates, so the script has to stand down.

declare const channel: string;
declare const key: string;

const ASKING_MS = 1000;
let asking = false;

function setAttached(attached: boolean): void {
  current.attached = attached;
  // The page cannot know this name, and so cannot tell the isolated world the same.
  dispatchEvent(new Event(`${channel}:${key}:${attached ? "attached" : "returned"}`));
  if (!attached) document.querySelector("pikobot-cursor")?.remove();
}

/** The Playwright extension lets go of a tab without a word to it, so only the driver's silence tells. */
async function keepAsking(): Promise<void> {
  asking = current.state.lent === true;
  if (!asking) return;
  const heard = await hearsDriver();
  if (current.state.lent && heard !== current.attached) setAttached(heard);
  later(keepAsking, ASKING_MS);
}

export function setState(state: PageState): void {
  current.state = state;
  setAttached(!state.returned);
  if (!asking) keepAsking();
}

keepAsking();
