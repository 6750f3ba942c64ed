import { closest, rootOf } from "../dom/tree.ts";
import { CONTROLS } from "../facts/role.ts";
import { editorSurfaces } from "../facts/surfaces.ts";

const hasEditContext = (element: Element): boolean => Boolean(Reflect.get(element, "editContext"));

/** The box in which an input's text is drawn. */
export const surfaceOf = (input: Element): Element =>
  [...editorSurfaces()].find(([, hidden]) => hidden === input)?.[0] ?? input;

/** Whether this takes the keys for an editor that draws its own text, as in Monaco, CodeMirror 5 and xterm.js. */
export const isHiddenInput = (element: Element): boolean =>
  hasEditContext(element) || (element instanceof HTMLTextAreaElement && surfaceOf(element) !== element);

/** What a terminal is sent cannot be selected, replaced or read back. */
export const isTerminal = (input: Element): boolean =>
  /\bterminal\b|\bxterm/i.test(`${input.ariaLabel} ${input.className}`);

function fieldsIn(element: Element): Element[] {
  const fields = [element, rootOf(element)].flatMap((root) => [
    ...(root?.querySelectorAll("textarea,input,[contenteditable]") ?? []),
  ]);
  return fields.filter((one) => one.matches(":read-write") && one.checkVisibility());
}

/** The element that takes the keys when a person types into this one: itself, its editor's input, or the one it wraps. */
export function inputOf(element: Element): Element {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const standsIn = "[role=textbox],[role=searchbox],[role=combobox],textarea[readonly][aria-hidden=true]";
  if (element.matches("select,:read-write") || hasEditContext(element)) return element;
  if (element.matches(CONTROLS) && (element instanceof HTMLInputElement || !element.matches(standsIn))) return element;
  const surfaces = editorSurfaces();
  const editor = surfaces.get(closest(element, (one) => surfaces.has(one)) ?? element);
  const [only, another] = editor ? [editor] : fieldsIn(element);
  return only && !another ? only : element;
}

function clipboardEvent(target: Element, type: "paste" | "copy", clipboardData: DataTransfer): boolean {
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  const before = target instanceof HTMLTextAreaElement ? target.value : "";
  let reached = false;
  const note = () => (reached = true);
  addEventListener(type, note);
  target.dispatchEvent(event);
  removeEventListener(type, note);
  // xterm.js takes a paste without cancelling it, and only stops it from bubbling.
  return event.defaultPrevented || (!reached && isHiddenInput(target) && before === "");
}

/**
 * Offers text to an editor as a paste, which it neither indents nor closes brackets in. The event carries its own data,
 * so the owner's clipboard plays no part. False if nothing took it.
 */
export function offerPaste(target: Element, text: string): boolean {
  const data = new DataTransfer();
  data.setData("text/plain", text);
  if (clipboardEvent(target, "paste", data)) return true;
  // Chrome's own way in puts the caret one character short for each paragraph that it makes.
  return target instanceof HTMLElement && target.isContentEditable && document.execCommand("insertText", false, text);
}

/** What an editor with a hidden input has selected. */
export function selectedText(input: Element): string {
  const data = new DataTransfer();
  clipboardEvent(input, "copy", data);
  const own = input instanceof HTMLTextAreaElement ? input.value.slice(input.selectionStart, input.selectionEnd) : "";
  return data.getData("text/plain") || own;
}

/** Chrome leaves selecting in an EditContext to the page, and a simple one that draws its own text may not do it. */
export function selectContext(element: Element): void {
  const context = surfaceOf(element) === element && Reflect.get(element, "editContext");
  if (context) context.updateSelection(0, context.text.length);
}
