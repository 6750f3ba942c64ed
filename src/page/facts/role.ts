import { getRole } from "dom-accessibility-api";

const ROLES = new Set(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem".split(
    " ",
  ),
);
const NATIVE = new Set(["a", "area", "button", "input", "select", "textarea"]);
const INPUT_ROLES: Record<string, string> = { password: "textbox", file: "file", hidden: "" };

export function isEditor(element: Element): boolean {
  return element instanceof HTMLElement && element.isContentEditable && !element.parentElement?.isContentEditable;
}

/** The role of something that a person can use, else undefined. */
export function controlRole(element: Element): string | undefined {
  const tag = element.localName;
  // This only shows what its dropdown has chosen.
  if (element.role === "textbox" && element.matches("[role=combobox] > span[aria-readonly=true]")) return undefined;
  if (tag === "summary") return "button";
  if ((tag === "video" || tag === "audio") && element.hasAttribute("controls")) return tag;
  if (NATIVE.has(tag) || element.hasAttribute("role")) {
    const role = getRole(element) ?? "";
    if (ROLES.has(role)) return role;
    if (element instanceof HTMLInputElement) return (INPUT_ROLES[element.type] ?? element.type) || undefined;
    if (tag === "button" || element.matches("a:any-link")) return tag === "a" ? "link" : tag;
  }
  const editable = element.hasAttribute("contenteditable") || (tag === "body" && document.designMode === "on");
  return editable && isEditor(element) ? "textbox" : undefined;
}

export const CONTROLS = `a[href],button,input,select,textarea,summary,[contenteditable],${[...ROLES].map((role) => `[role=${role}]`)}`;

export const FIELDS =
  "input,select,textarea,[contenteditable],[role=textbox],[role=searchbox],[role=spinbutton],[role=slider]";

export const ALERTS =
  "[role=alert],[role=status],[aria-live=assertive],[aria-live=polite],[class*=toast i],[class*=snackbar i],[class*=notification i]";
