/** An element as a view prints it: `button "Delete" in "Sencha"`. It has a role, a name or both. */
export interface TargetQuery {
  role?: string;
  name?: string;
  /** Words of the row, card, section or dialog that holds it. */
  within?: string;
  /** It is pressed to turn a list's page, so a count in its name may differ. */
  turnsPage?: boolean;
}

/** What the tool will do with its target, which tells a field from the button or heading of the same name. */
export type Purpose = "fill" | "drag" | "press" | "read";

/** How well an element fits a query. */
export interface Fit {
  /** The lower, the better. Elements of one rank are equals. Without a rank the element is only a near miss. */
  rank?: number;
  /** For a near miss: from 0 to 1. */
  likeness?: number;
  /** Only a part of its name was given. */
  partial?: boolean;
  /** It is disabled, or under a dialog. */
  blocked?: "disabled" | "covered";
}

const ROLES = new Set(
  `audio button canvas cell checkbox clickable color column combobox date datetime-local dialog draggable droparea file frame
  heading image link listbox menuitem menuitemcheckbox menuitemradio month option pane progress radio row searchbox slider
  spinbutton switch tab text textbox time treeitem video week`.split(/\s+/),
);

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|“[^”]*”|'.*?'(?=\s|$)`;
const WITHIN = new RegExp(String.raw`^(.*\S)\s+in\s+(?:[a-z]+\s+)?(${QUOTED})$`, "s");
// A value, options or states may follow the name, as they do in a view.
const NAMED = new RegExp(String.raw`^(?:([\w-]+|#{1,6})\s*)?(${QUOTED})(?:[\s:].*)?$`, "s");
const BARE_REF = /^[[(<"']?(?:ref\s*[=:]\s*|@)?e(\d{1,12})[\])>"']?$/i;
const TRAILING_REF = /\[(?:ref=|@)?e(\d{1,12})\](?:\)|\s+\([^()]*\))?$/;

function unquote(quoted: string): string {
  const inner = quoted.slice(1, -1);
  return quoted.startsWith('"') ? inner.replace(/\\(.)/gs, (_, next) => (/[nt]/.test(next) ? " " : next)) : inner;
}

function element(words: string): TargetQuery | undefined {
  const [, first, quoted] = NAMED.exec(words) ?? [];
  const role = first?.startsWith("#") ? "heading" : first?.toLowerCase();
  if (quoted && (!role || ROLES.has(role))) return { role, name: unquote(quoted).trim() || undefined };
  if (ROLES.has(words)) return { role: words };
  const heading = /^#{1,6} (.+)$/s.exec(words)?.[1];
  return heading ? { role: "heading", name: heading } : undefined;
}

/** A ref's number, or a query. Words in no known form are a name as they stand. */
export function parseTarget(typed: string): number | TargetQuery {
  const text = typed.trim();
  const ref = (BARE_REF.exec(text) ?? TRAILING_REF.exec(text))?.[1];
  if (ref) return Number(ref);
  const [, head, within] = WITHIN.exec(text) ?? [];
  if (head && within) return { ...(element(head) ?? { name: head }), within: unquote(within).trim() || undefined };
  return element(text) ?? { name: text || undefined };
}

export function formatTarget({ role, name, within }: TargetQuery): string {
  return [role, name && JSON.stringify(name), within && `in ${JSON.stringify(within)}`].filter(Boolean).join(" ");
}
