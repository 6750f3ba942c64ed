import { shorten } from "../../text.ts";
import { nodesOf } from "../../view/line.ts";
import { linesOf } from "../../view/lines.ts";
import { nestedIn, ownWords, type PageNode, takesValue } from "../../view/node.ts";
import { LONGEST_VALUE, printLine } from "../../view/print.ts";
import { fold, lacks, WORDS } from "../../view/words.ts";
import { ticks } from "../dom/clocks.ts";
import { overlaps } from "../dom/geometry.ts";
import { holdsAny } from "../dom/tree.ts";
import { drawnBoxOf, drawnWords, optionLabels, standInFor } from "../facts/drawn-field.ts";
import { LABELLED } from "../facts/label.ts";
import { lookOf } from "../facts/looks.ts";
import { naming } from "../facts/name.ts";
import { CONTROLS, controlRole, isEditor } from "../facts/role.ts";
import { clean, cleanKeepingLines } from "../facts/secrets.ts";
import { reachable } from "../facts/sight.ts";
import { fieldValue, rangeOf, statesOf } from "../facts/state.ts";
import { arrowOf, depthOf } from "../facts/tree-item.ts";
import type { Steps, Visit, Walk } from "./scope.ts";
import { maskText } from "./text.ts";

const LEAVES = new Set(["input", "select", "textarea", "video", "audio"]);
const NESTED = `${CONTROLS},[role=group],[role=menu],[role=listbox],[role=tree],table`;

/** What a node says of a control, apart from its content. */
export function controlFacts(element: Element, role = controlRole(element) ?? element.localName): Partial<PageNode> {
  const facts: Partial<PageNode> = {
    role,
    ...naming(element),
    value: cleanKeepingLines(fieldValue(element) ?? ""),
    states: statesOf(element),
    range: rangeOf(element, role),
    options: takesValue({ role })
      ? optionLabels(element)
          ?.map((option) => clean(option).trim())
          .filter(Boolean)
      : undefined,
  };
  const box = drawnBoxOf(element);
  if (!box) return facts;
  const { chosen, prompt } = drawnWords(box);
  // Each of several choices stays beside the cross that removes it.
  if (box.querySelector("[class*=remove i]:not([aria-label^=remove i])")) return facts;
  const value = facts.value || clean(chosen.map(({ data }) => data.trim()).join(", "));
  const absorbed = facts.value ? prompt : [...chosen, ...prompt];
  const aliases = prompt.map(({ data }) => clean(data).trim());
  return {
    ...facts,
    value,
    aliases,
    absorbs: absorbed.flatMap(({ parentElement }) => parentElement ?? []),
  };
}

/** The masked words that a node's content shows. */
export const shownWords = (node: PageNode): string => clean(ownWords(node)).trim();

function tooltipOf(element: Element): string | undefined {
  const title =
    element.getAttribute("title") ??
    (element.parentElement?.childElementCount === 1 && element.parentElement.getAttribute("title"));
  return title ? shorten(clean(title), 60) : undefined;
}

/** Weighs the words that a control shows against the name that its markup gives it. */
function nameByWords(node: PageNode, element: Element, words: string): void {
  const { role, name, value } = node;
  const labelled = element.matches(LABELLED);
  if (role === "combobox") {
    const isOwnName = nestedIn(node).length > 0 && words && (!labelled || name.startsWith(words));
    // A label that includes the control itself ends in its value.
    const label = words && name.endsWith(` ${words}`) ? name.slice(0, -words.length - 1) : name;
    Object.assign(node, { value: words, name: isOwnName ? words : label });
  } else if (!labelled) node.name = words || name;
  else if (words.length > 1 && lacks(`${name} ${value}`, words)) node.shows = words;
  else if (words && fold(words) !== fold(name)) node.aliases = [words];
}

export function* control(walk: Walk, visit: Visit, role: string, visible: boolean): Steps {
  const { element, scope, node } = visit;
  const leaf = LEAVES.has(element.localName);
  const holdsMore = !leaf && element.firstElementChild !== null && holdsAny(element, NESTED);
  const inControl = role !== "listbox";
  if (!visible)
    return yield* holdsMore ? walk.inside(visit, { inControl, textHidden: scope.textHidden || inControl }) : [];
  Object.assign(node, controlFacts(element, role), { block: !scope.inline });
  const isItem = role === "treeitem";
  if (isItem) node.level = depthOf(element);
  const hasParts = !leaf && element.firstElementChild !== null;
  const needsWords = isItem || role === "combobox" || element.matches(LABELLED) || node.name.endsWith("…");
  if (!leaf && (holdsMore || needsWords || !inControl || (hasParts && (role === "option" || walk.mode === "rows")))) {
    yield walk.inside(visit, { inControl, arrow: isItem ? arrowOf(element) : undefined });
    const words = inControl && (holdsMore || needsWords) ? shownWords(node) : undefined;
    if (words !== undefined) nameByWords(node, element, walk.whole ? words : shorten(words, 300));
  }
  // A bare number, such as a count beside an icon, says little without its tooltip.
  if (!leaf && /^\d+$/.test(node.name)) node.shows ??= tooltipOf(element);
  if (role === "combobox" && node.value === node.name) node.value = undefined;
  // A list that has no label is known by the prompt that it shows.
  if (element instanceof HTMLSelectElement && !element.selectedIndex && node.nameSource === "markup" && node.value)
    node.aliases = [node.value];
  if (walk.whole || leaf) return;
  if (!WORDS.test(element.textContent)) node.look = lookOf(element);
  node.ticks = /\d/.test(node.name) && ticks(element);
}

/** An editor's text is its value while that is short. A longer one, or one drawn apart from its input, is read like the page. */
export function* editor(walk: Walk, visit: Visit, input = visit.element): Steps {
  const { element, scope, node } = visit;
  if (scope.inline || walk.mode === "index") return yield control(walk, visit, "textbox", true);
  const short =
    isEditor(element) &&
    element.textContent.length <= LONGEST_VALUE &&
    !holdsAny(element, "button,input,iframe,table,[contenteditable=true]");
  Object.assign(node, { role: "textbox", ...naming(input), states: statesOf(input), block: true, multiline: true });
  yield walk.inside(visit, { editing: true, inControl: short || input !== element, entire: short || scope.entire });
  if (!short || walk.mode === "text") return;
  maskText(node);
  const lines = linesOf(node).filter((line) => !nodesOf(line).includes(node));
  // What an empty editor shows is a prompt that its styles draw.
  const isEmpty = !element.textContent.trim() && !element.querySelector("img");
  const value = isEmpty ? "" : lines.map((line) => printLine(line, { bare: true })).join("\n");
  Object.assign(node, { value, multiline: false, alone: true, children: [] });
}

/** A label's words are its control's name. Where the control is hidden behind styling, the label stands in for it. */
export function* label(walk: Walk, visit: Visit, target: HTMLElement): Steps {
  const { element, box, scope, style, node } = visit;
  const drawn =
    standInFor(target) ||
    (target.checkVisibility({ visibilityProperty: true }) && overlaps(target.getBoundingClientRect(), reachable()));
  // A click on a label works a box or opens a picker, but nobody can type into a field that is not there.
  if (!drawn && target.matches(":read-write")) return yield walk.inside(visit, { inControl: true });
  if (!drawn && !scope.textHidden && style.visibility === "visible" && walk.shows(box, scope))
    walk.add(node, element, box, scope, { ...controlFacts(target), block: !scope.inline });
  const namesIt = !target.matches(LABELLED) && element.textContent.replace(/\s+/g, " ").trim().length <= 100;
  const said =
    walk.mode !== "rows" && (namesIt || fold(target.ariaLabel ?? "").trim() === fold(element.textContent).trim());
  yield walk.inside(visit, { textHidden: scope.textHidden || said, inControl: true });
}
