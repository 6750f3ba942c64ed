import { type Line, mark } from "../protocol/view.ts";
import { defuse, shorten, wholeCharacter } from "../text.ts";
import { type Item, isWritten, nodesOf, type TextLine, wordsOf } from "./line.ts";
import { hasState, isArea, isControl, isWords, isWrapper, type PageNode } from "./node.ts";

export const LONGEST_VALUE = 200;
const OPTIONS_SHOWN = 8;
const CUT_AT = 200;

/** What is only pressed needs no role: its ref says that it can be. */
const PRESSED = new Set(["link", "button", "clickable", "menuitem", "option", "tab", "treeitem"]);

const MARKINGS = {
  struck: ["~~", "~~"],
  inserted: ["++", "++"],
  green: ["(on green: ", ")"],
  red: ["(on red: ", ")"],
} as const;

export interface PrintOptions {
  /** Long prose is cut short. */
  cut?: boolean;
  /** Each link is followed by its address. */
  links?: boolean;
  /** No refs are written. */
  bare?: boolean;
  /** This node's ref is written after that item. */
  extraRef?: { after?: PageNode; id: number };
}

export const quote = (text: string): string => JSON.stringify(text);

export function listOptions(labels: string[], most: number): string {
  const shown = labels.slice(0, most).map((label) => shorten(label, 40));
  return [...shown, ...(labels.length > most ? [`+${labels.length - most} more`] : [])].join(" | ");
}

const inBrackets = (words: Array<string | false | undefined>): string =>
  words.map((word) => (word ? ` (${word})` : "")).join("");

const isPressed = (node: PageNode): boolean => PRESSED.has(node.role) && !isWrapper(node) && node.name !== "";

/** `textbox "Mail" = "x" invalid`. */
export function withRole(node: PageNode): string {
  const { role, name, shows, value, options, range, states = [] } = node;
  const cut = value && value.length > LONGEST_VALUE ? ` (${value.length} characters)` : "";
  return [
    role,
    name && node.omit !== "name" && quote(name),
    shows && `(${shows})`,
    value && `= ${quote(shorten(value, LONGEST_VALUE))}${cut}`,
    options?.length && `(${listOptions(options, OPTIONS_SHOWN)})`,
    range && `(${range.join(" to ")})`,
    ...states,
  ]
    .filter(Boolean)
    .join(" ");
}

function printWords(node: PageNode): string {
  if (node.role !== "text") return node.role === "image" ? `(image: ${node.name})` : `(${node.name})`;
  const [before, after] = node.marking ? MARKINGS[node.marking] : [];
  return before ? wordsOf(node).replace(/\S(.*\S)?/s, (words) => before + words + after) : wordsOf(node);
}

/** Whether a view gives this item a ref. */
export function hasRef(node: PageNode): boolean {
  if (node.omit === "ref" || node.role === "dialog") return false;
  if (isControl(node) || isArea(node) || node.role === "heading" || node.role === "frame") return true;
  return hasState(node, "expanded") || hasState(node, "collapsed");
}

export function printNode(node: PageNode, { cut, links, bare }: PrintOptions = {}): string {
  if (isWords(node)) return printWords(node);
  const { role, name, states = [] } = node;
  const ref = hasRef(node) && !bare ? mark(node.id) : "";
  if (isPressed(node)) {
    const address = links && node.href && shorten(node.href, 2000);
    const isBare = role === "link" && node.nameSource === "markup";
    return `${isBare ? "link " : ""}${cut ? shorten(name, CUT_AT) : name}${inBrackets([node.shows, ...states, address])}${ref}`;
  }
  if (role === "dialog") return `${withRole(node)}:`;
  if (role === "heading") return ref;
  if (!isControl(node) && !isArea(node) && role !== "frame") return inBrackets(states) + ref;
  const words = role === "pane" ? `pane, ${node.value}` : role === "wire" ? `wire ${name}` : withRole(node);
  return ref ? `${words} ${ref}` : words;
}

/** Without a role before it, a button needs a dot to show where the words before it end. So does whatever has lost its ref. */
function gapBetween(before: Item | undefined, after: Item | undefined, bare?: boolean): string {
  if (bare && isWritten(after) && after.role === "heading") return "";
  if (bare && isWritten(before) && before.role === "heading") return " | ";
  if (!isWritten(before) || !isWritten(after) || !isPressed(after)) return " ";
  if (isWords(before)) return after.role !== "link" && !/[:,·•|(]$/.test(wordsOf(before)) ? " · " : " ";
  return isPressed(before) && (bare || before.omit === "ref") ? " · " : " ";
}

const isProse = (item: Item): boolean => typeof item === "object" && isWords(item);

/** Past the cut only links and controls are kept, so that nothing usable is lost. */
function cutShort(items: Item[], texts: string[]): string[] {
  let room = CUT_AT;
  return items.map((item, at) => {
    const text = texts[at] ?? "";
    if (item === " " || typeof item === "string") return room > 0 || item !== " " ? text : "";
    if (!isProse(item)) return room > 0 ? text : ` ${text}`;
    const before = room;
    room -= text.length + Number(items[at + 1] === " ");
    if (before <= 0) return "";
    return room > 0 ? text : `${text.slice(0, wholeCharacter(text, before)).replace(/ \S{0,20}$/, "")}…`;
  });
}

export const isCut = ({ items }: TextLine): boolean =>
  items.reduce((sum, item) => sum + (isProse(item) ? wordsOf(item).length : 0), 0) > CUT_AT + 40;

export function printLine(line: TextLine, options: PrintOptions = {}): string {
  const { items, node } = line;
  const { extraRef } = options;
  const texts = items.map((item, at) => {
    if (typeof item === "string") return item === " " ? gapBetween(items[at - 1], items[at + 1], options.bare) : item;
    return printNode(item, options) + (extraRef?.after === item ? ` ${mark(extraRef.id)}` : "");
  });
  const text =
    options.cut && isCut(line) ? `${cutShort(items, texts).join("")} (more${mark(node.id)})` : texts.join("");
  const depth = line.depth ?? nodesOf(line).find(({ role }) => role === "treeitem")?.level ?? 1;
  const end = extraRef && !extraRef.after ? ` ${mark(extraRef.id)}` : "";
  return "  ".repeat(Math.max(0, Math.min(depth, 12) - 1)) + defuse(text.trimEnd()) + end;
}

/** A line as the driver gets it. */
export function render(line: TextLine, options?: PrintOptions): Line {
  const { node, place = {} } = line;
  const { pinned, margin, hidden, region, layer } = place;
  const kind = node.role === "frame" ? "frame" : line.control ? "control" : "text";
  const text = printLine(line, options);
  return { id: node.id, kind, text, window: node.window, pinned, margin, hidden, region, popup: layer };
}

/** The same, with what it takes to tell how it differs from a later line. */
export function renderComparable(line: TextLine): Line {
  const nodes = nodesOf(line);
  const parts = nodes
    .filter((node) => !isWords(node))
    .map(({ id, role, name, states, look }) => ({ id, role, name, states, look }));
  const steady = nodes.some(({ ticks }) => ticks)
    ? nodes.map((node) => (node.ticks ? "" : printNode(node, { bare: true }))).join()
    : undefined;
  return { ...render(line, { cut: true }), parts, steady, live: line.live };
}
