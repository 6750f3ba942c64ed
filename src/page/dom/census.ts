import { slides } from "../isolated/slides.ts";
import { noteRewrite } from "./clocks.ts";
import { closest, rootOf } from "./tree.ts";

/** Attributes that change how something looks without changing what it says. */
const LOOKS = /^(class|style|src|transform|d|c?[xy]|fill|data-state)$/;

const WITHOUT_TEXT = /^(checkbox|radio|button|submit)$/;

/** Classes that follow the pointer, the focus or a blinking caret. */
export const PASSING = /\S*(hover|focus|cursor|caret|blink|ripple|touched|dirty|pristine)\S*/gi;

export function isRestyled(element: Element, attribute: string, before: string | null): boolean {
  const lasting = (value: string | null) => (value ?? "").replace(PASSING, "").replace(/\s+/g, " ").trim();
  if (!LOOKS.test(attribute) || /cursor|caret|ripple/i.test(element.getAttribute("class") ?? "")) return false;
  return lasting(element.getAttribute(attribute)) !== lasting(before);
}

/**
 * Keeps track of the few elements that matter wherever they are in the tree, so that a view can skip every subtree
 * that is off screen. The document is scanned once; after that only what has changed.
 */
class Census {
  /** Fixed and absolute elements, which may be on screen when their parents are not. */
  readonly floating = new Set<Element>();
  readonly live = new Set<Element>();
  /** Inputs that can hold text. */
  readonly inputs = new Set<HTMLInputElement>();
  /** Text areas and elements with an EditContext, any of which may take the keys for an editor. */
  readonly textInputs = new Set<Element>();
  readonly labels = new Set<HTMLLabelElement>();
  readonly roots = new Set<ShadowRoot>();
  /** Elements that had no text drawn by CSS when they were last read. */
  undecorated = new WeakSet<Element>();
  /** Elements whose look has changed, until a view takes them. */
  readonly restyled = new Set<Element>();
  /** Told of each element that a change may have given something to say. */
  onChange?: (element: Element, added?: boolean) => void;
  /** Fields that have been password fields, whatever "show password" has made of them since. */
  readonly passwords = new WeakSet<Element>();
  /** The button with which Flutter offers to make elements for what it paints. */
  flutterSwitch?: HTMLElement;
  /** Our own cursor. */
  ours?: Element;
  /** Counts the updates, by which changes are dated. */
  updates = 0;
  /** When something last changed in an element, and when something did that may bear on all that is in it. */
  private readonly changedWithin = new WeakMap<Element, number>();
  private readonly changedThroughout = new WeakMap<Element, number>();
  private counted?: number;
  private dirty: Set<Element> | "all" = "all";
  private readonly observer = new MutationObserver((records) => this.note(records));

  private readonly typeObserver = new MutationObserver((records) => this.noteTypes(records));

  constructor() {
    const types = { subtree: true, attributeFilter: ["type"], attributeOldValue: true };
    this.typeObserver.observe(document, types);
    addEventListener("load", () => this.invalidate(), true);
    addEventListener("resize", () => this.invalidate());
    // A style under `:checked` or `:target` may draw words anywhere, with no change in the markup.
    const redrawn = () => (this.undecorated = new WeakSet());
    addEventListener(
      "change",
      ({ target }) => (target as Element).matches?.(":checked,[type=checkbox]") && redrawn(),
      true,
    );
    addEventListener("hashchange", redrawn);
    addEventListener("toggle", ({ target }) => this.invalidate(target as Element), true);
  }

  /** Counts from when it is first asked for, since watching a long page being parsed would slow that down. */
  get mutations(): number {
    return this.counted ?? this.start();
  }

  update(): void {
    if (this.counted === undefined) this.start();
    this.noteTypes(this.typeObserver.takeRecords());
    this.note(this.observer.takeRecords());
    const { dirty } = this;
    this.dirty = new Set();
    for (const set of [this.floating, this.live, this.inputs, this.textInputs, this.labels] as Set<Element>[])
      for (const element of set) if (!element.isConnected) set.delete(element);
    for (const root of this.roots) if (!root.host.isConnected) this.roots.delete(root);
    for (const root of dirty === "all" ? [document.documentElement] : dirty) {
      if (!root?.isConnected) continue;
      this.noteThroughout(root);
      this.scan(root);
    }
    this.updates++;
  }

  /** Whether the markup in an element, or an attribute around it, has changed since `updates` had this value. */
  hasChanged(element: Element, since: number): boolean {
    if ((this.changedWithin.get(element) ?? -1) >= since) return true;
    return closest(element, (one) => (this.changedThroughout.get(one) ?? -1) >= since) !== undefined;
  }

  noteThroughout(element: Element): void {
    this.changedThroughout.set(element, this.updates);
    this.noteWithin(element);
  }

  private noteWithin(element: Element): void {
    const { changedWithin, updates } = this;
    closest(element, (one) => changedWithin.get(one) === updates || !changedWithin.set(one, updates));
  }

  private start(): number {
    this.observe(document);
    this.counted = 0;
    return this.counted;
  }

  private noteTypes(records: MutationRecord[]): void {
    for (const { target, attributeName, oldValue } of records)
      if (attributeName === "type" && oldValue?.toLowerCase() === "password") this.passwords.add(target as Element);
  }

  private observe(root: Node): void {
    this.observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      characterDataOldValue: true,
      attributes: true,
      attributeOldValue: true,
    });
  }

  invalidate(element?: Element): void {
    if (this.dirty === "all") return;
    if (element && this.dirty.size < 500) this.dirty.add(element);
    else if (element || document.readyState !== "complete" || this.sheets !== document.styleSheets.length)
      this.dirty = "all";
    this.sheets = document.styleSheets.length;
  }

  private sheets = 0;

  private note(records: MutationRecord[]): void {
    this.noteTypes(records);
    for (const record of records) {
      const { target, addedNodes, attributeName, oldValue } = record;
      if (target === this.ours || (addedNodes.length === 1 && addedNodes[0] === this.ours)) continue;
      this.counted = this.mutations + 1;
      const element = target instanceof Element ? target : target.parentElement;
      if (element) this.onChange?.(element);
      if (element && !attributeName) noteRewrite(element, record);
      if (!attributeName) this.noteContent(element ?? (target.getRootNode() as ShadowRoot).host);
      if (element && attributeName) {
        this.invalidate(element);
        if (attributeName === "style" && element.firstChild) slides.note(element);
        if (isRestyled(element, attributeName, oldValue)) this.noteRestyled(element);
      }
      const [added] = addedNodes;
      if (added instanceof Element) {
        this.onChange?.(added, true);
        if (!added.firstChild || added instanceof SVGElement) this.noteRestyled(added);
      }
      if (this.dirty !== "all") for (const node of addedNodes) if (node instanceof Element) this.invalidate(node);
    }
  }

  /** A host's children are drawn somewhere in its shadow tree, and a list's items are numbered by their siblings. */
  private noteContent(element?: Element): void {
    if (!element) return;
    if (rootOf(element) || element.localName === "ol") this.noteThroughout(element);
    else this.noteWithin(element);
  }

  private noteRestyled(element: Element): void {
    if (this.restyled.size < 50) this.restyled.add(element);
  }

  private scan(start: Element): void {
    const roots: Array<Element | ShadowRoot> = [start];
    const visit = (element: Element) => {
      if (element === this.ours) return;
      this.classify(element);
      const root = rootOf(element);
      if (!root) return;
      if (!this.roots.has(root)) this.observe(root);
      this.roots.add(root);
      roots.push(root);
    };
    visit(start);
    for (const root of roots) for (const element of root.querySelectorAll("*")) visit(element);
  }

  private classify(element: Element): void {
    this.undecorated.delete(element);
    const { position } = getComputedStyle(element);
    if (position === "fixed" || position === "absolute") this.floating.add(element);
    else this.floating.delete(element);
    if (element instanceof HTMLInputElement && !WITHOUT_TEXT.test(element.type)) this.inputs.add(element);
    else if (element instanceof HTMLLabelElement) this.labels.add(element);
    else if (liveRole(element)) this.live.add(element);
    else if (element.localName === "flt-semantics-placeholder") this.flutterSwitch = element as HTMLElement;
    if (element instanceof HTMLTextAreaElement || Reflect.get(element, "editContext")) this.textInputs.add(element);
  }
}

export function liveRole(element: Element): "alert" | "status" | undefined {
  const role = element.getAttribute("role");
  return role === "alert" || role === "status" ? role : undefined;
}

export const census = new Census();

/** Keeps what is worked out from an element's markup until that changes. */
export function untilChanged<T>(compute: (element: Element) => T): (element: Element) => T {
  const known = new WeakMap<Element, { at: number; value: T }>();
  return (element) => {
    const last = known.get(element);
    if (last && !census.hasChanged(element, last.at)) return last.value;
    const value = compute(element);
    known.set(element, { at: census.updates, value });
    return value;
  };
}
