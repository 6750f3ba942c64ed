import type { PageNode } from "../../view/node.ts";
import { descendants, parentOf } from "../dom/tree.ts";
import { backdrop, isStyledAway, legible } from "../facts/sight.ts";
import type { Visit, Walk } from "./scope.ts";
import { collapsed } from "./text.ts";

/** What a summary or a collapsed button would show if it were clicked. */
function foldedBy(opener: Element, menus: boolean): Element | undefined {
  const { parentElement } = opener;
  if (opener.localName === "summary")
    return parentElement instanceof HTMLDetailsElement && !parentElement.open ? parentElement : undefined;
  if (opener.ariaExpanded !== "false" || (!menus && opener.matches("[aria-haspopup],[role=combobox]")))
    return undefined;
  const id = opener.getAttribute("aria-controls")?.split(" ")[0];
  const panel = id ? (opener.getRootNode() as Document | ShadowRoot).getElementById(id) : null;
  const shut =
    panel &&
    (!panel.checkVisibility({ visibilityProperty: true }) || panel.clientHeight <= 1 || panel.hasAttribute("hidden"));
  return shut ? panel : undefined;
}

/** Nothing here is laid out, so only its style can tell whether a person would see it once it is open. */
function wouldShow(element: Element, visibility: string): boolean {
  const style = getComputedStyle(element);
  return style.visibility === visibility && style.clipPath === "none" && !isStyledAway(style);
}

/** Adds the words that are folded away under a control. They get that control's ref, since it must be opened first. */
export function foldedWords(walk: Walk, { element: opener, box, scope: outer, node }: Visit): void {
  const panel = foldedBy(opener, walk.mode === "find");
  if (!panel || !node.parent) return;
  const scope = { ...outer, cutTo: undefined, place: { ...outer.place, hidden: "folded" as const } };
  const fold = walk.add(node.parent, opener, box, scope, { block: true, floating: true });
  const add = (facts: Partial<PageNode>) => walk.add(fold, opener, box, scope, facts);
  const { visibility } = getComputedStyle(panel);
  const backgrounds = new Map([[panel, backdrop(getComputedStyle(panel), scope.background)]]);
  const enters = (element: Element) =>
    element !== opener && !element.matches("script,style,select,textarea") && wouldShow(element, visibility);
  for (const part of descendants(panel, enters)) {
    const parent = parentOf(part) ?? panel;
    const behind = backgrounds.get(parent) ?? "";
    if (part instanceof Element) {
      const style = getComputedStyle(part);
      backgrounds.set(part, backdrop(style, behind));
      if (style.display === "table-cell") add({ role: "text", name: " " });
      else if (!/^(inline|contents|none)/.test(style.display) || part.localName === "br") add({ role: "break" });
    } else if (
      part instanceof Text &&
      (!part.data.trim() || legible(parent, getComputedStyle(parent), behind, visibility))
    )
      add({ role: "text", name: collapsed(part.data) });
  }
}
