import { census, isRestyled } from "../dom/census.ts";
import { isVisible } from "../facts/sight.ts";

/** How a page says that it is working. A bar with a value may be a gauge. */
const MARKER = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:not([value])";
const INPUTS = ["pointerdown", "keydown", "beforeinput", "input", "change"];
/** What changes a page without changing its tree. */
const CHANGES = ["input", "change", "toggle", "scroll", "play", "pause", "invalid"];
const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true };
const MOST_MARKERS = 50;

/** A ripple, a focus ring or our cursor tells nothing of what the page made of an input. */
function tellsSomething({ type, target, addedNodes, removedNodes, attributeName, oldValue }: MutationRecord): boolean {
  if (target === census.ours) return false;
  if (type === "characterData") return true;
  if (type === "childList")
    return [...addedNodes, ...removedNodes].some(
      (node) => node !== census.ours && (node.nodeName !== "SPAN" || node.hasChildNodes()),
    );
  const [element, name] = [target as Element, attributeName as string];
  return name === "class" ? isRestyled(element, name, oldValue) : element.getAttribute(name) !== oldValue;
}

/** A script that ticks a box or fills a field changes no node and fires no event. */
const fieldStates = (): string =>
  [document, ...census.roots]
    .flatMap((root) => [...root.querySelectorAll<HTMLInputElement>("input,select,textarea")])
    .map(({ checked, value }) => `${checked} ${value}`)
    .join();

/** What the document has done since the first input of a step. It is watched only while that step lasts. */
class Reaction {
  changed = false;
  /** The browser's own check has kept a form from being sent. */
  private refusedForm = false;
  private watching = false;
  private address = location.href;
  private fields = "";
  private pressed?: Node;
  private readonly markers = new Set<Element>();
  private readonly observer = new MutationObserver((records) => this.note(records));

  constructor() {
    for (const type of INPUTS) addEventListener(type, (event) => this.begin(event), true);
    for (const type of CHANGES) addEventListener(type, () => (this.changed ||= this.watching), true);
    addEventListener("invalid", () => (this.refusedForm = true), true);
    addEventListener("focusin", (event) => (this.changed ||= this.watching && this.isNewFocus(event)), true);
  }

  get sawInput(): boolean {
    return this.watching;
  }

  /** Whether a single-page app has gone to another address. */
  get routed(): boolean {
    return this.watching && this.address !== location.href;
  }

  get changedFields(): boolean {
    return this.watching && this.fields !== fieldStates();
  }

  /** Whether the page has marked a part as busy since the input, and still does. */
  get marksBusy(): boolean {
    return [...this.markers].some((marker) => marker.isConnected && marker.matches(MARKER) && isVisible(marker));
  }

  /** Whether it has any such mark, which it may have had for ever. */
  get hasMarker(): boolean {
    return document.querySelector(MARKER) !== null;
  }

  /** Whether a form has been turned down, by the browser or by the page's marking a field. */
  get rejectsForm(): boolean {
    return this.refusedForm || [...document.querySelectorAll("[aria-invalid=true]")].some((field) => isVisible(field));
  }

  end(): void {
    this.observer.disconnect();
    this.markers.clear();
    this.watching = false;
  }

  private begin(event: Event): void {
    this.pressed = event.type === "pointerdown" ? (event.composedPath()[0] as Node) : undefined;
    if (this.watching) return;
    this.refusedForm = false;
    this.fields = fieldStates();
    // What is drawn on a canvas cannot be watched.
    [this.watching, this.address, this.changed] = [true, location.href, this.pressed instanceof HTMLCanvasElement];
    for (const root of [document, ...census.roots]) this.observer.observe(root, WATCHED);
  }

  /** A button that is pressed takes the focus, and that is no answer. */
  private isNewFocus(event: Event): boolean {
    const target = event.composedPath()[0] as HTMLElement;
    return !this.pressed || !target.contains(this.pressed) || target.matches(":read-write,select");
  }

  private note(records: MutationRecord[]): void {
    this.changed ||= records.some(tellsSomething);
    for (const { target, addedNodes, attributeName } of records) {
      const shown = /^(aria-busy|aria-hidden|hidden|open)$/.test(attributeName ?? "");
      for (const node of shown ? [target] : addedNodes) if (node instanceof Element) this.findMarkers(node);
      if (attributeName && !shown && (target as Element).matches(MARKER)) this.findMarkers(target as Element);
    }
  }

  private findMarkers(root: Element): void {
    if (this.markers.size >= MOST_MARKERS) return;
    const marker = root.matches(MARKER) ? root : root.querySelector(MARKER);
    if (marker) this.markers.add(marker);
  }
}

export const reaction = new Reaction();
