import { type FloorRule, floorStops } from "../../protocol/floor.ts";
import { HOLD_URL } from "../../protocol/page.ts";

// A frame that has a process of its own loses the gate before its last handlers run, and so does a tab that closes. This
// script runs in the isolated world and applies the floor from then on. It is run again whenever the floor changes.

declare const channel: string;
declare const key: string;
declare const floor: FloorRule[];
/** Whether the frame has a session of its own, which ends with it. */
declare const detachable: boolean;

const [FLOOR, CLOSING] = [Symbol.for(`${channel}:floor`), Symbol.for(`${channel}:closing`)];
const isFirstRun = !Reflect.has(globalThis, FLOOR);
Reflect.set(globalThis, FLOOR, floor);

let [attached, navigating, hidden, leaving, sealed] = [true, false, false, false, false];

function stops(kind: "read" | "write", address: string): boolean {
  const url = URL.parse(address);
  return url !== null && /^(http|ws)/.test(url.protocol) && floorStops(Reflect.get(globalThis, FLOOR), kind, url);
}

/** No script can take a policy back. */
function seal(): void {
  const head = document.createElement("head");
  const policy = { httpEquiv: "content-security-policy", content: "connect-src 'none'" };
  head.append(Object.assign(document.createElement("meta"), policy));
  (document.documentElement ?? document).append(head);
  head.remove();
  sealed = true;
}

/** A page hides before its frames do. */
function tabIsClosing(): boolean {
  if (window === top) Reflect.set(globalThis, CLOSING, !navigating);
  try {
    return Reflect.get(top ?? window, CLOSING) === true;
  } catch {
    return top?.closed === true;
  }
}

function onHidden({ isTrusted }: Event): void {
  if (isTrusted) leave();
}

function leave(): void {
  if (hidden) return;
  hidden = attached;
  if (!hidden || !(detachable || tabIsClosing())) return;
  leaving = true;
  // A write also falls under the rules of the frame and the page that send it.
  if ([location.href, origin, ...location.ancestorOrigins].some((sender) => stops("write", sender))) seal();
}

/**
 * Our script in the page's world asks about each request that it sees a hidden page make. Chrome reports none that its own
 * rules stop by then, so those are stopped and reported here, also where the gate is still there.
 */
function onRequest(event: Event): void {
  leave();
  const [method = "", url = ""] = String((event as CustomEvent).detail).split(" ");
  const writes = leaving && !/^(get|head|options)$/i.test(method);
  if (!hidden || !((writes && sealed) || stops(writes ? "write" : "read", url))) return;
  event.preventDefault();
  // Nothing else from a page that is going reaches the driver.
  navigator.sendBeacon(HOLD_URL, url);
}

function onNavigating(event: Event): void {
  navigating ||= event.isTrusted;
}

function onAttachment({ type }: Event): void {
  attached = type.endsWith(":attached");
}

function onReturning(event: Event): void {
  if (!event.isTrusted) return;
  [navigating, hidden, leaving] = [false, false, false];
  if (sealed) location.reload();
}

function listen(): void {
  for (const state of ["attached", "returned"]) addEventListener(`${channel}:${key}:${state}`, onAttachment);
  addEventListener("pageswap", onNavigating, true);
  addEventListener("pagehide", onHidden, true);
  addEventListener("pageshow", onReturning, true);
  addEventListener(`${channel}:last-request`, onRequest);
}

if (isFirstRun) {
  listen();
  // `document.open` removes every listener.
  new MutationObserver(listen).observe(document, { childList: true });
}
