import { focused } from "../dom/tree.ts";

// While a password manager's menu shows, Chrome keeps the debugger out of the tab. This script stays, so it can close
// a menu that the agent's input has opened, and tell afterwards how far the last input came.

/** How soon after a call of the driver's a focus is the agent's, and how soon after the focus a menu opens. */
const AGENTS_MS = 1000;
const OPENING_MS = 1000;
/** How often the driver is asked whether it is still there, and how long it has to say so. */
const ASKING_MS = 300;
const SILENCE_MS = 1200;
/** The debugger can come back while the menu is still loading, and be barred once it has. */
const LOADING_MS = 5000;

let calledAt = Number.NEGATIVE_INFINITY;
let returnedAt = Number.NEGATIVE_INFINITY;
let lastInput: string | undefined;
/** The field that lost the focus only because its menu was closed. */
let blurred: HTMLElement | undefined;

for (const type of ["pointerdown", "pointerup", "keydown", "beforeinput"])
  addEventListener(type, ({ isTrusted }) => isTrusted && (lastInput = type), true);

for (const type of ["focusin", "pointerdown"]) addEventListener(type, () => (blurred = undefined), true);

/** Keys that have no target are meant for the field that the agent left the caret in. */
export const restoreFocus = (): void => blurred?.focus({ preventScroll: true });

export const menuApi = {
  lastInput: (): string | undefined => lastInput,
  stillThere: (): void => {},
  cameBack: (): void => void (returnedAt = performance.now()),
};

/** The driver has called. Only the calls about a menu keep the last input in mind. */
export function noteCall(method: string): void {
  calledAt = performance.now();
  if (!(method in menuApi)) lastInput = undefined;
}

/** An extension's frame, or an element that may keep one in a shadow root. */
const mayBeMenu = (node: Node): node is Element =>
  node instanceof HTMLIFrameElement
    ? node.src.startsWith("chrome-extension:")
    : node instanceof HTMLElement && !node.firstChild && /^DIV$|-/.test(node.tagName);

/** `ask` has the driver call `stillThere`. */
export function closeMenusIfCutOff(ask: () => void): void {
  const closeUnlessHeard = (menus: Element[], field: HTMLElement) => {
    const askedAt = performance.now();
    ask();
    setTimeout(() => {
      const mayStillLoad = askedAt < returnedAt + LOADING_MS && menus.some(({ isConnected }) => isConnected);
      if (calledAt > askedAt) return mayStillLoad ? closeUnlessHeard(menus, field) : undefined;
      if (focused() === field) blurred = field;
      field.blur();
      for (const menu of menus) menu.remove();
    }, SILENCE_MS);
  };
  const watch = (event: Event) => {
    const [field] = event.composedPath();
    if (!(field instanceof HTMLInputElement) || performance.now() > calledAt + AGENTS_MS || !document.body) return;
    const observer = new MutationObserver((records) => {
      const menus = records.flatMap(({ addedNodes }) => [...addedNodes].filter(mayBeMenu));
      if (menus.length) setTimeout(closeUnlessHeard, ASKING_MS, menus, field);
    });
    for (const root of [document.documentElement, document.body]) observer.observe(root, { childList: true });
    setTimeout(() => observer.disconnect(), OPENING_MS);
  };
  addEventListener("focusin", watch, true);
}
