import type { Box } from "../protocol/view.ts";

/** Where a name comes from, from the surest to the most doubtful. */
export type NameSource =
  /** The words that the element shows. */
  | "content"
  /** What its author labelled it. */
  | "label"
  /** Words that stand beside it. */
  | "nearby"
  /** The words of its row, which are mainly about something else. */
  | "row"
  /** Its icon, id or class. */
  | "markup";

/** What makes an element one record among others: a row, an item or a card. */
export interface RecordFacts {
  /** Its markup says so. Otherwise it only resembles its siblings. */
  marked: boolean;
  peers: number;
  /** A peer lies above or below it. */
  stacked: boolean;
  /** A peer has the very same classes. */
  twin: boolean;
}

/** How something lies on the page. */
export interface Placement {
  /** It does not move with the page. */
  pinned?: boolean;
  /** It lies in the margin around the screen. */
  margin?: boolean;
  /** Its box cuts it off, or it shows only once something is opened. */
  hidden?: "clipped" | "folded";
  /** It is under a dialog. */
  covered?: boolean;
  /** The page has taken it out of use, as with a closed drawer or a carousel's other slides. */
  inert?: boolean;
  /** The header, sidebar, navigation or footer around it. */
  region?: string;
  /** The innermost box around it that scrolls. */
  pane?: { id: number; box: Box };
  /** The menu or other box that floats over the page, and that it lies in. */
  layer?: number;
}

/** One thing that a person can see or use. Every text in it has been masked. */
export interface PageNode {
  /** The number of its element. Words have that of the element that holds them, and rows that are read as data have none. */
  id: number;
  /** Its element, which only the page's own code looks into. */
  source?: object;
  /** For words on screen: their text node, and where in it they start. */
  origin?: { text: object; offset: number };
  /** An ARIA role, one of `text`, `break` and `generic`, or a word that views print, such as `pane`. */
  role: string;
  /** For `text`, the words. */
  name: string;
  children: PageNode[];
  parent?: PageNode;
  box: Box;
  place?: Placement;
  tag?: string;

  nameSource?: NameSource;
  /** Further names that it answers to. */
  aliases?: string[];
  /** Words that it shows, and that its name lacks. */
  shows?: string;
  value?: string;
  states?: string[];
  options?: string[];
  range?: [min: string, max: string];
  /** Where a link leads. */
  href?: string;
  /** Its markup gives a link an effect beyond leading there. */
  acts?: boolean;
  /** A heading's rank, or an item's depth in a tree. */
  level?: number;
  /** The classes and glyphs of a control that shows no words, which may be all that tells its state. */
  look?: string[];
  /** The elements whose words it gives as its value. */
  absorbs?: object[];
  /** For a frame: the part of it that shows, in the frame's own coordinates. */
  window?: Box;
  /** For an editor: its text is in its children, and not its value. */
  multiline?: boolean;
  /** For something clickable: only the pointer's shape says so. */
  cursorOnly?: boolean;

  record?: RecordFacts;
  /** For a table's row: its grid, and its number there, which the parts of a row with pinned columns share. */
  gridRow?: string;
  /** For a cell: its first column, and how many it covers. */
  column?: [first: number, count: number];
  /** For a part of a card: its kind, how many of that kind stand before it, and what its markup calls it. */
  field?: { kind: string; place: number; hint?: string };

  /** It starts and ends a line. */
  block?: boolean;
  /** Its line is never joined to another. */
  alone?: boolean;
  spaceBefore?: boolean;
  spaceAfter?: boolean;
  floating?: boolean;
  /** Its layout may set its children side by side. */
  sideBySide?: boolean;
  /** For `text`: its spaces count. For `break`: an empty line counts. */
  verbatim?: boolean;
  marking?: "struck" | "inserted" | "green" | "red";
  /** It has been seen to change with no input. */
  ticks?: boolean;
  /** What a view leaves out, because its row says it already. */
  omit?: "name" | "ref";
}

const oneOf = (words: string) => {
  const roles = new Set(words.split(" "));
  return ({ role }: Pick<PageNode, "role">): boolean => roles.has(role);
};

export const isToggle = oneOf("checkbox radio switch menuitemcheckbox menuitemradio");
export const takesValue = oneOf(
  "textbox searchbox combobox listbox spinbutton slider file date datetime-local time month week color",
);
export const isField = (node: PageNode): boolean => takesValue(node) || isToggle(node);
/** Words, and what is read in their place. */
export const isWords = oneOf("text image progress");
/** What gets a line that introduces its content. */
export const isArea = oneOf("dialog pane column droparea");
const isStructure = oneOf("generic group break row cell heading alert status frame");

/** Whether a person can press, drag or fill it. */
export const isControl = (node: PageNode): boolean => !isWords(node) && !isArea(node) && !isStructure(node);

/** Something clickable that holds more than a name, such as a row, and whose content is read like the page. */
export const isWrapper = ({ role, nameSource }: PageNode): boolean =>
  (role === "clickable" || role === "draggable") && nameSource === undefined;

/** Whether a node's name says the words inside it, so that they are not read again. */
export const speaksForContent = (node: PageNode): boolean =>
  isControl(node) && !isWrapper(node) && node.role !== "listbox" && !node.multiline;

export const hasState = ({ states }: PageNode, state: string): boolean => states?.includes(state) ?? false;

/** A node and all below it, in reading order. Nothing below a node that `enters` refuses is given. */
export function nodesIn(root: PageNode, enters: (node: PageNode) => boolean = () => true): PageNode[] {
  const nodes: PageNode[] = [];
  const visit = (node: PageNode) => {
    nodes.push(node);
    if (node === root || enters(node)) for (const child of node.children) visit(child);
  };
  visit(root);
  return nodes;
}

export function enclosing(start: PageNode | undefined, test: (node: PageNode) => unknown): PageNode | undefined {
  for (let node = start; node; node = node.parent) if (test(node)) return node;
  return undefined;
}

export const contains = (outer: PageNode, inner?: PageNode): boolean =>
  enclosing(inner, (node) => node === outer) !== undefined;

export const commonAncestor = (one: PageNode, other: PageNode): PageNode =>
  enclosing(one, (node) => contains(node, other)) ?? one;

/** The innermost record that holds a node, or is it. */
export const recordOf = (node: PageNode): PageNode | undefined => enclosing(node, ({ record }) => record);

const standsApart = (node: PageNode): boolean => isControl(node) || node.role === "group" || node.role === "frame";

/** The controls and groups inside a control, which its name does not speak for. */
export const nestedIn = (control: PageNode): PageNode[] =>
  nodesIn(control, (node) => !standsApart(node)).filter((node) => node !== control && standsApart(node));

/** The words that a person reads in a node, as one run, without those of the controls in it. */
export function ownWords(root: PageNode): string {
  const read = (node: PageNode): string => {
    if (node.role === "text")
      return node.marking === "struck" && node.name.trim()
        ? ` ~~${node.name.trim()}~~ `
        : node.name + (node.spaceAfter ? " " : "");
    if (node.role === "image") return ` ${node.name} `;
    if (node.role === "break" || (node !== root && standsApart(node))) return " ";
    const words = node.children.map(read).join("");
    const apart = node.block || node.role === "cell";
    return (apart || node.spaceBefore ? " " : "") + words + (apart || node.spaceAfter ? " " : "");
  };
  return read(root).replace(/\s+/g, " ").replaceAll("~~ ~~", " ").trim();
}

/** Takes nodes out of a tree, with all that is below them. */
export function remove(nodes: Iterable<PageNode>): void {
  const gone = new Set(nodes);
  for (const parent of new Set([...gone].map((node) => node.parent)))
    if (parent) parent.children = parent.children.filter((child) => !gone.has(child));
}

/** Makes a node a plain box around its content. */
export function demote(node: PageNode): void {
  Object.assign(node, { role: "generic", name: "", nameSource: undefined, states: undefined, look: undefined });
}
