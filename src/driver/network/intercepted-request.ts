import { BridgeError } from "../../errors.ts";
import type { Body } from "../../policy/body-fields.ts";
import type { RequestFacts } from "../../policy/decide.ts";
import { type Entered, spellingsOf } from "../../policy/entered.ts";
import { refusalOf } from "../../policy/refusals.ts";
import { domainOf, mayVisit, siteUrl } from "../../policy/sites.ts";
import { EXAMINED_BYTES, particularsOf, writeIn } from "../../policy/writes.ts";
import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { RequestQuestion } from "../../protocol/questions.ts";
import type { Likeness } from "../../protocol/rules.ts";
import { maskKnown } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { Tab } from "../tabs/tab.ts";
import { decideIn, examine, recordRefusal, stoppedNote } from "./admission.ts";
import { mayBeDownload } from "./capture.ts";
import { askOwner } from "./owner-question.ts";
import { type Paused, type PausedRequest, RETURN_MS } from "./paused-request.ts";
import type { Cause, Request } from "./request.ts";
import { fieldsOf } from "./request-fields.ts";
import { bodyOf, headerOf } from "./request-parts.ts";
import { deedOf, recordWrite } from "./write-record.ts";
import { Abandoned, describeWrite, unsentError } from "./write-story.ts";

/** The page's own report of a request comes by another way than its pause, and may be a little later. */
const REPORT_MS = 250;
type Write = NonNullable<RequestFacts["write"]>;

const BEACONS = new Set(["Ping", "CSPViolationReport"]);

/** The one owner of a request, from its pause to its end. */
export class InterceptedRequest {
  private readonly facts: RequestFacts;
  private readonly duringPause: boolean;
  private readonly page: number;
  /** What is behind a write, whether the running call waits for the owner's answer about it, and whether it is an autosave. */
  private cause: Cause & { awaited: boolean; autosave?: boolean } = { awaited: false };

  /** It could not be traced, and the page has sent its like unprompted before. */
  private mayBePoll = false;

  constructor(
    private readonly tab: Tab,
    private readonly session: Session,
    private readonly event: Paused,
    private readonly paused: PausedRequest,
  ) {
    const { resourceType, frameId, request, redirectedRequestId } = event;
    const isPage = resourceType === "Document" && frameId === tab.id;
    this.facts = { kind: isPage ? "page" : BEACONS.has(resourceType) ? "beacon" : "resource", url: request.url };
    this.page = tab.traffic.page;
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
    else if (this.facts.write) this.tab.notes.count(note);
    else this.tab.notes.add(note);
  }

  /** Ends with the request sent or dropped, or throws what the agent is told. */
  private async settle(): Promise<void> {
    const { tab, facts } = this;
    const { url } = this.event.request;
    const like = this.likeness();
    if (like) await this.traceWrite(like);
    else if (this.event.request.method === "POST") this.report().then((request) => request && (request.writes = false));
    this.particularize();
    const decision = await examine(tab, facts);
    if (decision.action === "refuse") {
      const error = refusalOf(decision);
      const routine = facts.write?.background && decision.why !== "site";
      const isNews = !routine || tab.notes.isFirst(`dropped ${JSON.stringify(like)}`);
      if (isNews) await recordRefusal(tab, url, error, this.mayBePoll ? undefined : this.cause.action);
      throw error;
    }
    if (decision.action !== "ask" || !facts.write) return void (await this.send());
    const { cause } = this;
    const asking = () => this.ask(facts.write as Write, decision.rule);
    if (this.isPage) return asking();
    if (this.recurs && !tab.causes.claimQuestion(facts.write.like)) return this.dropRepeat(facts.write);
    await tab.held.waitFor(asking(), cause.awaited ? "awaited" : cause.action ? "unawaited" : "own");
  }

  /** A poll or an autosave comes again and again, and is one question at a time. */
  private get recurs(): boolean {
    return !this.isPage && (!this.cause.action || this.cause.autosave === true);
  }

  private get what(): string {
    const { method, url } = this.event.request;
    return describeWrite(method, new URL(url).host, this.cause);
  }

  private async dropRepeat({ like, background }: Write): Promise<never> {
    const { tab, event } = this;
    const error = new Abandoned(`The owner has been asked about one like it already, so ${this.what} was not sent.`);
    if (!background || tab.notes.isFirst(`repeated ${JSON.stringify(like)}`))
      await recordRefusal(tab, event.request.url, error, this.cause.action);
    throw error;
  }

  private likeness(): Likeness | undefined {
    const { request } = this.event;
    const { bytes, whole } = bodyOf(request, EXAMINED_BYTES);
    return writeIn({
      method: request.method,
      url: request.url,
      headers: request.headers,
      body: whole ? bytes.toString() : undefined,
    });
  }

  private body(largest?: number): Body {
    const { request, resourceType } = this.event;
    const charset = resourceType === "Document" ? this.tab.source.activity.form.charset : undefined;
    return { ...bodyOf(request, largest), type: headerOf(request, "content-type") ?? "", charset };
  }

  private get entered(): Entered {
    const { typed, form } = this.tab.source.activity;
    return { typed, ...form };
  }

  /** Adds what tells a write from others to the same address. That matters only where the rules would not just send it. */
  private particularize(): void {
    const { tab, facts, event, cause } = this;
    const { write } = facts;
    if (!write) return;
    // With no details yet, a write could pass for one that was answered for.
    const unanswered = { ...facts, write: { ...write, like: { ...write.like, site: "" } } };
    if (decideIn(tab, unanswered).action === "send") return;
    const by = cause.action ? "agent" : "page";
    write.like = { ...write.like, by, ...particularsOf(event.request, this.body(EXAMINED_BYTES), this.entered) };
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
  private async traceWrite(like: Likeness): Promise<void> {
    const { tab, event, facts } = this;
    const signingIn = tab.activity.signingIn?.(event);
    const from = this.senders();
    facts.write = { like, from, background: false, signsInTo: signingIn };
    if (this.isPage) return void (this.cause = { ...tab.causes.latest, awaited: true });

    // The last requests of a page that is being left may never be reported, and must not wait for that.
    const leaving = facts.kind === "beacon" || tab.closing || tab.navigation.pending;
    const matters = signingIn || !leaving || decideIn(tab, facts).action === "ask";
    const { latest } = tab.causes;
    const request = matters ? await this.report() : tab.traffic.find(event.networkId);
    const [cause, byTimer] = [request?.cause ?? latest, request?.hints.has("timer") === true];
    this.mayBePoll = !request && tab.causes.isHabit(like);
    const action = tab.causes.actionBehind(like, cause, byTimer, domainOf(facts.url) !== domainOf(from[0]));
    if (request) request.cause = { ...cause, action };
    // What a timer sends after typing is an autosave.
    const autosave = action?.typing === true && (byTimer || !cause.step?.running);
    this.cause = { step: cause.step, action, autosave, awaited: Boolean(action && cause.step?.running && !autosave) };
    if (!action) facts.write = { like, from, background: true };
  }

  private async report(): Promise<Request | undefined> {
    const { traffic } = this.tab;
    const { networkId } = this.event;
    if (networkId) await traffic.until(() => traffic.find(networkId), REPORT_MS);
    return traffic.find(networkId);
  }

  /** Holds the write until the owner has answered, and then sends it or throws. */
  private async ask({ like }: Write, rule: "confirm" | "read-only"): Promise<void> {
    const { tab, session, paused, facts, event, cause } = this;
    const { networkId, request } = event;
    tab.traffic.setHeld(networkId, true);
    if (!tab.traffic.find(networkId)?.hints.has("no-redirect")) await paused.park();
    const gone = () => paused.ended || tab.traffic.page !== this.page || tab.traffic.wasCancelled(networkId);
    const answer = await askOwner(tab, this.question(like, rule), { session, request: facts, gone });
    if (this.recurs && answer !== "denied") tab.causes.releaseQuestion(like);

    // The bridge tells everyone of a write that may have escaped.
    if (answer === "void" && session.closed && paused.mayEscape) return;
    if (answer !== "approved") {
      const error = unsentError(answer, this.what);
      if (answer === "paused" && cause.action) tab.held.droppedByPause = { at: performance.now(), error };
      throw answer === "crowded" ? await recordRefusal(tab, request.url, error, this.cause.action) : error;
    }
    tab.traffic.setHeld(networkId, false);
    if (await this.send(true)) return tab.notes.count(`The owner approved ${this.what}, and it was sent.`);
    const givenUp = new Abandoned(`The owner approved ${this.what}, but the page had given it up, so it was not sent.`);
    throw await recordRefusal(tab, request.url, givenUp, this.cause.action);
  }

  private question(like: Likeness, rule: "confirm" | "read-only"): RequestQuestion {
    const { tab, event, cause, paused, entered } = this;
    const { method, url } = event.request;
    return {
      kind: "request",
      site: like.site,
      method,
      url: maskUrls(maskKnown(url, spellingsOf(entered))),
      from: siteUrl(tab.source.url)?.host ?? like.site,
      action: cause.action?.words,
      like,
      mayEscape: paused.mayEscape,
      readOnly: rule === "read-only" || undefined,
      ...fieldsOf(this.body(), entered),
    };
  }

  /** Records it and lets it go. Resolves to whether it went. */
  private async send(approved = false): Promise<boolean> {
    const { tab, event, session, facts, cause } = this;
    const { bridge } = tab.context;
    const { url } = event.request;
    if (this.isPage) await bridge.record(tab.agent, "page", maskUrls(url), undefined, deedOf(tab));
    if (facts.write && (cause.action || approved) && facts.kind !== "beacon")
      await recordWrite(tab, session, event, cause.action);
    const personal = tab.takeover.active && this.isPage;
    if (event.resourceType === "Document" && mayVisit(tab.judge(url))) await bridge.visit(tab.agent, url, personal);
    const interceptResponse = mayBeDownload(event);
    if (interceptResponse && this.duringPause) tab.downloads.noteOwnersRequest(event.requestId);
    const abandoned = () => tab.until(() => session.closed || tab.traffic.hasFailed(event.networkId), RETURN_MS);
    return (await this.paused.send(interceptResponse, abandoned).catch(logUnexpected)) ?? false;
  }
}
