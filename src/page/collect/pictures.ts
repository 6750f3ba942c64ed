import { shorten } from "../../text.ts";
import { frameOrigin, intersect } from "../dom/geometry.ts";
import { clean } from "../facts/secrets.ts";
import type { Visit } from "./scope.ts";

const PICTURES = new Set(["img", "canvas", "progress", "meter", "progressbar"]);

export const isPicture = ({ localName, role }: Element): boolean => PICTURES.has(localName) || PICTURES.has(role ?? "");

export function frame({ element, box, scope, node }: Visit): void {
  const { x, y, scale } = frameOrigin(element);
  const part = intersect(box, scope.clip);
  const [left, top] = [(part.left - x) / scale, (part.top - y) / scale];
  const window = { left, top, right: (part.right - x) / scale, bottom: (part.bottom - y) / scale };
  Object.assign(node, { role: "frame", name: shorten(clean(element.getAttribute("title") ?? ""), 60), window });
}

/** How far something has come, from 0 to 1. It is no number while that is unknown. */
function shareOf(element: Element): number | undefined {
  if (element instanceof HTMLMeterElement) return element.value / element.max;
  if (element instanceof HTMLProgressElement) return element.position < 0 ? Number.NaN : element.position;
  if (element.role !== "progressbar" || element.textContent.trim()) return undefined;
  return Number(element.ariaValueNow ?? Number.NaN) / Number(element.ariaValueMax ?? 100);
}

/** Pictures, canvases and signs of progress. Returns whether that is all there is to the element. */
export function picture({ element, box, scope, node }: Visit): boolean {
  const share = shareOf(element);
  if (element instanceof HTMLCanvasElement && !scope.inControl && Math.min(box.width, box.height) >= 30)
    Object.assign(node, {
      role: "canvas",
      name: shorten(clean(element.ariaLabel ?? element.title), 100),
      block: !scope.inline,
    });
  else if (share !== undefined)
    Object.assign(node, { role: "progress", name: Number.isFinite(share) ? `${Math.round(share * 100)}%` : "loading" });
  else {
    const name = clean(element.getAttribute("alt") ?? element.ariaLabel ?? "").trim();
    const isDecoration = element.localName !== "img" && element.closest("[aria-hidden=true]") && !scope.inControl;
    if (name && !isDecoration)
      node.children.push({ ...node, role: "image", name, children: [], parent: node, block: false, field: undefined });
    return false;
  }
  return true;
}
