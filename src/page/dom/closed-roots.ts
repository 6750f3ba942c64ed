import { census } from "./census.ts";
import { idOf } from "./ids.ts";
import { noteRoot, rootOf } from "./tree.ts";

// A closed shadow root that the parser made is handed to no script. Only Chrome can name it, at a round trip for each host.

const MOST_ASKED = 8;
const PLAIN_HOSTS = /^(div|span|section|article|aside|header|footer|nav|main|p|body)$/;

const asked = new WeakSet<Element>();
/** Whether the first element of each custom tag had one. */
const tags = new Map<string, boolean>();

/** Nothing that can be seen from here gives this element the height that it has. */
function hasUnexplainedHeight(element: Element, style: CSSStyleDeclaration): boolean {
  if (element.firstElementChild || element.textContent.trim() || !census.undecorated.has(element)) return false;
  const { height, minHeight, aspectRatio, position, display } = style;
  if (display === "inline") return element.getBoundingClientRect().width > 24 && style.paddingLeft === "0px";
  const sized = String(element.computedStyleMap().get("height")) !== "auto" || Number.parseFloat(minHeight) > 0;
  const stretched = minHeight === "auto" || (position === "absolute" && style.inset === "0px");
  return Number.parseFloat(height) > 8 && !sized && !stretched && aspectRatio === "auto";
}

/** Gathers the elements of one reading that may have such a root. */
export class Hosts {
  readonly ids: number[] = [];

  consider(element: Element, style: CSSStyleDeclaration): void {
    const tag = element.localName;
    const custom = tag.includes("-");
    if (!(custom || PLAIN_HOSTS.test(tag)) || this.ids.length >= MOST_ASKED || rootOf(element) || asked.has(element))
      return;
    if (!(custom && tags.get(tag) !== false) && !hasUnexplainedHeight(element, style)) return;
    asked.add(element);
    if (custom && !tags.has(tag)) tags.set(tag, false);
    this.ids.push(idOf(element));
  }
}

export function adoptRoot(root: Node): void {
  if (!(root instanceof ShadowRoot)) return;
  noteRoot(root);
  tags.set(root.host.localName, true);
  census.invalidate(root.host);
}
