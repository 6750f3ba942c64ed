import ipaddr from "ipaddr.js";
import { groupBy } from "../group-by.ts";
import type { FloorRule, RequestKind } from "../protocol/floor.ts";
import type { Limits, Policy } from "../protocol/rules.ts";
import { inRange, isLocalhostName, PRIVATE_RANGES, parseAddress } from "./address.ts";
import { decide, type RequestFacts } from "./decide.ts";
import { splitPattern } from "./match.ts";
import { regionsOf } from "./regions.ts";
import { onceKey } from "./sites.ts";

// The floor has no logic of its own. The patterns cut all addresses into areas within which the rules cannot differ,
// and `decide` is asked about one address of each.

const KINDS: RequestKind[] = ["page", "read", "write"];
/** No rule can name either. */
const [OTHER_NAME, OTHER_PORT] = ["any~name", 0];

type Area = ReturnType<typeof splitPattern>;

/** Whether the gate, with nobody to ask, would keep such a request from leaving. */
export function isStopped(kind: RequestKind, url: string, policy: Policy, limits: Limits, ownerInControl = false) {
  const write = { like: { kind: "request", site: "" } as const, from: [], background: true };
  const request: RequestFacts = { kind: kind === "page" ? kind : "resource", url, ...(kind === "write" && { write }) };
  const { action } = decide(request, { policy, limits, halted: true, ownerInControl, resolve: () => [] });
  return action === "refuse";
}

const isNumeric = (host: string): boolean => host.includes("/") || parseAddress(host) !== undefined;
const bitsOf = (host: string): number => Number(host.split("/")[1] ?? 129);
const suffixesOf = (host: string): string[] => host.split(".").map((_, at, labels) => labels.slice(at).join("."));

/** An address of a range that lies in nothing narrower. Such an address is at an end of the range, or beside one of those. */
function addressIn(range: string, numeric: string[]): string | undefined {
  const narrower = numeric
    .filter((other) => bitsOf(other) > bitsOf(range))
    .map((other) => (other.includes("/") ? other : `${parseAddress(other)}/${other.startsWith("[") ? 128 : 32}`));
  const after = (other: string) => {
    const bytes = (other.includes(":") ? ipaddr.IPv6 : ipaddr.IPv4).broadcastAddressFromCIDR(other).toByteArray();
    const last = bytes.findLastIndex((byte) => byte < 255);
    return ipaddr.fromByteArray(bytes.map((byte, at) => (at < last ? byte : at === last ? byte + 1 : 0)));
  };
  const found = [ipaddr.parseCIDR(range)[0], ...narrower.map(after)].find(
    (address) => inRange(address, range) && !narrower.some((other) => inRange(address, other)),
  );
  return found && (found.kind() === "ipv6" ? `[${found}]` : `${found}`);
}

function patternsOf({ rules, once, ownPorts }: Policy, { sites, exempt }: Limits): string[] {
  const approved = once.map((key) => key.replace(onceKey("", true), ""));
  return [
    ...rules.map(({ pattern }) => pattern),
    ...sites,
    ...approved.flatMap((site) => [site, ...(splitPattern(site).port ? [] : [`${site}:80`, `${site}:443`])]),
    ...(exempt ? [new URL(exempt).host] : []),
    ...ownPorts.flatMap((port) => ["127.0.0.0/8", "0.0.0.0/8", "[::1]", "[::]"].map((host) => `${host}:${port}`)),
    ...PRIVATE_RANGES,
    "localhost",
  ];
}

/** A narrower area wins: more labels or bits, then subdomains alone, then a port. */
function priorityOf({ host, wildcard, port }: Area): number {
  const depth = isNumeric(host) ? bitsOf(host) + 1 : host.split(".").length;
  return depth * 4 + (wildcard ? 2 : 0) + (port === undefined ? 0 : 1);
}

/** Areas that are alike but for their domains are one rule. */
function merged(rules: FloorRule[]): FloorRule[] {
  const shapes = groupBy(rules, (rule) => JSON.stringify({ ...rule, domains: Boolean(rule.domains) }));
  return [...shapes.values()].flatMap((alike) =>
    alike
      .slice(0, 1)
      .map((rule) => ({ ...rule, domains: rule.domains && alike.flatMap(({ domains = [] }) => domains) })),
  );
}

/** What may not leave an agent's tab unless the gate lets it. It cannot know what a name resolves to. */
export function compileFloor(policy: Policy, limits: Limits, ownerInControl = false): FloorRule[] {
  const byHost = groupBy(patternsOf(policy, limits).map(splitPattern), ({ host }) => host);
  const numeric = [...byHost.keys()].filter(isNumeric);
  const ruled = groupBy(policy.rules, ({ pattern }) => splitPattern(pattern).host);

  const rulesFor = (host: string, wildcard: boolean): FloorRule[] => {
    const sample = host.includes("/") ? addressIn(host, numeric) : wildcard ? `${OTHER_NAME}.${host}` : host;
    if (!sample) return [];
    const address = parseAddress(isLocalhostName(host) ? "127.0.0.1" : sample);
    const around = (other: string) =>
      other.includes("/") ? address && inRange(address, other) : other === `${address}`;
    const covering = new Set([...suffixesOf(sample), host, ...(address ? numeric.filter(around) : [])]);
    const ports = new Set([...covering].flatMap((other) => byHost.get(other) ?? []).map(({ port }) => port));
    const relevant = { ...policy, rules: [...covering].flatMap((other) => ruled.get(other) ?? []) };
    const stopsAt = (port = OTHER_PORT) =>
      KINDS.filter((kind) => isStopped(kind, `http://${sample}:${port}/`, relevant, limits, ownerInControl));
    const usually = stopsAt();
    return [...ports.add(undefined)].flatMap((port) => {
      const [priority, stops] = [priorityOf({ host, wildcard, port }), stopsAt(port)];
      if (port !== undefined && stops.join() === usually.join()) return [];
      return regionsOf(host, wildcard, port).map((region) => ({ ...region, priority, stops }));
    });
  };

  const elsewhere = KINDS.filter((kind) => isStopped(kind, `http://${OTHER_NAME}/`, policy, limits, ownerInControl));
  const areas = [...byHost].flatMap(([host, own]) => [
    ...rulesFor(host, false),
    ...(isLocalhostName(host) || own.some(({ wildcard }) => wildcard) ? rulesFor(host, true) : []),
  ]);
  return merged([{ priority: 0, stops: elsewhere }, ...areas]);
}

const compiled = new WeakMap<Policy, Map<string, FloorRule[]>>();

/** The same list for as long as the policy is the same object, and the limits are equal. */
export function floorOf(policy: Policy, { readOnly, sites, exempt }: Limits, ownerInControl = false): FloorRule[] {
  const floors = compiled.get(policy) ?? new Map<string, FloorRule[]>();
  const key = JSON.stringify([readOnly, sites, exempt, ownerInControl]);
  const floor = floors.get(key) ?? compileFloor(policy, { readOnly, sites, exempt }, ownerInControl);
  compiled.set(policy, floors.set(key, floor));
  return floor;
}
