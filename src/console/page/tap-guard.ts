/** Longer than the gap in a double tap, and than the time that a finger on its way down needs to stop. */
const SETTLE_MS = 700;
const MOVED_PIXELS = 8;
const CONTROLS = ":is(button, select, [type=checkbox]):not(nav *, [data-instant])";

interface Seen {
  x: number;
  y: number;
  words: string;
  timer?: ReturnType<typeof setTimeout>;
}

const seen = new WeakMap<Element, Seen>();

function look(control: Element): Seen {
  const { x, y } = control.getBoundingClientRect();
  return { x, y, words: `${control.ariaLabel} ${control.textContent}` };
}

function survey(pageChanged: boolean): void {
  for (const control of document.querySelectorAll(CONTROLS)) {
    const [before, now] = [seen.get(control), look(control)];
    seen.set(control, Object.assign(now, { timer: before?.timer }));
    const same = before?.words === now.words && Math.hypot(before.x - now.x, before.y - now.y) <= MOVED_PIXELS;
    if (same || !pageChanged) continue;
    clearTimeout(now.timer);
    control.ariaDisabled = "true";
    now.timer = setTimeout(() => (control.ariaDisabled = null), SETTLE_MS);
  }
}

const isSettling = ({ target }: Event): boolean => {
  const control = (target as Element).closest("label")?.control ?? (target as Element);
  return control.closest("[aria-disabled=true]") !== null;
};

const DOUBLE_CLICK_MS = 500;
let clicks: Event[] = [];

/** Whether a click is the second half of a double click that began with `first`. */
export const repeats = (click: MouseEvent, first: Event | null): boolean =>
  click.detail > 0 && first === clicks[0] && click.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;

/** A control that has just appeared, moved or changed its words takes no tap, which was meant for something else. */
export function guardTaps(): void {
  const watched = { subtree: true, childList: true, characterData: true };
  const attributeFilter = ["class", "hidden", "open", "width", "height"];
  new MutationObserver(() => survey(true)).observe(document.body, { ...watched, attributeFilter });
  for (const type of ["scroll", "resize"]) addEventListener(type, () => survey(false), true);

  let pressedEarly = false;
  addEventListener("pointerdown", (event) => (pressedEarly = isSettling(event)), true);
  const swallow = (event: MouseEvent) => {
    // Enter in a field clicks its form's button, wherever that is.
    const meant = event.detail
      ? !pressedEarly && !isSettling(event)
      : event.target !== document.activeElement || !isSettling(event);
    if (meant) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("mousedown", swallow, true);
  addEventListener("click", swallow, true);
  addEventListener("click", (click) => (clicks = [...clicks.slice(-1), click]), true);
}
