import { ignore } from "../errors.ts";
import type { PageWorld } from "../protocol/page.ts";

/** Runs in a page's own world. It must use nothing from outside itself. */
function tellScript(key: string): void {
  const world: PageWorld | undefined = Reflect.get(window, Symbol.for("pikobot"));
  world?.update(key, { paused: false, returned: true });
}

/** Tells our script in each of a tab's frames that the tab is an ordinary one again. That needs no bridge. */
export function standDown(tabId: number, pageKey: string): void {
  const script = { func: tellScript as () => void, world: "MAIN", injectImmediately: true } as const;
  // The tab may have closed, or show a page that takes no script.
  chrome.scripting.executeScript({ target: { tabId, allFrames: true }, ...script, args: [pageKey] }).catch(ignore);
}
