import { child, children, OfficeFile, valueIn, type Xml } from "./office.ts";
import { type Sections, tableRow } from "./protocol.ts";
import { shifted } from "./raised.ts";
import { Numbering } from "./word-numbering.ts";
import { isOn, property, Styles } from "./word-styles.ts";

const SIGNS: Record<string, string> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
/** Properties, what a tracked change has removed, and the copy of a drawing for older programs. */
const UNSHOWN = /Pr$|^(del|moveFrom|Fallback|rt)$/;
/** The boxes and ticks of the Wingdings font, by the low byte of their codes. */
const WINGDINGS: Record<string, string> = {
  A8: "[ ]",
  "6F": "[ ]",
  FE: "[x]",
  FD: "[x]",
  "78": "[x]",
  FC: "✓",
  FB: "✗",
};

/** The elements of a name below `parent`, also inside content controls, and none inside another of them. */
const within = (parent: Xml, name: string): Xml[] =>
  parent.children.flatMap((one) => (one.name === name ? one : UNSHOWN.test(one.name) ? [] : within(one, name)));
const count = (value?: string): number => Math.min(Number(value) || 0, 1000);

/** Turns a document's elements into the text that Word shows for them. */
class Writer {
  hiddenCharacters = 0;
  hasPictures = false;
  /** The height of the word that the paragraph ends with so far, in half points. */
  private baseline?: number;
  /** The footnotes and endnotes that have been referred to, in order. */
  readonly notes: Array<{ kind: string; id?: string }> = [];

  constructor(
    private readonly styles: Styles,
    private readonly numbering: Numbering,
  ) {}

  inside(parent: Xml | undefined, styles: Xml[] = []): string {
    return parent?.children.map((element) => this.textOf(element, styles)).join("") ?? "";
  }

  private textOf(element: Xml, styles: Xml[]): string {
    const { name, attributes } = element;
    const part = (wanted: string) => this.inside(child(element, wanted), styles);
    if (name === "t") return element.text;
    if (name === "r") return this.run(element, styles);
    if (name === "p") return this.paragraph(element);
    if (name === "tbl") return this.table(element);
    if (name === "txbxContent") return `\n${this.inside(element)}`;
    if (name === "checkBox") return isOn(child(element, "checked") ?? child(element, "default")) ? "[x]" : "[ ]";
    if (name === "ddList")
      return children(element, "listEntry")[count(valueIn(element, "result"))]?.attributes.val ?? "";
    if (name === "sym")
      return (attributes.font === "Wingdings" && WINGDINGS[attributes.char?.slice(-2).toUpperCase() ?? ""]) || "";
    if (name === "footnoteReference" || name === "endnoteReference")
      return `[${this.notes.push({ kind: name.replace("Reference", ""), id: attributes.id })}]`;
    if (name === "f") return `(${part("num")})/(${part("den")})`;
    if (name === "rad") return `${shifted(part("deg"), "superscript")}√(${part("e")})`;
    if (name === "sup" || name === "sub")
      return shifted(this.inside(element, styles), name === "sup" ? "superscript" : "subscript");
    if (name === "blip" || name === "imagedata") this.hasPictures = true;
    return UNSHOWN.test(name) ? "" : Object.hasOwn(SIGNS, name) ? (SIGNS[name] ?? "") : this.inside(element, styles);
  }

  private run(run: Xml, styles: Xml[]): string {
    const sources = this.styles.ofRun(run, styles);
    const has = (name: string) => isOn(property(sources, name));
    if (has("vanish")) {
      for (const { text } of within(run, "t")) this.hiddenCharacters += text.length;
      return "";
    }
    const text = this.inside(run, styles);
    if (!child(run, "t")) return text;
    const position = this.positionOf(text, Number(property(sources, "position")?.attributes.val) || 0);
    const alignment = property(sources, "vertAlign")?.attributes.val ?? position;
    const shown = shifted(has("caps") ? text.toUpperCase() : text, alignment);
    return has("strike") || has("dstrike") ? `~~${shown}~~` : shown;
  }

  /** Some programs raise an exponent by a distance. It then follows a word directly, whose baseline it leaves. */
  private positionOf(text: string, height: number): string | undefined {
    const rise = text.length <= 4 && /^\S/.test(text) ? height - (this.baseline ?? height) : 0;
    if (Math.abs(rise) >= 2) return rise > 0 ? "superscript" : "subscript";
    this.baseline = /\S$/.test(text) ? height : undefined;
    return undefined;
  }

  private paragraph(paragraph: Xml): string {
    this.baseline = undefined;
    const styles = this.styles.ofParagraph(paragraph);
    const text = this.inside(paragraph, styles).replaceAll("~~~~", "");
    // A paragraph whose own mark is hidden or deleted runs on into the next, and takes no number.
    const mark = this.styles.ofRun(child(paragraph, "pPr"), styles);
    if (!text && (isOn(property(mark, "vanish")) || child(mark[0], "del") || child(mark[0], "moveFrom"))) return "";
    const { label = "", depth = 0 } = this.numbering.next(paragraph, styles) ?? {};
    const style = valueIn(styles[0], "name") ?? valueIn(child(paragraph, "pPr"), "pStyle") ?? "";
    const rank = Number(/^heading ?([1-6])$/i.exec(style)?.[1] ?? 0);
    const start = rank ? `${"#".repeat(rank)} ` : "  ".repeat(depth);
    return text.trim() || /\w/.test(label) ? `${start}${label && `${label} `}${text}\n` : "";
  }

  /** A merged cell's text stands in each of its rows, and in the first of its columns. */
  private table(table: Xml): string {
    let above: string[] = [];
    const lines = within(table, "tr").map((row) => {
      const properties = child(row, "trPr");
      if (child(properties, "del")) return "";
      const cells: string[] = Array(count(valueIn(properties, "gridBefore"))).fill("");
      for (const cell of within(row, "tc")) {
        const merge = child(child(cell, "tcPr"), "vMerge");
        cells.push(merge && merge.attributes.val !== "restart" ? (above[cells.length] ?? "") : this.inside(cell));
        for (let more = count(valueIn(child(cell, "tcPr"), "gridSpan")); more > 1; more--) cells.push("");
      }
      above = cells;
      return cells.some((cell) => cell.trim()) ? `${tableRow(cells)}\n` : "";
    });
    return lines.join("");
  }
}

/** The headers or footers that some page shows. One for first or even pages is stored also while it is turned off. */
function marginsOf(body: Xml, kind: string, evenPages: boolean): Array<string | undefined> {
  const sections = (parent: Xml): Xml[] =>
    parent.children.flatMap((one) => (one.name === "sectPr" ? one : sections(one)));
  const inForce: Record<string, string | undefined> = {};
  return sections(body).flatMap((section) => {
    for (const { attributes } of children(section, `${kind}Reference`))
      inForce[attributes.type ?? "default"] = attributes.id;
    return [
      isOn(child(section, "titlePg")) ? inForce.first : undefined,
      inForce.default,
      evenPages ? inForce.even : "",
    ];
  });
}

/** A Word file has no pages until it is laid out, so it is one section. */
export async function open(bytes: Buffer): Promise<Sections> {
  const file = await OfficeFile.open(bytes);
  const { root, related, partOf } = await file.main("word/document.xml");
  const styles = new Styles(await file.root(partOf("styles")));
  const writer = new Writer(styles, new Numbering(await file.root(partOf("numbering")), styles));
  const evenPages = isOn(child(await file.root(partOf("settings")), "evenAndOddHeaders"));
  const margins = async (kind: "Header" | "Footer") => {
    const texts = new Set<string>();
    for (const id of new Set(marginsOf(root, kind.toLowerCase(), evenPages))) {
      const part = await file.root(related.find((one) => one.id === id)?.part);
      const watermarks = part ? within(part, "textpath").map(({ attributes }) => attributes.string ?? "") : [];
      texts.add([...watermarks, writer.inside(part)].join("\n").trim());
    }
    return [...texts].filter(Boolean).map((text) => `[${kind}] ${text}`);
  };
  const lines = [writer.inside(child(root, "body"))];
  const scanned = !lines[0]?.trim() && writer.hasPictures;
  const stored = [await file.root(partOf("footnotes")), await file.root(partOf("endnotes"))];
  for (const [at, { kind, id }] of [...writer.notes].entries()) {
    const note = stored.flatMap((part) => children(part, kind)).find(({ attributes }) => attributes.id === id);
    lines.push(`[${at + 1}] ${writer.inside(note).trim()}`);
  }
  const text = [...(await margins("Header")), ...lines, ...(await margins("Footer"))]
    .join("\n")
    .replace(/\n{2,}/g, "\n")
    .trim();
  const hidden = writer.hiddenCharacters;
  const remarks = hidden ? [`${hidden} character(s) of hidden text are left out.`] : [];
  return { count: 1, read: (number) => ({ number, text, scanned, remarks }) };
}
