import { demote, isControl, isWrapper, nodesIn, type PageNode } from "../../view/node.ts";
import { LETTERS, lacks, WORDS } from "../../view/words.ts";
import { census } from "../dom/census.ts";
import { takesPresses } from "../facts/affordance.ts";
import { innerLabel } from "../facts/icons.ts";
import { drawnSwitch, lookOf } from "../facts/looks.ts";
import { naming } from "../facts/name.ts";
import { clean } from "../facts/secrets.ts";
import { statesOf } from "../facts/state.ts";
import { shownWords } from "./controls.ts";
import { addPorts, shapeName } from "./diagram.ts";
import { nested, type Steps, type Visit, type Walk } from "./scope.ts";
import { structure } from "./structure.ts";

const LONGEST_NAME = 300;

/** An empty sheet that is laid over a part of the page. */
const isShade = ({ element, box }: Visit): boolean =>
  !element.firstElementChild && census.floating.has(element) && box.width * box.height > 30_000 && !innerLabel(element);

const isPlainClickable = (node: PageNode): boolean => node.role === "clickable" && !isWrapper(node) && node.tag !== "a";

/**
 * The places inside something clickable that are only parts of it: its one run of words, and icons that take no clicks
 * of their own. Several runs, like the days of a calendar, are each a place to click.
 */
function mereParts(inner: PageNode[], hasOwnWords: boolean): PageNode[] {
  const plain = inner.filter(isPlainClickable);
  const worded = plain.filter(({ nameSource }) => nameSource === "content");
  const icons = plain.filter(({ nameSource, cursorOnly }) => nameSource !== "content" && cursorOnly);
  if (worded.length > 1 || (!worded.length && !hasOwnWords && plain.length > 1)) return [];
  return !worded.length && !hasOwnWords ? plain : [...icons, ...worded];
}

/** Names something clickable by the words in it. Returns whether that is all there is to it. */
function named(visit: Visit, role: string): boolean {
  const { element, node, scope, box } = visit;
  const inside = nodesIn(node, (one) => !isControl(one)).slice(1);
  const inner = inside.filter(isControl);
  const isDiagram = element instanceof SVGElement;
  const isList = inside.some(
    ({ role, record, source }) => /^(row|frame)$/.test(role) || (record?.marked && source !== element),
  );
  const parts = isDiagram ? inner : mereParts(inner, WORDS.test(shownWords(node)));
  const labels = isDiagram ? element.querySelectorAll("text").length : 0;
  if (isList || parts.length < inner.length || labels > (element instanceof SVGGElement ? 3 : 0)) return false;
  if (nodesIn(node).reduce((sum, { role, name }) => sum + (role === "text" ? name.trim().length : 0), 0) > LONGEST_NAME)
    return false;
  for (const part of nodesIn(node).slice(1).filter(isControl)) demote(part);
  const words = shownWords(node);
  if (!words && (scope.textHidden || isShade(visit))) return true;
  const label = element.ariaLabel ? clean(element.ariaLabel).trim() : "";
  const labelled = (!WORDS.test(words) && innerLabel(element)) || (label && !LETTERS.test(words));
  const own = !labelled && (words || (isDiagram && shapeName(element)));
  const { name, nameSource } = own ? { name: own, nameSource: "content" as const } : naming(element);
  // A rule between a menu's items takes the pointer from its menu.
  if (!words && Math.min(box.width, box.height) < 10 && nameSource === "markup" && !element.querySelector("svg,img,i"))
    return true;
  const aliases = [label, words].filter((one) => one && one !== name);
  Object.assign(node, {
    role,
    name,
    nameSource: WORDS.test(words) ? "content" : nameSource,
    aliases,
    states: statesOf(element),
  });
  Object.assign(node, {
    block: !scope.inline && (isDiagram || !visit.display.startsWith("inline")),
    shows: lacks(name, words) ? words : undefined,
    cursorOnly: !takesPresses(element),
  });
  node.ticks = inside.some(({ ticks }) => ticks);
  if (!WORDS.test(words)) node.look = lookOf(element);
  return true;
}

/** Something without a role that can be clicked or dragged. */
export function* clickable(walk: Walk, visit: Visit, kind: string): Steps {
  const { element, node, scope } = visit;
  if (drawnSwitch(element) !== undefined && !scope.textHidden)
    return void Object.assign(node, {
      role: "switch",
      ...naming(element),
      states: statesOf(element),
      block: !scope.inline,
    });
  if (walk.mode === "text" || walk.mode === "rows") return yield structure(walk, visit);
  const inner = nested(walk, visit);
  yield structure(walk, inner);
  if (named(visit, kind)) return element instanceof SVGGElement && node.name ? addPorts(walk, visit) : undefined;
  const words =
    kind === "draggable" && nodesIn(node).find(({ role, name }) => role === "text" && WORDS.test(name))?.name;
  const aliases = words ? [clean(words).trim()] : undefined;
  Object.assign(node, {
    role: kind,
    name: clean(element.ariaLabel ?? ""),
    aliases,
    states: statesOf(element),
    block: !scope.inline,
  });
}
