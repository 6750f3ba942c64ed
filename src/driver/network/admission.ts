import { randomUUID } from "node:crypto";
import { BridgeError } from "../../errors.ts";
import { type Decision, decide, type RequestFacts } from "../../policy/decide.ts";
import { placeOf } from "../../policy/match.ts";
import { refusalOf, siteRefusal } from "../../policy/refusals.ts";
import { needsLookup, siteUrl, type Verdict } from "../../policy/sites.ts";
import type { Question } from "../../protocol/questions.ts";
import { maskUrls } from "../../redact/urls.ts";
import { LATE, within } from "../../waiting.ts";
import type { Tab } from "../tabs/tab.ts";
import { ASK_MS } from "../wait/durations.ts";
import { meet } from "./first-contact.ts";
import type { Action } from "./request.ts";
import { deedOf } from "./write-record.ts";

/** The decision about a request as things stand now. */
export function decideIn(tab: Tab, request: RequestFacts): Decision {
  const { state, hosts } = tab.context;
  return decide(request, {
    policy: state.policy,
    limits: tab.limits,
    halted: tab.limits.paused || tab.closing,
    ownerInControl: tab.takeover.active,
    resolve: (host) => hosts.known(host),
  });
}

async function lookUp({ context: { hosts, state } }: Tab, address: string): Promise<void> {
  const url = siteUrl(address);
  if (!url) return;
  const place = placeOf(url);
  hosts.forgetOldAnswer(place.host);
  if (needsLookup(state.policy, place)) await hosts.resolve(place.host);
}

/** Records a refusal in the audit, and returns it for the agent. */
export async function recordRefusal(tab: Tab, url: string, error: BridgeError, by?: Action): Promise<BridgeError> {
  await tab.context.bridge.record(tab.agent, "refusal", maskUrls(url), error.code, deedOf(tab, by));
  return error;
}

async function askForSite(tab: Tab, address: string, verdict: Verdict): Promise<void> {
  const { site, why, inherits } = verdict;
  const question: Question = { kind: "site", site, url: maskUrls(address), private: why === "private", inherits };
  const asked = tab.context.bridge.ask(tab.agent, randomUUID(), question);
  // An owner who is at the tab is waiting for this request, and no call is.
  const answer = await (tab.takeover.active ? asked : within(ASK_MS, asked));
  if (answer === "approved") return;
  if (answer === "denied")
    throw new BridgeError("site-denied", `The owner did not allow ${site}.`, "Do not look for another way there.");
  if (answer === LATE)
    tab.notes.add("The owner has been asked. Wait with mcp_status {waitSeconds: 45}, then try again.");
  throw await recordRefusal(tab, address, siteRefusal(verdict));
}

/** Decides about a request, once its host has been looked up and the owner has answered about its site. */
export async function examine(tab: Tab, request: RequestFacts): Promise<Exclude<Decision, { action: "ask-site" }>> {
  const decision = await decideAfterAsking(tab, request);
  if (decision.action !== "refuse") await meet(tab, request.url);
  return decision;
}

async function decideAfterAsking(tab: Tab, request: RequestFacts): Promise<Exclude<Decision, { action: "ask-site" }>> {
  await lookUp(tab, request.url);
  const first = decideIn(tab, request);
  if (first.action !== "ask-site") return first;
  await askForSite(tab, request.url, first.verdict);
  const second = decideIn(tab, request);
  return second.action === "ask-site" ? { action: "refuse", why: "site", verdict: second.verdict } : second;
}

/** Throws unless the tab may go to this address. */
export async function admit(tab: Tab, url: string): Promise<void> {
  const decision = await examine(tab, { kind: "page", url });
  if (decision.action === "refuse") throw await recordRefusal(tab, url, refusalOf(decision));
}

/** Our extension has Chrome stop a denied request before the interceptor sees it. That is told like any other refusal. */
export async function reportIfDenied(tab: Tab, url: string): Promise<void> {
  const decision = decideIn(tab, { kind: "resource", url });
  if (decision.action !== "refuse") return;
  const error = await recordRefusal(tab, url, refusalOf(decision));
  tab.notes.add(stoppedNote(error));
}

/** The floor in a frame has stopped one of its last requests. */
export async function reportStopped(tab: Tab, url: string): Promise<void> {
  const decision = decideIn(tab, { kind: "resource", url });
  const leaving = { action: "refuse", why: "halted", site: tab.judge(url).site } as const;
  tab.notes.add(
    stoppedNote(await recordRefusal(tab, url, refusalOf(decision.action === "refuse" ? decision : leaving))),
  );
}

export const stoppedNote = ({ code, message }: BridgeError): string =>
  `A request of the page was stopped. ${code}: ${message}`;
