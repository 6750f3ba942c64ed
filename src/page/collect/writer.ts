import { type Line, MARKS, mark } from "../../protocol/view.ts";
import { MASK } from "../../redact/mask.ts";
import { wholeCharacter } from "../../text.ts";
import { idOf } from "../dom/ids.ts";
import { type Marking, marked } from "../facts/marking.ts";
import { clean, cleanKeepingSpaces } from "../facts/secrets.ts";

const CUT_AT = 200;

/** A run of words, not yet masked, and the element that has them. */
export interface Atom {
  element: Element;
  text: string;
  /** For words of a text node: where in it they start. */
  node?: Text;
  offset?: number;
}

/** An element with a ref. `names` starts with the one that is printed. */
export interface Named {
  element: Element;
  role: string;
  names: string[];
}

export interface Traits extends Pick<Line, "pinned" | "margin" | "hidden" | "region"> {
  /** The innermost box around it that scrolls. */
  scroller?: Element;
  /** The menu or other box that floats over the page, and that it lies in. */
  layer?: Element;
}

export interface Placed extends Line, Traits {
  element: Element;
  atoms: Atom[];
  /** For a heading. */
  level?: number;
  /** It is a row of a list, and stands among others. */
  row?: boolean;
  /** It is certainly a row: by its markup, or by a neighbour from the very same template. */
  marked?: boolean;
  /** It is never joined to another line: code, a table's row, or what introduces the lines below it. */
  alone?: boolean;
}

type Extras = Pick<Placed, "level" | "alone" | "window" | "kind"> & Traits;

/** A line's words alone, masked, without roles, states and refs. */
export function spoken({ text, atoms }: Placed): string {
  // A secret that spans several elements is masked only where they are joined as they are drawn.
  if (text.includes(MASK)) return text.replace(MARKS, "");
  const apart = (atom: Atom, at: number) =>
    atom.node && atoms[at - 1]?.node && text.includes(`${atoms[at - 1]?.text.slice(-1)}${atom.text.slice(0, 2)}`)
      ? ""
      : " ";
  return clean(atoms.map((atom, at) => apart(atom, at) + atom.text).join(""));
}

/** Gathers running text into lines. */
export class Writer {
  readonly lines: Placed[] = [];
  readonly named: Named[] = [];
  characters = 0;
  /** Written before the next line, such as `alert: `. */
  prefix = "";
  /** Finished pieces of the line, and whether each must survive a cut. */
  private pieces: Array<{ text: string; keep: boolean }> = [];
  /** Text that is not masked yet: a secret may span several text nodes. */
  private raw = "";
  private atoms: Atom[] = [];
  private traits?: Traits;
  private spaced = false;
  private verbatim = false;

  constructor(private readonly cuts: boolean) {}

  /** Whether a line has been begun. */
  get pending(): boolean {
    return this.pieces.length > 0 || this.raw !== "";
  }

  /** Whether what comes next would touch what came before. */
  get touches(): boolean {
    return this.pending && !this.spaced;
  }

  /** Parts what came before from what comes next. */
  space(): void {
    this.spaced = true;
  }

  /** Words whose white space collapses. */
  text(text: string, traits?: Traits, atom?: Omit<Atom, "text">, marking?: Marking): void {
    const words = text.replace(/[\s\ue000-\uf8ff]+/g, " ");
    if (words.startsWith(" ")) this.space();
    if (words.trim()) this.add(marked(words.trim(), marking), traits, atom && { ...atom, text: words });
    if (words.endsWith(" ")) this.space();
  }

  /** Words whose spaces count, as in code. */
  preformatted(text: string, traits: Traits, atom: Omit<Atom, "text">, marking?: Marking): void {
    this.verbatim = true;
    if (text) this.add(marked(text, marking), text.trim() ? traits : undefined, { ...atom, text });
  }

  /** Something that has been cleaned already, and usually ends in a ref. */
  piece(text: string, traits?: Traits): void {
    const gap = this.gap();
    this.seal();
    this.pieces.push({ text: gap + text, keep: true });
    if (traits) this.place(traits);
  }

  /** Notes words that the line stands for, and that were not written as text. */
  say(element: Element, text: string): void {
    this.atoms.push({ element, text });
  }

  /** Starts taking what is written aside. The function that is returned ends that, and gives the text. */
  capture(): (keepAtoms?: boolean) => string {
    this.seal();
    const { pieces, spaced, verbatim, traits } = this;
    const atoms = this.atoms.length;
    this.pieces = [{ text: "\u0003", keep: true }];
    this.spaced = false;
    return (keepAtoms = true) => {
      const end = this.spaced ? " " : "";
      this.seal();
      const text = this.pieces.slice(1).map(({ text }) => text);
      Object.assign(this, { pieces, spaced, verbatim, traits });
      if (!keepAtoms) this.atoms.length = atoms;
      return text.join("") + end;
    };
  }

  /** Ends the current line, which belongs to `element`. Returns whether there was one. */
  flush(element: Element, alone?: boolean): boolean {
    this.spaced = false;
    if (!this.pending) return false;
    this.seal();
    const text = this.joined(element)
      .trimEnd()
      .replace(/(?<! \|)(?: \|)+$/, "");
    const says = /[^\s|]/.test(text);
    if (says)
      this.line(element, text, { kind: "text", ...this.traits, alone: alone || (this.verbatim && /^\s/.test(text)) });
    Object.assign(this, { pieces: [], atoms: [], traits: undefined, verbatim: false });
    return says;
  }

  line(element: Element, text: string, extras: Extras): void {
    this.lines.push({ ...extras, text: this.prefix + text, id: idOf(element), element, atoms: this.atoms });
    this.characters += text.replace(MARKS, "").length;
    this.atoms = [];
    this.prefix = "";
  }

  private gap(): string {
    const last = this.raw || this.pieces.at(-1)?.text;
    const needed = this.spaced && last && !last.endsWith(" ");
    this.spaced = false;
    return needed ? " " : "";
  }

  private add(text: string, traits?: Traits, atom?: Atom): void {
    const gap = this.gap();
    this.raw += gap + text;
    if (traits) this.place(traits);
    if (atom) this.atoms.push(atom);
  }

  private place(traits: Traits): void {
    if (!this.traits || this.traits.margin) this.traits = traits;
  }

  private seal(): void {
    if (this.raw) this.pieces.push({ text: cleanKeepingSpaces(this.raw), keep: false });
    this.raw = "";
  }

  /** Past the cut only links and controls are kept, so that nothing usable is lost. */
  private joined(element: Element): string {
    const prose = this.pieces.reduce((sum, { text, keep }) => sum + (keep ? 0 : text.length), 0);
    if (!this.cuts || prose <= CUT_AT + 40) return this.pieces.map(({ text }) => text).join("");
    let room = CUT_AT;
    const kept = this.pieces.map(({ text, keep }) => {
      if (keep) return room > 0 ? text : ` ${text.trimStart()}`;
      const before = room;
      room -= text.length;
      if (before <= 0) return "";
      return room > 0 ? text : `${text.slice(0, wholeCharacter(text, before)).replace(/ \S{0,20}$/, "")}…`;
    });
    return `${kept.join("")} (more${mark(idOf(element))})`;
  }
}
