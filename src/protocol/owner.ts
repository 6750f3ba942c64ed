import type { TabInfo } from "./driver.ts";
import type { LoginRow } from "./logins.ts";
import type { PhoneRow } from "./phone.ts";
import type { Fields, Question } from "./questions.ts";
import type { RememberedAnswer, Rule, SiteRules } from "./rules.ts";

// What the owner is shown, by the CLI and by the console.

export type { AuditEntry } from "./audit-entry.ts";

/** What one agent, or the owner, did at a stretch. */
export interface RunTotals {
  agent?: string;
  since: string;
  until: string;
  steps: number;
  writes: number;
}

export interface AuditFilter {
  agent?: string;
  /** Only what the owner did. */
  by?: "owner";
  site?: string;
  since?: string;
  until?: string;
  /** Only entries with a higher `seq`, or a lower one. */
  after?: number;
  before?: number;
  /** Each of these words must be somewhere in the entry. */
  words?: string;
  /** Only these events, or all but these. */
  events?: string[];
  without?: string[];
  limit?: number;
}

/** An agent wants to use a stored login, or needs the code that the site has sent to the owner. */
export interface LoginQuestion {
  kind: "login" | "code";
  site: string;
  url: string;
  account: string;
  /** Why it is asked, where that is not only because the login asks each time. */
  concerns?: string[];
}

export type OwnerQuestion = Question | LoginQuestion | (LoginQuestion & { fields: Fields });

export type Approval = OwnerQuestion & { id: string; agent: string; since: string; expires: string };

export interface SitesView extends SiteRules {
  answers?: Array<RememberedAnswer & { id: string }>;
  /** Sites that are allowed until the bridge stops. */
  untilRestart?: string[];
}

export interface RuleChange {
  /** As it is stored. */
  pattern: string;
  /** The rule that it had. */
  replaced?: Rule;
  /** Whether agents may now do something that they could not. */
  loosens: boolean;
  /** What it covers, leaves open and replaced, in sentences. */
  meaning: string[];
}

export interface AgentLimits {
  readOnly?: boolean;
  sites?: string[];
  /** A time, or `null` for never. */
  expires?: string | null;
  /** Tool sets to turn on or off. The others stay as they are. */
  tools?: Record<string, boolean>;
}

export interface AgentRow {
  name: string;
  state: "active" | "expired" | "void";
  created: string;
  expires?: string;
  lastUse?: string;
  readOnly: boolean;
  sites: string[];
  tools: string[];
  paused?: { by: "server" | "desktop"; reason: string; since: string };
  /** Its handoff or drive, also while everyone is paused. */
  ownPause?: AgentRow["paused"];
}

export interface TunnelRow {
  host: string;
  instance?: string;
  farEnd: string;
  state: "up" | "connecting" | "down" | "stopped";
  /** Why it is down, and what to do. */
  problem?: string;
  /** Of the system's ssh, while it runs. */
  pid?: number;
  /** The server's entries that lead to this bridge. */
  entries?: Array<{ name: string; on: boolean; accepted: boolean }>;
}

export interface FileRow {
  agent: string;
  file: string;
  name: string;
  mime: string;
  bytes: number;
  time: string;
  /** The host that it came from. */
  site?: string;
}

export interface Status {
  /** The profile's name, if it has one. */
  profile?: string;
  root: string;
  bridgeId: string;
  serving: boolean;
  pid?: number;
  endpoint: string;
  console?: string;
  browser: { mode: string; description: string; connected: boolean; backendPid?: number; problem?: string };
  paused: boolean;
  pauseReason?: string;
  agents: AgentRow[];
  tunnels: TunnelRow[];
  approvals: Approval[];
  tabs: TabInfo[];
  sites: SitesView;
  logins: LoginRow[];
  phone?: PhoneRow;
  warnings: string[];
}

export type ConsoleEntry = { watchOnly?: boolean; api?: boolean };
