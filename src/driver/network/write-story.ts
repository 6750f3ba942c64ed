import { BridgeError } from "../../errors.ts";
import type { Verdict } from "../../protocol/questions.ts";
import type { Tab } from "../tabs/tab.ts";
import type { Cause, Step } from "./request.ts";

// What the agent is told of a write that was held. Each sentence says whose write it was, and whether it was sent.

const PAGES_OWN = "that the page made by itself";

/** Nobody waits for such a request any more, so it is only told of. */
export class Abandoned extends BridgeError {
  constructor(fact: string, next?: string) {
    super("approval-needed", fact, next);
  }
}

export function describeWrite(method: string, site: string, { step, action }: Cause): string {
  const whose = !action ? PAGES_OWN : step?.running ? "that this call set off" : "that an earlier call set off";
  return `a ${method} request to ${site} ${whose}`;
}

export function unsentError(answer: Exclude<Verdict, "approved">, what: string): BridgeError {
  const unsent = (fact: string, next: string) =>
    new BridgeError("approval-needed", `${fact}, so it was not sent.`, next);
  switch (answer) {
    case "denied":
      return unsent(`The owner did not approve ${what}`, "Ask them before trying again.");
    case "expired":
      return unsent(
        `The owner did not answer in time about ${what}`,
        "They have not said no. Try again when they are there.",
      );
    case "crowded":
      return unsent(`Too many questions were open to ask about ${what}`, "Wait with mcp_status, then try again.");
    case "paused":
      return new Abandoned(`The browser was paused before the owner had answered about ${what}, so it was not sent.`);
    case "void":
      return new Abandoned(`The question about ${what} ended unanswered, so it was not sent.`);
  }
}

/** Keeps an action from being taken for the cause of the page's own request, or the page for one that ignores it. */
export function aboutPagesOwn({ held, causes }: Tab, step: Step, notes: string[]): string[] {
  if (causes.latest.step !== step || !causes.latest.action) return [];
  const sent = step.requests.filter(({ cause, needed }) => cause.action && needed);
  const toldOfOwn = notes.some((note) => note.includes(PAGES_OWN));
  return [
    ...(held.holdsPagesOwn && !sent.length
      ? [
          `A request ${PAGES_OWN} is held until the owner answers, and some pages ignore input meanwhile. If nothing happened, wait with mcp_status and try again.`,
        ]
      : []),
    ...(toldOfOwn && !sent.some(({ writes }) => writes) ? ["This call itself sent no write."] : []),
  ];
}
