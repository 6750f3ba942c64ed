import type { Write } from "../protocol/program.ts";
import type { FileInfo, Outcome, StepResult } from "../protocol/result.ts";
import type { Arguments, StepTool, ToolName } from "../tools/table.ts";

/** One step of a batch or a routine. */
export type Action = {
  [Name in StepTool]: object extends Arguments<Name>
    ? { name: Name; input?: Arguments<Name> }
    : { name: Name; input: Arguments<Name> };
}[StepTool];

/** What a tool takes. */
export type Input<Name extends ToolName> = Name extends "browser_batch"
  ? { actions: Action[]; tab?: string }
  : Arguments<Name>;

/** The code of a program, or a list of actions. */
export type Routine = string | { actions: Action[] };

export interface CallOptions {
  /** A call that has not begun never will, and a batch stops after its current step. */
  signal?: AbortSignal;
}

export interface Result {
  /** What an agent would read. Whatever stands in `<page-…>` comes from a website. */
  text: string;
  /** `not-sent` is safe to call again. After `uncertain`, look at the page first. */
  outcome: Outcome;
  /** Set where the call failed. */
  code?: string;
  sourceId: string;
  /** The name of the tab in which the call ended. Any browser tool takes it as `tab`. */
  tab?: string;
  files: FileInfo[];
  /** From `browser_run`: the run, and what its program returned. */
  run?: string;
  value?: unknown;
  /** From `browser_batch` and `browser_run`: how each step ended. */
  steps?: StepResult[];
  /** From `mcp_artifact_read`: the text exactly as the file has it, and where the next excerpt starts. */
  excerpt?: { text: string; nextOffset: number | null };
}

export interface SavedFile extends FileInfo {
  /** Where the file is on this machine. */
  path: string;
}

export interface RunOptions extends CallOptions {
  /** What each `values.KEY` or `{{KEY}}` stands for. */
  values?: Record<string, string>;
  /** The names of the values that the routine need not use. */
  spare?: string[];
  /** Told as each step begins. It `acts` if it can change something. */
  onStep?(step: { number: number; words: string; acts: boolean }): void;
  /** A folder that also gets each file, under the site's name for it. */
  to?: string;
  /** The tab to run in, or `"new"` for one of its own. By default it is the current one. */
  tab?: string;
}

export interface RunResult {
  text: string;
  /** What it logged and returned, marked as a page's text, and what it returned as it is. */
  output: string;
  value?: unknown;
  steps: StepResult[];
  writes: Array<Write & { step: number }>;
  files: SavedFile[];
  /** The name of the tab in which it ended. */
  tab?: string;
  /** Set where the routine did not run to its end. `step` counts from 1. */
  failure?: { step: number; line?: number; words?: string; code: string; message: string };
}

export interface Browser {
  /** Makes one call, at most once. A failure is a result with a `code`, and is never thrown. */
  call<Name extends ToolName>(
    tool: Name,
    ...rest: object extends Input<Name>
      ? [input?: Input<Name>, options?: CallOptions]
      : [input: Input<Name>, options?: CallOptions]
  ): Promise<Result>;
  /** Copies a result's files to this machine, and checks each against its hash. */
  importFiles(result: Pick<Result, "sourceId" | "files">, options?: { to?: string }): Promise<SavedFile[]>;
  /** Runs a routine of any length and imports its files. Throws only for a routine that cannot start. */
  run(routine: Routine, options?: RunOptions): Promise<RunResult>;
  /** Ends the connection. The tabs stay open. */
  close(): Promise<void>;
}

export interface ConnectOptions {
  /** The entry. By default the only one there is, or else `browser-remote`. */
  name?: string;
  /** The server's directory. By default `~/.local/share/pikobot`. */
  instance?: string;
}
