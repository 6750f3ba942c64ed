import { type ErrorCode, receivedCode } from "../error-codes.ts";
import { BridgeError } from "../errors.ts";
import type { StepData, StepManner, Write } from "../protocol/program.ts";
import { type FileInfo, type Outcome, type StepResult, type ToolResult, textOf } from "../protocol/result.ts";
import type { StepTool, ToolName } from "../tools/table.ts";
import { sleep } from "../waiting.ts";
import { LIMITS } from "./limits.ts";

/** The rate is counted by the minute, so this many pauses in a row outlast any wait for it. */
const RATE_PAUSE_MS = 2000;
const RATE_PAUSES = 32;
const SIGN_IN_CALLS = 32;

/** How a run reaches the desktop. */
export interface Caller {
  call(tool: ToolName, args: unknown, signal?: AbortSignal, manner?: StepManner): Promise<ToolResult>;
}

export interface RunSettings {
  id: string;
  /** The tab in which it begins. */
  tab?: string;
  routine?: boolean;
  /** Told before and after each step. */
  onProgress?(run: Run): void;
}

/** One step, as the program wrote it, with all that came of it. */
export interface StepRecord extends StepResult {
  number: number;
  line?: number;
  /** Such as `click button "Save"`. */
  words: string;
  /** It can change something. */
  acts: boolean;
  writes: Write[];
  notes: string[];
  unchanged?: boolean;
  files: Array<FileInfo & { sourceId: string }>;
}

/** A step's failure, with the page's own words about it. */
export class StepError extends BridgeError {
  constructor(
    code: ErrorCode,
    fact: string,
    readonly outcome: Outcome,
    readonly data?: StepData,
  ) {
    super(code, fact);
  }
}

/** Why a step that raised no error is not to be followed by another. A dialog is left for the next step to answer. */
const HALTS: Record<string, [ErrorCode, string]> = {
  held: ["approval-needed", "Its request was not sent, because of the owner's rules or answer. Do not repeat it."],
  overdue: ["timeout", "The page has not answered it in time."],
  "read-failed": ["read-failed", "The site failed to answer it, so the page may be out of date."],
  "sign-in": ["login-needed", "A sign-in stopped it."],
};

type Asked = Omit<StepManner, "run" | "routine" | "lastTab">;

/** The one engine for programs and routines: it makes each step a call, at most once, and keeps what came of it. */
export class Run {
  readonly steps: StepRecord[] = [];
  readonly alerts = new Set<string>();
  /** What results brought beside their data, such as the owner's notes. It is marked already. */
  readonly deliveries: string[] = [];
  /** The latest that is known of the page. */
  latest?: StepData;
  tab?: string;
  awaitsOwner = false;
  /** The last screen that a step gave to the program, which the desktop takes as shown. */
  screen?: string;
  private readonly ending = new AbortController();
  /** Fires when no further step may begin. */
  readonly ended = this.ending.signal;

  constructor(
    private readonly caller: Caller,
    readonly settings: RunSettings,
  ) {}

  end(reason: BridgeError): void {
    this.ending.abort(reason);
  }

  get current(): StepRecord {
    return this.steps.at(-1) as StepRecord;
  }

  /** Counts all the calls of `act` as one step. */
  async step<T>(what: Pick<StepRecord, "words" | "acts" | "line">, act: () => Promise<T>): Promise<T> {
    const { steps, settings } = this;
    const most = settings.routine ? LIMITS.routineSteps : LIMITS.steps;
    if (steps.length >= most)
      this.end(new BridgeError("program-limit", `A run may have ${most} steps.`, "Do the rest in another."));
    this.ended.throwIfAborted();
    const record: StepRecord = {
      ...what,
      number: steps.length + 1,
      outcome: "uncertain",
      writes: [],
      notes: [],
      files: [],
    };
    steps.push(record);
    settings.onProgress?.(this);
    try {
      const value = await act();
      record.outcome = "done";
      return value;
    } catch (error) {
      record.outcome = error instanceof StepError ? error.outcome : "not-sent";
      record.code = error instanceof BridgeError ? error.code : "failed";
      throw error;
    }
  }

  /** Makes one call of the current step, and waits until the owner and the site have answered it. Throws if it fails. */
  async call(tool: StepTool, args: object, asked: Asked = {}): Promise<StepData> {
    let { data, error } = await this.send(tool, args, asked);
    // Only a call that is known not to have been sent is ever sent again.
    while (error?.outcome === "not-sent" && data.questions?.length && (await this.ownerApproves(data.questions)))
      ({ data, error } = await this.send(tool, args, asked));
    // A sign-in goes on from the step that the page shows, so it repeats nothing.
    for (let again = 0; tool === "browser_sign_in" && error?.code === "out-of-time" && again < SIGN_IN_CALLS; again++)
      ({ data, error } = await this.send(tool, args, asked));
    if (error && (error.outcome !== "done" || !data.awaitsOwner)) throw error;
    const first = data;
    while (data.awaitsOwner || data.halted === "loading") {
      this.awaitsOwner = Boolean(data.awaitsOwner);
      ({ data, error } = await this.send("browser_wait_for", { time: 0 }, { asks: "answer" }).finally(
        () => (this.awaitsOwner = false),
      ));
      if (error && !data.awaitsOwner) throw new StepError(error.code, error.message, "done", data);
    }
    const halt = HALTS[data.halted ?? ""];
    if (halt) throw new StepError(halt[0], [...data.notes, halt[1]].join(" "), "done", data);
    return data === first ? data : { ...first, ...data };
  }

  /** The page for a run's answer: all of it after a failure, and otherwise what is new. Lines of `output` are not repeated. */
  async closingLook(failed: boolean, output: string): Promise<StepData | undefined> {
    const look = await this.look(failed || !output.includes(this.screen ?? ""));
    const told = new Set(output.split("\n"));
    return look && { ...look, page: look.page.filter((line) => !line.includes("[e") || !told.has(line)) };
  }

  /** Shows the page as a call by itself would. It is no step, and undefined where it fails. */
  async look(whole: boolean): Promise<StepData | undefined> {
    const manner = { ...this.manner, asks: "view" as const };
    const result = await (whole
      ? this.caller.call("browser_snapshot", {}, undefined, manner)
      : this.caller.call("browser_wait_for", { time: 0 }, undefined, manner));
    this.takeDeliveries(result);
    return result._meta.pikobot.data;
  }

  private get manner(): StepManner {
    return { run: this.settings.id, routine: this.settings.routine, lastTab: this.tab };
  }

  private async ownerApproves(questions: string[]): Promise<boolean> {
    this.awaitsOwner = true;
    let data: StepData | undefined;
    do data = (await this.paced("mcp_status", {}, { asks: "answer", questions }))._meta.pikobot.data;
    while (data?.questions?.length && !this.ended.aborted);
    this.awaitsOwner = false;
    return data?.approved === true;
  }

  private async paced(tool: ToolName, args: object, asked?: Asked): Promise<ToolResult> {
    for (let pauses = 0; ; pauses++) {
      const result = await this.caller.call(tool, args, this.ended, { ...this.manner, ...asked });
      const { code, outcome } = result._meta.pikobot;
      if (code !== "rate-limited" || outcome !== "not-sent" || pauses === RATE_PAUSES || this.ended.aborted)
        return result;
      await sleep(RATE_PAUSE_MS);
    }
  }

  private async send(tool: StepTool, args: object, asked: Asked): Promise<{ data: StepData; error?: StepError }> {
    const first = this.tab === undefined && this.settings.tab !== undefined ? { tab: this.settings.tab } : {};
    const result = await this.paced(tool, { ...first, ...args }, asked);
    const { code, outcome, tab, data = { page: [], notes: [] } } = result._meta.pikobot;
    const { current } = this;
    // A run whose tab has gone is not given another, unless it has closed the tab itself.
    this.tab = tab ?? (!code && /^browser_(tabs|close)$/.test(tool) ? undefined : this.tab);
    if (data.url) this.latest = data;
    if (tool === "browser_snapshot") this.screen = data.page.join("\n");
    for (const alert of data.alerts ?? []) this.alerts.add(alert);
    current.writes.push(...(data.writes ?? []));
    current.unchanged ||= data.unchanged;
    if (current.acts && !data.awaitsOwner && data.halted !== "loading")
      current.notes.push(...data.notes.filter((note) => !note.startsWith("dialog-open")));
    const message =
      data.message ??
      textOf(result)
        .split("\n")[0]
        ?.replace(/^error \S+: /, "") ??
      "";
    const lost = await this.collect(result);
    if (code) return { data, error: new StepError(receivedCode(code), message, outcome, data) };
    return {
      data,
      error: lost ? new StepError("not-captured", `${lost} download(s) were not captured.`, outcome, data) : undefined,
    };
  }

  /** Takes a result's files, and those that are still on their way. Returns how many were lost. */
  private async collect(first: ToolResult): Promise<number> {
    let lost = 0;
    for (let result = first; ; result = await this.paced("mcp_status", { waitSeconds: 30 })) {
      const { lostFiles = 0, pendingFiles, code } = result._meta.pikobot;
      lost += lostFiles;
      this.takeDeliveries(result);
      if (!pendingFiles || (code && result !== first) || this.ended.aborted) return lost;
    }
  }

  private takeDeliveries(result: ToolResult): void {
    const { files, sourceId, data } = result._meta.pikobot;
    this.steps.at(-1)?.files.push(...files.map(({ contentIndex: _, ...file }) => ({ ...file, sourceId })));
    // A loop over many documents must not bury the answer. The owner's words are always told.
    const fits = this.deliveries.join("").length < LIMITS.answerCharacters || data?.delivered?.includes("<owner-");
    if (data?.delivered && fits) this.deliveries.push(data.delivered);
  }
}
