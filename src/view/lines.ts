import { joinBands, joinRecord, type Part } from "./join.ts";
import { type Item, isWritten, type TextLine } from "./line.ts";
import { isArea, isControl, isWords, isWrapper, nestedIn, nodesIn, type PageNode, speaksForContent } from "./node.ts";

/** Breaks a tree into lines, as a person would read them out. */
class LineBreaker {
  readonly lines: TextLine[] = [];
  private items: Item[] = [];
  private spaced = false;
  private editing = false;

  /** `block` is the node that running words belong to. */
  visit(node: PageNode, block: PageNode): void {
    if (isWords(node)) return this.words(node);
    if (node.role === "break") return this.lineBreak(node, block);
    if (node.block) this.end(block);
    else this.spaced ||= Boolean(node.spaceBefore);
    const start = this.lines.length;
    this.content(node, node.block ? node : block);
    if (node.block) this.end(node);
    else this.spaced ||= Boolean(node.spaceAfter);
    if (this.editing) return;
    if (node.record) joinRecord(this.lines, node, start);
    if (!isControl(node) && node.states?.length) this.lines[start]?.items.push(node);
  }

  /** Ends the current line. Returns whether it said anything. */
  end(node: PageNode, extras?: Partial<TextLine>): boolean {
    const { items } = this;
    [this.items, this.spaced] = [[], false];
    while (items.length && !isWritten(items.at(-1))) items.pop();
    const written = items.filter(isWritten);
    const [first] = written;
    if (!first) return false;
    const place = (written.find(({ place }) => !place?.margin) ?? first).place;
    const [lead] = items;
    const indented = typeof lead === "object" && lead.verbatim && /^\s/.test(lead.name);
    const control = node === first && isControl(node);
    this.lines.push({ node, items, place, control, alone: this.editing || indented || node.alone, ...extras });
    return true;
  }

  private add(item: Item): void {
    const last = this.items.at(-1);
    if (this.spaced && last && !(typeof last === "string" && last.endsWith(" "))) this.items.push(" ");
    this.items.push(item);
    this.spaced = false;
  }

  private apart(item: Item): void {
    this.spaced = true;
    this.add(item);
    this.spaced = true;
  }

  private words(node: PageNode): void {
    const { name, role, verbatim, marking } = node;
    if (role !== "text" || (marking === "struck" && !verbatim && name.trim())) return this.apart(node);
    if (verbatim) return void (name && this.add(node));
    this.spaced ||= name.startsWith(" ");
    if (name.trim()) this.add(node);
    this.spaced ||= name.endsWith(" ") || Boolean(node.spaceAfter);
  }

  private lineBreak(node: PageNode, block: PageNode): void {
    const last = this.lines.at(-1);
    if (!this.end(block) && node.verbatim && last)
      this.lines.push({ node: block, items: [], alone: true, place: last.place });
  }

  private content(node: PageNode, block: PageNode): void {
    const { role } = node;
    if (role === "row") return this.tableRow(node);
    if (role === "heading") return this.heading(node);
    if (role === "alert" || role === "status") return this.announcement(node, block);
    if (isWrapper(node)) return this.wrapper(node, block);
    if (speaksForContent(node)) return this.control(node, block);
    if (!isArea(node) && !isControl(node) && role !== "frame") return this.children(node, block);
    if (isControl(node) && !node.block) this.apart(node);
    else {
      this.end(block);
      this.add(node);
      this.end(node, { alone: true });
    }
    if (node.multiline) this.editor(node);
    else this.children(node, block);
  }

  private children(node: PageNode, block: PageNode): void {
    const start = this.lines.length;
    const parts: Part[] = [];
    for (const child of node.children) {
      const from = this.lines.length + Number(this.items.some(isWritten));
      const before = this.lines.length;
      this.visit(child, block);
      const drawn = child.box.bottom > child.box.top && !child.floating;
      if (node.sideBySide && drawn && (child.block || this.lines.length > before))
        parts.push({ start: Math.min(from, this.lines.length), box: child.box });
    }
    if (!parts.length || this.editing) return;
    this.end(block);
    joinBands(this.lines, node, start, parts);
  }

  /** A link stays in its sentence, as closely as it is drawn there. */
  private control(node: PageNode, block: PageNode): void {
    if (node.role === "link" && node.nameSource === "content") this.add(node);
    else this.apart(node);
    for (const inner of nestedIn(node)) this.visit(inner, block);
  }

  private editor(node: PageNode): void {
    const [outer, start] = [this.editing, this.lines.length];
    this.editing = true;
    this.children(node, node);
    this.end(node);
    this.editing = outer;
    while (this.lines.length > start && !this.lines.at(-1)?.items.length) this.lines.pop();
  }

  private tableRow(row: PageNode): void {
    for (const cell of row.children) {
      this.apart("|");
      this.visit(cell, row);
      for (let more = (cell.column?.[1] ?? 1) - 1; more > 0; more--) this.apart("|");
    }
    this.end(row, { alone: true, depth: row.level });
  }

  private heading(node: PageNode): void {
    const level = node.level ?? 2;
    this.add(`${"#".repeat(Math.min(level, 6))} `);
    this.children(node, node);
    // A heading that is all one button has no section of its own to read.
    const [only, another] = this.items.filter(isWritten);
    if (only && (another || !isControl(only) || only.role === "link")) this.apart(node);
    this.end(node, { level, control: false });
  }

  private announcement(node: PageNode, block: PageNode): void {
    this.end(block);
    const start = this.lines.length;
    this.children(node, node);
    this.end(node);
    const first = this.lines[start];
    first?.items.unshift(`${node.role}: `);
    if (first) first.live = true;
  }

  /** What can be clicked as a whole starts the first line of its content. */
  private wrapper(node: PageNode, block: PageNode): void {
    if (!node.block) {
      this.apart(node);
      return this.children(node, block);
    }
    const start = this.lines.length;
    this.children(node, node);
    this.end(node);
    const [first, second] = this.lines.slice(start, start + 2);
    if (first && first.node.role !== "frame" && !(second && (first.alone || first.level)))
      Object.assign(first, { node, control: true, items: [node, " ", ...first.items] });
    else this.lines.splice(start, 0, { node, items: [node], control: true, place: node.place });
  }
}

export function linesOf(root: PageNode): TextLine[] {
  const breaker = new LineBreaker();
  breaker.visit(root, root);
  breaker.end(root);
  return breaker.lines;
}

/** Every control and frame, each on a line of its own. */
export const indexOf = (root: PageNode): TextLine[] =>
  nodesIn(root)
    .filter((node) => isControl(node) || node.role === "frame")
    .map((node) => ({ node, items: [node], place: node.place, control: true }));
