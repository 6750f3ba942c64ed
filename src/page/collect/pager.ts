import { findElement, idOf } from "../dom/ids.ts";
import { holds, parentOf } from "../dom/tree.ts";
import { isVisible } from "../facts/sight.ts";
import { isDisabled } from "../facts/state.ts";
import { ACTING, destinationOf } from "./link.ts";
import { currentList } from "./lists.ts";

export interface Pager {
  address?: string;
  /** For a link that only leads somewhere: markup that it shares with no link to another place. */
  template?: string;
}

const templateOf = (link: Element): string =>
  [link.getAttribute("rel"), link.classList, link.parentElement?.classList].join(" ").trim();

/** The links on the page that have this template. */
export const linksLike = (template: string): number[] =>
  [...document.links]
    .filter((link) => templateOf(link) === template && !link.matches(ACTING) && destinationOf(link) && isVisible(link))
    .map(idOf);

/** Undefined for what cannot turn the page: it is switched off, as on the last page, or is a part of a row. */
export function pager(id: number): Pager | undefined {
  const element = findElement(id);
  if (!element?.checkVisibility() || isDisabled(element) || getComputedStyle(element).pointerEvents === "none")
    return undefined;
  if ([element, parentOf(element)].some((one) => one?.classList.contains("disabled"))) return undefined;
  const isInRow = (row: Element) => holds(row, element) && !row.matches("tfoot > *,:last-child:has(> [colspan])");
  if (currentList()?.rows.some(isInRow)) return undefined;
  const [address, template] = [destinationOf(element), templateOf(element)];
  const likes = address && template ? linksLike(template) : [];
  const isOwn = likes.includes(id) && likes.every((other) => destinationOf(findElement(other) ?? element) === address);
  return { address, template: isOwn ? template : undefined };
}
