import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { encodingOf } from "../../artifacts/encoding.ts";
import { badRoutine } from "../../client/actions.ts";
import type { Routine } from "../../client/types.ts";
import { codeOf, messageOf, misuse } from "../../errors.ts";
import { oneLine, size } from "../../text.ts";
import { readStdin } from "../terminal.ts";

const FILE_BYTES = 16 * 1024 * 1024;
const DELIMITERS = [",", ";", "\t", "|"];

/** A key without a value takes it from the environment, which keeps a secret out of the command line. */
export function valuesOf(settings: string[] = []): Record<string, string> {
  return Object.fromEntries(
    settings.map((setting) => {
      const [, key = "", value = process.env[key]] = /^([^=]*)(?:=(.*))?$/s.exec(setting) ?? [];
      if (key && value !== undefined) return [key, value];
      throw misuse("--set takes KEY=VALUE, or the name of a variable that is in the environment.");
    }),
  );
}

/** What is typed into a site must not rest on a guess at its encoding. */
async function textIn(file: string): Promise<string> {
  if (file === "-") return readStdin();
  try {
    if (fs.statSync(file).size > FILE_BYTES) throw new Error(`it is larger than ${size(FILE_BYTES)}`);
    const { name } = await encodingOf(file, "utf-8");
    return new TextDecoder(name, { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    throw codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA"
      ? badRoutine(`${file} is not in UTF-8.`, 'Save it with that encoding. Excel calls it "CSV UTF-8".')
      : badRoutine(`${file} cannot be read (${codeOf(error) ?? messageOf(error)}).`, "Check the path.");
  }
}

/** A list of actions is a JSON object, and anything else is a program. */
export async function routineIn(file: string): Promise<Routine> {
  const text = await textIn(file);
  if (!text.trim()) throw badRoutine(`${file} is empty.`, "Record a routine with: pikobot mcp record");
  if (!/^\s*(\/\/.*\s*)*(\{\s*["“'}]|\[\s*\{)/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch (error) {
    const at = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = at ? ` at line ${text.slice(0, Number(at)).split("\n").length}` : "";
    throw badRoutine(`${file} is not valid JSON${line}.`, "Look for a comment, a curly quote or a comma too many.");
  }
}

export interface CsvRow {
  /** Counted from 1, below the headings. */
  number: number;
  line: number;
  values: Record<string, string>;
}

const plain = (heading: string): string =>
  heading
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");

/**
 * The rows of a CSV file, each with its columns as values. `wanted` are the names that the routine uses. The headings
 * are the first line that has them all, which settles the delimiter too.
 */
export async function rowsIn(file: string, wanted: string[]): Promise<CsvRow[]> {
  const text = await textIn(file);
  const faults: string[] = [];
  const tables = DELIMITERS.flatMap((delimiter) => {
    try {
      const options = {
        delimiter,
        info: true,
        relax_column_count: true,
        relax_quotes: true,
        record_delimiter: ["\r\n", "\n", "\r"],
      };
      const all = parse(text, { ...options, trim: true }) as unknown as Array<{
        record: string[];
        info: { lines: number };
      }>;
      const lines = all.filter(({ record }) => record.some(Boolean));
      const at = lines.findIndex(({ record }) =>
        wanted.every((name) => record.some((one) => plain(one) === plain(name))),
      );
      return [{ first: lines[0]?.record ?? [], headings: lines[at]?.record ?? [], lines: lines.slice(at + 1) }];
    } catch (error) {
      faults.push(messageOf(error));
      return [];
    }
  });
  const [{ headings, lines } = { headings: [], lines: [] }] = tables.toSorted(
    (a, b) => b.headings.length - a.headings.length,
  );
  if (!headings.length) {
    const [found = []] = tables.map(({ first }) => first).sort((a, b) => b.length - a.length);
    const lacking = `No line has the headings ${wanted.join(", ")}. The first has ${found.join(", ") || "none"}`;
    const fact = (found.length < 2 && faults[0]) || lacking;
    throw badRoutine(
      `${file}: ${oneLine(fact, 400)}.`,
      "Name the columns as the routine names its values, or give those with --set.",
    );
  }
  const names = headings.map((heading) => wanted.find((name) => plain(name) === plain(heading)) ?? heading);
  const twice = wanted.find((name) => names.indexOf(name) !== names.lastIndexOf(name));
  if (twice) throw badRoutine(`${file} has two columns named ${twice}.`, "Rename one.");
  const rows = lines.filter(({ record }) => record.join() !== headings.join());
  const read = rows.map(({ record, info: { lines: line } }, at) => {
    const uneven =
      record.slice(names.length).some(Boolean) || wanted.some((name) => names.indexOf(name) >= record.length);
    if (uneven)
      throw badRoutine(
        `${file}, line ${line}, has ${record.length} field(s), and the headings have ${names.length}.`,
        "Put a value that holds the delimiter in quotes. No row was run.",
      );
    return {
      number: at + 1,
      line,
      values: Object.fromEntries(names.flatMap((name, column) => (name ? [[name, record[column] ?? ""]] : []))),
    };
  });
  const odd = isNoRecord(read.at(0), read, "units") ?? isNoRecord(read.at(-1), read, "total");
  if (odd) throw badRoutine(`${file}, ${odd}.`, "Take it out, or fill its empty fields. No row was run.");
  return read;
}

const numberIn = (text = ""): number =>
  /\d/.test(text) ? Number(text.replace(/,(?=\d\d?$)/, ".").replace(/[^\d.-]/g, "")) : Number.NaN;

/** Says so if a row with gaps has a word above a column of numbers, or their sum below it. */
function isNoRecord(row: CsvRow | undefined, rows: CsvRow[], kind: "units" | "total"): string | undefined {
  const others = rows.filter((other) => other !== row);
  const names = Object.keys(row?.values ?? {});
  if (
    !row ||
    others.length < 2 ||
    !names.some((name) => !row.values[name] && others.every(({ values }) => values[name]))
  )
    return undefined;
  const fits = names.some((name) => {
    const [own, sum] = [row.values[name], others.reduce((total, { values }) => total + numberIn(values[name]), 0)];
    return kind === "total"
      ? sum !== 0 && Math.abs(numberIn(own) - sum) < 0.005
      : own && !/\d/.test(own) && !Number.isNaN(sum);
  });
  return fits ? `line ${row.line}, seems to hold ${kind === "total" ? "a total" : "units"} and no record` : undefined;
}
