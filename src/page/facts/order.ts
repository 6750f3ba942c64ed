import { census } from "../dom/census.ts";
import { childrenOf } from "../dom/tree.ts";
import { alike } from "./record.ts";

const MOST = 500;

/** An element's children in the order in which a person meets them. A virtual list places its rows in any order, and so may a flex box. */
export function inReadingOrder(element: Element, style: CSSStyleDeclaration, display: string): Iterable<Node> {
  const [first, last] = [element.firstElementChild, element.lastElementChild];
  if (!first || !last || first === last || element.shadowRoot) return childrenOf(element);
  if (display.includes("flex") && style.flexDirection === "column-reverse") return [...childrenOf(element)].reverse();
  const placed = census.floating.has(first) && census.floating.has(last) && alike(first, last);
  if ((!placed && !/flex|grid/.test(display)) || element.childElementCount > MOST) return childrenOf(element);
  const nodes = [...childrenOf(element)];
  if (nodes.some((node) => node instanceof Text && node.data.trim())) return nodes;
  const children = nodes.filter((node) => node instanceof Element);
  if (placed) {
    const tops = new Map(children.map((child) => [child, Math.round(child.getBoundingClientRect().top)]));
    return children.sort((a, b) => (tops.get(a) ?? 0) - (tops.get(b) ?? 0));
  }
  if (!alike(first, last)) return nodes;
  const orders = new Map(children.map((child) => [child, Number(getComputedStyle(child).order)]));
  return children.sort((a, b) => (orders.get(a) ?? 0) - (orders.get(b) ?? 0));
}
