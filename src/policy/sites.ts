import type { Limits, Policy, Rule } from "../protocol/rules.ts";
import { type Address, classify, isLocalhostName, parseAddress } from "./address.ts";
import { addressMatch, hostMatch, mostSpecific, type Place, placeOf } from "./match.ts";
import { registrableDomain } from "./pattern.ts";

export interface Verdict {
  rule: Rule | "ask";
  /** `default` and `grant` keep the agent out of a site, but let an allowed page load things from it. */
  why: "rule" | "default" | "grant" | "private" | "own-port" | "scheme";
  /** The pattern that a rule for this place would have. */
  site: string;
}

const STRICTEST_FIRST: Rule[] = ["deny", "read-only", "confirm", "allow"];

export function strictest(rules: Array<Verdict["rule"] | undefined>): Rule | undefined {
  return STRICTEST_FIRST.find((rule) => rules.includes(rule));
}

function addressesOf(place: Place, resolved: string[]): Address[] {
  const literal = parseAddress(place.host);
  if (literal) return [literal];
  return (isLocalhostName(place.host) ? ["127.0.0.1"] : resolved).flatMap((text) => parseAddress(text) ?? []);
}

function ownersVerdict(policy: Policy, place: Place, addresses: Address[]): Verdict {
  const inner = addresses.filter((address) => classify(address) !== "public");
  const site = inner.length
    ? place.host + ([80, 443].includes(place.port) ? "" : `:${place.port}`)
    : registrableDomain(place.host);
  if (policy.ownPorts.includes(place.port) && inner.some((address) => classify(address) === "loopback"))
    return { rule: "deny", why: "own-port", site };

  const named = parseAddress(place.host) ? undefined : mostSpecific(policy, (pattern) => hostMatch(pattern, place));
  if (named) return { rule: named, why: "rule", site };
  const ruleFor = (address: Address) => mostSpecific(policy, (pattern) => addressMatch(pattern, address, place.port));
  const ranged = strictest(addresses.map(ruleFor));
  if (ranged === "deny" || (ranged && inner.every(ruleFor))) return { rule: ranged, why: "rule", site };

  // A public site that was allowed once does not thereby open the private addresses that its names may resolve to.
  if (policy.once.includes(onceKey(site, inner.length > 0))) return { rule: "allow", why: "rule", site };
  if (inner.length) return { rule: policy.default === "deny" ? "deny" : "ask", why: "private", site };
  return { rule: policy.default, why: "default", site };
}

export function onceKey(site: string, isPrivate: boolean): string {
  return isPrivate ? `private ${site}` : site;
}

/** The address whose site decides: a blob belongs to the origin that made it. Undefined for what has no site. */
export function siteUrl(address: string): URL | undefined {
  const inner = address.replace(/^(blob|filesystem):/, "");
  return /^(https?|wss?):/.test(inner) && URL.canParse(inner) ? new URL(inner) : undefined;
}

/** What an agent may do at an address. `resolved` holds the IP addresses that its host is known to stand for. */
export function judge(policy: Policy, limits: Limits, address: string, resolved: string[] = []): Verdict {
  const url = siteUrl(address);
  const narrowed = (verdict: Verdict): Verdict =>
    limits.readOnly && ["allow", "confirm"].includes(verdict.rule) ? { ...verdict, rule: "read-only" } : verdict;
  if (!url) {
    const siteless = /^(about:(blank|srcdoc)|data:|blob:null|chrome-error:|$)/.test(address);
    return narrowed({ rule: siteless ? "allow" : "deny", why: "scheme", site: address.split(":")[0] ?? "" });
  }
  if (url.origin === limits.exempt) return { rule: "allow", why: "rule", site: url.host };

  const place = placeOf(url);
  const addresses = addressesOf(place, resolved);
  const verdict = ownersVerdict(policy, place, addresses);
  const granted = (pattern: string) =>
    hostMatch(pattern, place) || addresses.some((one) => addressMatch(pattern, one, place.port));
  if (verdict.rule === "deny" || limits.sites.length === 0 || limits.sites.some(granted)) return narrowed(verdict);
  return { ...verdict, rule: "deny", why: verdict.why === "private" ? "private" : "grant" };
}

/** Whether the agent may see and use a page or frame. */
export function mayVisit(verdict: Verdict): boolean {
  return verdict.rule !== "deny" && verdict.rule !== "ask";
}

/** Whether a page that is open may load something from there. */
export function mayLoad(verdict: Verdict): boolean {
  return mayVisit(verdict) || verdict.why === "default" || verdict.why === "grant";
}
