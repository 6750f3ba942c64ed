import { current, parseUrl, wrap } from "./shared.ts";

// What a leaving frame sends to another site is put to the floor in the isolated world. Safety depends on this only where
// the frame and its page are both free to write, and what they send goes to a site that is not.

declare const channel: string;

let leaving = false;
addEventListener("pagehide", ({ isTrusted }) => (leaving = isTrusted), true);
addEventListener("pageshow", () => (leaving = false), true);

function isStopped(method: unknown, address: unknown): boolean {
  // A popup's first page can run before this script does, and then its listeners come before ours.
  const hiding = window.event?.type === "pagehide" && window.event.isTrusted;
  if (!(leaving || hiding) || !current.attached) return false;
  const detail = `${method} ${parseUrl(String(address))?.href}`;
  return !dispatchEvent(new CustomEvent(`${channel}:last-request`, { detail, cancelable: true }));
}

wrap(Navigator.prototype, "sendBeacon", (proceed, _, args) => !isStopped("POST", args[0]) && proceed(...args));

wrap(window, "fetch", (proceed, _, args) => {
  const [resource, options] = args as [unknown?, RequestInit?];
  const request = resource instanceof Request ? resource : undefined;
  const stopped = isStopped(options?.method ?? request?.method ?? "GET", request?.url ?? resource);
  return stopped ? Promise.reject(new TypeError("Failed to fetch")) : proceed(...args);
});

// An XMLHttpRequest that was never opened cannot be sent.
wrap(XMLHttpRequest.prototype, "open", (proceed, _, args) => void (isStopped(args[0], args[1]) || proceed(...args)));

// Chrome itself sends these once the page has gone. Pages that use it fall back on a beacon.
Reflect.deleteProperty(window, "fetchLater");
