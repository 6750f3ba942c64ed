import { BridgeError } from "../errors.ts";
import type { StepData, StepManner } from "../protocol/program.ts";
import { formatTarget, parseTarget } from "../protocol/target.ts";
import { oneLine } from "../text.ts";
import { parseStep, stepTool } from "../tools/steps.ts";
import type { StepTool } from "../tools/table.ts";
import type { Acted, Steps } from "./globals.ts";
import { LIMITS } from "./limits.ts";
import { type KnownRow, Rows } from "./rows.ts";
import { type Run, StepError } from "./run.ts";

/** Makes a call of a step. A routine's also sees to an expired session and to a form that was not accepted. */
export type Call = Run["call"];

/** What a step needs of the machine that the program runs on. */
export interface Files {
  textOf(sourceId: string, file: string, mostCharacters: number): Promise<string>;
  /** Copies a step's file here, so that it can be uploaded. */
  import(sourceId: string, file: string): Promise<unknown>;
}

const DIRECTION = /^(down|up|left|right|top|bottom)$/;
const ROW_WORDS = 100;

/** These change nothing, so to leave out `await` before one can only be a slip. */
export const READING = new Set<string>(["text", "see", "has", "rows", "read", "url", "wait", "expect"] satisfies Array<
  keyof Steps
>);

/** Works out the targets of one call, with the rows and refs that they lie in. */
class Aims {
  readonly within: NonNullable<StepManner["within"]> = {};
  readonly rows: KnownRow[] = [];

  constructor(private readonly known: Rows) {}

  /** A click on a row is one on its first words, and never on whatever lies in its middle. */
  at(target: unknown, scope?: unknown, presses = false): string | undefined {
    const itself = this.known.find(target);
    if (itself && presses) return this.at(JSON.stringify(itself.identity.texts[0] ?? ""), target);
    if (itself) return this.inRow(formatTarget({ role: "row", name: wordsOf(itself) }), itself);
    if (target === undefined || target === null) return scope === undefined ? undefined : this.at(scope);
    if (typeof target === "object" || (typeof scope === "object" && scope && !this.known.find(scope)))
      throw new BridgeError("bad-arguments", "A target is a name, a ref, or a row just as rows() gave it.");
    const [typed, query, row] = [String(target), parseTarget(String(target)), this.known.find(scope)];
    if (scope === undefined || scope === null || typeof query === "number") return typed;
    if (row) return this.inRow(formatTarget({ ...query, within: wordsOf(row) }), row);
    const place = parseTarget(String(scope));
    if (typeof place !== "number") return formatTarget({ ...query, within: place.name ?? String(scope) });
    this.within[typed] = place;
    return typed;
  }

  private inRow(typed: string, row: KnownRow): string {
    this.within[typed] = row.identity;
    this.rows.push(row);
    return typed;
  }
}

const wordsOf = ({ identity }: KnownRow): string => oneLine(identity.texts.join(" "), ROW_WORDS);

/** Whether a path is as `pattern` says, in which `*` is any one part. */
function hasPath(url: string, pattern: string): boolean {
  const [parts, wanted] = [new URL(url).pathname, pattern].map((path) => path.split("/")) as [string[], string[]];
  return parts.length === wanted.length && wanted.every((part, at) => part === "*" || part === parts[at]);
}

// biome-ignore lint/suspicious/noExplicitAny: a program may pass anything, and each call's arguments are checked by its tool's schema
type Given = any;

/** The steps of a program, each as the calls that it takes. */
export function stepsOf(
  run: Run,
  call: Call,
  files: Files,
): Record<keyof Steps, (...args: Given[]) => Promise<unknown>> {
  const rows = new Rows(run);

  async function send(tool: StepTool, input: (aims: Aims) => object, asks?: StepManner["asks"]): Promise<StepData> {
    const aims = new Aims(rows);
    const { args } = parseStep({ name: tool, input: input(aims) });
    const attempt = () =>
      call(tool, args, { asks, within: aims.rows.length || Object.keys(aims.within).length ? aims.within : undefined });
    return attempt().catch(async (error) => {
      const [row] = aims.rows;
      const gone = error instanceof StepError && error.code === "row-gone" && error.outcome === "not-sent";
      return row && gone && (await rows.seek(row)) ? attempt() : Promise.reject(error);
    });
  }

  const acted = ({ url = "", halted, page }: StepData): Acted => ({
    url,
    files: run.current.files.map(({ sourceId: _, ...file }) => file),
    dialog: halted === "dialog" ? page.at(-1) : undefined,
  });
  const act = (tool: StepTool, input: (aims: Aims) => object) => send(tool, input).then(acted);
  const aimed = (tool: StepTool, target: Given, options: Given, more: object = {}) => {
    const { in: scope, ...rest } = options ?? {};
    return act(tool, (aims) => ({ ...rest, ...more, target: aims.at(target, scope, tool === "browser_click") }));
  };

  function fileNamed(given: Given): { sourceId: string; file: string } | undefined {
    const name = given?.file ?? given;
    return run.steps.flatMap((step) => step.files).findLast((one) => one.file === name || one.name === name);
  }

  async function url(): Promise<string> {
    return (await call("browser_wait_for", { time: 0 })).url ?? "";
  }

  return {
    goto: (address) => act("browser_navigate", () => ({ url: address })),
    back: () => act("browser_navigate_back", () => ({})),
    press: (key) => act("browser_press_key", () => ({ key })),
    hover: (target, options) => aimed("browser_hover", target, options),
    drag: (from, to) => act("browser_drag", (aims) => ({ startTarget: aims.at(from), endTarget: aims.at(to) })),
    scroll: (target, options) =>
      DIRECTION.test(target)
        ? aimed("browser_scroll", undefined, options, { direction: target })
        : aimed("browser_scroll", target, options),
    dialog: (accept = true, promptText) => act("browser_handle_dialog", () => ({ accept, promptText })),
    async upload(target, given, options) {
      const names = [given].flat().map((one) => fileNamed(one) ?? String(one));
      for (const one of names) if (typeof one !== "string") await files.import(one.sourceId, one.file);
      return aimed("browser_file_upload", target, options, { files: names.map((one) => Object(one).file ?? one) });
    },
    signIn: (account) => act("browser_sign_in", () => ({ account })),
    click: (target, options) => aimed("browser_click", target, options),
    type: (target, text, options) => aimed("browser_type", target, options, { text: textIn(text) }),
    select: (target, labels, options) =>
      aimed("browser_select_option", target, options, { values: [labels].flat().map(textIn) }),
    fill: (fields, options) =>
      act("browser_fill_form", (aims) => ({
        fields: Object.entries(fields ?? {}).map(([target, value]) => ({
          target: aims.at(target, options?.in),
          value: textIn(value),
        })),
      })),
    async text(target, { in: scope, links } = {}) {
      const parts: string[] = [];
      for (let fromOffset: number | undefined = 0; fromOffset !== undefined; ) {
        if (fromOffset > LIMITS.textCharacters)
          throw new BridgeError(
            "program-limit",
            `The text has more than ${LIMITS.textCharacters} characters.`,
            "Read a part.",
          );
        const offset: number = fromOffset;
        const data = await send("browser_get_text", (aims) => ({
          target: aims.at(target, scope),
          links,
          fromOffset: offset,
        }));
        parts.push(...data.page);
        fromOffset = data.nextOffset;
      }
      return parts.join("\n");
    },
    see: async () => (await call("browser_snapshot", {})).page.join("\n"),
    has: async (target, options) =>
      (await send("browser_get_text", (aims) => ({ target: aims.at(target, options?.in) }), "has")).has,
    rows(target, options) {
      const { next, maxRows } = Object(typeof target === "object" && target ? target : options);
      const { args } = parseStep({
        name: "extract",
        input: { target: typeof target === "string" ? target : undefined, next, maxRows },
      });
      return rows.read(Object(args).target, Object(args).next, Object(args).maxRows);
    },
    async read(given) {
      const found = fileNamed(given);
      if (!found)
        throw new BridgeError("no-file", "No step of this run gave that file.", "Pass one of a step's files.");
      return files.textOf(found.sourceId, found.file, LIMITS.textCharacters);
    },
    url,
    wait: async (until) =>
      void (await send("browser_wait_for", () => (typeof until === "number" ? { time: until } : { text: until }))),
    async expect(ending) {
      const { text, path } = typeof ending === "string" ? { text: ending, path: undefined } : Object(ending);
      const unexpected = (fact: string) => new StepError("unexpected-page", fact, "not-sent", run.latest);
      if (!text && !path) throw new BridgeError("bad-arguments", "expect takes words, or {text, path}.");
      if (text)
        await send("browser_wait_for", () => ({ text, time: 5 })).catch((error) => {
          throw error.code === "timeout" ? unexpected("The page does not show the words that were expected.") : error;
        });
      if (path && !hasPath(await url(), path)) throw unexpected("The page is not at the address that was expected.");
    },
    async tool(name, input = {}) {
      const data = await send(stepTool(String(name)), () => input);
      return { ...acted(data), text: data.page.join("\n") };
    },
  };
}

/** A missing value is never typed as a word. */
function textIn(value: unknown): string {
  if (["string", "number", "boolean"].includes(typeof value)) return String(value);
  throw new BridgeError(
    "bad-arguments",
    `A text is ${value === null || value === undefined ? "missing" : "not a string"}.`,
    "Check the name of its cell or value.",
  );
}
