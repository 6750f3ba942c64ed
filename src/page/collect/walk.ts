import type { Box, ReadRequest } from "../../protocol/view.ts";
import { census, liveRole } from "../dom/census.ts";
import { boxOfElement, overlaps } from "../dom/geometry.ts";
import { shownPart } from "../dom/text-range.ts";
import { isFrame, parentOf } from "../dom/tree.ts";
import { affordanceOf } from "../facts/affordance.ts";
import { generatedText, itemNumber } from "../facts/generated.ts";
import {
  flowsDown,
  isClosedMenu,
  isEmptyLine,
  isGutter,
  isLetter,
  isMenuLayer,
  isPopup,
  isReadableWhole,
  regionOf,
  startsLine,
} from "../facts/layout.ts";
import { isSpinner } from "../facts/looks.ts";
import { markingOf } from "../facts/marking.ts";
import { inReadingOrder } from "../facts/order.ts";
import { isUnder, type Panel } from "../facts/panels.ts";
import { controlRole, isEditor } from "../facts/role.ts";
import {
  backdrop,
  clipWithin,
  isOver,
  isPageBox,
  leadingOnScreen,
  legible,
  reachable,
  scrolls,
  surroundingsOf,
} from "../facts/sight.ts";
import { editorSurfaces } from "../facts/surfaces.ts";
import { clickable } from "./clickable.ts";
import { readFold } from "./folds.ts";
import { joinBands, joinRow, type Part } from "./join-lines.ts";
import { link } from "./link.ts";
import type { Reader, Scope, Steps, Visit } from "./scope.ts";
import type { Sieve } from "./sieve.ts";
import { structure } from "./structure.ts";
import { control, editor, frame, label, picture } from "./widgets.ts";
import { type Traits, Writer } from "./writer.ts";

const SKIPPED = new Set([
  "script",
  "style",
  "noscript",
  "template",
  "head",
  "title",
  "desc",
  "defs",
  "datalist",
  "wbr",
]);
const PICTURES = new Set(["img", "canvas", "progress", "meter", "progressbar"]);
const FOOTNOTE = /^\s*(\[\s*[\w ]{1,10}\s*\]|[\d*†‡]{1,3})\s*$/;
/** An inline box up to this height stays in its line, whatever it is made of. */
const BADGE_HEIGHT = 40;

/** A site's header often has no markup that says so, and ends above this. */
const TOP_OF_PAGE = 220;

const STRUCTURAL = "[role],h1,h2,h3,h4,h5,h6,svg,dialog";

const startsWithSpace = (node: Node | null): boolean => node instanceof Text && /^\s/.test(node.data);

interface Options {
  cover?: Element;
  panels?: Panel[];
  sieve?: Sieve;
}

/** One pass over what is drawn, in reading order. */
export class Walk implements Reader {
  readonly out: Writer;
  readonly whole: boolean;
  /** Whether the cover or a panel hid anything. */
  hidSomething = false;
  /** Whether a dialog or an open list was read to its end, though it scrolls. */
  readPopup = false;
  private readonly leading: Set<Element>;
  private readonly surfaces = editorSurfaces();
  private readonly stack: Steps[] = [];
  /** The box of the element that was read last, if that began a line of its own. */
  private lastBlock?: DOMRect;

  constructor(
    readonly request: ReadRequest,
    private readonly screen: Box,
    /** The screen with its margin, or the whole document. */
    private readonly window: Box,
    roots: Element[],
    private readonly options: Options = {},
  ) {
    this.whole = request.mode !== "view" && request.mode !== "index";
    this.out = new Writer(!this.whole);
    this.leading = this.whole ? new Set() : leadingOnScreen(window);
    this.stack.push(this.roots(roots));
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

  private *roots(roots: Element[]): Steps {
    const { window, whole, options } = this;
    for (const block of roots) {
      const { background, clip, mute } = surroundingsOf(block, window);
      const scope = { block, clip, floatClip: clip, background, mute, entire: whole };
      yield this.element(block, { ...scope, behind: Boolean(options.cover), sifting: Boolean(options.sieve) });
      this.out.flush(block);
    }
  }

  /** Where an element lies against what shows. Passing over the others is most of the work on a long page. */
  private place(element: Element, clip: Box): DOMRect | "below" | "elsewhere" {
    const box = boxOfElement(element);
    if (this.whole || box.height <= 0 || this.leading.has(element)) return box;
    if (box.top > clip.bottom) return "below";
    // Content that overflows its box counts, as it does in a body that is only one screen high.
    const above = box.bottom < clip.top && box.top + element.scrollHeight < clip.top;
    return above || box.left > clip.right || box.right < clip.left ? "elsewhere" : box;
  }

  *element(element: Element, outer: Scope, box = boxOfElement(element)): Steps {
    const { out } = this;
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === "none" || (display !== "contents" && !element.checkVisibility())) return;
    if (element.localName === "br") return this.lineBreak(outer, outer.editing);
    if (element.localName === "sup" && element.querySelector("a[href*='#']") && FOOTNOTE.test(element.textContent))
      return;
    const scope = this.enter(element, style, box, outer);
    if (!scope) return;

    const letter = display !== "inline" && isLetter(element, style, box);
    const isBlock = !letter && startsLine(element, display);
    const apart = (margin: "marginLeft" | "marginRight") =>
      !letter && (display === "inline" ? Number.parseFloat(style[margin]) > 2 : display !== "contents");
    if (isBlock) this.lineBreak(outer);
    else if (out.touches && apart("marginLeft")) out.space();
    if (isBlock && !outer.inline) scope.block = element;
    const start = out.lines.length;
    const visit = { element, style, display, box, scope };
    yield* this.content(visit, outer.cursor);
    if (isBlock) this.lineBreak(outer.inline ? outer : scope);
    else if (
      (out.touches && !startsWithSpace(element.nextSibling) && apart("marginRight")) ||
      (letter && !element.textContent.trim())
    )
      out.space();
    if (scope.editing && isBlock && out.lines.length === start && isEmptyLine(element, box))
      this.lineBreak(scope, true);
    if (!outer.inline && !scope.editing && display !== "inline" && this.request.mode !== "index")
      joinRow(this, visit, start);
    this.lastBlock = (isBlock || out.lines.length > start) && box.height > 0 ? box : undefined;
  }

  private enter(element: Element, style: CSSStyleDeclaration, box: Box, outer: Scope): Scope | undefined {
    const scope = { ...outer, background: backdrop(style, outer.background), cursor: style.cursor };
    const { position } = style;
    const { cover, panels } = this.options;
    if (position === "fixed")
      Object.assign(scope, { clip: this.whole ? this.window : this.screen, scroller: undefined, cutTo: undefined });
    else if (position === "absolute") scope.clip = outer.floatClip;
    scope.marking = markingOf(element, style) ?? outer.marking;
    if (isMenuLayer(element, position, box)) scope.layer = element;
    if (scope.editing && isGutter(element)) return undefined;
    if (!this.whole && liveRole(element)) scope.clip = reachable();
    if (position === "fixed" || position === "sticky") scope.pinned = true;
    if (Number(style.opacity) < 0.05) {
      if (isClosedMenu(element, style)) return undefined;
      scope.mute = true;
    }
    if (scope.behind && cover)
      scope.behind = element !== cover && !(position !== "static" && isOver(cover, element, box));
    if (panels?.length) scope.behind = panels.some((panel) => isUnder(panel, element, box));
    if (this.whole) return scope;
    scope.region ??= regionOf(element);
    if (
      !scope.entire &&
      !scope.behind &&
      isPopup(element, cover) &&
      overlaps(box, scope.clip) &&
      overlaps(box, this.screen)
    )
      Object.assign(scope, {
        entire: true,
        region: undefined,
        clip: { ...scope.clip, top: box.top, bottom: Math.max(box.bottom, box.top + element.scrollHeight) },
      });
    return scope;
  }

  /** With `blank`, a line that has no words is kept as an empty one. */
  lineBreak(scope: Scope, blank = false): void {
    if (scope.inline) this.out.space();
    else if (!this.out.flush(scope.block) && blank && !scope.mute && !scope.behind && this.out.lines.length)
      this.out.line(scope.block, "", { kind: "text", alone: true, margin: this.out.lines.at(-1)?.margin });
  }

  traits(box: Box, { pinned, region, scroller, layer, cutTo }: Scope): Traits {
    const margin = (!this.whole && !overlaps(box, this.screen)) || undefined;
    const hidden = cutTo && !overlaps(box, cutTo) ? "clipped" : undefined;
    const atTop = !this.whole && !scroller && box.bottom + scrollY < TOP_OF_PAGE;
    return { pinned, region: region ?? (atTop ? "top" : undefined), scroller, layer, margin, hidden };
  }

  shows(box: Box, scope: Scope): boolean {
    if (!overlaps(box, scope.clip)) return false;
    if (scope.behind) this.hidSomething = true;
    return !scope.behind;
  }

  own(...[{ element, box, scope }, text, extras, named]: Parameters<Reader["own"]>): void {
    const { out } = this;
    if (named) out.named.push({ element, ...named });
    if (scope.inline && this.request.mode !== "index") {
      out.space();
      out.piece(text, this.traits(box, scope));
      out.space();
    } else {
      if (out.pending) this.lineBreak(scope);
      out.line(element, text, { kind: "text", ...extras, ...this.traits(box, scope) });
    }
  }

  private *content(visit: Visit, outerCursor?: string): Steps {
    const { element, style, display, scope } = visit;
    const input = this.surfaces.get(element);
    const role = controlRole(element) ?? (input && "textbox");
    if (role && !visit.box.height) visit.box = element.firstElementChild?.getBoundingClientRect() ?? visit.box;
    const visible = () => style.visibility === "visible" && this.shows(visit.box, scope);

    if (scope.ownWords && (role || /^(group|menu|tree)$/.test(element.role ?? ""))) return;
    if (isFrame(element)) return void (!scope.mute && !scope.ownWords && visible() && frame(this, visit));
    if (element instanceof HTMLLabelElement && element.control && controlRole(element.control) && !scope.inControl)
      return yield* label(this, visit, element.control);
    if (role === "link") return yield* visible() ? link(this, visit) : this.inside(visit);
    if (role && scope.editing && scope.inControl && role === "textbox") return;
    if (role === "textbox" && (input || isEditor(element)) && visible()) return yield* editor(this, visit, input);
    if (role) {
      const shown = visible();
      yield* control(this, visit, role, shown);
      if (shown && this.whole && !scope.inline && this.request.mode !== "target") readFold(this, visit);
      return;
    }
    if (
      (PICTURES.has(element.localName) || PICTURES.has(element.role ?? "")) &&
      !scope.mute &&
      visible() &&
      picture(this, visit)
    )
      return;
    if (!element.firstChild && !scope.inControl && !scope.mute && isSpinner(element) && visible())
      return this.out.text(" (loading) ", this.traits(visit.box, scope));
    const badge =
      display.startsWith("inline-") && visit.box.height <= BADGE_HEIGHT && !element.querySelector("[role=menu],ul,li");
    const rest = () =>
      scope.inline || (display === "inline" && !element.matches(STRUCTURAL))
        ? this.inside(visit)
        : badge && !liveRole(element) && !element.matches("h1,h2,h3,h4")
          ? this.inside(visit, { inline: true })
          : structure(this, visit, this.readsThrough(visit));
    const cursor = scope.cursor === outerCursor ? undefined : scope.cursor;
    const kind = !scope.inControl && !scope.editing && affordanceOf(element, cursor);
    yield* kind && visible() ? clickable(this, visit, kind, rest) : rest();
  }

  private readsThrough({ element, scope }: Visit): boolean {
    if (this.whole || !scope.entire) return this.whole;
    const through = isReadableWhole(element);
    if (through && element.scrollHeight > element.clientHeight + 4) this.readPopup = true;
    return through;
  }

  /** What an element's children inherit from it. */
  private scopeWithin(visit: Visit, changes?: Partial<Scope>): Scope {
    const { element, style, box, display } = visit;
    const scope = { ...visit.scope, ...changes };
    if (display === "inline" && style.position === "static" && style.clipPath === "none") return scope;
    const overflows = style.overflow !== "visible";
    scope.clip = clipWithin(element, style, box, scope.clip, overflows && this.readsThrough({ ...visit, scope }));
    if (overflows && !isPageBox(element)) {
      const { x, y } = scrolls(element, style);
      if (y) scope.scroller = element;
      if (x || y) scope.cutTo = (y ? style.overflowY : style.overflowX) === "hidden" ? box : undefined;
    }
    if (style.position !== "static" || style.transform !== "none") scope.floatClip = scope.clip;
    if (scope.mute && scope.inControl && /^(group|menu|listbox)$/.test(element.role ?? "") && style.opacity === "1")
      Object.assign(scope, { mute: !element.checkVisibility({ opacityProperty: true }), inControl: false });
    return scope;
  }

  *inside(visit: Visit, changes?: Partial<Scope>): Steps {
    const { element, style, display, box } = visit;
    const { out } = this;
    const scope = this.scopeWithin(visit, changes);
    const folded =
      (display !== "inline" && style.contentVisibility === "hidden") ||
      (element instanceof HTMLDetailsElement && !element.open);
    const says = !scope.mute && !folded;
    const [before, after] = says ? generatedText(element, scope.background) : [];
    const drawn = (text?: string) =>
      text &&
      this.shows(box.height ? box : (parentOf(element) ?? element).getBoundingClientRect(), scope) &&
      out.text(text, this.traits(box, scope), { element });
    if (says && element.localName === "li" && !scope.editing && style.visibility === "visible")
      drawn(itemNumber(element, style));
    drawn(before);

    const start = out.lines.length;
    const parts: Part[] = [];
    const siblings = scope.sifting ? element.childElementCount : 0;
    const limit = this.request.limit ?? Number.POSITIVE_INFINITY;
    let readable: boolean | undefined;
    let ended: boolean | undefined;
    for (const child of inReadingOrder(element, style, display)) {
      if (out.characters > limit) break;
      if (child instanceof Text) {
        if (!says || ended) continue;
        if (!child.data.trim() && style.whiteSpaceCollapse === "collapse" && !scope.editing) out.space();
        else if ((readable ??= legible(element, style, scope.background))) this.text(child, style, scope);
      } else if (child instanceof Element && !SKIPPED.has(child.localName) && child !== census.ours) {
        if (ended && !this.leading.has(child)) continue;
        const verdict = scope.sifting
          ? this.options.sieve?.judge(child, siblings, display === "grid" ? style : undefined)
          : "read";
        const place = verdict === "skip" ? "elsewhere" : this.place(child, scope.clip);
        if (place === "below") ended ??= flowsDown(visit, child);
        if (typeof place === "string") continue;
        const from = out.lines.length + Number(out.pending);
        this.lastBlock = undefined;
        yield this.element(child, verdict === "read" && scope.sifting ? { ...scope, sifting: false } : scope, place);
        if (this.lastBlock && !census.floating.has(child))
          parts.push({ start: Math.min(from, out.lines.length), box: this.lastBlock });
      }
    }
    drawn(after);
    if (scope.inline || scope.editing || this.request.mode === "index" || !this.setsSideBySide(element, display, parts))
      return;
    out.flush(scope.block);
    joinBands(this, visit, start, parts);
  }

  /** Controls in running text keep a line each, so only boxes that a layout has put side by side are joined. */
  private setsSideBySide(element: Element, display: string, parts: Part[]): boolean {
    if (!parts.length || /^(inline|contents)$/.test(display)) return false;
    if (/flex|grid|table-row/.test(display)) return true;
    return (
      parts.length > 1 &&
      element !== document.body &&
      getComputedStyle(element.firstElementChild ?? element).float !== "none"
    );
  }

  private text(node: Text, style: CSSStyleDeclaration, scope: Scope): void {
    const { out } = this;
    const collapse = style.whiteSpaceCollapse;
    const element = parentOf(node) ?? scope.block;
    const { text, box, start } = shownPart(node, scope.clip, collapse !== "collapse" && !this.whole);
    const blank = !text.trim();
    if (!blank && !this.shows(box, scope)) return;
    const traits = this.traits(box, scope);
    // Editors indent with no-break spaces, where the spaces of the source still collapse.
    const indented =
      collapse === "collapse" && text.includes("\u00a0") && (scope.editing || text.startsWith("\u00a0\u00a0"));
    const marks = scope.inControl || scope.editing ? undefined : scope.marking;
    if (collapse === "collapse" && !indented) return out.text(text, traits, { element, node, offset: 0 }, marks);
    let offset = start;
    for (const part of indented ? [text.replace(/[ \t\n]+/g, " ")] : text.split("\n")) {
      if (offset > start) this.lineBreak(scope, box.bottom >= scope.clip.top && box.top <= scope.clip.bottom);
      if (collapse === "preserve-breaks" || (scope.inControl && !scope.editing))
        out.text(part, traits, { element, node, offset }, marks);
      else out.preformatted(part, traits, { element, node, offset }, marks);
      offset += part.length + 1;
    }
  }
}
