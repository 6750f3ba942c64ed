import { type Focus, mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import type { TextLine } from "../../view/line.ts";
import { lineWords, nodesOf } from "../../view/line.ts";
import type { PageNode } from "../../view/node.ts";
import { isControl } from "../../view/node.ts";
import { quote } from "../../view/print.ts";
import { findElement, idOf } from "../dom/ids.ts";
import { focused, holds, isFrame } from "../dom/tree.ts";
import { nameOf } from "../facts/name.ts";
import { controlRole } from "../facts/role.ts";
import { clean, isSecretField } from "../facts/secrets.ts";
import { editorSurfaces } from "../facts/surfaces.ts";

function selectedIn(element: Element | null, lines: TextLine[]): string {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    const { value, selectionStart, selectionEnd } = element;
    if (isSecretField(element) || clean(value) !== value.replace(/\s+/g, " ")) return "";
    return value.slice(selectionStart ?? 0, selectionEnd ?? 0);
  }
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return "";
  const isSelected = (node: PageNode) => {
    const source = (node.origin?.text as Text | undefined) ?? (isControl(node) ? findElement(node.id) : undefined);
    return source !== undefined && selection.containsNode(source, true);
  };
  // A selection also takes in hidden text and parts of secrets, so only what the view itself says is given.
  const shown = lines.filter((line) => nodesOf(line).some(isSelected));
  const [text, said] = [clean(selection.toString()).trim(), shown.map(lineWords).join(" ").replace(/\s+/g, " ").trim()];
  return said.includes(text) ? text : said;
}

/** Where the keys would go, and what is selected. */
export function focusOf(lines: TextLine[]): Focus | undefined {
  const active = focused();
  if (active && isFrame(active)) return { id: idOf(active), text: "", writing: false, selected: false };
  const surface = [...editorSurfaces()].find(([, input]) => input === active)?.[0];
  const element = surface ?? (active === document.body && !active?.matches(":read-write") ? null : active);
  const selected = shorten(clean(selectedIn(active, lines)).trim(), 80);
  const known = element && lines.flatMap(nodesOf).find((node) => isControl(node) && node.id === idOf(element));
  const role = element && (known?.role ?? controlRole(element));
  const parts = [
    role && `${role} ${quote(shorten(known?.name ?? nameOf(element), 60))} ${mark(idOf(element))}`,
    selected && `selected ${quote(selected)}`,
  ];
  if (!role && !selected) return undefined;
  const writing = Boolean(selected || surface || (active?.matches(":read-write") && holds(element ?? active, active)));
  return {
    id: idOf(element ?? document.body),
    text: parts.filter(Boolean).join(", "),
    writing,
    selected: selected !== "",
  };
}
