import { type FloorRule, floorStops } from "../../protocol/floor.ts";

// A frame that has a process of its own loses the gate before its last handlers run, and so does a tab that closes. This
// script runs in the isolated world and applies the floor from then on. It is run again whenever the floor changes.

declare const channel: string;
declare const floor: FloorRule[];
/** Whether the frame has a session of its own, which ends with it. */
declare const detachable: boolean;

const key = Symbol.for(`${channel}:floor`);
const isFirstRun = !Reflect.has(globalThis, key);
Reflect.set(globalThis, key, floor);

let [leaving, sealed] = [false, false];

function stops(kind: "read" | "write", address: string): boolean {
  const url = URL.parse(address);
  return url !== null && /^(http|ws)/.test(url.protocol) && floorStops(Reflect.get(globalThis, key), kind, url);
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

function onLeaving(event: Event): void {
  if (!event.isTrusted || !(detachable || top?.closed)) return;
  leaving = true;
  // A write also falls under the rules of the frame and the page that send it.
  if ([location.href, origin, ...location.ancestorOrigins].some((sender) => stops("write", sender))) seal();
}

/** Our script in the page's world asks about each request that it sees being made. */
function onRequest(event: Event): void {
  const [method = "", url = ""] = String((event as CustomEvent).detail).split(" ");
  if (leaving && stops(/^(get|head|options)$/i.test(method) ? "read" : "write", url)) event.preventDefault();
}

function onReturning(): void {
  leaving = false;
  if (sealed) location.reload();
}

function listen(): void {
  addEventListener("pagehide", onLeaving, true);
  addEventListener("pageshow", onReturning, true);
  addEventListener(`${channel}:last-request`, onRequest);
}

if (isFirstRun) {
  listen();
  // `document.open` removes every listener.
  new MutationObserver(listen).observe(document, { childList: true });
}
