import { LRUCache } from "lru-cache";
import { Emitter } from "../../events.ts";
import { placeOf } from "../../policy/match.ts";
import type { Protocol, Session } from "../../protocol/cdp.ts";
import { HOLD_URL, type RequestHint } from "../../protocol/page.ts";
import type { DriverContext } from "../context.ts";
import type { Frames } from "../tabs/frames.ts";
import type { Causes } from "./causes.ts";
import { Request } from "./request.ts";
import { headerOf } from "./request-parts.ts";

export interface Message {
  level: "error" | "warning" | "info" | "debug";
  text: string;
  page: number;
  /** The site of the frame that wrote it. */
  site: string;
}

const KEPT = 200;
const LEVELS: Record<string, Message["level"]> = {
  error: "error",
  assert: "error",
  warning: "warning",
  debug: "debug",
  trace: "debug",
};

function keep<T>(list: T[], item: T): void {
  if (list.push(item) > KEPT) list.shift();
}

function shown({ value, description, preview, type }: Protocol.Runtime.RemoteObject): string {
  if (preview && description === "Object")
    return `{${preview.properties.map((one) => `${one.name}: ${one.value}`).join(", ")}}`;
  return String(value ?? description ?? type);
}

/** A tab's recent requests and console messages, and the requests that are still open. */
export class Traffic extends Emitter<{ requestBegan: []; requestEnded: []; blockedByExtension: [url: string] }> {
  requests: Request[] = [];
  messages: Message[] = [];
  page = 0;
  readonly speculationRules = new LRUCache<string, true>({ max: KEPT });
  /** The status of the page itself. */
  status?: number;
  /** The page has opened a socket, over which it may send what no request shows. */
  hasSocket = false;
  private readonly open = new Map<string, Request>();
  private readonly failed: Array<{ requestId: string; canceled?: boolean }> = [];
  private readonly hinted: Array<{ url: string; origin: string; hints: RequestHint[] }> = [];

  constructor(
    private readonly frames: Frames,
    private readonly causes: Causes,
    private readonly context: Pick<DriverContext, "hosts" | "longPolls">,
    private readonly paused: () => boolean,
  ) {
    super();
  }

  /** The request for the tab's next page. */
  get openPage(): Request | undefined {
    return [...this.open.values()].findLast(({ isPage }) => isPage);
  }

  /** Whether the page has given up a request, as it does when it navigates away. */
  wasCancelled(id?: string): boolean {
    return this.failed.some(({ requestId, canceled }) => requestId === id && canceled);
  }

  hasFailed(id?: string): boolean {
    return this.failed.some(({ requestId }) => requestId === id);
  }

  /** A request that is still open. */
  find(requestId = ""): Request | undefined {
    return this.open.get(requestId);
  }

  /** While a request is held, the site's time does not run. */
  setHeld(requestId: string | undefined, held: boolean): void {
    Object.assign(this.find(requestId) ?? {}, { held, startedAt: performance.now() });
    this.emit("requestEnded");
  }

  /** Our script in the page tells of a request that is about to be made. */
  expect(url: string, [origin = "", ...hints]: string[]): void {
    keep(this.hinted, { url, origin, hints: hints as RequestHint[] });
  }

  /** Our script in the page tells of one that has been made. */
  hint(url: string, hint: RequestHint): void {
    [...this.open.values()].findLast((request) => request.url === url)?.hints.add(hint);
    this.emit("requestEnded");
  }

  newPage(loaderId: string): void {
    this.page++;
    this.hasSocket = false;
    this.hinted.length = 0;
    const own = this.open.get(loaderId);
    this.endAll();
    if (own) own.page = this.page;
  }

  clear(): void {
    this.requests = [];
    this.messages = [];
    this.endAll();
  }

  private endAll(): void {
    for (const request of this.open.values()) request.endedAt = performance.now();
    this.open.clear();
  }

  private begin(session: Session, event: Protocol.Network.RequestWillBeSentEvent): void {
    const {
      requestId,
      request: { url, method },
      type = "Other",
      documentURL,
      frameId,
      redirectResponse,
    } = event;
    const before = this.open.get(requestId);
    if (before && redirectResponse) before.status = redirectResponse.status;
    this.end(requestId);
    if (url === HOLD_URL || !url.startsWith("http") || this.paused()) return;
    const index = before ? -1 : this.hinted.findIndex((hinted) => hinted.url === url);
    const [{ origin, hints = before?.hints } = {}] = index < 0 ? [] : this.hinted.splice(index, 1);
    const cause = before?.cause ?? this.causes.of(origin);
    const isPage = type === "Document" && frameId === this.frames.top.id;
    // Chrome gives a frame's own address as the document that asks for it.
    const site = type === "Document" && !isPage ? this.frames.top.url : documentURL;
    const facts = { method, url: url.slice(0, 2000), type, isPage, page: this.page, session, site, cause };
    const request = new Request({ ...facts, hints: new Set(hints) });
    this.context.longPolls.judge(request);
    if (cause.step?.running || origin || before) cause.step?.add(request);
    keep(this.requests, request);
    this.open.set(requestId, request);
    if (this.open.size > 5 * KEPT) this.end(this.open.keys().next().value as string);
    this.emit("requestBegan");
  }

  /** An open socket holds nothing up, but its handshake is a request like any other. */
  private beginHandshake(session: Session, requestId: string, address: string): void {
    const cause = this.causes.latest;
    const facts = { method: "GET", url: address.replace(/^ws/, "http"), type: "WebSocket", isPage: false, cause };
    const request = new Request({ ...facts, page: this.page, session, site: this.frames.top.url, hints: new Set() });
    cause.step?.add(request);
    this.open.set(requestId, request);
  }

  follow(session: Session): void {
    session.on("Network.requestWillBeSent", (event) => this.begin(session, event));
    session.on("Network.webSocketCreated", ({ requestId, url }) => this.beginHandshake(session, requestId, url));
    for (const event of ["Network.webSocketHandshakeResponseReceived", "Network.webSocketClosed"] as const)
      session.on(event, ({ requestId }) => this.end(requestId));
    session.on("Network.responseReceived", ({ requestId, response, type, frameId }) => {
      this.noteAnswer(response);
      if (type === "Document" && frameId === this.frames.top.id) this.status = response.status;
      const request = this.open.get(requestId);
      const header = (name: string) => headerOf(response, name);
      const sized = /Fetch|XHR/.test(type) && !header("content-encoding") && header("content-length");
      const bytesLeft = sized ? Number(sized) : undefined;
      if (request) Object.assign(request, { status: response.status, mime: response.mimeType, bytesLeft });
      if (bytesLeft === 0 || (type === "Document" && frameId !== this.frames.top.id)) this.end(requestId);
      else this.emit("requestEnded");
    });
    // Chrome reports the end of a body that the page does not read some 50 ms late.
    session.on("Network.dataReceived", ({ requestId, dataLength }) => {
      const request = this.open.get(requestId);
      if (request?.bytesLeft && (request.bytesLeft -= dataLength) <= 0) this.end(requestId);
    });
    session.on("Network.webSocketCreated", () => (this.hasSocket = true));
    session.on("Network.loadingFinished", ({ requestId }) => this.end(requestId));
    session.on("Network.loadingFailed", ({ requestId, errorText, canceled }) => {
      const url = this.find(requestId)?.url;
      if (url && errorText === "net::ERR_BLOCKED_BY_CLIENT") this.emit("blockedByExtension", url);
      keep(this.failed, { requestId, canceled });
      if (this.open.has(requestId)) this.end(requestId, errorText);
      else this.emit("requestEnded");
    });
    session.on("Runtime.consoleAPICalled", ({ type, args, executionContextId }) =>
      this.say(session, executionContextId, LEVELS[type] ?? "info", args.map(shown).join(" ")),
    );
    session.on("Runtime.exceptionThrown", ({ exceptionDetails: { text, exception, executionContextId } }) =>
      this.say(session, executionContextId, "error", `${text} ${exception ? shown(exception) : ""}`),
    );
  }

  /** An answer from another port came through a proxy, and says nothing about where the site is. */
  private noteAnswer({ url, remoteIPAddress, remotePort }: Protocol.Network.Response): void {
    if (!remoteIPAddress || !url.startsWith("http")) return;
    const { host, port } = placeOf(new URL(url));
    if (port === remotePort) this.context.hosts.noteAnswer(host, remoteIPAddress);
  }

  private end(requestId: string, failure?: string): void {
    const request = this.open.get(requestId);
    if (!request) return;
    this.open.delete(requestId);
    Object.assign(request, { endedAt: performance.now(), failure });
    if (request.needed && request.cause.step) request.cause.step.activity++;
    this.emit("requestEnded");
  }

  private say(session: Session, contextId: number | undefined, level: Message["level"], text: string): void {
    const { frames } = this;
    const frame = frames.withContext(session, contextId);
    if (frame && !this.paused())
      keep(this.messages, { level, text: text.slice(0, 2000), page: this.page, site: frames.siteOf(frame) });
  }
}
