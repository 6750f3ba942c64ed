import { demote, isControl, isField, isWrapper, nestedIn, nodesIn, ownWords, type PageNode, remove } from "../node.ts";
import { plain, WORDS } from "../words.ts";

/** A wrapper up to this height is the padding around its buttons. */
const PADDING_HEIGHT = 64;

/** A dropdown that draws its choice beside its input has it as its value. */
export function dropAbsorbedWords(nodes: PageNode[]): void {
  const absorbed = new Set(nodes.flatMap(({ absorbs }) => absorbs ?? []));
  if (absorbed.size) remove(nodes.filter(({ role, source }) => role === "text" && source && absorbed.has(source)));
}

/** A menu item and the one link or button that fills it are one control. The inner one takes the click. */
export function mergeNestedTwins(nodes: PageNode[]): void {
  for (const outer of nodes) {
    if (!outer.children.length || !isControl(outer) || isWrapper(outer) || isField(outer)) continue;
    const [inner, ...others] = nestedIn(outer);
    if (!inner || !isControl(inner) || isField(inner) || WORDS.test(ownWords(outer))) continue;
    if (others.some(isControl) || (outer.nameSource === "label" && plain(outer.name) !== plain(inner.name))) continue;
    const states = [...new Set([...(outer.states ?? []), ...(inner.states ?? [])])];
    const role = outer.role === "link" && inner.role === "button" ? inner.role : outer.role;
    Object.assign(inner, { role, states, level: outer.level, href: inner.href ?? outer.href });
    demote(outer);
  }
}

/** Something clickable that has no words of its own adds nothing to the controls in it, and a click on its edge would do nothing. */
export function dropMereWrappers(nodes: PageNode[]): void {
  for (const node of nodes) {
    if (node.role !== "clickable" || !isWrapper(node) || node.children[0]?.role === "row") continue;
    if (node.states?.some((state) => /^(expanded|collapsed|selected)$/.test(state))) continue;
    const inside = nodesIn(node, (one) => !isControl(one)).slice(1);
    const inner = inside.filter(isControl);
    if (!inner.length || inside.some(({ role, name }) => role === "text" && WORDS.test(name))) continue;
    const isCard = inner.length <= 3 && inner.some(({ role }) => role === "link") && node.tag !== "g";
    if (node.box.bottom - node.box.top <= PADDING_HEIGHT || !isCard) demote(node);
  }
}
