import { type CellFormat, formatsIn, GENERAL } from "./excel-format.ts";
import { child, children, isTrue, OfficeFile, valueIn, type Xml } from "./office.ts";
import { type Section, type Sections, tableRow } from "./protocol.ts";
import { shifted } from "./raised.ts";

const MOST_COLUMNS = 16_384;

/** A string of one piece or of several runs. Its phonetic guide is not part of it. */
function stringOf(item?: Xml): string {
  const run = (one: Xml) => shifted(child(one, "t")?.text ?? "", valueIn(child(one, "rPr"), "vertAlign"));
  return [child(item, "t")?.text ?? "", ...children(item, "r").map(run)]
    .join("")
    .replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** The strings that cells refer to by number. They are read only as far as they are needed. */
class SharedStrings {
  private readonly strings: string[] = [];

  constructor(private readonly source?: AsyncGenerator<Xml[], void>) {}

  async at(index: number): Promise<string> {
    while (index >= this.strings.length) {
      const items = (await this.source?.next())?.value;
      if (!items) throw new Error("A string is missing.");
      for (const item of items) this.strings.push(stringOf(item));
    }
    return this.strings[index] ?? "";
  }
}

/** From 0, by a reference such as `C7`. */
function columnOf(reference = ""): number | undefined {
  const letters = /^[A-Z]{1,3}/i.exec(reference)?.[0].toUpperCase();
  return letters ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1 : undefined;
}

/** One sheet's rows, as they are shown. */
class Sheet {
  private readonly rows: string[][] = [];
  private readonly hiddenColumns = new Set<number>();
  private readonly left = { rows: 0, columns: new Set<number>(), formulas: 0 };
  private characters = 0;
  private rowNumber = 0;

  constructor(
    private readonly strings: SharedStrings,
    private readonly formats: CellFormat[],
  ) {}

  async read(source: AsyncIterable<Xml[]>, isEnough: (characters: number) => boolean): Promise<Partial<Section>> {
    let cut = false;
    for await (const elements of source) {
      cut = elements.length > 0 && this.rows.length > 0 && isEnough(this.characters);
      if (cut) break;
      for (const element of elements) element.name === "col" ? this.noteColumns(element) : await this.addRow(element);
    }
    const { rows, left, hiddenColumns } = this;
    const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
    const shown = Array.from({ length: width }, (_, at) => at).filter((at) => !hiddenColumns.has(at));
    const remarks = [
      left.rows > 0 && `${left.rows} hidden row(s) are left out.`,
      left.columns.size > 0 && `${left.columns.size} hidden column(s) are left out.`,
      left.formulas > 0 && `${left.formulas} formula(s) have no stored value, and stand as [=formula].`,
      cut && `The text ends with row ${this.rowNumber}. For the rest, copy the file with mcp_import.`,
    ];
    return {
      text: rows.map((row) => tableRow(shown.map((at) => row[at] ?? ""))).join("\n"),
      remarks: remarks.filter((remark) => remark !== false),
    };
  }

  private noteColumns({ attributes: { min, max, hidden } }: Xml): void {
    if (!isTrue(hidden)) return;
    for (let at = Number(min) - 1; at >= 0 && at < Math.min(Number(max), MOST_COLUMNS); at++)
      this.hiddenColumns.add(at);
  }

  private async addRow(row: Xml): Promise<void> {
    this.rowNumber = Number(row.attributes.r) || this.rowNumber + 1;
    const filled = (cell: Xml) => cell.children.length > 0;
    if (isTrue(row.attributes.hidden)) return void (this.left.rows += Number(row.children.some(filled)));
    const cells: string[] = [];
    let column = -1;
    for (const cell of children(row, "c")) {
      column = columnOf(cell.attributes.r) ?? column + 1;
      if (!filled(cell)) continue;
      if (this.hiddenColumns.has(column)) this.left.columns.add(column);
      else {
        const text = await this.shown(cell);
        if (text.trim()) cells[column] = text;
        this.characters += text.length;
      }
    }
    this.characters += cells.length * 3;
    if (cells.length) this.rows.push(cells);
  }

  private async shown(cell: Xml): Promise<string> {
    const { t: type, s: style } = cell.attributes;
    const [value, formula] = [child(cell, "v"), child(cell, "f")];
    const format = this.formats[Number(style ?? 0)] ?? GENERAL;
    const stored = value?.text.trim();
    if (type === "inlineStr" && child(cell, "is")) return format.text(stringOf(child(cell, "is")));
    if (value && (type === "str" || type === "inlineStr")) return format.text(value.text);
    if (!stored) {
      if (formula) this.left.formulas++;
      return formula ? `[=${formula.text || "shared formula"}]` : "";
    }
    if (type === "s") return format.text(await this.strings.at(Number(stored)));
    if (type === "b") return isTrue(stored) ? "TRUE" : "FALSE";
    if (type === "d") return stored.replace(/T00:00(:00(\.0+)?)?Z?$/, "").replace("T", " ");
    return type === "e" ? stored : format.number(stored);
  }
}

export async function open(bytes: Buffer): Promise<Sections> {
  const file = await OfficeFile.open(bytes);
  const { root, related, partOf } = await file.main("xl/workbook.xml");
  const formats = formatsIn(await file.root(partOf("styles")), isTrue(child(root, "workbookPr")?.attributes.date1904));
  const shared = partOf("sharedStrings");
  const strings = new SharedStrings(shared && file.has(shared) ? file.elements(shared, ["si"]) : undefined);
  const sheets = children(child(root, "sheets"), "sheet");
  return {
    count: sheets.length,
    async read(number, { picked, isEnough }) {
      const { name, id, state = "visible" } = sheets[number - 1]?.attributes ?? {};
      const hidden = state !== "visible";
      if (hidden && !picked) return { number, text: "", hidden };
      const rows = file.elements(related.find((one) => one.id === id)?.part ?? "", ["row", "col"]);
      return { number, name, text: "", hidden, ...(await new Sheet(strings, formats).read(rows, isEnough)) };
    },
  };
}
