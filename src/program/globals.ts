import type { FileInfo } from "../protocol/result.ts";
import type { Arguments, StepTool } from "../tools/table.ts";

/** One row of a table or list. It is a target, and still is after the list has been redrawn. */
export interface Row {
  text: string;
  /** By heading. */
  cells: Record<string, string>;
  links: string[];
}

/** A ref such as `e12`, a name such as `button "Save"`, or a row. */
export type Target = string | Row;

export interface Scope {
  /** The row, the ref, or the words of the row or section, in which the target lies. */
  in?: Target;
}

/** What a step that acts gives. */
export interface Acted {
  /** Where the tab is now. */
  url: string;
  /** The downloads that it brought. */
  files: FileInfo[];
  /** The alert, confirm or prompt that it opened, which `dialog` must answer next. */
  dialog?: string;
}

type Options<Tool extends StepTool, Given extends string> = Omit<Arguments<Tool>, Given> & Scope;

/** The steps of a program. One that fails throws an error with the tool's `code`. */
export interface Steps {
  goto(url: string): Promise<Acted>;
  back(): Promise<Acted>;
  press(key: string): Promise<Acted>;
  hover(target: Target, options?: Scope): Promise<Acted>;
  drag(from: Target, to: Target): Promise<Acted>;
  /** Takes a target, or a direction such as `"up"` or `"bottom"`. */
  scroll(target?: Target, options?: Options<"browser_scroll", "target">): Promise<Acted>;
  dialog(accept: boolean, text?: string): Promise<Acted>;
  upload(target: Target | null, files: string | FileInfo | Array<string | FileInfo>, options?: Scope): Promise<Acted>;
  signIn(account?: string): Promise<Acted>;
  click(target: Target, options?: Options<"browser_click", "target">): Promise<Acted>;
  /** Without a target it types at the caret. */
  type(
    target: Target | null,
    text: string | number,
    options?: Options<"browser_type", "target" | "text">,
  ): Promise<Acted>;
  select(target: Target, label: string | string[], options?: Scope): Promise<Acted>;
  fill(fields: Record<string, string | number | boolean>, options?: Scope): Promise<Acted>;
  /** The whole page, or a part. */
  text(target?: Target, options?: Scope & { links?: boolean }): Promise<string>;
  /** The screen, as a view prints it. */
  see(): Promise<string>;
  /** Whether it is there, without waiting. */
  has(target: Target, options?: Scope): Promise<boolean>;
  /** The page's main list, or the one at `target`. `next` is what turns its pages. */
  rows(target?: string | null, options?: { next?: string; maxRows?: number }): Promise<Row[]>;
  /** The text of a file that a step gave. */
  read(file: string | FileInfo): Promise<string>;
  url(): Promise<string>;
  /** Waits for so many seconds, or for these words to show. */
  wait(until: number | string): Promise<void>;
  /** Fails unless the page shows these words, and its address has this path, in which `*` is any one part. */
  expect(ending: string | { text?: string; path?: string }): Promise<void>;
  /** Any other browser tool, such as `tool("pdf_save")`. */
  tool(name: string, input?: object): Promise<Acted & { text: string }>;
}

/** All that a program has beside JavaScript's own globals and `URL`. */
export interface Globals extends Steps {
  /** Adds a line to the answer, also if a later step fails. */
  log(...values: unknown[]): void;
  /** A routine's values. */
  values: Readonly<Record<string, string>>;
}
