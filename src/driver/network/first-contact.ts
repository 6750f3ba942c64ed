import { ignore } from "../../errors.ts";
import { placeOf } from "../../policy/match.ts";
import { domainOf, siteUrl } from "../../policy/sites.ts";
import type { Cookies } from "../../protocol/driver.ts";
import type { Tab } from "../tabs/tab.ts";

/** Whether the profile has any cookies for an address or its site. No request is made, and no name looked up. */
export async function cookiesFor({ session }: Tab, { hostname, pathname, href }: URL): Promise<Cookies> {
  const site = domainOf(href);
  const hosts = site === hostname && !/[a-z]$/.test(site) ? [hostname] : [hostname, site, `www.${site}`];
  const { cookies } = await session.send("Network.getCookies", {
    urls: hosts.map((host) => `https://${host}${pathname}`),
  });
  return { any: cookies.length > 0, ofHost: cookies.some(({ domain }) => domain === hostname) };
}

/** Tells the bridge how a host stands before the first request to it, which could earn it a cookie. */
export async function meet(tab: Tab, address: string): Promise<void> {
  const { context } = tab;
  const url = siteUrl(address);
  if (!url) return;
  const { host } = placeOf(url);
  const known = context.met.get(host);
  // A look through another tab may fail with that tab.
  if (known === true || (await known?.then(() => true, ignore))) return;
  const meeting = cookiesFor(tab, url).then((cookies) => context.bridge.meet(url.origin, cookies));
  context.met.set(host, meeting);
  await meeting;
  context.met.set(host, true);
  context.hosts.announce(host);
}

/** Tells the bridge of the pages that a tab shows as it is attached. Only the owner's own tab got there without an agent. */
export async function meetPages(tab: Tab, lent: boolean): Promise<void> {
  const { bridge } = tab.context;
  for (const frame of tab.frames.all.values()) {
    const url = siteUrl(frame.url);
    if (!url) continue;
    if (lent) await meet(tab, url.href);
    else await bridge.meet(url.origin, { any: false, ofHost: false });
    if (tab.mayVisit(frame)) await bridge.visit(tab.agent, url.origin, lent && frame === tab.frames.top);
  }
}
