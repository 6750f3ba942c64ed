import type { AuditEntry } from "./owner.ts";

// How the audit's lines are told to a person. The search looks through the same words.

/** After this long without a line, an agent's next one begins a new run. */
export const BREAK_MS = 10 * 60_000;

/** The codes with which the owner's rules, limits or answers stop a call. Any other is a slip or a fault. */
const REFUSALS = new Set([
  "approval-needed",
  "clipboard",
  "not-permitted",
  "password-field",
  "paused",
  "rate-limited",
  "read-only",
  "site-denied",
  "tool-off",
  "unauthorized",
]);

export const eventForCode = (code?: string): string => (!code ? "result" : REFUSALS.has(code) ? "refusal" : "failure");

/** The first release wrote every call that failed as a refusal. */
export const eventOf = ({ event, tool, detail }: AuditEntry): string =>
  tool && event === "refusal" && detail ? eventForCode(detail) : event;

/** The agent that did it. Nobody, where it was the owner. */
export const actorOf = ({ by, agent }: AuditEntry): string | undefined => (by === "owner" ? undefined : agent);

/** The end of a call that did something itself. The steps of a batch or a program have lines of their own. */
export const isStep = ({ event, tool }: AuditEntry): boolean =>
  tool !== undefined && event !== "call" && tool !== "browser_batch" && tool !== "browser_run";

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** A line of the audit, as a person would say it. */
export interface Told {
  what: string;
  where?: string;
  tone?: "write" | "bad" | "quiet";
  badge?: string;
}

const STEPS: Record<string, string> = {
  navigate: "Open",
  navigate_back: "Go back",
  snapshot: "Look",
  get_text: "Read",
  wait_for: "Wait",
  take_screenshot: "Take a picture",
  pdf_save: "Save as PDF",
  artifact_read: "Read a file",
  handoff: "Ask for you",
  status: "Check its status",
  evaluate: "Run a script",
  run: "Start a program",
};
const LOOKS = /snapshot|scroll|find|get_text|wait_for|status|artifact_read|receipts/;
const EVENTS: Record<string, string> = {
  refusal: "Stopped",
  answer: "The site answered",
  approval: "Question",
  resume: "Resumed",
  pause: "Paused",
  takeover: "You took over",
  annotation: "Your note",
  carried: "Text carried here",
  "first-visit": "First visit",
};

export const capital = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);

export function verbOf(tool: string): string {
  const name = tool.replace(/^(browser|mcp)_/, "");
  return STEPS[name] ?? capital(name.replaceAll("_", " "));
}

/** A status below 400, which is how a site says that it has taken a request. */
export const wasTaken = (answer = ""): boolean => /^[1-3]\d\d$/.test(answer);

function tellStep(entry: AuditEntry): Told {
  const { tool = "", action = verbOf(tool), record, outcome, url: where, detail } = entry;
  const what = record ? `${action} in “${record}”` : action;
  const event = eventOf(entry);
  if (outcome === "uncertain") return { what, where, tone: "bad", badge: "may have happened" };
  if (event === "refusal") return { what, where, tone: "bad", badge: `refused: ${detail}` };
  if (event === "failure") return { what, where, badge: `failed: ${detail}` };
  return { what, where, tone: LOOKS.test(tool) ? "quiet" : undefined };
}

export function tell(entry: AuditEntry): Told {
  const { event, outcome, url: where, detail, action, record, by, agent } = entry;
  if (entry.tool) return tellStep(entry);
  const cause = [action, record && `in “${record}”`].filter(Boolean).join(" ");
  if (event === "write")
    return { what: `Sent ${detail}${cause && ` for ${cause}`}`, where, tone: "write", badge: outcome ?? "write" };
  const bad = event === "answer" ? !wasTaken(outcome) : /uncertain|refused|failed/.test(outcome ?? "");
  const title = `${EVENTS[event] ?? capital(event)}${by && agent ? ` (${agent})` : ""}`;
  return {
    what: [title, cause, detail].filter(Boolean).join(": "),
    where,
    tone: bad || event === "refusal" ? "bad" : event === "page" ? "quiet" : undefined,
    badge: outcome,
  };
}
