import { census } from "../dom/census.ts";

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

/** Resolves once the page has no other task to run, or has drawn a frame meanwhile. */
export const tasksDone = (): Promise<void> =>
  Promise.race([scheduler.postTask(() => {}, { priority: "background" }), nextFrame()]);

/** Whether something is fading or sliding into place. Colour changes and endless animations do not count. */
export function inMotion(): boolean {
  return document.getAnimations().some(({ effect, playState }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    if (!effect.target || !(Number(effect.getComputedTiming().endTime) <= 600)) return false;
    const moves = effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => MOVING.test(name)));
    return moves && (effect.target.childElementCount > 0 || effect.target.textContent !== "");
  });
}

const MOVING =
  /^(opacity|transform|translate|scale|visibility|(max)?[hH]eight|top|left|right|bottom|gridTemplateRows)$/;

/** Whether the page changes or moves within the next few frames. */
export async function stirs(): Promise<boolean> {
  const before = census.mutations;
  for (let frame = 0; frame < 3; frame++) await nextFrame();
  return census.mutations !== before || inMotion();
}
