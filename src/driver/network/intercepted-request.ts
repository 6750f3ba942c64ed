import { BridgeError } from "../../errors.ts";
import type { RequestFacts } from "../../policy/decide.ts";
import { refusalOf } from "../../policy/refusals.ts";
import { domainOf, siteUrl } from "../../policy/sites.ts";
import { EXAMINED_BYTES, writeIn } from "../../policy/writes.ts";
import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { RequestQuestion } from "../../protocol/questions.ts";
import type { Likeness } from "../../protocol/rules.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { Tab } from "../tabs/tab.ts";
import { decideIn, examine, recordRefusal, stoppedNote } from "./admission.ts";
import { mayBeDownload } from "./capture.ts";
import { askOwner } from "./owner-question.ts";
import { type Paused, type PausedRequest, RETURN_MS } from "./paused-request.ts";
import type { Action, Request } from "./request.ts";
import { fieldsOf } from "./request-fields.ts";
import { bodyOf, headerOf } from "./request-parts.ts";

/** The page's own report of a request comes by another way than its pause, and may be a little later. */
const REPORT_MS = 250;
const BEACONS = new Set(["Ping", "CSPViolationReport"]);

/** Nobody waits for such a request any more, so it is only told of. */
class Abandoned extends BridgeError {
  constructor(fact: string) {
    super("approval-needed", fact);
  }
}

/** The one owner of a request, from its pause to its end. */
export class InterceptedRequest {
  private readonly facts: RequestFacts;
  private readonly duringPause: boolean;
  /** The action behind a write, and whether the running call waits for the owner's answer about it. */
  private cause: { action?: Action; awaited: boolean } = { awaited: false };

  constructor(
    private readonly tab: Tab,
    private readonly session: Session,
    private readonly event: Paused,
    private readonly paused: PausedRequest,
  ) {
    const { resourceType, frameId, request, redirectedRequestId } = event;
    const isPage = resourceType === "Document" && frameId === tab.id;
    this.facts = { kind: isPage ? "page" : BEACONS.has(resourceType) ? "beacon" : "resource", url: request.url };
    this.duringPause = tab.downloads.isOwnersRequest(redirectedRequestId) || tab.limits.paused;
  }

  private get isPage(): boolean {
    return this.facts.kind === "page";
  }

  async run(): Promise<void> {
    const { tab, event } = this;
    try {
      await (this.isPage ? tab.held.waitFor(this.settle(), "page") : this.settle());
    } catch (error) {
      if (this.facts.write && this.cause.action) tab.held.noteStopped();
      tab.traffic.setHeld(event.networkId, true);
      if (!(error instanceof BridgeError)) logUnexpected(error);
      else if (this.isPage && !(error instanceof Abandoned)) tab.source.navigation.refuse(error);
      else this.tell(stoppedNote(error));
      if (mayBeDownload(event) && !event.networkId) tab.downloads.claim();
      await this.fail();
      if (this.isPage && tab.isBlankPopup) await tab.context.transport.closeTab(tab.id);
    }
  }

  fail(): Promise<void> {
    return this.paused.fail(this.isPage ? "Aborted" : "BlockedByClient");
  }

  /** What a page does by itself, again and again, is told once. */
  private tell(note: string): void {
    if (this.facts.write?.background) this.tab.notes.addOnce(note);
    else this.tab.notes.add(note);
  }

  /** Ends with the request sent or dropped, or throws what the agent is told. */
  private async settle(): Promise<void> {
    const { tab, facts } = this;
    const { url } = this.event.request;
    const like = this.likeness();
    if (like) await this.describeWrite(like);
    else if (this.event.request.method === "POST") this.report().then((request) => request && (request.writes = false));
    const decision = await examine(tab, facts);
    if (decision.action === "refuse") {
      const error = refusalOf(decision);
      const routine = facts.write?.background && decision.why !== "site";
      const isNews = !routine || tab.notes.isFirst(`dropped ${JSON.stringify(like)}`);
      if (isNews) await recordRefusal(tab, url, error);
      throw error;
    }
    if (decision.action !== "ask" || !like) return void (await this.send());
    const { cause } = this;
    // One more of a kind that the owner has been asked about is dropped without a word.
    if (!cause.awaited && !tab.causes.claimQuestion(like)) return this.fail();
    await (cause.action && !this.isPage
      ? tab.held.waitFor(this.ask(like), cause.awaited ? "awaited" : "unawaited")
      : this.ask(like));
  }

  private likeness(): Likeness | undefined {
    const { request } = this.event;
    const { bytes, whole } = bodyOf(request, EXAMINED_BYTES);
    return writeIn({ method: request.method, url: request.url, body: whole ? bytes.toString() : undefined });
  }

  /** The sites that a write comes from. A page that is being left may still post when the next one is already there. */
  private senders(): string[] {
    const { tab, event } = this;
    const { frames } = tab.source;
    const senders = [frames.siteOf(frames.top), tab.frames.siteOf(tab.frames.all.get(event.frameId) ?? tab.frames.top)];
    const origin = headerOf(event.request, "origin") ?? "null";
    if (origin.startsWith("http")) senders.push(origin);
    const isHere = [...frames.all.values()].some((frame) => siteUrl(frames.siteOf(frame))?.origin === origin);
    return frames.justLeft && !isHere && !this.isPage ? [...senders, frames.justLeft] : senders;
  }

  /** Finds out where a write comes from, and what set it off. */
  private async describeWrite(like: Likeness): Promise<void> {
    const { tab, event, facts } = this;
    const signingIn = tab.activity.signingIn?.(event);
    const from = this.senders();
    facts.write = { like, from, background: false, signsInTo: signingIn };
    if (this.isPage) return void (this.cause = { action: tab.causes.latest.action, awaited: true });

    // The last requests of a page that is being left may never be reported, and must not wait for that.
    const leaving = facts.kind === "beacon" || tab.closing || tab.navigation.pending;
    const matters = signingIn || !leaving || decideIn(tab, facts).action === "ask";
    const request = matters ? await this.report() : tab.traffic.find(event.networkId);
    const [cause, byTimer] = [request?.cause ?? tab.causes.latest, request?.hints.has("timer") === true];
    const action = tab.causes.actionBehind(like, cause, byTimer, domainOf(facts.url) !== domainOf(from[0]));
    if (request) request.cause = { ...cause, action };
    // What a timer sends after typing is an autosave.
    this.cause = { action, awaited: Boolean(action && cause.step?.running && !(action.typing && byTimer)) };
    if (!action) facts.write = { like, from, background: true };
  }

  private async report(): Promise<Request | undefined> {
    const { traffic } = this.tab;
    const { networkId } = this.event;
    if (networkId) await traffic.until(() => traffic.find(networkId), REPORT_MS);
    return traffic.find(networkId);
  }

  /** Holds the write until the owner has answered, and then sends it or throws. */
  private async ask(like: Likeness): Promise<void> {
    const { tab, session, paused, facts, event, cause } = this;
    const { networkId, request } = event;
    tab.traffic.setHeld(networkId, true);
    if (!tab.traffic.find(networkId)?.hints.has("no-redirect")) await paused.park();
    const gone = () => paused.ended || tab.traffic.wasCancelled(networkId);
    const answer = await askOwner(tab, await this.question(like), { session, request: facts, gone });
    if (!cause.awaited && answer !== "denied") tab.causes.releaseQuestion(like);

    const what = `a ${request.method} request to ${like.site}`;
    const unsent = (fact: string, next?: string) =>
      new BridgeError("approval-needed", `${fact}, so it was not sent.`, next);
    if (answer === "denied") throw unsent(`The owner did not approve ${what}`, "Ask them before trying again.");
    // The bridge tells everyone of a write that may have escaped.
    if (answer === "void" && session.closed && paused.mayEscape) return;
    if (answer === "void") throw new Abandoned(`The question about ${what} ended unanswered, so it was not sent.`);
    tab.traffic.setHeld(networkId, false);
    if (await this.send()) return tab.notes.add(`The owner approved ${what}, and it was sent.`);
    throw await recordRefusal(
      tab,
      request.url,
      new Abandoned(`The owner approved ${what}, but the page had given it up, so it was not sent.`),
    );
  }

  private async question(like: Likeness): Promise<RequestQuestion> {
    const { tab, event, cause, paused } = this;
    const { method, url } = event.request;
    return {
      kind: "request",
      site: like.site,
      method,
      url: maskUrls(url),
      from: siteUrl(tab.source.url)?.host ?? like.site,
      action: cause.action?.words,
      like,
      mayEscape: paused.mayEscape,
      ...(await fieldsOf(event.request, tab.activity.typed)),
    };
  }

  /** Records it and lets it go. Resolves to whether it went. */
  private async send(): Promise<boolean> {
    const { tab, event, session, facts, cause } = this;
    const { bridge } = tab.context;
    const { method, url } = event.request;
    if (this.isPage) await bridge.record(tab.agent, "page", maskUrls(url));
    if (cause.action && facts.kind !== "beacon")
      await bridge.record(tab.agent, "write", maskUrls(url), method, cause.action.sourceId);
    const interceptResponse = mayBeDownload(event);
    if (interceptResponse && this.duringPause) tab.downloads.noteOwnersRequest(event.requestId);
    const abandoned = () => tab.until(() => session.closed || tab.traffic.hasFailed(event.networkId), RETURN_MS);
    return (await this.paused.send(interceptResponse, abandoned).catch(logUnexpected)) ?? false;
  }
}
