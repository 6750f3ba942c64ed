import { parse as parseDomain } from "tldts";
import { parseAddress } from "./address.ts";

// What an agent has read on the owner's sites leaves in its own words or not at all. Nothing here judges what the words
// say, so no encoding helps.

/** For this long after an agent was shown a page of the owner's, and for as long as one approval lasts. */
export const CARRYING_MS = 24 * 3600_000;

/** Whether an address says nothing but the name of a site. A subdomain, a port or a path could say anything. */
export function isBareAddress({ href, protocol, hostname }: URL): boolean {
  // Under a suffix such as github.io, whoever runs the suffix hears every name.
  const { domain } = parseDomain(hostname);
  const isName = parseAddress(hostname) !== undefined || [domain, `www.${domain}`].includes(hostname);
  return isName && href === `${protocol}//${hostname}/`;
}

/** Without its scheme, which a page's text often leaves out. */
export const addressKey = ({ href }: URL): string => href.replace(/^https?:\/\//, "");

const WRITTEN_ADDRESS =
  /(?<![^\s"'(<[,;])(?:https?:\/\/[^\s"<>]+|[\w-]{1,63}(?:\.[\w-]{1,63}){1,9}(?::\d+)?\/[^\s"<>]*)/g;

/** The addresses in a text. Where one ends cannot be known, so each comes with and without what may follow it. */
export function addressesIn(text: string): URL[] {
  return (text.match(WRITTEN_ADDRESS) ?? []).flatMap((found) => {
    const ends = [...found.matchAll(/[)\],;']|\[e\d|[.:!?]$/g)].slice(-6).map(({ index }) => found.slice(0, index));
    return [found, ...ends].flatMap((one) => URL.parse(/^https?:/.test(one) ? one : `https://${one}`) ?? []);
  });
}
