import { BridgeError } from "../../errors.ts";
import { uncertain } from "../../protocol/result.ts";
import type { Request, Step } from "../network/request.ts";
import type { Reason } from "./reasons.ts";

// What the agent is told of a wait: what is still open, and what the site said.

const named = ({ method, url }: Request): string => `a ${method} request to ${new URL(url).host.slice(0, 100)}`;

export function describeReasons(left: Reason[]): string[] {
  const has = (kind: Reason["kind"]) => left.some((reason) => reason.kind === kind);
  const open = left.flatMap(({ kind, stops, request }) => (kind === "request" && stops && request) || []);
  const first = open.find(({ writes }) => writes) ?? open[0];
  const repeat = left.some(({ request }) => request?.writes) ? " Do not repeat the action." : "";
  if (has("navigation")) return [`The next page has not answered yet. Wait with browser_wait_for.${repeat}`];
  if (first) return [`Still loading: ${open.length} request(s), such as ${named(first)}.${repeat}`];
  if (has("parsing")) return ["The page is still loading."];
  return has("marker") ? ["The page says that it is still busy."] : [];
}

/** Why nothing may follow a wait, if the page has not answered. It may yet in time, where only the call ran out of it. */
export function unansweredIn(left: Reason[]): "overdue" | "loading" | undefined {
  const stopping = left.filter(({ stops, kind }) => stops && kind !== "owner");
  if (!stopping.length) return undefined;
  return stopping.some(({ until }) => until <= performance.now()) ? "overdue" : "loading";
}

export function unansweredError(left: Reason[]): BridgeError | undefined {
  const state = unansweredIn(left);
  const fact = `The page has not answered. ${describeReasons(left).join(" ")}`;
  return state && new BridgeError(state === "overdue" ? "timeout" : "still-loading", fact);
}

/** The page or the rules gave the request up. */
const GIVEN_UP = /ERR_(ABORTED|BLOCKED_BY_CLIENT)/;

function hasFailed(request: Request): boolean {
  const { status, failure, writes, held, cause, type, hints, thirdParty } = request;
  if (!cause.action || held || !/Document|Fetch|XHR/.test(type) || (thirdParty && hints.has("unheard"))) return false;
  if (status === undefined) return failure !== undefined && !GIVEN_UP.test(failure) && (writes || !request.isPage);
  return writes ? status >= 400 : !request.isPage && (status >= 500 || status === 429);
}

/** The requests of a step that failed, that the page did not make again, and that the agent has not been told of. */
export function takeFailures(step?: Step): Request[] {
  const all = step?.requests ?? [];
  const mended = (request: Request) =>
    all
      .slice(all.indexOf(request) + 1)
      .some(
        ({ method, url, status = 0 }) => method === request.method && url === request.url && status && status < 400,
      );
  const failures = all.filter((request) => !request.told && hasFailed(request) && !mended(request));
  for (const request of failures) request.told = true;
  return failures.filter(({ writes, thirdParty }) => writes || !thirdParty);
}

export function describeFailure(request: Request): string {
  return request.status
    ? `The site answered ${named(request)} with status ${request.status}.`
    : `The page got no answer to ${named(request)} (${request.failure}).`;
}

/** The error for a write that the page's own site refused, or that failed. */
export function refusalIn(failures: Request[]): BridgeError | undefined {
  const refused = failures.find(({ writes, thirdParty }) => writes && !thirdParty);
  if (!refused) return undefined;
  const next = refused.status
    ? "See what the page says, and what was stored, before trying again."
    : "The site may have acted on it all the same: look before trying again.";
  return new BridgeError("write-failed", describeFailure(refused), next);
}

/** The error for a step whose tab closed with one of its writes unanswered. */
export function cutOffIn(step: Step): BridgeError | undefined {
  const cut = step.requests.find(
    ({ writes, cause, status, session, type, hints }) =>
      writes && cause.action && !status && session.closed && type !== "Ping" && !hints.has("unheard"),
  );
  return cut && uncertain(`The tab closed before the site had answered ${named(cut)}.`);
}
