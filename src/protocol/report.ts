import { counted } from "./audit-text.ts";

// What the agents did in some time, for the CLI and the console.

/** One thing that happened. `seq` is its line in the audit. */
export interface Occurrence {
  seq: number;
  time: string;
  what: string;
  record?: string;
  url?: string;
  /** The site's status, or how else it ended. */
  answer?: string;
}

/** Occurrences that are alike, counted together. */
export interface Group {
  agent: string;
  site: string;
  what: string;
  count: number;
  /** The first few records or names, and how many different ones there are. */
  records: string[];
  recordCount: number;
  answers: Record<string, number>;
  /** The newest of them, oldest first. */
  steps: Occurrence[];
}

/** What may need the owner, the most pressing first, with the words for one and for several. */
export const NEEDS = {
  question: ["open question", "open questions"],
  uncertain: ["uncertain step", "uncertain steps"],
  refused: ["refused write", "refused writes"],
  routine: ["failed routine", "failed routines"],
  login: ["failed login", "failed logins"],
  unanswered: ["question that expired", "questions that expired"],
  carried: ["text carried", "texts carried"],
  visit: ["first visit", "first visits"],
} as const;
export type Need = Group & { kind: keyof typeof NEEDS };

export interface SiteReport {
  agent: string;
  site: string;
  steps: number;
  changes: Group[];
}

export interface OwnerReport {
  /** Undefined where the owner has never looked. */
  since?: string;
  until: string;
  /** The last line of the audit that it covers. */
  lastSeq: number;
  /** Counts only, so that it may be pushed. */
  headline: string;
  steps: number;
  needs: Need[];
  sites: SiteReport[];
  files: Group[];
}

export interface ReportRequest {
  /** Without it, the time since the owner last looked. */
  since?: string;
  /** How many steps each group lists. */
  steps?: number;
}

export const total = (groups: Group[]): number => groups.reduce((sum, { count }) => sum + count, 0);
export const labelOf = ({ kind }: Need): string => NEEDS[kind][0];

export const recordsOf = ({ records, recordCount }: Group): string =>
  records.join(", ") + (recordCount > records.length ? ` and ${recordCount - records.length} more` : "");

export function answersOf({ answers, count }: Group): string {
  return Object.entries(answers)
    .map(([answer, times]) => (times === count ? answer : `${answer} (${times})`))
    .join(", ");
}

export const totalsOf = ({ steps, changes }: SiteReport): string =>
  `${counted(steps, "step")}, ${changes.length ? counted(total(changes), "change") : "no changes"}`;

export const placeOf = ({ agent, site }: Group | SiteReport): string => (site ? `${agent} on ${site}` : agent);
