import type { PageWorld } from "../../protocol/page.ts";
import { answerAboutFrames } from "./frames.ts";
import { setState } from "./loan.ts";
import { shunLatestField } from "./menus.ts";
import { held } from "./popups.ts";
import { blobs, later, wrap } from "./shared.ts";
import { answerAboutTimers, holdStep } from "./timers.ts";
import "./clipboard.ts";
import "./clipboard-reading.ts";
import "./inline-frames.ts";
import "./last-requests.ts";
import "./listeners.ts";
import "./prompts.ts";
import "./shadow-roots.ts";
import "./requests.ts";
import "./sockets.ts";
import "./workers.ts";

/** The script that runs in the page's own world of every frame, for what no isolated world can do. */
declare const channel: string;
/** Known to the driver alone, so that a page cannot change its own state. */
declare const key: string;

const TRAVERSAL_MS = 100;

// A blob is kept a little past its revocation: pages revoke the address as soon as they have clicked it.

wrap(URL, "createObjectURL", (proceed, _, [source]) => {
  const url = proceed(source);
  if (source instanceof Blob) blobs.set(url, source);
  return url;
});
wrap(URL, "revokeObjectURL", (proceed, _, [url]) => {
  if (held.length) later(() => proceed(url), 5000);
  else proceed(url);
  later(() => blobs.delete(url), 10_000);
});

// Chrome tells of a step through the history only once it has heard of it itself.
for (const name of ["back", "forward", "go"] as const)
  wrap(History.prototype, name, (proceed, _, args) => {
    holdStep(TRAVERSAL_MS);
    proceed(...args);
  });

answerAboutTimers();
answerAboutFrames();

const world: PageWorld = {
  update(given, state, afterMenu) {
    if (given !== key) return;
    setState(state);
    if (afterMenu) shunLatestField();
  },
  blob: (url) => blobs.get(url),
  release: (guarded) => held.shift()?.(guarded),
};
Object.defineProperty(window, Symbol.for(channel), { value: Object.freeze(world) });
