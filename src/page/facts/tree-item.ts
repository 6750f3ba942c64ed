import { closest, descendants, parentOf } from "../dom/tree.ts";
import { takesPresses } from "./affordance.ts";
import { CONTROLS } from "./role.ts";

const ARROW = /arrow|caret|chevron|twist|expan|collaps|switcher|toggle|disclos/i;

/** How deep an item or a row lies in its tree. The top is 1. */
export function depthOf(item: Element): number | undefined {
  if (Number(item.ariaLevel) > 0) return Number(item.ariaLevel);
  if (item.role !== "treeitem") return undefined;
  let groups = 0;
  closest(parentOf(item), (one) => {
    if (one.role === "group") groups++;
    return one.role === "tree";
  });
  // A tree that is one flat list indents each item with an empty box for each level.
  return 1 + (groups || (item.querySelector(":scope > [class*=indent]")?.childElementCount ?? 0));
}

/** The arrow of an item that can be opened, which is often the only place where a click opens it. */
export function arrowOf(item: Element): Element | undefined {
  if (item.ariaExpanded === null) return undefined;
  const parts: Element[] = [];
  for (const node of descendants(item, (one) => !one.matches(`${CONTROLS},[role=group]`))) {
    if (node instanceof Text && /[\p{L}\p{N}]/u.test(node.data)) break;
    if (node instanceof Element && !node.matches(CONTROLS) && !/[\p{L}\p{N}]/u.test(node.textContent)) parts.push(node);
  }
  const icons = parts.filter((part) => {
    const { width, height } = part.getBoundingClientRect();
    return Math.min(width, height) >= 6 && Math.max(width, height) <= 48 && !part.querySelector(CONTROLS);
  });
  return icons.find((one) => ARROW.test(one.getAttribute("class") ?? "")) ?? icons.find(takesPresses);
}
