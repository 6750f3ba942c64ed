import { ignore, messageOf } from "../errors.ts";
import { type CdpMessage, isBarred, type Protocol } from "../protocol/cdp.ts";
import { logUnexpected } from "./faults.ts";
import { evictForeignFrames } from "./foreign-frames.ts";
import type { Link } from "./link.ts";
import { type KnownRequests, trimBody } from "./requests.ts";
import type { OwnedTab } from "./state.ts";

/** The driver listens to none of these, and a page makes many. */
const UNHEARD =
  /^(Network\.(\w+ExtraInfo|resourceChangedPriority|policyUpdated|requestServedFromCache|webSocketFrame\w+|eventSource\w+)|Debugger\.script\w+)$/;
/** A loading page makes four of these for each of its parts, and nothing waits on our answer to any. */
const PROGRESS = /^Network\.(requestWillBeSent|responseReceived|dataReceived|loadingFinished)$/;
const [BURST, BURST_MS] = [10, 250];
const ENDS_PAUSE = /^Fetch\.(continueRequest|failRequest|fulfillRequest)$/;

interface Session {
  id: string;
  tab: OwnedTab;
  debuggee: chrome.debugger.DebuggerSession;
  /** The requests that the driver has been told of and has not answered. */
  paused: Set<string>;
}

/** A frame of another extension can arrive just after the debugger. Chrome then keeps it attached, and refuses every command. */
function send(debuggee: chrome.debugger.DebuggerSession, method: string, params?: unknown): Promise<unknown> {
  const attempt = () => chrome.debugger.sendCommand(debuggee, method, params as never);
  return attempt().catch(async (error) => {
    if (!isBarred(error) || debuggee.tabId === undefined) throw error;
    await evictForeignFrames(debuggee.tabId);
    return attempt();
  });
}

const abort = (debuggee: chrome.debugger.DebuggerSession, requestId: string): Promise<unknown> =>
  send(debuggee, "Fetch.failRequest", { requestId, errorReason: "Aborted" });

/** The bridge only asks whether there are any. */
const withoutValues = (result: unknown) => ({
  cookies: (result as Protocol.Network.GetCookiesResponse).cookies.map(({ domain }) => ({ domain })),
});

/** The debugger's sessions with the agents' tabs, and with their frames and workers. */
export class Sessions {
  private readonly byId = new Map<string, Session>();
  private readonly byTab = new Map<number, Session>();
  /** When the latest events of a request's progress came. */
  private progress: number[] = [];

  constructor(
    private readonly link: Link,
    private readonly known: KnownRequests,
    /** Calls `send` once the tab is ready for the command. */
    private readonly deliver: (tab: OwnedTab, command: CdpMessage, send: () => Promise<unknown>) => Promise<unknown>,
  ) {}

  of({ tabId }: OwnedTab): string | undefined {
    return this.byTab.get(tabId)?.id;
  }

  async attach(tab: OwnedTab): Promise<{ sessionId: string; target: Protocol.Target.TargetInfo }> {
    const debuggee = { tabId: tab.tabId };
    await chrome.debugger.attach(debuggee, "1.3").catch(async (error) => {
      // While another extension's frame showed, Chrome refused even to detach.
      if (!/already attached/.test(messageOf(error))) throw error;
      await chrome.debugger.detach(debuggee);
      await chrome.debugger.attach(debuggee, "1.3");
    });
    try {
      const info = (await chrome.debugger.sendCommand(
        debuggee,
        "Target.getTargetInfo",
      )) as Protocol.Target.GetTargetInfoResponse;
      const session = { id: crypto.randomUUID(), tab, debuggee, paused: new Set<string>() };
      this.byId.set(session.id, session);
      this.byTab.set(tab.tabId, session);
      return { sessionId: session.id, target: info.targetInfo };
    } catch (error) {
      await chrome.debugger.detach(debuggee).catch(logUnexpected);
      throw error;
    }
  }

  /** Forgets a tab's sessions. Chrome would send what is paused in them once the debugger has gone, so that is failed. */
  async end({ tabId }: OwnedTab): Promise<void> {
    const ended = [...this.byId.values()].filter(({ debuggee }) => debuggee.tabId === tabId);
    this.byTab.delete(tabId);
    for (const { id } of ended) this.byId.delete(id);
    await Promise.allSettled(ended.flatMap(({ debuggee, paused }) => [...paused].map((id) => abort(debuggee, id))));
  }

  async obey({ id, sessionId = "", method = "", params }: CdpMessage): Promise<void> {
    const session = this.byId.get(sessionId);
    const answer = (reply: CdpMessage) => this.link.send({ cdp: { id, sessionId, ...reply } });
    if (!session) return answer({ error: { message: "No session with given id" } });
    // Only the owner brings a tab to the front.
    if (method === "Page.bringToFront") return answer({ result: {} });
    if (ENDS_PAUSE.test(method)) session.paused.delete((params as { requestId: string }).requestId);
    try {
      const result = await this.deliver(session.tab, { method, params }, () => send(session.debuggee, method, params));
      answer({ result: method === "Network.getCookies" ? withoutValues(result) : (result ?? {}) });
    } catch (error) {
      // Chrome wraps the protocol's own error in JSON.
      const text = messageOf(error);
      answer({ error: { message: text.startsWith("{") ? JSON.parse(text).message : text } });
    }
  }

  onEvent(source: chrome.debugger.DebuggerSession, method: string, params?: object): void {
    const session = source.sessionId ? this.byId.get(source.sessionId) : this.byTab.get(source.tabId ?? -1);
    // Nobody will judge it, and Chrome would send it once the debugger has gone.
    if (!session && method === "Fetch.requestPaused")
      return void abort(source, (params as Protocol.Fetch.RequestPausedEvent).requestId).catch(ignore);
    // A sign-in needs to know that a cookie was set, and nothing of the cookie.
    if (session && method === "Network.responseReceivedExtraInfo") {
      const { requestId, headers } = params as Protocol.Network.ResponseReceivedExtraInfoEvent;
      if (Object.keys(headers).some((name) => /^set-cookie$/i.test(name)))
        this.link.send({
          cdp: { sessionId: session.id, method, params: { requestId, headers: { "set-cookie": "" } } },
        });
    }
    if (!session || UNHEARD.test(method)) return;
    const { tab, debuggee } = session;
    if (method === "Fetch.requestPaused") {
      const event = params as Protocol.Fetch.RequestPausedEvent;
      const { requestId } = event;
      // A page may give a request up at any moment.
      if (this.known.maySend(tab, event))
        return void send(debuggee, "Fetch.continueRequest", { requestId }).catch(ignore);
      trimBody(event);
      session.paused.add(requestId);
    } else if (method.startsWith("Target.")) {
      const { sessionId: id } = params as { sessionId: string };
      if (method === "Target.attachedToTarget")
        this.byId.set(id, { id, tab, debuggee: { tabId: tab.tabId, sessionId: id }, paused: new Set() });
      else if (method === "Target.detachedFromTarget") this.byId.delete(id);
    }
    this.link.send({ cdp: { sessionId: session.id, method, params } }, PROGRESS.test(method) && this.isBurst());
  }

  /** A single request, as a click makes, is told of at once. */
  private isBurst(): boolean {
    const now = performance.now();
    this.progress = [...this.progress.slice(1 - BURST), now];
    return this.progress.length === BURST && now - (this.progress[0] ?? 0) < BURST_MS;
  }
}
