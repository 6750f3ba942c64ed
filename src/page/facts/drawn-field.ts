import { closest, descendants, holds, parentOf } from "../dom/tree.ts";
import { CONTROLS } from "./role.ts";
import { isReadable, isSliver, isVisible } from "./sight.ts";

// Most dropdowns are drawn with plain elements around a bare input, or beside a select that nobody sees.

const COMBOBOX = "[role=combobox],[aria-haspopup=listbox]";
const TALLEST = 160;

/** A field that only carries the value of a drawn control into its form. */
export function isCarrier(element: Element): boolean {
  if (!element.matches("input,select") || element.matches(COMBOBOX)) return false;
  if (standInFor(element)) return true;
  const unseen = () => !isVisible(element) || isSliver(element);
  return element.ariaHidden === "true" && (element as HTMLElement).tabIndex < 0 && unseen();
}

/** The drawn dropdown that follows a hidden select, and stands for it. */
export function standInFor(select: Element): Element | undefined {
  if (!(select instanceof HTMLSelectElement) || (isVisible(select) && !isSliver(select))) return undefined;
  const next = select.nextElementSibling;
  const drawn = next?.matches(COMBOBOX) ? next : next?.querySelector(COMBOBOX);
  return drawn && !next?.querySelector("label,select") && drawn.checkVisibility() ? drawn : undefined;
}

export function selectBehind(drawn: Element): HTMLSelectElement | undefined {
  if (!drawn.matches(COMBOBOX)) return undefined;
  for (let [one, up] = [drawn as Element | null, 0]; one && up < 4; one = one.parentElement, up++) {
    const before = one.previousElementSibling;
    if (before instanceof HTMLSelectElement) return standInFor(before) === drawn ? before : undefined;
  }
  return undefined;
}

const hasBorder = (element: Element): boolean => {
  const style = getComputedStyle(element);
  return Number.parseFloat(style.borderBottomWidth) > 0 && Number(style.opacity) > 0;
};

/** The box that a person takes for a combobox, where its input has no border of its own. */
export function drawnBoxOf(input: Element): Element | undefined {
  if (!(input instanceof HTMLInputElement) || !input.matches(COMBOBOX) || hasBorder(input)) return undefined;
  let up = 0;
  const box = closest(parentOf(input), (one) => ++up > 6 || hasBorder(one));
  const fields = box?.querySelectorAll("input:not([type=hidden],[aria-hidden=true]),select,textarea,label");
  return up <= 6 && box && box.clientHeight <= TALLEST && fields?.length === 1 ? box : undefined;
}

const isPrompt = (element: Element): boolean => /placeholder/i.test(`${element.getAttribute("class")} ${element.id}`);

/** The words in that box: what is chosen, or a prompt. */
export function drawnWords(box: Element): { chosen: Text[]; prompt: Text[] } {
  const enters = (one: Element) =>
    !one.matches("[role=listbox],[role=menu],[role=option]") && !one.matches("button,a[href]");
  const texts = [...descendants(box, enters)].filter(
    (node): node is Text => node instanceof Text && /[\p{L}\p{N}]/u.test(node.data) && isReadable(node),
  );
  const prompts = ({ parentElement }: Text) => closest(parentElement, (one) => one === box || isPrompt(one)) !== box;
  return { chosen: texts.filter((text) => !prompts(text)), prompt: texts.filter(prompts) };
}

/** Whether a click on `hit` is one on the box that is drawn for an input. */
export function isInDrawnBox(input: Element, hit: Element | null): boolean {
  const box = drawnBoxOf(input);
  const isOwn = (one: Element) => one.matches(`${CONTROLS},[class*=remove i],[class*=clear i]`);
  return box !== undefined && holds(box, hit) && closest(hit, (one) => one === box || isOwn(one)) === box;
}

/** A dropdown, and the lists that it says it controls. */
export function listsOf(opener: Element): Element[] {
  const holders = [...new Set([opener, opener.closest("[role=combobox]") ?? opener])];
  const ids = holders.flatMap((one) =>
    `${one.getAttribute("aria-controls")} ${one.getAttribute("aria-owns")}`.split(" "),
  );
  return [...holders, ...ids.flatMap((id) => (opener.getRootNode() as Document).getElementById(id) ?? [])];
}

/** The labels that a closed dropdown would offer, where the page has them already. */
export function optionLabels(element: Element): string[] | undefined {
  const native =
    element instanceof HTMLSelectElement ? element : (selectBehind(element) ?? (element as HTMLInputElement).list);
  if (native) return [...native.options].filter(({ hidden }) => !hidden).map(({ label, value }) => label || value);
  if (!element.matches(COMBOBOX) || element.ariaExpanded === "true") return undefined;
  const options = new Set(listsOf(element).flatMap((list) => [...list.querySelectorAll("[role=option]")]));
  const closed = [...options].filter((option) => !option.checkVisibility({ visibilityProperty: true }));
  // Options that are there only for screen readers may be just those around the chosen one.
  const isSample = (option: Element) => /(^|;)\s*height:\s*0/.test(option.parentElement?.getAttribute("style") ?? "");
  return closed.some(isSample) ? undefined : closed.map(({ textContent }) => textContent);
}
