import ipaddr from "ipaddr.js";
import type { Region } from "../protocol/floor.ts";

// Hosts and ports in the terms of Chrome's request rules. Chrome takes 1,000 expressions and gives each very little
// memory, so names go into lists of domains, and an expression only counts labels or names a port.

const USER = "://([^/]*@)?";

/** Matches the numbers from `first` to `last`, written without leading zeros. */
function numbers(first: number, last: number, radix: number): string {
  if (last < first) return "";
  const digits = (from: number, to: number) => {
    const all = "0123456789abcdef".slice(from, to + 1);
    return all.length > 1 ? `[${all}]` : all;
  };
  const lead = (value: number) => (value ? value.toString(radix) : "");
  const [low, high] = [Math.floor(first / radix), Math.floor(last / radix)];
  if (low === high) return lead(low) + digits(first % radix, last % radix);
  const [startsWhole, endsWhole] = [low > 0 && first % radix === 0, last % radix === radix - 1];
  const middle = numbers(low + Number(!startsWhole), high - Number(!endsWhole), radix);
  const parts = [
    !startsWhole && lead(low) + digits(first % radix, radix - 1),
    middle && middle + digits(0, radix - 1),
    !endsWhole && lead(high) + digits(0, last % radix),
  ].filter(Boolean);
  return parts.length > 1 ? `(?:${parts.join("|")})` : parts.join("");
}

/** The parts of an address that a prefix of `bits` fixes, each as the lowest and the highest value that it may have. */
function fixedParts(parts: number[], width: number, bits: number): Array<[number, number]> {
  return parts
    .slice(0, Math.ceil(bits / width))
    .map((part, at) => [part, part + 2 ** Math.max(0, (at + 1) * width - bits) - 1]);
}

function hostsInRange(range: string): string {
  const [address, bits] = ipaddr.parseCIDR(range);
  if (address instanceof ipaddr.IPv4) {
    const fixed = fixedParts(address.toByteArray(), 8, bits).map(([first, last]) => numbers(first, last, 10));
    return [...fixed, ...(fixed.length < 4 ? ["[0-9.]+"] : [])].join("\\.");
  }
  // Zeros may be left out of an IPv6 address, so what follows a group that can be zero is not looked at.
  let start = "";
  for (const [first, last] of fixedParts(address.parts, 16, bits)) {
    start += first ? `${numbers(first, last, 16)}[:\\]]` : `(?:${numbers(0, last, 16)})?[:\\]]`;
    if (!first) break;
  }
  return `\\[${start}(?:[^/]*\\])?`;
}

/** `hosts` is an expression. An address leaves out the port that its scheme implies. */
function addressesOf(hosts: string, port?: number): string[] {
  const implied = { 80: "(?:http|ws)", 443: "(?:http|ws)s" }[port ?? 0];
  const written = `^[a-z]+${USER}${hosts}${port === undefined ? "(?::[0-9]+)?" : `:${port}`}/`;
  return implied ? [written, `^${implied}${USER}${hosts}/`] : [written];
}

/** The regions that together cover a range, a host, or with `wildcard` its subdomains alone. */
export function regionsOf(host: string, wildcard: boolean, port?: number): Region[] {
  if (host.includes("/")) return addressesOf(hostsInRange(host), port).map((regex) => ({ regex }));
  if (!wildcard && port === undefined) return [{ domains: [host] }];
  const name = wildcard ? `${"[^./@]+\\.".repeat(host.split(".").length)}[^/:@]+` : "[^/:]+";
  return addressesOf(host.startsWith("[") ? "\\[[^/]+\\]" : name, port).map((regex) => ({ domains: [host], regex }));
}
