import { census } from "../dom/census.ts";
import { slides } from "./slides.ts";

/** A hidden tab may draw no frames, so a timer stands by. */
export function nextFrame(): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 40);
    requestAnimationFrame(() => {
      clearTimeout(timer);
      // Once the frame has been drawn, and the page's own frame callbacks have run.
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve();
      port2.postMessage(0);
    });
  });
}

/** Whether something is fading or sliding into place. Colour changes and endless animations do not count. */
function inMotion(): boolean {
  return document.getAnimations().some(({ effect, playState }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    if (!effect.target || !(Number(effect.getComputedTiming().endTime) <= 600)) return false;
    const moves = effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => MOVING.test(name)));
    return moves && (effect.target.childElementCount > 0 || effect.target.textContent !== "");
  });
}

const MOVING =
  /^(opacity|transform|translate|scale|visibility|(max)?[hH]eight|top|left|right|bottom|gridTemplateRows)$/;

/** A page that never stops changing is as settled as it gets after this many frames. */
const RESTLESS_FRAMES = 8;

/** A page may build its content once it has loaded, and a picture has no size until then. Neither is waited for long. */
const LOAD_MS = 700;
let loadPatience: number | undefined;

function isLoading(): boolean {
  if (document.readyState === "complete") return false;
  loadPatience ??= performance.now() + LOAD_MS;
  return performance.now() < loadPatience;
}

/** Waits until the page has stopped reacting, for `ms` at most. */
export async function quiet(ms: number, hasTimers: () => boolean): Promise<void> {
  const deadline = performance.now() + ms;
  let restless = 0;
  for (;;) {
    const before = `${census.mutations} ${scrollY}`;
    const [y, waiting, steps] = [scrollY, hasTimers() || slides.betweenSteps, slides.steps];
    await nextFrame();
    if (performance.now() > deadline) return;
    if (waiting || hasTimers() || y !== scrollY || isLoading() || inMotion() || steps !== slides.steps) continue;
    if (before === `${census.mutations} ${scrollY}` || ++restless >= RESTLESS_FRAMES) return;
  }
}

/** Whether the page changes or moves within the next few frames. */
export async function stirs(): Promise<boolean> {
  const before = census.mutations;
  for (let frame = 0; frame < 3; frame++) await nextFrame();
  return census.mutations !== before || inMotion();
}
