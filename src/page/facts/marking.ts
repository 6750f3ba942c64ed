import type { PageNode } from "../../view/node.ts";
import { channels, isClear } from "./sight.ts";

type Marking = PageNode["marking"];

/** A channel must lead the others by this much for a person to see a colour. */
const TINT = 15;

/** Many diffs tell old words from new only by a red or a green background. What the colour means is left to the reader. */
function highlight(style: CSSStyleDeclaration): Marking {
  if (isClear(style.backgroundColor) || !style.backgroundColor.startsWith("rgb")) return undefined;
  const isBadge = Number.parseFloat(style.paddingLeft) > 1 || Number.parseFloat(style.borderTopLeftRadius) > 0;
  if (isBadge) return undefined;
  const [red = 0, green = 0, blue = 0] = channels(style.backgroundColor);
  if (green > Math.max(red, blue) + TINT) return "green";
  return red > Math.max(green, blue) + TINT && Math.abs(green - blue) < TINT ? "red" : undefined;
}

export function markingOf(element: Element, style: CSSStyleDeclaration): Marking {
  if (element.localName === "del" || style.textDecorationLine.includes("line-through")) return "struck";
  if (style.display !== "inline") return undefined;
  return element.localName === "ins" ? "inserted" : highlight(style);
}
