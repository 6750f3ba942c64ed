import fs from "node:fs/promises";
import { BridgeError } from "../errors.ts";
import { oneLine, size } from "../text.ts";
import { Queue } from "../waiting.ts";
import { FORMATS, type Format, type Section } from "./protocol.ts";
import { parse, unreadable } from "./reader-process.ts";

const FILE_BYTES = 64 * 1024 * 1024;
const MOST_REMARKS = 20;
const READ_MS = 30_000;

export interface DocumentText {
  text: string;
  /** Our own words about what is not in the text. */
  remarks: string[];
}

/** The first bytes of a PDF, a ZIP archive, and the container of old and of encrypted Office files. */
const PDF = "%PDF-";
const ZIP = "PK\x03\x04";
const COMPOUND = "\xd0\xcf\x11\xe0";

/** By the bytes, since sites name and label files as they please. A PDF may have some junk before its start. */
export function isDocument(head: Buffer, file: string): boolean {
  const start = head.toString("latin1", 0, 1024);
  return [PDF, ZIP, COMPOUND].some((mark) => start.startsWith(mark)) || (file.endsWith(".pdf") && start.includes(PDF));
}

function formatOf(bytes: Buffer): Format {
  const start = bytes.toString("latin1", 0, 4);
  if (start === COMPOUND && bytes.includes("EncryptedPackage", 0, "utf16le"))
    throw unreadable("The Office file is encrypted with a password.", "Ask the owner for a copy without one.");
  if (start !== ZIP && start !== COMPOUND) return "pdf";
  // The archive's own list of names is at its end, after any document that is embedded in it.
  const [workbook, letter] = [bytes.lastIndexOf("xl/workbook.xml"), bytes.lastIndexOf("word/document")];
  if (start === ZIP && workbook !== letter) return workbook > letter ? "xlsx" : "docx";
  throw new BridgeError(
    "not-text",
    start === ZIP
      ? "The file is a ZIP archive, and neither a .docx nor an .xlsx file."
      : "The file is in an old Office format, such as .doc or .xls.",
    "Copy it with mcp_import and open it on your machine.",
  );
}

function assemble(format: Format, count: number, sections: Section[], page?: number): DocumentText {
  const unit = format === "xlsx" ? "sheet" : "page";
  if (page !== undefined && page > count)
    throw new BridgeError(
      "bad-arguments",
      format === "docx" ? "A Word document has no fixed pages." : `The ${FORMATS[format]} has ${count} ${unit}(s).`,
      "Leave page out, and go on with fromOffset.",
    );
  const scanned = sections.filter((section) => section.scanned).map(({ number }) => number);
  if (scanned.length && sections.every(({ text }) => !text))
    throw unreadable(
      `${page && count > 1 ? `Page ${page} of ${count}` : `The ${FORMATS[format]}`} is scanned: it holds pictures and no text.`,
      "Copy it with mcp_import, and look at it or run OCR on your machine.",
    );
  const reached = sections.at(-1)?.number ?? count;
  const hidden = sections.filter((section) => section.hidden && !page);
  const remarks = [
    hidden.length > 0 &&
      `Hidden, and left out: sheet ${oneLine(hidden.map(({ number }) => number).join(", "), 80)}. Read one with page.`,
    ...sections
      .flatMap(({ number, remarks = [] }) =>
        remarks.map((one) => (format === "xlsx" ? `Sheet ${number}: ${one}` : one)),
      )
      .slice(0, MOST_REMARKS),
    scanned.length > 0 && `Scanned, with pictures and no text: page ${oneLine(scanned.join(", "), 80)}.`,
    sections.every(({ text }) => !text) && "There is no text in it.",
    !page && reached < count && `The text ends with ${unit} ${reached} of ${count}. Read the others with page.`,
  ];
  const headed = ({ number, name, text, hidden }: Section) =>
    format === "docx"
      ? text
      : `--- ${unit} ${number} of ${count}${hidden ? " (hidden)" : ""}${name ? `: ${oneLine(name)}` : ""} ---\n${text}`;
  return {
    text: sections
      .filter((one) => !hidden.includes(one))
      .map(headed)
      .join("\n"),
    remarks: remarks.filter((remark) => remark !== false),
  };
}

/** One at a time, so that the cap on a reader's memory is also the cap on all of them. */
const readers = new Queue();

/** The text of a PDF, `.docx` or `.xlsx` file, or of one of its pages or sheets. */
export async function readDocument(path: string, page?: number, ms = READ_MS): Promise<DocumentText> {
  const deadline = performance.now() + ms;
  if ((await fs.stat(path)).size > FILE_BYTES)
    throw new BridgeError(
      "too-large",
      `A document may be ${size(FILE_BYTES)} at most to be read here.`,
      "Copy it with mcp_import and open it on your machine.",
    );
  return readers.run(async () => {
    const left = deadline - performance.now();
    if (left < ms / 4) throw unreadable("Other documents took up the time for this one.", "Read it again.");
    const bytes = await fs.readFile(path);
    const format = formatOf(bytes);
    const answer = await parse(bytes, format, page, left);
    if (!("fault" in answer)) return assemble(format, answer.count, answer.sections, page);
    throw answer.fault === "encrypted"
      ? unreadable(`The ${FORMATS[format]} is encrypted with a password.`, "Ask the owner for a copy without one.")
      : unreadable(`The ${FORMATS[format]} is damaged or cut short, or not of a standard form.`);
  });
}
