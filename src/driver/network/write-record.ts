import type { Protocol, Session } from "../../protocol/cdp.ts";
import type { BridgeMethods } from "../../protocol/driver.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { maskUrls } from "../../redact/urls.ts";
import { deferred, LATE, within } from "../../waiting.ts";
import type { Tab } from "../tabs/tab.ts";
import type { Action } from "./request.ts";

const LONGEST_MS = 5 * 60_000;

/** The status with which a site answers a request that is about to be sent, or Chrome's word for why it has none. */
async function answerTo(session: Session, id: string, url: string): Promise<string | undefined> {
  const answer = deferred<string>();
  const stops = [
    session.on("Network.responseReceived", ({ requestId, response }) => {
      if (requestId === id) answer.resolve(String(response.status));
    }),
    // The redirect to itself by which a parked request is sent is not the site's.
    session.on("Network.requestWillBeSent", ({ requestId, request, redirectResponse: redirect }) => {
      if (requestId === id && redirect && !(redirect.status === 307 && request.url === url))
        answer.resolve(String(redirect.status));
    }),
    session.on("Network.loadingFailed", ({ requestId, errorText }) => {
      if (requestId === id) answer.resolve(errorText || "failed");
    }),
  ];
  const status = await within(LONGEST_MS, answer.promise);
  for (const stop of stops) stop();
  return status === LATE ? undefined : status;
}

/** Who is behind a request, for the audit. What happens while the owner has their hands on a tab is the owner's. */
export function deedOf(tab: Tab, action?: Action): Parameters<BridgeMethods["record"]>[4] {
  if (tab.takeover.active) return { by: "owner" };
  if (!action) return undefined;
  const { sourceId, words, record, from } = action;
  return { sourceId, action: words, record, from };
}

/** Resolves once a write is in the audit. The site's answer follows in a line of its own. */
export async function recordWrite(
  tab: Tab,
  session: Session,
  { request: { method, url }, networkId }: Protocol.Fetch.RequestPausedEvent,
  action?: Action,
): Promise<void> {
  const { bridge } = tab.context;
  const [address, deed] = [maskUrls(url), deedOf(tab, action) ?? { from: tab.url }];
  const of = await bridge.record(tab.agent, "write", address, method, deed);
  if (networkId)
    answerTo(session, networkId, url)
      .then(async (outcome) => {
        const { by, from } = deed;
        if (outcome) await bridge.record(tab.agent, "answer", address, undefined, { of, outcome, by, from });
      })
      .catch(logUnexpected);
}
