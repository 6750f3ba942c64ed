import { shorten } from "../../text.ts";
import type { PageNode } from "../../view/node.ts";
import { labelOf } from "./label.ts";
import { clean } from "./secrets.ts";

/** An element's name as views print it, and where that comes from. */
export function naming(element: Element): Pick<PageNode, "name" | "nameSource"> {
  const { text, source } = labelOf(element);
  // An icon's label often repeats the words beside it.
  const name = clean(text)
    .trim()
    .replace(/^(.{4,100}) \1$/, "$1");
  return { name: shorten(name, 100), nameSource: source };
}

export const nameOf = (element: Element): string => naming(element).name;
