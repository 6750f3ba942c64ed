import type { Cell, PathStep } from "../../protocol/rows.ts";
import type { Box } from "../../protocol/view.ts";
import { overlaps } from "../dom/geometry.ts";
import { childrenOf, closest, parentOf } from "../dom/tree.ts";
import { clean } from "../facts/secrets.ts";
import { backdrop, canvasColour, clipWithin, legible } from "../facts/sight.ts";
import { checkedState, fieldValue } from "../facts/state.ts";
import { elementsOf, kindOf } from "./lists.ts";

/** Class names that say how a thing looks, and not what it is. */
const LAYOUT = /^\w\w?(-|$)|\b(flex|col|cell|item|text|font|inline|block|muted|small|left|right|wrap\w*)\b/;
const EVERYWHERE: Box = { left: -5000, top: -1e9, right: 1e9, bottom: 1e9 };

/** What decides whether text can be seen, as it is inside an element. */
export interface Sight {
  clip: Box;
  background: string;
}

export function sightAround(element: Element): Sight {
  const painted = closest(parentOf(element), (one) => backdrop(getComputedStyle(one), "none") !== "none");
  return { clip: EVERYWHERE, background: painted ? backdrop(getComputedStyle(painted), "") : canvasColour() };
}

/** Undefined where nothing in the element can be seen. */
export function sightIn(element: Element, outer: Sight, style = getComputedStyle(element)): Sight | undefined {
  if (element.matches("script,style,template,title,desc")) return undefined;
  if (style.display !== "contents" && !element.checkVisibility({ opacityProperty: true })) return undefined;
  const box = element.getBoundingClientRect();
  const clip = clipWithin(element, style, box, outer.clip, true);
  if (!overlaps(clip, clip) || (box.width > 0 && box.right < EVERYWHERE.left)) return undefined;
  // What a row cuts off for want of room, as with an ellipsis, is still its content.
  return { clip: EVERYWHERE, background: backdrop(style, outer.background) };
}

function gather(element: Element, outer: Sight, links: Set<string>): string {
  const style = getComputedStyle(element);
  const sight = sightIn(element, outer, style);
  if (!sight) return "";
  const shows = style.visibility === "visible";
  if (element.matches("input,select,textarea") || (checkedState(element) && !element.textContent.trim()))
    return shows ? ` ${checkedState(element) ?? fieldValue(element) ?? ""} ` : "";
  if (element.matches("img,[role=img]"))
    return shows ? ` ${element.getAttribute("alt") ?? element.ariaLabel ?? ""} ` : "";
  const readable = legible(element, style, sight.background) && !element.matches("details:not([open])");
  const parts = [...childrenOf(element)].map((child) =>
    child instanceof Element ? gather(child, sight, links) : child instanceof Text && readable ? child.data : "",
  );
  if (
    shows &&
    element instanceof HTMLAnchorElement &&
    /^(https?|mailto|tel):/.test(element.href) &&
    element.getAttribute("href") !== "#"
  )
    links.add(clean(element.href));
  const apart = style.display !== "inline" || element.localName === "br" || Number.parseFloat(style.marginLeft) > 2;
  return apart ? ` ${parts.join("")} ` : parts.join("");
}

/** What a person reads in an element, masked as in a view, and the addresses of its links. */
export function contentOf(element: Element, outer: Sight): Pick<Cell, "text" | "links"> {
  const links = new Set<string>();
  return { text: clean(gather(element, outer, links)).trim(), links: [...links] };
}

function hintOf(element: Element): string | undefined {
  const said = ["itemprop", "data-label"].map((name) => element.getAttribute(name)).find(Boolean);
  const tag = element.matches("h1,h2,h3,h4,h5,h6") ? "title" : element.localName === "time" ? "time" : undefined;
  const own = [...element.classList].slice(0, 2).find((name) => !LAYOUT.test(name));
  return [said, tag, own].find((name) => name && /^[a-z][a-z_ -]{2,24}$/i.test(name)) ?? undefined;
}

/** The pieces of a card or of a row that has no cells: each element that has words of its own. */
export function piecesOf(element: Element, outer: Sight, path: PathStep[] = []): Cell[] {
  const children = elementsOf(element);
  const hasWords = [...childrenOf(element)].some((node) => node instanceof Text && /[\p{L}\p{N}]/u.test(node.data));
  const wrapsBlocks = children.length > 1 && !hasWords;
  if (
    hasWords ||
    !children.length ||
    element.matches("select,svg,button") ||
    (element.matches("a[href]") && !wrapsBlocks)
  )
    return [{ path, ...contentOf(element, outer), hint: hintOf(element) }];
  const sight = sightIn(element, outer);
  if (!sight) return [];
  const counts = new Map<string, number>();
  const pieces = children.flatMap((child) => {
    const kind = kindOf(child);
    const place = counts.get(kind) ?? 0;
    counts.set(kind, place + 1);
    return piecesOf(child, sight, [...path, [kind, place]]);
  });
  for (const piece of pieces) if (children.length === 1) piece.hint ??= hintOf(element);
  // A card that is one link.
  const [first] = pieces.filter(({ text }) => text);
  if (first && element.matches("a[href]")) first.links = contentOf(element, outer).links;
  return pieces;
}
