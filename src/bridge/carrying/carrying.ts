import { randomUUID } from "node:crypto";
import { misuse } from "../../errors.ts";
import { rememberedAnswer } from "../../policy/answers.ts";
import { isBareAddress } from "../../policy/carrying.ts";
import { hostMatch, placeOf } from "../../policy/match.ts";
import { canonicalPattern } from "../../policy/pattern.ts";
import { domainOf, judge, onceKey, siteUrl } from "../../policy/sites.ts";
import type { Cookies, OwnWords } from "../../protocol/driver.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { Fields, Verdict, WordsQuestion } from "../../protocol/questions.ts";
import type { Likeness } from "../../protocol/rules.ts";
import { shorten } from "../../text.ts";
import type { Approvals } from "../owner/approvals.ts";
import type { Store } from "../state/store.ts";
import { GivenAddresses } from "./given-addresses.ts";
import { KnownSites } from "./known-sites.ts";
import { Trails } from "./trails.ts";

const UNLIMITED = { readOnly: false, sites: [] };
const SHOWN_CHARACTERS = 20_000;

/** Consent to words for a site, or with `from` to carrying from that site to it. */
const consent = (site: string, from?: string): Likeness => ({ kind: "words", site, operation: from });
const keyOf = ({ site, operation }: Likeness): string => (operation ? `${site} ${operation}` : site);

/** Keeps what an agent has read on the owner's sites from going to an unknown site without the owner's consent. */
export class Carrying {
  readonly known: KnownSites;
  readonly trails: Trails;
  private readonly addresses = new Map<string, GivenAddresses>();

  constructor(
    private readonly store: Store,
    private readonly approvals: Approvals,
  ) {
    this.known = new KnownSites(store);
    this.trails = new Trails(store);
    approvals.on("approved", (approval) => {
      if (approval.kind === "words") this.trails.add(approval.agent, "approved", approval.consents.map(keyOf));
    });
  }

  meet(url: string, cookies: Cookies): void {
    this.known.meet(url, cookies);
  }

  /** A page or frame of this address is in the agent's tab. It is `personal` where the owner has had their hands on it. */
  visit(agent: string, address: string, personal = false): void {
    const url = siteUrl(address);
    if (!url || url.origin === this.exemptOf(agent)) return;
    if (personal) this.known.notePersonal(url.href);
    const site = domainOf(url.href);
    if (this.isOwners(agent, url) || this.known.standingOf(url.href) === "personal")
      this.trails.add(agent, "shown", [site]);
  }

  /** What a call has shown the agent. */
  noteResult(agent: string, address: string | undefined, text: string): void {
    const given = this.addressesOf(agent);
    given.noteText(text);
    const url = siteUrl(address ?? "");
    if (!url) return;
    given.noteAddress(url);
    this.visit(agent, url.href);
    const site = domainOf(url.href);
    if (this.isOwners(agent, url) || url.origin === this.exemptOf(agent) || !this.known.noteVisit(site)) return;
    this.store.recordRestriction({ event: "first-visit", agent, url: url.origin, detail: site });
  }

  needsConsent(agent: string, words: Omit<OwnWords, "sourceId">): boolean {
    return !this.saysNothing(agent, words) && this.missingConsents(agent, new URL(words.to), words.cookies).length > 0;
  }

  /** Resolves to whether the agent's words may go to a site, once the owner has answered where they must. */
  async allow(agent: string, words: OwnWords): Promise<Verdict> {
    const url = new URL(words.to);
    const [site, given] = [domainOf(url.href), this.addressesOf(agent)];
    if (this.saysNothing(agent, words)) return "approved";
    const missing = this.missingConsents(agent, url, words.cookies);
    if (missing.some((like) => rememberedAnswer(this.store.rules, like) === "drop")) return "denied";
    if (missing.length) {
      const fields: Fields = [[words.kind, shorten(words.text, SHOWN_CHARACTERS)]];
      const verdict = await this.ask(agent, { site, url: url.origin, fields, consents: missing });
      if (verdict !== "approved") return verdict;
    }
    given.noteWritten(site, words.text);
    this.record(agent, url, words, missing.length > 0);
    return "approved";
  }

  /** Asks about all of a job's sites in one question. Returns those that it is about. */
  askAhead(agent: string, typed: string[]): string[] {
    const urls = typed.map((text) => {
      const pattern = canonicalPattern(text).replace("*.", "");
      if (pattern.includes("/"))
        throw misuse("A range of addresses is no site.", "Name each site, such as example.com.");
      return new URL(`https://${pattern}`);
    });
    const sites = urls.map(({ href }) => domainOf(href));
    const needed = urls.flatMap((url) => this.missingConsents(agent, url, undefined, sites));
    const open = needed.filter((like) => rememberedAnswer(this.store.rules, like) !== "drop");
    const consents = [...new Map(open.map((like) => [keyOf(like), like])).values()];
    const asked = [...new Set(consents.map(({ site }) => site))];
    if (asked.length) this.ask(agent, { site: asked.join(", "), url: "", fields: [], consents }).catch(logUnexpected);
    return asked;
  }

  close(): void {
    this.known.close();
  }

  private saysNothing(agent: string, { kind, to, linked }: Omit<OwnWords, "sourceId">): boolean {
    const [url, given] = [new URL(to), this.addressesOf(agent)];
    const isPages = given.has(url) || (linked === true && !given.mayBeEcho(url));
    return url.origin === this.exemptOf(agent) || (kind === "address" && (isBareAddress(url) || isPages));
  }

  /** What the owner has yet to agree to. `coming` are the sites that a job will show the agent later. */
  private missingConsents(agent: string, url: URL, cookies?: Cookies, coming?: string[]): Likeness[] {
    const { askBeforeCarrying } = this.store.settings;
    const site = domainOf(url.href);
    const shown = this.trails.list(agent, "shown");
    const others = [...new Set([...shown, ...(coming ?? [])])].filter((other) => other !== site);
    if (askBeforeCarrying === "never" || (!others.length && !coming)) return [];
    const pairs = askBeforeCarrying === "all" ? others.map((from) => consent(site, from)) : [];
    const wanted = this.isOwners(agent, url, cookies) ? pairs : [consent(site), ...pairs];
    return wanted.filter((like) => !this.isApproved(agent, like));
  }

  private isApproved(agent: string, like: Likeness): boolean {
    return (
      rememberedAnswer(this.store.rules, like) === "allow" || this.trails.list(agent, "approved").includes(keyOf(like))
    );
  }

  private isOwners(agent: string, url: URL, cookies?: Cookies): boolean {
    const { rules, once, vault } = this.store;
    const site = domainOf(url.href);
    const { why } = judge({ ...rules, once: [...once], ownPorts: [] }, UNLIMITED, url.href);
    return (
      why === "rule" ||
      once.has(onceKey(url.host, true)) ||
      this.known.standingOf(url.href, cookies) === "owners" ||
      this.isApproved(agent, consent(site)) ||
      (vault.logins ?? []).some(({ origin }) => domainOf(origin) === site) ||
      (this.store.activeGrant(agent)?.sites ?? []).some((pattern) => hostMatch(pattern, placeOf(url)) > 0)
    );
  }

  private ask(agent: string, about: Omit<WordsQuestion, "kind" | "shown">): Promise<Verdict> {
    return this.approvals.ask(agent, randomUUID(), {
      kind: "words",
      shown: this.trails.list(agent, "shown"),
      ...about,
    });
  }

  /** One line a day for each site that words went to, and each that they may have come from. */
  private record(agent: string, url: URL, { kind, sourceId, cookies }: OwnWords, asked: boolean): void {
    const site = domainOf(url.href);
    const recorded = this.trails.list(agent, "recorded");
    const from = this.trails
      .list(agent, "shown")
      .filter((other) => other !== site && !recorded.includes(`${site} ${other}`));
    if (!from.length) return;
    const approved = asked || this.isApproved(agent, consent(site));
    const outcome = approved ? "approved" : this.isOwners(agent, url, cookies) ? "own site" : "unknown site";
    // To open a page of the owner's next site carries no text, and the call's own line has its path.
    if (outcome === "own site" && kind === "address" && !url.search && !url.hash) return;
    const detail = `${kind}, after ${from.join(", ")}`;
    this.store.audit.write({ event: "carried", agent, sourceId, url: url.origin, outcome, detail });
    this.trails.add(
      agent,
      "recorded",
      from.map((other) => `${site} ${other}`),
    );
  }

  private exemptOf(agent: string): string | undefined {
    const grant = this.store.activeGrant(agent);
    return grant && this.store.temporary.get(grant);
  }

  private addressesOf(agent: string): GivenAddresses {
    const given = this.addresses.get(agent) ?? new GivenAddresses();
    this.addresses.set(agent, given);
    return given;
  }
}
