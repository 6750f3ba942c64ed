import type { ErrorCode } from "../error-codes.ts";
import type { AuditEntry } from "./audit-entry.ts";
import type { LoginRequest, LoginValues, LoginVerdict, Missing, OfferedLogin, Revealed } from "./logins.ts";
import type { StepFacts, StepManner } from "./program.ts";
import type { Question, Verdict } from "./questions.ts";
import type { Outcome } from "./result.ts";
import type { Remote } from "./rpc.ts";
import type { Limits, Policy } from "./rules.ts";
import type { Focus, FrozenPicture, ScreenFrame, ScreenInput, Watched } from "./screen.ts";
import type { Settings } from "./settings.ts";

export interface AgentState extends Limits {
  paused: boolean;
  /** The owner is driving from the console. */
  takenOver: boolean;
  /** Goes up with each pause, so that a call which was queued before one can tell. */
  pauses: number;
  /** Tells its grant from an earlier one of the same name. */
  grant: string;
  /** The stored logins that it may use. Undefined where it may use none, whatever is stored. */
  logins?: OfferedLogin[];
}

/** What the bridge has decided, pushed whole to the driver on every change. */
export interface DriverState {
  mode: "profile" | "extension" | "dedicated" | "cdp";
  staging: string;
  /** Lets the driver, and no page, change the state of our script in a page. It outlasts a driver, as that script does. */
  pageKey: string;
  settings: Settings;
  policy: Policy;
  agents: Record<string, AgentState>;
  revealed: Revealed[];
}

export interface UploadedFile {
  path: string;
  name: string;
  mime: string;
}

export interface DriverCall {
  sourceId: string;
  agent: string;
  /** Empty for the callers that share the pairing's current tab. */
  session: string;
  /** The agent's other `mcp stdio` processes that are alive. */
  liveSessions: string[];
  /** No ref below this may be handed out: an earlier driver did that. */
  firstRef: number;
  /** The agent's count of pauses when the call arrived. */
  pauses: number;
  /** How long the driver may take. */
  budgetMs: number;
  tool: string;
  args: unknown;
  uploads?: UploadedFile[];
  /** Where the agent was after its last call, which an earlier driver may have run. */
  lastPage?: string;
  /** The name of the tab that the call is for, and of the one in which the step before it ended. */
  tab?: string;
  lastTab?: string;
  /** The call belongs to a batch or a run, whose calls keep their place in a tab until `endBatch`. */
  batch?: boolean;
  /** It is a step of a batch, so more may follow from what it leaves. */
  step?: boolean;
  /** It is a step of a program or a routine. */
  program?: StepManner;
  /** `none` shows no view and keeps the last one as the baseline, so that the changes of several steps add up. */
  render?: "none";
}

/** What a routine needs to know about a call's targets, each under the string that the call gave for it. */
export interface TargetNames {
  /** The element by name, such as `button "Delete" in "Sencha"`. */
  names: Record<string, string>;
  /** The targets that are fields for a secret. The empty string stands for the focused field. */
  secret: string[];
}

export interface Report {
  outcome: Outcome;
  error?: { code: ErrorCode; message: string };
  /** Our own words. They hold nothing that a page wrote. */
  notes: string[];
  /** The page's words. */
  page: string[];
  /** Where the tab is now, for the audit. */
  url?: string;
  /** Where the tab was when it got the call's input, and the row or card that the target was in. */
  actedAt?: string;
  record?: string;
  nextRef: number;
  /** What the call did, such as `Click · Pay`. It holds a control's name, and never typed text. */
  action?: string;
  /** The name of the tab in which the call ended, and whether its agent has others. */
  tab?: string;
  severalTabs?: boolean;
  /**
   * Why no further step should follow: a dialog is open, a write is held or was refused, the call did only a part, the
   * page has not answered (in all the time that it gets, or only in the call's), a read failed, or a sign-in is asked for.
   */
  halted?: "dialog" | "held" | "unfinished" | "overdue" | "loading" | "read-failed" | "sign-in";
  /** What the view shows that only the owner can get past, such as a sign-in form. */
  wantsOwner?: string;
  targets?: TargetNames;
  program?: StepFacts;
}

/** A file on its way from a tab to the cache. It is written to `id` in the staging directory. */
export interface Transfer {
  id: string;
  agent: string;
  /** The call that was the tab's latest when the transfer began. */
  sourceId: string;
  session: string;
  kind: "download" | "screenshot" | "page";
  name: string;
  mime: string;
  charset?: string;
  page: string;
  /** Where a download itself came from, if from the network. */
  source?: string;
  expectedBytes?: number;
  /** The result also shows it as an image block. */
  shown?: boolean;
  /** Chrome would have displayed it, and not saved it. */
  inline?: boolean;
}

export interface Arrived {
  remark?: string;
  /** Chrome would have saved it, and has not. */
  onlyCopy?: boolean;
}

export type TransferEnd = { failure: string } | Arrived;

/** Whether the profile has any cookies for a site, and any that only one host of it could have set. */
export interface Cookies {
  any: boolean;
  ofHost: boolean;
}

/** Something that an agent has written, on its way to a site. */
export interface OwnWords {
  kind: "address" | "text" | "key" | "upload" | "script";
  text: string;
  /** The address itself, or the origin of the frame that gets them. */
  to: string;
  sourceId: string;
  cookies?: Cookies;
  /** A page that the agent has open links to exactly this address. */
  linked?: boolean;
}

export interface TabInfo {
  id: string;
  agent: string;
  title: string;
  url: string;
  /** The tab in which its agent acted last. */
  current: boolean;
  dialog?: { type: string; message: string; defaultPrompt?: string };
}

export interface Identified {
  agent: string;
  url: string;
  elements: string[];
  /** The tab has left that page since. */
  left: boolean;
  nextRef: number;
}

/** One line of the trace. It holds names and numbers only: never an argument, a result or an address. */
export interface TraceEntry {
  time: string;
  kind: "command" | "event" | "call";
  /** The protocol's method or event, or the tool. */
  name: string;
  session?: string;
  ms?: number;
  result?: string;
}

export interface DriverMethods {
  configure(state: DriverState): Promise<void>;
  call(call: DriverCall): Promise<Report>;
  /** A call that has not started never will. */
  cancel(sourceId: string): void;
  endBatch(sourceId: string): Promise<void>;
  /** Leaves nothing of a revoked agent for a later one of the same name. */
  forget(agent: string): void;
  tabs(): Promise<TabInfo[]>;
  /** Opens an agent's last page, unless it has had a tab over this connection. */
  reopen(agent: string, url: string): Promise<void>;
  bringToFront(agent: string): Promise<void>;
  /** Fails every held request, so that Chrome does not send it when the debugger leaves. */
  letGo(): Promise<void>;
  /** Starts or stops sending frames of an agent's tab. Without `tab` it follows the agent, and its popups. */
  watch(target?: Watched): void;
  /** The owner's input, for the tab that is being watched. */
  input(input: ScreenInput, target: Watched): Promise<void>;
  focus(target: Watched): Promise<Focus>;
  freeze(target: Watched): Promise<FrozenPicture>;
  /** What was at each point of a frozen picture when it was taken. */
  identify(
    frozen: string,
    marks: Array<{ x: number; y: number; width?: number; height?: number }>,
    firstRefs: Record<string, number>,
  ): Identified;
}

/** The process that the driver runs in, as the bridge handles it. */
export interface DriverProcess {
  readonly driver: Remote<DriverMethods>;
  readonly pid: number | undefined;
  readonly exited: Promise<void>;
  /** Resolves once the driver has the browser. */
  connect(): Promise<void>;
  stop(): Promise<void>;
}

/** What a call to the driver fails with once its process has ended. */
export class DriverStopped extends Error {
  constructor() {
    super("The browser backend stopped.");
  }
}

export interface BridgeMethods {
  state(): DriverState;
  /** The driver has taken the connection over, or says why it could not. */
  ready(fault?: string): void;
  /** `byOwner` where it was ended on purpose in Chrome, and was not cut, as by sleep. */
  disconnected(byOwner: boolean): void;
  /** Resolves to the line's number, once it is written. */
  record(
    agent: string,
    event: "page" | "write" | "answer" | "refusal" | "takeover",
    url: string,
    detail?: string,
    more?: Pick<AuditEntry, "sourceId" | "by" | "action" | "record" | "from" | "of" | "outcome">,
  ): number;
  ask(agent: string, id: string, question: Question): Promise<Verdict>;
  /** An agent's tab is about to contact this origin, perhaps for the first time. */
  meet(origin: string, cookies: Cookies): void;
  /** An agent's tab has a page or frame of this origin. It is `personal` where the owner has had their hands on it. */
  visit(agent: string, origin: string, personal: boolean): void;
  needsConsent(agent: string, words: Omit<OwnWords, "sourceId">): boolean;
  /** Asks the owner where that is needed. */
  allowWords(agent: string, words: OwnWords): Promise<Verdict>;
  /** The request that a question was about is gone; `escaped` where Chrome may have sent it. */
  withdraw(id: string, escaped: boolean): void;
  /** One step's values of a stored login, within `ms`. The login is blocked until `loginEnded` follows. */
  loginValues(request: LoginRequest, ms: number): Promise<LoginValues | Missing>;
  loginEnded(request: LoginRequest, verdict: LoginVerdict): Promise<void>;
  /** Pauses the agent and calls the owner. */
  handOff(agent: string, reason: string): Promise<void>;

  trace(entries: TraceEntry[]): void;
  frame(frame: ScreenFrame): void;
  tabsChanged(): void;
  transferBegan(transfer: Transfer): void;
  transferMoved(id: string, bytes: number): void;
  transferEnded(id: string, end: TransferEnd): Promise<void>;
}
