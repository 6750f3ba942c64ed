import ipaddr from "ipaddr.js";
import { parse as parseDomain } from "tldts";
import { misuse } from "../errors.ts";
import { oneLine, unwrapPasted } from "../text.ts";
import { parseAddress } from "./address.ts";
import { placeOf } from "./match.ts";

export function registrableDomain(host: string): string {
  return parseDomain(host, { allowPrivateDomains: true }).domain ?? host;
}

function isPublicSuffix(host: string): boolean {
  const { publicSuffix, isIcann, isPrivate } = parseDomain(host, { allowPrivateDomains: true });
  return publicSuffix === host && Boolean(isIcann || isPrivate);
}

function canonicalRange(text: string): string {
  const family = text.includes(":") ? ipaddr.IPv6 : ipaddr.IPv4;
  return `${family.networkAddressFromCIDR(text)}/${ipaddr.parseCIDR(text)[1]}`;
}

const EVERYWHERE = /^((any|all|every)( sites?)?|\*)$/i;

/** A pattern as people type it, in the one form that is stored: `host`, `*.host`, either with `:port`, or a range. */
export function canonicalPattern(typed: string): string {
  const text = unwrapPasted(typed);
  const refuse = (fact: string) =>
    misuse(
      `"${oneLine(typed, 80)}" ${fact}.`,
      "Give a site such as example.com, *.example.com, nas:5000 or 10.0.0.0/8.",
    );
  if (EVERYWHERE.test(text)) throw refuse("is not a site");
  if (ipaddr.isValidCIDR(text)) return canonicalRange(text);
  if (/^[\d.]+\/\d+$/.test(text)) throw refuse("is not a valid address range");
  const rest = text.replace(/^([a-z*][a-z0-9+.-]*:)?\/\//i, "");
  const wildcard = rest.startsWith("*.");
  const authority = ipaddr.IPv6.isValid(rest) ? `[${rest}]` : rest.replace(/^\*?\./, "").replace(/[/?#\\].*/s, "");
  if (/\s/.test(authority) || !URL.canParse(`http://${authority}`)) throw refuse("is not a site");
  const { host, port } = placeOf(new URL(`http://${authority}`));
  if (!/^([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])$/.test(host) || (wildcard && parseAddress(host)))
    throw refuse("is not a site");
  if (isPublicSuffix(host)) throw refuse("is a public suffix, which would cover unrelated sites");
  return `${wildcard ? "*." : ""}${host}${/:\d+$/.test(authority) ? `:${port}` : ""}`;
}

/** The sites that an agent is kept to, as people type them. `any` gives none, which is no limit. */
export const sitesFrom = (typed: string[]): string[] =>
  EVERYWHERE.test(unwrapPasted(typed.join(" "))) ? [] : [...new Set(typed.map(canonicalPattern))];
