import { BridgeError, misuse } from "../errors.ts";
import { aimedAt } from "../protocol/profile.ts";
import { oneLine, printable } from "../text.ts";

const STDIN_LIMIT = 1024 * 1024;

/** Data, on stdout. Nothing in it can steer a terminal. */
export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`);

let profile: string | undefined;

/** From now on, the commands that `say` suggests name this profile. */
export const speakOf = (name?: string): void => void (profile = name);

/** Everything else, on stderr. */
export const say = (text: string): void => void process.stderr.write(`${printable(aimedAt(profile, text))}\n`);

export function printJson(value: unknown): void {
  const escaped = (found: string) =>
    found.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  process.stdout.write(`${JSON.stringify(value).replace(/[\p{Cc}\p{Cf}]/gu, escaped)}\n`);
}

export function table(rows: unknown[][]): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(String(cell ?? ""))));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(Math.min(widths[column] ?? 0, 60)))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

/** A listing, as JSON or as a table. */
export function list<Row>(rows: Row[], json: boolean | undefined, none: string, cells: (row: Row) => unknown[]): void {
  if (json) printJson(rows);
  else if (rows.length) print(table(rows.map(cells)));
  else say(none);
}

export const atTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

export async function readStdin(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > STDIN_LIMIT)
      throw misuse(`The input is longer than ${STDIN_LIMIT} bytes.`, "Check what is piped into this command.");
  }
  const mark = bytes.subarray(0, 2).toString("hex");
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}

type Prompts = typeof import("@clack/prompts");

/** Asks at the terminal, on stderr. */
export async function prompt<T>(
  ask: (prompts: Prompts, output: NodeJS.WriteStream) => Promise<T>,
): Promise<Exclude<T, symbol>> {
  const prompts = await import("@clack/prompts");
  const answer = await ask(prompts, process.stderr);
  if (prompts.isCancel(answer)) throw new BridgeError("cancelled", "Cancelled. Nothing was changed.");
  return answer as Exclude<T, symbol>;
}

/** A secret from stdin or a masked prompt. It is never an argument. */
export async function readSecret(fromStdin: boolean | undefined, message: string, flag: string): Promise<string> {
  if (fromStdin && !process.stdin.isTTY) return readStdin();
  if (!atTerminal()) throw misuse("There is no terminal to ask at.", `Pipe it in, and add ${flag}.`);
  return prompt(({ password }, output) => password({ message, output }));
}
