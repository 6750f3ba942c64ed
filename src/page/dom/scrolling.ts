/** How much of a box's content lies beyond each of its edges. */
export interface Overflow {
  above: number;
  below: number;
  left: number;
  right: number;
}

/** A box whose content starts at its bottom or on its right counts its position from there, in negative numbers. */
export function overflowOf(element: Element, style = getComputedStyle(element)): Overflow {
  const { scrollTop, scrollLeft } = element;
  const [down, across] = [element.scrollHeight - element.clientHeight, element.scrollWidth - element.clientWidth];
  const reversed = (direction: string) => style.display.includes("flex") && style.flexDirection === direction;
  const fromBottom = scrollTop < 0 || (!scrollTop && reversed("column-reverse"));
  const fromRight =
    scrollLeft < 0 ||
    (!scrollLeft && (style.writingMode === "vertical-rl" || (style.direction === "rtl") !== reversed("row-reverse")));
  const [above, left] = [fromBottom ? down + scrollTop : scrollTop, fromRight ? across + scrollLeft : scrollLeft];
  return { above, below: down - above, left, right: across - left };
}
