import { format, getFormatDateInfo, isDateFormat } from "numfmt";
import { child, children, type Xml } from "./office.ts";

const DAY = "yyyy-mm-dd";
/** The days between the two dates that a workbook may count from. */
const DAYS_TO_1904 = 1462;

const each = (ids: number[], pattern: string) => Object.fromEntries(ids.map((id) => [id, pattern]));

/**
 * The formats that a file names by number alone (ECMA-376, part 1, 18.8.30). Those that follow the reader's country
 * give a date in ISO order, and an amount without a currency.
 */
const BUILT_IN: Record<string, string> = {
  1: "0",
  2: "0.00",
  3: "#,##0",
  4: "#,##0.00",
  9: "0%",
  10: "0.00%",
  11: "0.00E+00",
  12: "# ?/?",
  13: "# ??/??",
  15: "d-mmm-yy",
  16: "d-mmm",
  17: "mmm-yy",
  18: "h:mm AM/PM",
  19: "h:mm:ss AM/PM",
  22: `${DAY} hh:mm`,
  45: "mm:ss",
  46: "[h]:mm:ss",
  47: "mm:ss.0",
  48: "##0.0E+0",
  ...each([14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58], DAY),
  ...each([20, 32, 34, 55], "h:mm"),
  ...each([21, 33, 35, 56], "h:mm:ss"),
  ...each([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
  ...each([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
};

/** Shows a cell's stored number, or its text. */
export interface CellFormat {
  number(stored: string): string;
  text(words: string): string;
}

/** Excel keeps 15 digits, so that 0.1 + 0.2 reads as 0.3. A whole number keeps every digit that it has. */
export const GENERAL: CellFormat = {
  number: (stored) =>
    /^-?\d+$/.test(stored) || Number.isNaN(Number(stored)) ? stored : String(Number(Number(stored).toPrecision(15))),
  text: (words) => words,
};

function formatFor(pattern: string, from1904: boolean): CellFormat {
  const { year, month, day } = getFormatDateInfo(pattern);
  const isDay = year || month || day;
  const isSpan = !isDay && isDateFormat(pattern);
  const [positive, second = "@"] = pattern.split(";");
  const negativeSpan = second.includes("@") ? `-${positive}` : second;
  return {
    number(stored) {
      const value = Number(stored);
      if (!Number.isFinite(value)) return stored;
      if (isSpan && value < 0) return format(negativeSpan, -value);
      return format(pattern, isDay && from1904 ? value + DAYS_TO_1904 : value);
    },
    text: (words) => format(pattern, words),
  };
}

/** The format of each cell style, by the style's number. */
export function formatsIn(styles: Xml | undefined, from1904: boolean): CellFormat[] {
  const own = new Map(
    children(child(styles, "numFmts"), "numFmt").map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]),
  );
  return children(child(styles, "cellXfs"), "xf").map(({ attributes: { numFmtId = "0" } }) => {
    const pattern = own.get(numFmtId) ?? BUILT_IN[numFmtId];
    try {
      if (!pattern || /^(general|@)$/i.test(pattern)) return GENERAL;
      format(pattern, 1);
      return formatFor(pattern, from1904);
    } catch {
      // A pattern that is not valid formats nothing.
      return GENERAL;
    }
  });
}
