import fs from "node:fs";
import path from "node:path";
import { badRoutine } from "../../client/actions.ts";
import { connect } from "../../client/index.ts";
import { checkRoutine, namesOfValues } from "../../client/run.ts";
import type { Browser, Routine, RunOptions, RunResult } from "../../client/types.ts";
import type { Instance } from "../../connector/instance.ts";
import { receivedCode } from "../../error-codes.ts";
import { BridgeError, ignore, messageOf, misuse } from "../../errors.ts";
import { oneLine, ranges } from "../../text.ts";
import { absolute } from "../../vault/places.ts";
import { remove } from "../../vault/private-files.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson } from "../terminal.ts";
import { instanceOf } from "./open.ts";
import { type CsvRow, routineIn, rowsIn, valuesOf } from "./routine-input.ts";
import { RowLedger, stateAfter } from "./row-ledger.ts";

const FAILURES_KEPT = 20;

interface Options {
  set?: string[];
  to?: string;
  each?: string;
  redo?: string[];
  skip?: string[];
  again?: boolean;
  json?: boolean;
}

function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${oneLine(text, (process.stderr.columns || 80) - 2)}`);
}

/** One routine on one connection, run once or for many rows. */
class Runner {
  /** A routine that opens no page first is meant for the one that is open. */
  private tab?: string;
  private readonly ownsTab: boolean;
  private readonly stop = new AbortController();

  constructor(
    private readonly instance: Instance,
    private readonly browser: Browser,
    private readonly routine: Routine,
    private readonly options: Options,
  ) {
    this.ownsTab =
      typeof routine === "string"
        ? /\bgoto\(/.test(routine)
        : /^\s*(browser_)?navigate\s*$/.test(routine.actions?.[0]?.name ?? "");
    this.tab = this.ownsTab ? "new" : undefined;
    process.once("SIGINT", () => this.stop.abort()).once("SIGTERM", () => this.stop.abort());
  }

  async once(more: Pick<RunOptions, "values" | "spare">, row = "", beforeActing?: () => void): Promise<RunResult> {
    const onStep: RunOptions["onStep"] = ({ number, words, acts }) => {
      showProgress(`${row}Step ${number}: ${words}`);
      if (acts) beforeActing?.();
    };
    const given = { ...more, onStep, tab: this.tab, to: this.options.to, signal: this.stop.signal };
    const result = await this.browser.run(this.routine, given).finally(() => showProgress(""));
    if (this.ownsTab) this.tab = result.tab ?? this.tab;
    return result;
  }

  /** After a failure the tab stays, to be looked at. */
  async closeTab(): Promise<void> {
    if (this.ownsTab && this.tab !== "new") await this.browser.call("browser_close", { tab: this.tab });
  }

  /** Keeps the step, the page and a picture, and returns the error that names them. */
  async failed({ failure, steps, text, tab }: RunResult, row = ""): Promise<BridgeError> {
    const { step = 1, line, words, code = "failed", message } = failure ?? {};
    const what = [words, line && `line ${line}`].filter(Boolean).join(", ");
    const of = typeof this.routine === "string" ? "" : ` of ${steps.length}`;
    const where = `Stopped at ${row}step ${step}${of}${what && ` (${what})`}, which is ${steps[step - 1]?.outcome ?? "not-sent"}.`;
    const fact = `${where}\nerror ${code}: ${message}`;
    if (!tab) return new BridgeError(receivedCode(code), fact);
    for (const old of this.instance.namesIn("failures").slice(0, 1 - FAILURES_KEPT))
      remove(this.instance.folder("failures", old));
    const folder = this.instance.folder("failures", new Date().toISOString().replaceAll(":", ""));
    fs.writeFileSync(path.join(folder, "failure.txt"), `${fact}\n\n${text}\n`);
    const picture = await this.browser.call("browser_take_screenshot", { tab });
    const [saved] = (await this.browser.importFiles(picture, { to: folder }).catch(ignore)) ?? [];
    const kept = [path.join(folder, "failure.txt"), saved?.path].filter(Boolean).join(" and ");
    return new BridgeError(receivedCode(code), `${fact}\nThe page is in tab ${tab}, and in ${kept}`);
  }

  show(result: RunResult, row = ""): void {
    if (!this.options.json) print([row + result.text, ...result.files.map(({ path }) => `Saved ${path}`)].join("\n"));
  }
}

function rowNumbers(flag: string, given: string[] = [], rows: CsvRow[]): CsvRow[] {
  return given
    .flatMap((list) => list.split(","))
    .map((word) => {
      const row = /^\s*\d+\s*$/.test(word) && rows[Number(word) - 1];
      if (!row) throw misuse(`${flag} takes a row's number, from 1 to ${rows.length}.`);
      return row;
    });
}

/** Runs the rows that no earlier run has done, up to the first that fails. */
async function runRows(runner: Runner, ledger: RowLedger, rows: CsvRow[], set: Record<string, string>, json?: boolean) {
  const earlier = rows.filter((row) => ledger.stateOf(row) === "done");
  const results: Array<{ row: number } & RunResult> = [];
  let error: BridgeError | undefined;
  for (const row of rows.filter((one) => ledger.stateOf(one) === "open")) {
    const given = { values: { ...row.values, ...set }, spare: Object.keys(row.values) };
    const result = await runner.once(given, `Row ${row.number} of ${rows.length}. `, () => ledger.set(row, "unsure"));
    ledger.set(row, stateAfter(result));
    results.push({ row: row.number, ...result });
    if (result.failure) {
      runner.show(result, `Row ${row.number}:\n`);
      error = await runner.failed(result, `row ${row.number} (line ${row.line} of the file), `);
      break;
    }
    const said = [result.output, ...result.files.map(({ path }) => `Saved ${path}`)].filter(Boolean);
    if (!json) print([`Row ${row.number} done.`, ...said].join("\n"));
  }
  const numbers = (state: string) => rows.filter((row) => ledger.stateOf(row) === state).map(({ number }) => number);
  const [done, unsure, open] = [numbers("done"), numbers("unsure"), numbers("open")];
  if (json) printJson({ done, unsure, open, results });
  const before = earlier.length
    ? ` Row ${ranges(earlier.map(({ number }) => number))} had been done before; --again starts over.`
    : "";
  if (!json)
    print(`${done.length} of ${rows.length} row(s) are done${done.length ? `: ${ranges(done)}` : ""}.${before}`);
  if (!error) await runner.closeTab();
  const next = [
    error?.message,
    unsure.length &&
      `Row ${ranges(unsure)} may be partly stored, so it is not run again. Look at the site, and then add --redo ${unsure} or --skip ${unsure}.`,
    open.length && `The same command goes on with row ${ranges(open)}.`,
  ].filter(Boolean);
  if (next.length) throw new BridgeError(error?.code ?? "uncertain", next.join("\n"));
}

export async function run({ args: [name = "", file = ""], options }: Invocation<Options>): Promise<void> {
  const { each, redo, skip, again } = options;
  if (!each && (redo?.length || skip?.length || again)) throw misuse("--redo, --skip and --again go with --each.");
  if (each === "-" && file === "-") throw misuse("Only one of the routine and its rows can come from stdin.");
  const [values, routine, instance] = [valuesOf(options.set), await routineIn(file), instanceOf(options)];
  const wanted = namesOfValues(routine).filter((key) => !(key in values));
  const rows = each ? await rowsIn(each, wanted) : [];
  for (const row of rows)
    try {
      checkRoutine(routine, { ...row.values, ...values }, Object.keys(row.values));
    } catch (error) {
      throw badRoutine(`Row ${row.number}: ${messageOf(error)}`, "No row was run.");
    }
  const marks = { open: rowNumbers("--redo", redo, rows), done: rowNumbers("--skip", skip, rows) } as const;
  // A folder that cannot be made is found out before the site has been asked for anything.
  if (options.to) fs.mkdirSync(absolute(options.to), { recursive: true });
  const job = [
    name,
    ...[file, each ?? ""].map((one) => (one === "-" ? one : absolute(one))),
    Object.entries(values).sort(),
  ];
  const ledger = each ? await RowLedger.open(instance, job, rows, wanted, again) : undefined;
  const browser = await connect({ name, instance: instance.directory });
  const runner = new Runner(instance, browser, routine, options);
  try {
    for (const state of ["open", "done"] as const) for (const row of marks[state]) ledger?.set(row, state);
    if (ledger) return await runRows(runner, ledger, rows, values, options.json);
    const result = await runner.once({ values });
    if (options.json) printJson(result);
    runner.show(result);
    if (result.failure) throw await runner.failed(result);
    await runner.closeTab();
  } finally {
    ledger?.close();
    await browser.close();
  }
}
