import type { Policy } from "../protocol/rules.ts";
import { classify, isLocalhostName, parseAddress } from "./address.ts";
import { addressMatch, hostMatch, mostSpecific, placeOf } from "./match.ts";

/** The part of the rules that a page can check by itself, at once and without resolving a name. */
export function maySocket(policy: Policy, url: URL): boolean {
  const place = placeOf(url);
  const literal = parseAddress(place.host);
  const address = literal ?? (isLocalhostName(place.host) ? parseAddress("127.0.0.1") : undefined);
  const kind = address ? classify(address) : "public";
  if (kind === "loopback" && policy.ownPorts.includes(place.port)) return false;
  const named = literal ? undefined : mostSpecific(policy, (pattern) => hostMatch(pattern, place));
  const rule = named ?? (address && mostSpecific(policy, (pattern) => addressMatch(pattern, address, place.port)));
  return rule ? rule !== "deny" : kind === "public";
}
