import { LRUCache } from "lru-cache";
import type { Request } from "./request.ts";

/** A page asks again within this time once its long poll has been answered. */
const AGAIN_MS = 1000;
/** A read that stays open for this long is not just slow. */
const HELD_OPEN_MS = 20_000;

const withoutTimes = (url: string): string => url.replace(/\d{8,}/g, "");

/** Whether two different pages asked the very same as they loaded, which is then the content of neither. */
const isSiteWide = (one: Request, other: Request): boolean =>
  !one.cause.action &&
  !other.cause.action &&
  one.site !== other.site &&
  withoutTimes(one.url) === withoutTimes(other.url);

/** Learns which kinds of read a site holds open until it has news, so that each costs one wait. */
export class LongPolls {
  /** By kind, the latest request, from when one of that kind has been overdue. */
  private readonly latest = new LRUCache<string, Request>({ max: 200 });

  noteOverdue(request: Request): void {
    request.overdue = true;
    if (!request.writes && !request.isPage) this.latest.set(request.kind, request);
  }

  /** Judges a request that has just begun by the one of its kind before it. */
  judge(request: Request): void {
    const before = this.latest.size ? this.latest.get(request.kind) : undefined;
    if (!before) return;
    const [now, answered] = [performance.now(), before.status !== undefined && !before.open];
    const renews = answered && before.cause.step === request.cause.step && now - (before.endedAt ?? 0) < AGAIN_MS;
    const heldOpen =
      !answered && (before.longPoll === "known" || (before.endedAt ?? now) - before.startedAt > HELD_OPEN_MS);
    if (renews || heldOpen || (!answered && isSiteWide(before, request))) request.longPoll = "known";
    else if (!answered && before.page === request.page) request.longPoll = "suspected";
    if (request.longPoll) this.latest.set(request.kind, request);
    else this.latest.delete(request.kind);
  }
}
