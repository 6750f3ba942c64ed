import { mayLoad } from "../../policy/sites.ts";
import type { Stake } from "../../protocol/page.ts";
import type { Request, Step } from "../network/request.ts";
import { ATTACH_MS } from "../tabs/popups.ts";
import type { Tab } from "../tabs/tab.ts";
import { ASK_MS, EXPECTED_MS, INCIDENTAL_MS, MOMENT_MS, PAGE_MS, READ_MS, WRITE_MS } from "./durations.ts";

/** Why a page is busy. */
export interface Reason {
  kind:
    | "owner"
    | "navigation"
    | "parsing"
    | "request"
    | "download"
    | "popup"
    | "picture"
    | "motion"
    | "timer"
    | "marker";
  /** When it has had its time. */
  until: number;
  /** While it holds, the page has not answered, so no step may follow. */
  stops?: boolean;
  request?: Request;
}

/** What is being waited on. */
export interface Scene {
  tab: Tab;
  step?: Step;
  stake: Stake;
  /** When the call's first input went out, or else when the wait began. */
  since: number;
  /** The step's input has been seen to change nothing in the page so far. */
  unanswered?: boolean;
}

const STREAM = /event-stream|ndjson|stream\+json|json-?l|json-seq|x-mixed-replace/;
/** Routers read their next page as a stream. */
const PAGE_AS_STREAM = /html|x-component|x-script|turbo/;
/** How the libraries for long polling name their requests. */
const POLL = /transport=(long)?polling|[/_-](long-?)?poll(ing)?(\?|$)|\/cometd\b/i;

/** How long a request is waited for, and whether the page can be said to have answered without it. */
function patienceFor(request: Request, { stake, unanswered }: Scene): { ms: number; stops?: boolean } {
  const { type, cause, hints, mime = "", longPoll, thirdParty, writes, url } = request;
  const loading = !cause.action;
  const streams = hints.has("stream") && request.bytesLeft === undefined && !PAGE_AS_STREAM.test(mime);
  const polls = longPoll === "known" || (longPoll && !unanswered);
  if (!request.needed || request.held || polls || STREAM.test(mime) || (thirdParty && hints.has("unheard")))
    return { ms: 0 };
  if (type === "WebSocket") return { ms: thirdParty ? 0 : EXPECTED_MS };
  if (streams) return { ms: /json/.test(mime) ? INCIDENTAL_MS : 0 };
  if (hints.has("repeat") && !writes) return { ms: INCIDENTAL_MS };
  if (loading && POLL.test(url)) return { ms: MOMENT_MS };
  if (thirdParty && (loading || !/Fetch|XHR/.test(type)))
    return { ms: stake === "search" ? EXPECTED_MS : INCIDENTAL_MS };
  // A page's parts queue for the few connections that Chrome opens to a site.
  if (loading && /Script|Stylesheet/.test(type)) return { ms: PAGE_MS, stops: true };
  return { ms: writes && !loading ? WRITE_MS : READ_MS, stops: true };
}

/** Reads that follow one another without end share one allowance. The time in which the page did other things is not theirs. */
function spentBefore(request: Request, all: Request[]): number {
  const like = all.filter(({ kind }) => kind === request.kind);
  if (like.length <= 2) return 0;
  return like.slice(0, like.indexOf(request)).reduce((spent, { startedAt, endedAt = Number.POSITIVE_INFINITY }, at) => {
    const next = like[at + 1] as Request;
    return spent + Math.min(next.startedAt, endedAt + MOMENT_MS * 2) - startedAt;
  }, 0);
}

function requests(scene: Scene): Reason[] {
  const { step, tab } = scene;
  const all = step?.requests ?? [];
  return all.flatMap((request): Reason[] => {
    if (!request.open || request.overdue || (request.isPage && request.session === tab.session)) return [];
    const { ms, stops } = patienceFor(request, scene);
    const spent = request.writes || !stops ? 0 : spentBefore(request, all);
    return ms ? [{ kind: "request", until: request.startedAt + ms - spent, stops, request }] : [];
  });
}

/** An icon has no size, and so no ref, until it is there. */
function pictures({ step, stake }: Scene): Reason[] {
  const first = step?.requests.find(({ type, cause, thirdParty }) => type === "Image" && cause.action && !thirdParty);
  const open = first && step?.requests.some(({ type, open, thirdParty }) => type === "Image" && open && !thirdParty);
  return first && open && stake === "view" ? [{ kind: "picture", until: first.startedAt + MOMENT_MS }] : [];
}

function owner({ tab, since }: Scene): Reason[] {
  const waits = [tab, ...tab.popups.unreported].some(({ held }) => held.waitingSince(since));
  return waits ? [{ kind: "owner", until: since + ASK_MS + MOMENT_MS * 2, stops: true }] : [];
}

function navigation({ tab: { navigation, downloads, held, traffic, frames, baseline }, since }: Scene): Reason[] {
  const from = Math.max(since, navigation.changedAt);
  if (navigation.refusal) return navigation.pending ? [{ kind: "navigation", until: from + MOMENT_MS * 2 }] : [];
  if (navigation.pending && !downloads.active) {
    const request = traffic.openPage;
    const until = Math.max(from, request?.startedAt ?? 0) + (request?.writes ? WRITE_MS : PAGE_MS);
    return held.holdsPage ? [] : [{ kind: "navigation", until, stops: true, request }];
  }
  // A page that never finishes arriving is waited for only until it has been shown once.
  const until = baseline.covers(frames.top.doc) ? 0 : navigation.changedAt + READ_MS;
  return navigation.parsing && !navigation.pending
    ? [{ kind: "parsing", until, stops: navigation.changedAt > since }]
    : [];
}

/** A file that is still on its way keeps no step from following, and comes with a later result. */
function download({ tab: { downloads }, since }: Scene): Reason[] {
  const until = downloads.awaitedSince(since, READ_MS);
  return until ? [{ kind: "download", until }] : [];
}

/** A new tab is waited for until it shows a page, stays blank, or closes because it was only for a file. */
function popup({ tab, since }: Scene): Reason[] {
  if (tab.popups.awaited) return [{ kind: "popup", until: Number.POSITIVE_INFINITY }];
  return tab.popups.unreported.flatMap((opened): Reason[] => {
    const { navigation, gone, guarded, isBlankPopup, dialogs, downloads } = opened;
    const at = navigation.changedAt;
    if (gone || dialogs.open || downloads.active || at < since) return [];
    if (navigation.pending) return navigation.refusal ? [] : [{ kind: "popup", until: at + PAGE_MS }];
    // One that got past the guard to a denied site is being closed.
    const denied = !isBlankPopup && !mayLoad(opened.verdict()) && !tab.popups.wasReleased(opened);
    if (!guarded || denied) return [{ kind: "popup", until: at + ATTACH_MS * 2 }];
    // Chrome gives a navigation up before it announces the download that it has become.
    const ms = navigation.everStarted || tab.navigation.refusal ? INCIDENTAL_MS : MOMENT_MS;
    return isBlankPopup ? [{ kind: "popup", until: at + ms }] : [];
  });
}

/** Every reason that the driver can see. The page itself tells of motion, timers and its own marks. */
export const reasonsIn = (scene: Scene): Reason[] =>
  [owner, navigation, requests, download, popup, pictures].flatMap((reasons) => reasons(scene));

/** Those of a step that has ended and that have not had their time. What a timer sends long after a load is polling. */
export const requestsLeftBy = (scene: Scene): Reason[] =>
  requests(scene).filter(({ stops, request }) => {
    if (!request?.late) return stops;
    return request.cause.action ? stops : !request.hints.has("timer") && !request.thirdParty;
  });
