import type { StepFacts, Write } from "../../protocol/program.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { Request } from "../network/request.ts";
import type { Tab } from "../tabs/tab.ts";
import type { CallContext } from "./call-context.ts";

const reported = new WeakSet<Request>();

/** The writes that an action sent, each told once, when the site has answered it or has had its time. */
function takeWrites(requests: Request[]): Write[] {
  const sent = requests.filter((request) => {
    const { writes, cause, needed, held, open, overdue, thirdParty, hints } = request;
    const isAnalytics = thirdParty && hints.has("unheard");
    return (
      writes &&
      cause.action &&
      needed &&
      !held &&
      (!open || overdue || request.status) &&
      !isAnalytics &&
      !reported.has(request)
    );
  });
  for (const request of sent) reported.add(request);
  // A redirect that repeats a write, as the owner's approval does, is no answer.
  return sent
    .filter(({ status }) => status !== 307 && status !== 308)
    .map(({ method, url, status }) => ({
      method,
      status,
      place: maskUrls(url)
        .replace(/^\w+:\/\/|[?#].*/gs, "")
        .slice(0, 200),
    }));
}

/** What a program is told of its step beside the report. */
export function stepFactsOf(call: CallContext, tab: Tab): StepFacts {
  const { outcome, request, facts } = call;
  const awaits = request.program?.asks === "answer";
  const { requests = [] } = (outcome.sentAt === undefined ? tab.causes.lastStep : call.step) ?? {};
  if (awaits && requests.some(({ writes, cause, held, open }) => writes && cause.action && held && !open))
    facts.halted = "held";
  return {
    ...facts.program,
    alerts: request.render === "none" ? tab.baseline.takeAlerts([]) : [],
    writes: takeWrites(requests),
    awaitsOwner: awaits ? tab.held.waiting : tab.held.waitingSince(outcome.sentAt ?? Number.POSITIVE_INFINITY),
  };
}
