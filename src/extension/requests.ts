import { LRUCache } from "lru-cache";
import { decide } from "../policy/decide.ts";
import { placeOf } from "../policy/match.ts";
import { needsLookup, type Resolved } from "../policy/sites.ts";
import type { Protocol } from "../protocol/cdp.ts";
import { HOLD_URL } from "../protocol/page.ts";
import type { OwnedTab, SessionState } from "./state.ts";

type Paused = Protocol.Fetch.RequestPausedEvent;

const REMEMBERED = 2000;
/** The bridge looks into no larger body, so one need not travel there. In base64, as Chrome gives it. */
const BODY_CHARACTERS = 11 * 1024 * 1024;
/** What a page is built from. The other kinds may be downloads, or something that the driver drops. */
const PLAIN = new Set(["Script", "Stylesheet", "Image", "Font", "Media", "Fetch", "XHR", "TextTrack", "Manifest"]);

/** Decides here about the requests that the driver would only let go, which are most of a page's. */
export class KnownRequests {
  private readonly hosts = new LRUCache<string, { resolved: Resolved; until: number }>({ max: REMEMBERED });

  constructor(private readonly state: SessionState) {}

  noteHost(host: string, resolved: Resolved, until: number): void {
    this.hosts.set(host, { resolved, until });
  }

  maySend(
    tab: OwnedTab,
    { request, resourceType, networkId, responseStatusCode, responseErrorReason }: Paused,
  ): boolean {
    const { method, url } = request;
    const isResponse = responseStatusCode !== undefined || responseErrorReason !== undefined;
    const isPlainRead = method === "GET" && PLAIN.has(resourceType) && networkId && !url.includes("query=");
    const limits = this.state.limitsOf(tab);
    if (isResponse || !isPlainRead || url === HOLD_URL || !limits) return false;
    const { policy } = this.state.rules;
    const place = placeOf(new URL(url));
    const known = this.hosts.get(place.host);
    // The driver sees the first request to each host, before that can earn a cookie.
    if (!known || (needsLookup(policy, place) && known.until < Date.now())) return false;
    const now = { policy, limits, halted: limits.paused, ownerInControl: false, resolve: () => known.resolved };
    return decide({ kind: "resource", url }, now).action === "send";
  }
}

/** Chrome gives a body twice. */
export function trimBody({ request }: Paused): void {
  request.postData = undefined;
  let room = BODY_CHARACTERS;
  for (const entry of request.postDataEntries ?? []) {
    const length = entry.bytes?.length ?? 0;
    if (length > room) entry.bytes = undefined;
    else room -= length;
  }
}
