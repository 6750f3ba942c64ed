import { census } from "../dom/census.ts";
import { descendants } from "../dom/tree.ts";
import { isMarkedRow, peersOf } from "./record.ts";
import { CONTROLS } from "./role.ts";

/** Elements on which the page listens for presses and for drops, as its own world reports them. */
export const listening = new WeakSet<Element>();
export const takingDrops = new WeakSet<Element>();

/** A listener changes what an element and the rows in it are, as an attribute would. */
export function noteListener(kind: WeakSet<Element>, element: Element): void {
  if (!kind.has(element) && !isPage(element)) census.noteThroughout(element);
  kind.add(element);
}

const GRABS = /^(grab|grabbing|move|all-scroll)$/;
const PRESSED = "[onclick],[onmousedown],[onpointerdown],[ondblclick],[tabindex='0']";
const DRAGGED = "[draggable=true],[aria-roledescription=sortable i],[aria-roledescription=draggable i]";
const DROPPED_ON =
  "[ondrop],[ondragover],[dropzone],[aria-dropeffect],[data-rbd-droppable-id],[data-rfd-droppable-id],.ui-droppable,.ui-sortable";

const isPage = (element: Element): boolean => /^(body|html)$/.test(element.localName);

export const takesPresses = (element: Element): boolean =>
  listening.has(element) || element.matches("[onclick],[onmousedown],[onpointerdown],[ondblclick]");

/** Whether an element holds no control and few words, so that a listener on it is for itself and not for its children. */
function isSmall(element: Element): boolean {
  let characters = 0;
  let nodes = 0;
  for (const node of descendants(element)) {
    if (node instanceof Text) characters += node.data.trim().length;
    else if (node instanceof Element && node.matches(CONTROLS)) return false;
    if (characters >= 200 || ++nodes > 200) return false;
  }
  return true;
}

/** What something with no role is meant for all the same. `cursor` is its own cursor, where that differs from its parent's. */
export function affordanceOf(element: Element, cursor?: string): "clickable" | "draggable" | undefined {
  if (isPage(element)) return undefined;
  if (GRABS.test(cursor ?? "")) return "draggable";
  const marked = element.hasAttributes() && element.matches(`${DRAGGED},${PRESSED}`);
  if (marked && element.matches(DRAGGED)) return "draggable";
  if (cursor === "pointer" || (cursor === "crosshair" && element instanceof SVGElement && element.localName !== "svg"))
    return "clickable";
  if (marked || listening.has(element))
    return isSmall(element) && !element.querySelector("li + li,tr + tr") ? "clickable" : undefined;
  return isLabelledPart(element) ? "clickable" : delegated(element);
}

/** One of the labelled parts among which a widget that listens moves the focus, such as a calendar's day. */
function isLabelledPart(element: Element): boolean {
  if (element.firstElementChild || !element.hasAttributes() || !element.matches("[tabindex='-1'][aria-label]"))
    return false;
  return [element.parentElement, element.parentElement?.parentElement].some((one) => one && takesPresses(one));
}

/** A list that listens for presses on itself does so for its rows. If it also takes drops, they can be dragged. */
function delegated(element: Element): "clickable" | "draggable" | undefined {
  const { parentElement: list } = element;
  if (!list || isPage(list)) return undefined;
  const listens = (one: Element | null) => one !== null && !isPage(one) && takesPresses(one);
  if (!listens(list) && !listens(list.parentElement)) return undefined;
  const marked = isMarkedRow(element);
  if (!listens(list) && !marked) return undefined;
  if (element.clientHeight > 150 || !element.textContent.trim() || element.querySelector("th")) return undefined;
  if (takingDrops.has(list) && (marked || peersOf(element).length || list.childElementCount === 1)) return "draggable";
  return marked && !element.querySelector("a[href],button,input,[role=menuitem],[role=tab]") ? "clickable" : undefined;
}

export function isDropArea(element: Element, { width, height }: DOMRect): boolean {
  if (
    element.matches("input,textarea,label") ||
    width < 20 ||
    height < 8 ||
    (width > innerWidth * 0.95 && height > innerHeight * 0.8) ||
    isPage(element)
  )
    return false;
  if (takingDrops.has(element) || (element.hasAttributes() && element.matches(DROPPED_ON))) return true;
  return /(^|[\s_-])(drop-?(zone|area|target)|droppable)(\s|$)/i.test(element.getAttribute("class") ?? "");
}
