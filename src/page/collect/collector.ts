import type { Box } from "../../protocol/view.ts";
import { isControl, isField, type PageNode } from "../../view/node.ts";
import { distil, type Pass } from "../../view/passes/index.ts";
import { census } from "../dom/census.ts";
import { Hosts } from "../dom/closed-roots.ts";
import { boxOfElement, overlaps } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { holds, parentOf } from "../dom/tree.ts";
import { generatedText, itemNumber } from "../facts/generated.ts";
import { Grids } from "../facts/grid.ts";
import { flowsDown, HEADINGS, isEmptyLine, isLetter, levelOf, setsSideBySide, startsLine } from "../facts/layout.ts";
import { inReadingOrder } from "../facts/order.ts";
import { fieldFacts, recordFacts } from "../facts/record.ts";
import { leadingOnScreen, legible, type Surroundings, surroundingsIn } from "../facts/sight.ts";
import { rowStates } from "../facts/state.ts";
import { editorSurfaces } from "../facts/surfaces.ts";
import { content } from "./content.ts";
import { enter, type Frame, scopeWithin } from "./inherit.ts";
import type { Prefilter } from "./prefilter.ts";
import type { Recall } from "./recall.ts";
import type { Mode, Scope, Steps, Visit, Walk } from "./scope.ts";
import { addText, addWords, maskText } from "./text.ts";

const SKIPPED = new Set("script style noscript template head title desc defs datalist wbr".split(" "));
const FOOTNOTE = /^\s*(\[\s*[\w ]{1,10}\s*\]|[\d*†‡]{1,3})\s*$/;
/** A site's header often has no markup that says so, and ends above this. */
const TOP_OF_PAGE = 220;
/** Plain elements that lie deeper get no nodes, so that whatever reads the tree can recurse. */
const DEEPEST = 150;
/** Scopes that all have the same fields are copied many times faster. */
const UNSET = {
  cutTo: undefined,
  cursor: undefined,
  marking: undefined,
  inline: false,
  inControl: false,
  editing: false,
  arrow: undefined,
};

export interface Options extends Omit<Frame, "whole" | "mode"> {
  prefilter?: Prefilter;
  recall?: Recall;
  /** The number of characters after which to stop. */
  limit?: number;
  /** A heading whose section is wanted. Before it only headings are read, and nothing after the next of its rank. */
  from?: Element;
}

const mayHead = (node: Node, heading?: Element): boolean =>
  node instanceof Element &&
  (node.matches(HEADINGS) || node.querySelector(HEADINGS) !== null || holds(node, heading ?? null));

/** One pass over what is drawn, in reading order, which makes a tree of nodes. */
export class Collector implements Walk {
  readonly whole: boolean;
  readonly grids = new Grids();
  readonly hosts = new Hosts();
  /** Whether the cover or a panel hid anything. */
  hidSomething = false;
  private root!: PageNode;
  private readonly surroundings = new Map<Element, Surroundings>();
  private readonly frame: Frame;
  private readonly leading: Set<Element>;
  private readonly surfaces = editorSurfaces();
  private readonly stack: Steps[] = [];
  private characters = 0;
  private section?: "ahead" | "within" | "behind";

  constructor(
    readonly mode: Mode,
    roots: Element[],
    private readonly options: Options,
  ) {
    this.whole = mode !== "view" && mode !== "index";
    this.frame = { ...options, mode, whole: this.whole };
    this.leading = this.whole ? new Set() : leadingOnScreen(options.window);
    this.section = options.from && "ahead";
    this.begin(roots);
  }

  /** Starts a new tree, which shares what is known of the tables and the boxes around it. */
  begin(roots: Element[]): this {
    const id = this.mode === "rows" ? 0 : idOf(roots[0] ?? document.documentElement);
    this.root = { id, role: "generic", name: "", children: [], box: this.options.screen };
    this.characters = 0;
    this.stack.push(this.roots(roots));
    return this;
  }

  /** Whether a dialog or an open list was read to its end, though it scrolls. */
  get readPopup(): boolean {
    return this.frame.readPopup ?? false;
  }

  /** Whether the limit has stopped it. */
  get wasCut(): boolean {
    return this.characters > (this.options.limit ?? Number.POSITIVE_INFINITY) && this.section !== "behind";
  }

  /** Goes on for about `ms`. Returns whether the walk has ended. */
  run(ms = Number.POSITIVE_INFINITY): boolean {
    const { stack } = this;
    const deadline = performance.now() + ms;
    for (let count = 1; stack.length; count++) {
      const next = stack.at(-1)?.next();
      if (!next || next.done) stack.pop();
      else stack.push(next.value);
      if (count % 256 === 0 && performance.now() > deadline) return false;
    }
    return true;
  }

  /** Ends the walk, and gives its tree, masked and distilled. */
  tree(passes?: Pass[]): PageNode {
    this.run();
    maskText(this.root);
    return distil(this.root, passes);
  }

  private *roots(roots: Element[]): Steps {
    const { window, cover, prefilter, unfaded } = this.options;
    const isData = this.mode === "rows";
    for (const root of roots) {
      const around = surroundingsIn(parentOf(root), window, this.surroundings);
      const box = boxOfElement(root);
      // A list may keep rows where only its own script can scroll to.
      const clip = isData ? { ...window, top: -1e9, left: box.left - 3000 } : around.clip;
      const scope: Scope = {
        ...UNSET,
        depth: 0,
        clip,
        floatClip: isData ? clip : around.floatClip,
        background: around.background,
        textHidden: around.textHidden && !unfaded,
        place: { covered: cover !== undefined },
        entire: this.whole,
        filtering: Boolean(prefilter),
      };
      yield this.element(root, scope, this.root, box);
    }
  }

  shows(box: Box, { clip, place }: Scope): boolean {
    if (!overlaps(box, clip)) return false;
    const hidden = place.covered === true && !this.whole;
    this.hidSomething ||= hidden;
    return !hidden;
  }

  add(parent: PageNode, element: Element, box: Box, scope: Scope, facts: Partial<PageNode>): PageNode {
    let { place } = scope;
    if (scope.cutTo && !overlaps(box, scope.cutTo)) place = { ...place, hidden: "clipped" };
    if (!this.whole && !overlaps(box, this.options.screen)) place = { ...place, margin: true };
    if (!this.whole && !place.region && !place.pane && box.bottom + scrollY < TOP_OF_PAGE)
      place = { ...place, region: "top" };
    // A number for each part of 100,000 rows would keep the garbage collector busier than the walk.
    const id = this.mode === "rows" ? 0 : idOf(element);
    const node: PageNode = {
      id,
      source: element,
      role: "generic",
      name: "",
      children: [],
      box,
      place,
      parent,
      ...facts,
    };
    parent.children.push(node);
    this.characters += node.name.trim().length;
    return node;
  }

  /** Where an element lies against what shows. Passing over the others is most of the work on a long page. */
  private place(element: Element, clip: Box): DOMRect | "below" | "elsewhere" {
    const box = boxOfElement(element);
    if (this.whole || box.height <= 0 || this.leading.has(element)) return box;
    if (box.top > clip.bottom) return "below";
    // Content that overflows its box counts, as it does in a body that is only one screen high.
    const above = box.bottom < clip.top && box.top + element.scrollHeight < clip.top;
    const overflow = () => Math.max(0, element.scrollWidth - box.width);
    const gap = Math.max(box.left - clip.right, clip.left - box.right);
    return above || (gap > 0 && gap > overflow()) ? "elsewhere" : box;
  }

  element(element: Element, outer: Scope, parent: PageNode, box = boxOfElement(element)): Steps {
    const { recall } = this.options;
    const steps = this.read(element, outer, parent, box);
    return recall ? this.recalled(recall, steps, { element, scope: outer, node: parent, box }) : steps;
  }

  /** What shows in a popup, under one, or near a panel depends on other elements than its own. */
  private *recalled(
    recall: Recall,
    steps: Steps,
    { element, scope, node: parent, box }: Omit<Visit, "style" | "display">,
  ): Steps {
    const { inline, inControl, editing, entire, place } = scope;
    const isApart =
      !(inline || inControl || editing || entire || place.covered || this.leading.has(element)) &&
      !this.options.panels?.some((panel) => overlaps(panel.box, box));
    if (isApart && recall.takeOver(element, scope, parent)) return;
    const [mark, count] = [recall.mark, parent.children.length];
    yield* steps;
    recall.met(element, getComputedStyle(element), box);
    const node = parent.children.length === count + 1 ? parent.children[count] : undefined;
    if (node?.source === element && isControl(node) && !isField(node) && !node.children.length)
      recall.metPartsOf(element);
    if (node && isApart) recall.keep(element, scope, node, mark);
  }

  private *read(element: Element, outer: Scope, parent: PageNode, box: DOMRect): Steps {
    const { from } = this.options;
    if (element === from) this.section = "within";
    const style = getComputedStyle(element);
    const { display } = style;
    const tag = element.localName;
    if (display === "none" || (display !== "contents" && !element.checkVisibility())) return;
    if (tag === "br") return this.lineBreak(parent, element, box, outer);
    if (tag === "sup" && element.querySelector("a[href*='#']") && FOOTNOTE.test(element.textContent)) return;
    const scope = enter(this.frame, element, style, box, outer);
    if (!scope) return;

    const letter = display !== "inline" && /^(span|div|i|b)$/.test(tag) && isLetter(element, style, box);
    const breaks = !letter && startsLine(element, display);
    const apart = (margin: "marginLeft" | "marginRight") =>
      !letter && (display === "inline" ? Number.parseFloat(style[margin]) > 2 : display !== "contents");
    const node = this.add(parent, element, box, scope, {
      tag,
      block: breaks && !outer.inline,
      spaceBefore: breaks || apart("marginLeft"),
      spaceAfter: breaks || apart("marginRight") || (letter && !element.textContent.trim()),
      floating: census.floating.has(element),
    });
    if (this.mode === "rows" && outer.depth && !outer.inline) node.field = fieldFacts(element);
    yield* content(this, { element, style, display, box, scope, node }, this.surfaces.get(element), outer.cursor);
    if (this.section === "within" && element !== from && node.role === "heading" && levelOf(element) <= levelOf(from))
      this.section = "behind";
    if (node.nameSource && !node.children.length) this.characters += node.name.length;

    if (scope.editing && breaks && !node.children.length && isEmptyLine(element, box))
      this.lineBreak(node, element, box, scope);
    if (!outer.inline && !scope.editing && display !== "inline" && (node.children.length || node.name)) {
      node.record = recordFacts(element, box);
      if (node.record && !outer.inControl && (node.role === "generic" || node.role === "row"))
        node.states = rowStates(element);
    }
    if (this.mode !== "rows") this.hosts.consider(element, style);
    if (scope.depth > DEEPEST && node.role === "generic" && parent.children.at(-1) === node) {
      parent.children.pop();
      for (const child of node.children)
        parent.children.push(Object.assign(child, { parent, block: child.block || node.block }));
    }
  }

  private lineBreak(parent: PageNode, element: Element, box: Box, scope: Scope): void {
    const verbatim = scope.editing && !scope.textHidden && !scope.place.covered;
    this.add(parent, element, box, scope, scope.inline ? { role: "text", name: " " } : { role: "break", verbatim });
  }

  *inside(visit: Visit, changes?: Partial<Scope>): Steps {
    const { element, style, display, node } = visit;
    const { prefilter, limit = Number.POSITIVE_INFINITY } = this.options;
    const scope = scopeWithin(this.frame, visit, changes);
    const folded =
      (display !== "inline" && style.contentVisibility === "hidden") ||
      (element instanceof HTMLDetailsElement && !element.open);
    const says = !scope.textHidden && !folded;
    const [before, after] = says ? generatedText(element, scope.background) : [];
    if (says && element.localName === "li" && !scope.editing && this.mode !== "rows" && style.visibility === "visible")
      addWords(this, visit, scope, itemNumber(element, style));
    addWords(this, visit, scope, before);

    const siblings = scope.filtering ? element.childElementCount : 0;
    let readable: boolean | undefined;
    let ended: boolean | undefined;
    for (const child of inReadingOrder(element, style, display)) {
      if (this.characters > limit || this.section === "behind") break;
      if (this.section === "ahead" && !mayHead(child, this.options.from)) continue;
      if (child instanceof Text) {
        if (!says || ended) continue;
        const last = node.children.at(-1);
        if (child.data.trim() || style.whiteSpaceCollapse !== "collapse" || scope.editing) {
          if ((readable ??= legible(element, style, scope.background))) addText(this, visit, scope, child);
        } else if (last) last.spaceAfter = true;
        else node.spaceBefore = true;
      } else if (child instanceof Element && !SKIPPED.has(child.localName) && child !== census.ours) {
        if (ended && !this.leading.has(child)) continue;
        const verdict = scope.filtering
          ? prefilter?.judge(child, siblings, display === "grid" ? style : undefined)
          : "read";
        const place = verdict === "skip" ? "elsewhere" : this.place(child, scope.clip);
        if (place === "below") ended ??= flowsDown(style, child);
        if (typeof place === "string") {
          this.options.recall?.met(child);
          // Past the end of the screen, only what leads to something that floats can still show.
          if (ended && ![...this.leading].some((one) => parentOf(one) === element)) break;
          continue;
        }
        yield this.element(
          child,
          verdict === "read" && scope.filtering ? { ...scope, filtering: false } : scope,
          node,
          place,
        );
      }
    }
    addWords(this, visit, scope, after);
    if (!scope.inline && !scope.editing && node.children.length) node.sideBySide = setsSideBySide(element, display);
  }
}
