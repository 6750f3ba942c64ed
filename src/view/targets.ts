import { type Fit, formatTarget, type Purpose, type TargetQuery } from "../protocol/target.ts";
import { type Line, mark } from "../protocol/view.ts";
import { shorten } from "../text.ts";
import { holdersOf, lineWords, nodesOf, plainWords, type TextLine } from "./line.ts";
import {
  contains,
  enclosing,
  hasState,
  isArea,
  isControl,
  isField,
  isWords,
  nodesIn,
  type PageNode,
  recordOf,
  takesValue,
} from "./node.ts";
import { printNode } from "./print.ts";
import { type Located, Within } from "./within.ts";
import { hasWords, LETTERS, likeness, plain } from "./words.ts";

const LISTED = 30;
const NEAR_MISSES = 5;
/** Names that share fewer of their letter pairs have nothing to do with each other. */
const NEAR = 0.45;

/** A file's size after a name is no word. After a link's name, neither is any other number with its unit. */
const SIZE = /\(~?[\d., ]+[kmgt]?i?[bo]\)/;
const AMOUNT = /\(~?\p{N}[\p{N}., ]*\p{L}+\)/u;

/** Roles that look the same on screen, so that a step for a page not yet seen may give one for another. */
const FAMILIES = [
  /^(button|link|clickable|tab|menuitem.*|option|treeitem)$/,
  /^(textbox|searchbox|combobox|spinbutton|date.*|time)$/,
  /^(checkbox|switch|menuitemcheckbox)$/,
  /^(combobox|listbox)$/,
];

/** How a name matches: exactly; but for case and accents; in whole words of it; at the start of a word. */
const [EXACT, LOOSE, WORDS_OF, START_OF] = [0, 1, 2, 3];

interface Candidate extends Located {
  role: string;
  name: string;
  match?: number;
}

type Query = TargetQuery & { purpose: Purpose };

export const isNamed = (node: PageNode): boolean =>
  isControl(node) || isArea(node) || node.role === "heading" || node.role === "frame";

const namesOf = ({ name, shows, aliases = [] }: PageNode): string[] => [name, ...(shows ? [shows] : []), ...aliases];

/** Whether a click on it does something, where one on a link, a row or a tab only opens something. */
function isButton(node: PageNode): boolean {
  const { id, role, href, acts, parent } = node;
  const isCell = role === "clickable" && parent?.role === "cell" && parent.id === id;
  if (isCell || hasState(node, "collapsed") || hasState(node, "expanded")) return false;
  return role === "link" ? !href || Boolean(acts) : /^(button|clickable|switch|menuitem.*)$/.test(role);
}

/** "Load more (25 left)" is "Load more", and "Show 1 more reply" is "Show 9 more replies". */
function differsByCount(one: string, other: string): boolean {
  const uncounted = (name: string) =>
    name
      .replace(/\([^()]*\p{N}[^()]*\)|\p{N}[\p{N}.,]*/gu, "")
      .trim()
      .split(/ +/);
  const [mine, theirs] = [uncounted(one), uncounted(other)];
  const inflected = [one, other].every((name) => /\p{N}/u.test(name)) && mine.length === theirs.length;
  return LETTERS.test(mine.join("")) && likeness(mine.join(" "), theirs.join(" ")) >= (inflected ? 0.8 : 1);
}

function matchOf(node: PageNode, typed: string, { purpose, turnsPage }: Query): number | undefined {
  const names = namesOf(node);
  const asPrinted = () => typed.startsWith(`${node.name} (`) && typed === printNode(node, { bare: true });
  if (names.includes(typed) || asPrinted()) return EXACT;
  const [wanted, folded] = [plain(typed), names.map(plain)];
  // The star of a required field, a label's colon and the brackets around an icon's name are no part of a name.
  const bare = (name: string) => name.replace(/^\(|(?<![\s*:)])[\s*:)]+$/g, "");
  if (folded.some((name) => name === wanted || (bare(name) && bare(name) === bare(wanted)))) return LOOSE;
  if (turnsPage && folded.some((name) => differsByCount(name, wanted))) return LOOSE;
  const part = wanted.replace(/\.{3}$/, "");
  const wasCut = part !== wanted && part.length >= 30;
  const isPiece = () =>
    node.role === "clickable" && nodesIn(node).some((one) => isWords(one) && plain(one.name) === part);
  const mayBePart = (name: string) =>
    purpose !== "press" ||
    !isButton(node) ||
    wasCut ||
    !LETTERS.test(name.replace(part, "").replace(node.href ? AMOUNT : SIZE, "")) ||
    (node.record && isPiece());
  if (folded.some((name) => hasWords(name, part) && mayBePart(name))) return WORDS_OF;
  const starts = (name: string) => ` ${name}`.includes(` ${part}`) && mayBePart(name);
  return part && !/\d$/.test(part) && folded.some(starts) ? START_OF : undefined;
}

/** The plain words of the page that match, each as the innermost node that has them. */
function textCandidates(lines: TextLine[], typed: string, purpose: Purpose): Candidate[] {
  const words = plain(typed);
  return lines.flatMap((line, at) =>
    (hasWords(plainWords(line), words) ? holdersOf(line, words) : [])
      .filter(({ node, last }) => last && isWords(last) && !enclosing(node, ({ role }) => role === "heading"))
      .filter(({ node, exact }) => exact || purpose === "read" || !node.place?.covered)
      .map(({ node, exact }) => ({ node, at, role: "text", name: typed, match: exact ? LOOSE : WORDS_OF })),
  );
}

function suits({ node, role }: Candidate, purpose: Purpose): boolean {
  if (purpose === "drag") return /^(draggable|droparea|column)$/.test(role);
  if (purpose === "read") return role !== "link";
  return role !== "text" && (purpose === "fill" ? isField(node) || node.nameSource === "nearby" : isControl(node));
}

/** The lower, the better. Each doubt outweighs all that come after it. */
function rankOf(candidate: Candidate, role: string | undefined, purpose: Purpose): number {
  const { node, match = EXACT } = candidate;
  const doubts = [
    match > LOOSE,
    node.place?.covered,
    node.place?.inert,
    role !== undefined && candidate.role !== role,
    purpose !== "fill" && role === undefined && node.nameSource === "row",
    !suits(candidate, purpose),
    role === undefined && (node.nameSource === "nearby" || node.nameSource === "row"),
    role === undefined && purpose === "press" && takesValue(node),
    match % 2,
  ];
  return doubts.reduce<number>((sum, doubt) => sum * 2 + Number(Boolean(doubt)), 0);
}

/** A control is not its own rival: one inside another of that name, or a second link to the same address. */
function distinct(candidates: Candidate[], purpose: Purpose): Candidate[] {
  if (candidates.length > LISTED * 4) return candidates;
  const yields = (one: Candidate, at: number) => (other: Candidate, place: number) => {
    const [mine, theirs] = [one.node, other.node];
    if (mine.id === theirs.id || (mine.href && mine.href === theirs.href && !mine.acts && !theirs.acts))
      return place < at && plain(one.name) === plain(other.name);
    const nested = purpose === "read" ? contains(theirs, mine) : contains(mine, theirs);
    return nested && mine.role !== "treeitem" && plain(one.name) === plain(other.name);
  };
  return candidates.filter((one, at) => !candidates.some(yields(one, at)));
}

/** A heading in a sidebar does not head what stands in the column beside it. */
function heads({ node: heading }: TextLine, { box }: PageNode): boolean {
  const column = (heading.parent ?? heading).box;
  return box.right > column.left && box.left < column.right;
}

/** A candidate with its ref, and with the row or heading that tells it from its equals. */
function listed({ node, role, name, at }: Candidate, lines: TextLine[], fit: Fit, placed: boolean): Line {
  const record = recordOf(node);
  const own = lines[at];
  const around = () =>
    own && nodesOf(own).some((one) => !contains(node, one))
      ? own
      : (lines.slice(Math.max(0, at - 12), at).find((line) => record && contains(record, line.node)) ??
        lines.slice(0, at).findLast((line) => line.level && heads(line, node)) ??
        lines[at - 1]);
  const context = placed ? around() : undefined;
  const within = context && shorten(lineWords(context), 100);
  return { id: node.id, kind: "control", fit, text: `${formatTarget({ role, name, within })} ${mark(node.id)}` };
}

function nearMisses(named: Candidate[], lines: TextLine[], { role, name, within }: Query): Line[] {
  const wanted = plain(name ?? "");
  const nameLikeness = (own: string) => (hasWords(own, wanted) || hasWords(wanted, own) ? 0.8 : likeness(own, wanted));
  const near = named.flatMap((one) => {
    if (!one.name || (name === undefined && one.role !== role)) return [];
    const byName = one.match === undefined ? Math.max(...namesOf(one.node).map(plain).map(nameLikeness)) : 1;
    const line = lines[one.at];
    const byRow = within && line ? likeness(plainWords(line), plain(within)) : 0;
    return byName < NEAR ? [] : { one, likeness: byName * 0.7 + byRow * 0.15 + (one.role === role ? 0.15 : 0) };
  });
  const best = near.sort((a, b) => b.likeness - a.likeness).slice(0, NEAR_MISSES);
  const hasTwin = ({ name }: Candidate) => near.filter(({ one }) => one.name === name).length > 1;
  return best.map(({ one, likeness }) => listed(one, lines, { likeness }, within !== undefined || hasTwin(one)));
}

/** The nodes of a document that fit a query best, or failing that, those that come nearest. */
export function candidatesFor(query: Query, lines: TextLine[]): Line[] {
  const { name, within, purpose } = query;
  const role = /^(text|cell|row)$/.test(query.role ?? "") ? undefined : query.role;
  const named = lines.flatMap((line, at) =>
    nodesOf(line)
      .filter(isNamed)
      .map((node): Candidate => {
        const match = name === undefined ? EXACT : matchOf(node, name, query);
        return { node, at, role: node.role, name: node.name, match };
      }),
  );
  const related = (other: string) => FAMILIES.some((family) => family.test(role ?? "") && family.test(other));
  const fits = ({ match, role: own }: Candidate) =>
    match !== undefined &&
    (role ? own === role || (name && related(own) && (match <= LOOSE || FAMILIES[0]?.test(own))) : name);
  const matching = [...named.filter(fits), ...(!role && name ? textCandidates(lines, name, purpose) : [])];
  const inside = within === undefined ? undefined : new Within(lines, within);
  const ranks = matching.map((candidate) => rankOf(candidate, role, purpose));
  for (const rank of [...new Set(ranks)].sort((a, b) => a - b)) {
    const equals = matching.filter((_, at) => ranks[at] === rank);
    const found = distinct(inside?.narrow(equals) ?? equals, purpose);
    if (!found.length) continue;
    return found.slice(0, LISTED).map((one) => {
      const node = query.role === "row" ? (recordOf(one.node) ?? one.node) : one.node;
      const blocked = one.node.place?.covered ? "covered" : hasState(node, "disabled") ? "disabled" : undefined;
      return listed({ ...one, node }, lines, { rank, partial: (one.match ?? EXACT) > LOOSE, blocked }, true);
    });
  }
  return nearMisses(named, lines, query);
}
