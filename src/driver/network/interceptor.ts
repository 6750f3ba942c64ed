import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { HOLD_URL } from "../../protocol/page.ts";
import { releasePopup } from "../tabs/popup-release.ts";
import type { Tab } from "../tabs/tab.ts";
import { reportStopped } from "./admission.ts";
import { captureResponse } from "./capture.ts";
import { InterceptedRequest } from "./intercepted-request.ts";
import { type Paused, PausedRequest } from "./paused-request.ts";
import { bodyOf } from "./request-parts.ts";

/** The files of speculation rules that a page's header names. Chrome would fetch what they list past the interceptor. */
function speculationRulesOf({ responseHeaders = [], request }: Paused): string[] {
  const values = responseHeaders.filter(({ name }) => /^speculation-rules$/i.test(name)).map(({ value }) => value);
  return [...values.join().matchAll(/"((?:[^"\\]|\\.)*)"/g)].flatMap(([, quoted = ""]) => {
    const address = quoted.replace(/\\(.)/g, "$1").replace(/#.*/, "");
    return URL.canParse(address, request.url) ? new URL(address, request.url).href : [];
  });
}

/** The one request interceptor, which the site rules and download capture share. */
export function followRequests(tab: Tab, session: Session): void {
  const following = new Map<string, (event: Paused) => void>();
  session.on("Fetch.requestPaused", async (event) => {
    const { requestId, redirectedRequestId = "" } = event;
    const follower = following.get(requestId) ?? following.get(redirectedRequestId);
    if (follower) return follower(event);
    if (event.responseStatusCode !== undefined || event.responseErrorReason) {
      for (const url of speculationRulesOf(event)) tab.traffic.speculationRules.set(url, true);
      return captureResponse(tab, session, event);
    }
    if (event.resourceType !== "Document" && tab.traffic.speculationRules.has(event.request.url))
      return session.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
    if (event.request.url !== HOLD_URL) {
      const request = new InterceptedRequest(tab, session, event, new PausedRequest(session, event, following));
      return tab.held.keep(request, () => request.run());
    }
    if (event.request.method === "POST") {
      await reportStopped(tab, bodyOf(event.request).bytes.toString()).catch(logUnexpected);
      return session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    }
    const responseHeaders = [{ name: "access-control-allow-origin", value: "*" }];
    await session
      .send("Fetch.fulfillRequest", {
        requestId,
        responseCode: (await releasePopup(tab)) ? 200 : 202,
        responseHeaders,
        body: "",
      })
      .catch(logUnexpected);
  });
  session.on("Fetch.authRequired", async ({ requestId, authChallenge }) => {
    const ownersBusiness = tab.limits.paused || authChallenge.source === "Proxy";
    if (!ownersBusiness)
      tab.notes.add(
        "basic-auth: the site asks for a user name and password. Call mcp_handoff; the owner can reload the page and answer.",
      );
    const authChallengeResponse = { response: ownersBusiness ? "Default" : "CancelAuth" } as const;
    await session.send("Fetch.continueWithAuth", { requestId, authChallengeResponse }).catch(logUnexpected);
  });
}

export function pauseRequests(session: Session): Promise<unknown> {
  return session.send("Fetch.enable", { patterns: [{ urlPattern: "*" }], handleAuthRequests: true });
}
