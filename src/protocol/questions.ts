import type { Likeness, Rule } from "./rules.ts";

export type Fields = Array<[name: string, value: string]>;

/** What the questions that can be answered for good have in common. */
interface Recurring {
  /** The host that would receive it. */
  site: string;
  url: string;
  /** What "always" applies to. */
  like: Likeness;
  /** The agent's action that set it off, such as `Click · Pay`. Undefined where the page did it by itself. */
  action?: string;
}

export interface RequestQuestion extends Recurring {
  kind: "request";
  method: string;
  /** The site of the page that sends it. */
  from: string;
  /** The fields that are shown at first, beginning with those that the agent typed. */
  fields: Fields;
  /** All the others, shown on request. */
  moreFields: Fields;
  /** Chrome would send it if the debugger were to detach before the answer. */
  mayEscape: boolean;
  /** The site is read-only, and the request is a persisted query that may only read. */
  readOnly?: boolean;
}

/** The agent's own words for a site, after it has been shown the owner's. With an empty `url` it asks ahead, for a whole job. */
export interface WordsQuestion {
  kind: "words";
  /** One site, or a list of them. */
  site: string;
  url: string;
  /** The words, under what kind they are. */
  fields: Fields;
  /** The owner's sites that the agent has been shown. */
  shown: string[];
  /** What an approval agrees to. */
  consents: Likeness[];
}

/** How a question ended. It is `void` where what it was about has gone, and `crowded` where too many were open to ask it. */
export type Verdict = "approved" | "denied" | "expired" | "paused" | "void" | "crowded";

/** Something that waits for the owner's answer. Apart from `kind`, its words may come from a page. */
export type Question =
  /** `inherits` is the rule that "always" gives the site, where that is not `allow`. */
  | { kind: "site"; site: string; url: string; private: boolean; inherits?: Rule }
  | { kind: "tool"; tool: string; fields: Fields }
  | RequestQuestion
  | WordsQuestion
  /** A WebSocket, whose messages nobody can hold once it is open. */
  | ({ kind: "socket"; from: string } & Recurring)
  /** A control on a read-only site, as a view prints it. `url` is its page. */
  | ({ kind: "control"; control: string } & Recurring);
