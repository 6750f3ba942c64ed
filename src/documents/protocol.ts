export const FORMATS = { pdf: "PDF", docx: "Word document", xlsx: "Excel workbook" } as const;
export type Format = keyof typeof FORMATS;

/** What the reader process is asked, as its one argument. The file's bytes are its standard input. */
export interface ReaderRequest {
  format: Format;
  /** One page of a PDF or one sheet of a workbook, from 1. Without it, all of them. */
  page?: number;
  /** After this many milliseconds or characters no further page or row is begun. */
  ms: number;
  characters: number;
}

export interface Section {
  number: number;
  /** A sheet's name. */
  name?: string;
  text: string;
  /** It has pictures and no text. */
  scanned?: boolean;
  /** A sheet that its program does not show. It has text only where it was picked. */
  hidden?: boolean;
  /** Our own words about what is not in the text. */
  remarks?: string[];
}

export interface Reading {
  /** This page or sheet was asked for by its number. */
  picked: boolean;
  /** Whether a sheet should end, now that it has this many characters. */
  isEnough(characters: number): boolean;
}

/** An open document: how many pages or sheets it has, and a way to read each. */
export interface Sections {
  count: number;
  read(number: number, reading: Reading): Promise<Section> | Section;
}

export type ReaderAnswer = { count: number; sections: Section[] } | { fault: "encrypted" | "damaged" };

/** A table's row on one line. A bar within a cell is escaped, so that it cannot pass for a column's edge. */
export function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replace(/\s+/g, " ").trim().replaceAll("|", "\\|")).join(" | ")} |`;
}
