import { LRUCache } from "lru-cache";
import { BridgeError } from "../../errors.ts";
import type { RequestFacts } from "../../policy/decide.ts";
import { refusalOf } from "../../policy/refusals.ts";
import { siteUrl } from "../../policy/sites.ts";
import { likenessOf } from "../../policy/writes.ts";
import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { Question } from "../../protocol/questions.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { Frame } from "../tabs/document.ts";
import type { Tab } from "../tabs/tab.ts";
import { decideIn, examine, recordRefusal } from "./admission.ts";
import { askOwner } from "./owner-question.ts";

const MOST_ENDPOINTS = 100;

interface Endpoint {
  request: Required<RequestFacts>;
  /** The owner has said yes to it, on this page. */
  approved?: boolean;
}

const endpointOf = (address: string): string => address.replace(/[?#].*/s, "");

/**
 * A tab's WebSockets. They bypass the interceptor, so Chrome keeps them all offline but for those that are let through
 * here. Our script in the page only makes a socket wait for its turn: one that does not wait fails.
 */
export class Sockets {
  private readonly endpoints = new LRUCache<string, Endpoint>({ max: MOST_ENDPOINTS });

  constructor(private readonly tab: Tab) {
    tab.navigation.on("committed", () => {
      this.endpoints.clear();
      this.apply();
    });
    // An open socket that is no longer let through passes no more messages.
    tab.on("configured", () => this.apply());
    tab.on("takenOver", () => this.apply());
  }

  /** Resolves once a socket to this address would connect, or has been refused. */
  async request(session: Session, url: string, frame?: Frame): Promise<void> {
    const { tab } = this;
    try {
      await this.admit(session, url, frame ?? tab.frames.top);
    } catch (error) {
      if (!(error instanceof BridgeError)) throw error;
      const note = `A socket of the page was kept closed. ${error.code}: ${error.message}`;
      tab.notes.addOnce(note);
      if (tab.notes.isFirst(`socket ${endpointOf(url)}`)) await recordRefusal(tab, url, error);
    }
  }

  follow(session: Session): void {
    const { tab } = this;
    const made = new Map<string, string>();
    session.on("Network.webSocketCreated", ({ requestId, url }) => void made.set(requestId, url));
    session.on("Network.webSocketClosed", async ({ requestId }) => {
      const url = made.get(requestId);
      made.delete(requestId);
      // It did not wait. Its next attempt may connect.
      if (url && !this.isOpenTo(url)) await this.request(session, url);
    });
    session.on("Network.webSocketHandshakeResponseReceived", ({ requestId }) => made.delete(requestId));
    session.on(
      "Network.webTransportCreated",
      ({ url }) => decideIn(tab, this.describe(url, tab.frames.top)).action !== "send" && this.blank(url),
    );
  }

  private describe(url: string, frame: Frame): Required<RequestFacts> {
    const { frames, causes } = this.tab;
    const from = [frames.siteOf(frames.top), frames.siteOf(frame)];
    const write = { like: likenessOf("socket", new URL(url)), from, background: !causes.latest.action };
    return { kind: "socket", url, write };
  }

  private async admit(session: Session, url: string, frame: Frame): Promise<void> {
    const { tab } = this;
    const request = this.describe(url, frame);
    const decision = await examine(tab, request);
    if (decision.action === "refuse") throw refusalOf(decision);
    let { approved } = this.endpoints.get(endpointOf(url)) ?? {};
    if (decision.action === "ask" && !approved) approved = await this.ask(session, request, decision.rule);
    this.endpoints.set(endpointOf(url), { request, approved });
    this.apply();
    await tab.offline.applied();
  }

  private async ask(session: Session, request: Required<RequestFacts>, rule: "confirm" | "read-only"): Promise<true> {
    const { tab } = this;
    const { like } = request.write;
    const code = rule === "confirm" ? "approval-needed" : rule;
    const refusal = new BridgeError(code, `The owner has not allowed a socket to ${like.site}.`);
    if (!tab.causes.claimQuestion(like)) throw refusal;
    const { action } = tab.causes.latest;
    const from = siteUrl(tab.url)?.host ?? like.site;
    const question: Question = { kind: "socket", site: like.site, url: maskUrls(request.url), from, like };
    tab.notes.addOnce(`${code}: the page's socket to ${like.site} stays closed until the owner allows it.`);
    const answer = await askOwner(tab, { ...question, action: action?.words }, { session, request });
    if (answer !== "denied") tab.causes.releaseQuestion(like);
    if (answer !== "approved") throw refusal;
    tab.notes.add(`The owner allowed the page's socket to ${like.site}.`);
    return true;
  }

  private isOpenTo(url: string): boolean {
    const endpoint = this.endpoints.peek(endpointOf(url));
    const { action } = endpoint ? decideIn(this.tab, endpoint.request) : { action: "refuse" };
    return action === "send" || (action === "ask" && endpoint?.approved === true);
  }

  private apply(): void {
    this.tab.offline.letThrough(
      [...this.endpoints.rkeys()].filter((url) => this.isOpenTo(url)).map((url) => new URL(url)),
    );
  }

  /** The offline rules do not cover WebTransport. Such a connection cannot be closed from outside, so its page is. */
  private async blank(url: string): Promise<void> {
    const { tab } = this;
    tab.notes.add("site-denied: the page opened a socket that the owner's rules do not allow, so it was closed.");
    await tab.context.bridge.record(tab.agent, "refusal", maskUrls(url), "socket past the guard").catch(logUnexpected);
    await tab.session.send("Page.navigate", { url: "about:blank" });
  }
}
