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
  /** From `browser_batch`: how each action ended. */
  steps?: StepResult[];
  /** From `mcp_artifact_read`: the text exactly as the file has it, and where the next excerpt starts. */
  excerpt?: { text: string; nextOffset: number | null };
}

export interface SavedFile extends FileInfo {
  /** Where the file is on this machine. */
  path: string;
}

export interface RunOptions extends CallOptions {
  /** What each `{{KEY}}` stands for. */
  values?: Record<string, string>;
  /** A folder that also gets each file, under the site's name for it. */
  to?: string;
  /** The tab to run in, or `"new"` for one of its own. By default it is the current one. */
  tab?: string;
}

export interface RunResult {
  text: string;
  steps: StepResult[];
  files: SavedFile[];
  /** The name of the tab in which it ended. */
  tab?: string;
  /** Set where the routine did not run to its end. `step` counts from 1. */
  failure?: { step: number; code: string; message: string };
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
  run(routine: { actions: Action[] }, options?: RunOptions): Promise<RunResult>;
  /** Ends the connection. The tabs stay open. */
  close(): Promise<void>;
}

export interface ConnectOptions {
  /** The entry. By default the only one there is, or else `browser-remote`. */
  name?: string;
  /** The server's directory. By default `~/.local/share/pikobot`. */
  instance?: string;
}
