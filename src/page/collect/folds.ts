import { descendants, parentOf } from "../dom/tree.ts";
import { backdrop, legible } from "../facts/sight.ts";
import type { Reader, Visit } from "./scope.ts";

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
  const flat =
    style.overflow !== "visible" && Math.min(Number.parseFloat(style.height), Number.parseFloat(style.width)) <= 1;
  const away =
    Math.min(Number.parseFloat(style.left), Number.parseFloat(style.top)) < -900 ||
    style.clipPath !== "none" ||
    style.transform.startsWith("matrix(0,");
  return style.display !== "none" && Number(style.opacity) >= 0.05 && style.visibility === visibility && !flat && !away;
}

/** Writes the words that are folded away under a control. They get that control's ref, since it must be opened first. */
export function readFold(reader: Reader, { element: opener, box, scope }: Visit): void {
  const panel = foldedBy(opener, reader.request.mode === "find");
  if (!panel) return;
  const { out } = reader;
  const { visibility } = getComputedStyle(panel);
  const traits = { ...reader.traits(box, scope), hidden: "folded" as const };
  const backgrounds = new Map([[panel, backdrop(getComputedStyle(panel), scope.background)]]);
  const enters = (element: Element) =>
    element !== opener && !element.matches("script,style,select,textarea") && wouldShow(element, visibility);
  out.flush(scope.block);
  for (const node of descendants(panel, enters)) {
    const parent = parentOf(node) ?? panel;
    const behind = backgrounds.get(parent) ?? "";
    if (node instanceof Element) {
      const style = getComputedStyle(node);
      backgrounds.set(node, backdrop(style, behind));
      if (style.display === "table-cell") out.space();
      else if (!/^(inline|contents|none)/.test(style.display) || node.localName === "br") out.flush(opener);
    } else if (
      node instanceof Text &&
      (!node.data.trim() || legible(parent, getComputedStyle(parent), behind, visibility))
    )
      out.text(node.data, traits, { element: opener });
  }
  out.flush(opener);
}
