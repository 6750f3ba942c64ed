import type { RequestHint } from "../../protocol/page.ts";
import { answering, type Cause, currentCause, enter, newCause, OWN } from "./causes.ts";
import { later, notice, wrap } from "./shared.ts";
import { noteReading, noteRequest } from "./timers.ts";

// Tells the driver what Chrome does not report about a request, and hands the request's cause on to its answer.

const { URL: Address, Promise: Native } = globalThis;

const addressOf = (given: unknown): URL | null =>
  Address.parse(String(given), globalThis.document?.baseURI ?? location.href);
const withoutFragment = (url: string): string => url.replace(/#.*/, "");

/** The same for a request that asks the same again. A time always differs, and after a pause so may a counter. */
function sameness(method: unknown, url: URL, body: unknown, paused: boolean): string {
  const varying = `${url.search} ${typeof body === "string" ? body.slice(0, 2000) : ""}`;
  return `${method} ${url.host}${url.pathname} ${varying.replace(paused ? /\d+/g : /\d{8,}/g, "")}`;
}

/** The places in the page's code that led to a request, innermost first. Our own script has no address. */
const placesOf = ({ stack }: Error): string =>
  String(stack)
    .match(/\w+:\/\/.*:\d+:\d+/g)
    ?.join() ?? "";

/**
 * Announces a request that is about to be made, and returns the cause of whatever its answer leads to. Code that asks
 * the same again once it has its answer may be polling, and is if it does so twice.
 */
function announceRequest(method: unknown, url: URL | null, body: unknown, hints: RequestHint[]): Cause {
  const known = currentCause() ?? newCause("unknown");
  if (!url) return known;
  const [before, trace, paused] = [known.after, new Error(), known.timers > 0];
  const repeats =
    before?.sameness[Number(paused)] === sameness(method, url, body, paused) &&
    placesOf(before.trace).startsWith(placesOf(trace));
  const { origin } = repeats && before.repeats ? OWN : known;
  noteRequest(origin);
  const all = [origin?.id ?? "", ...hints, paused ? "timer" : "", repeats ? "repeat" : ""];
  notice(`request ${withoutFragment(url.href)} ${all}`);
  const after = { trace, repeats, sameness: [false, true].map((pause) => sameness(method, url, body, pause)) };
  return origin ? { origin, timers: 0, after } : OWN;
}

/** To try a request again that has failed is not to poll. */
const failed = (cause: Cause): Cause => ({ ...cause, after: undefined });

/** Reports a request whose answer nothing waits for, which therefore cannot change the page. */
function unlessHeard<T>(answer: Promise<T>, url: string): Promise<T> {
  let heard = false;
  class Watched<Value> extends Native<Value> {}
  wrap(Watched.prototype, "then", (proceed, _, args) => {
    heard ||= Boolean(args[0]);
    return proceed(...args);
  });
  later(() => heard || notice(`unheard ${url}`));
  return Watched.resolve(answer);
}

const responses = new WeakMap<object, Cause>();

function leadingTo<T>(answer: Promise<T>, causeOf: (value?: T) => Cause): Promise<T> {
  return answer.then(
    (value) => {
      enter(causeOf(value));
      return value;
    },
    (error) => {
      enter(causeOf());
      throw error;
    },
  );
}

wrap(globalThis, "fetch", (proceed, _, args) => {
  const [resource, options] = args as [unknown?, RequestInit?];
  const request = resource instanceof Request ? resource : undefined;
  const given = (name: "method" | "redirect" | "mode" | "keepalive") => options?.[name] ?? request?.[name];
  const url = addressOf(request?.url ?? resource);
  const hints: RequestHint[] = [];
  // An approved write is sent on by a redirect, which these would fail on.
  if ((given("redirect") ?? "follow") !== "follow" || options?.body instanceof ReadableStream)
    hints.push("no-redirect");
  if (given("mode") === "no-cors" || given("keepalive")) hints.push("unheard");
  const cause = announceRequest(given("method") ?? "GET", url, options?.body, hints);
  const answer = leadingTo<Response>(proceed(...args), (response) => {
    const next = response?.ok ? cause : failed(cause);
    if (response) responses.set(response, next);
    return next;
  });
  return url && url.hostname !== location.hostname ? unlessHeard(answer, withoutFragment(url.href)) : answer;
});

for (const name of ["json", "text", "blob", "arrayBuffer", "formData"] as const)
  wrap(Response.prototype, name, (proceed, response) => {
    const cause = responses.get(response);
    const reading = proceed();
    if (cause?.origin) noteReading(reading);
    return cause ? leadingTo(reading, () => cause) : reading;
  });

const body = Object.getOwnPropertyDescriptor(Response.prototype, "body") as { get(): unknown };
wrap(body, "get", (proceed, response) => {
  if (responses.has(response)) notice(`stream ${response.url}`);
  return proceed();
});
Object.defineProperty(Response.prototype, "body", body);

const opened = new WeakMap<XMLHttpRequest, unknown[]>();
wrap(XMLHttpRequest.prototype, "open", (proceed, request, args) => {
  proceed(...args);
  opened.set(request, args);
});
wrap(XMLHttpRequest.prototype, "send", (proceed, request: XMLHttpRequest, args) => {
  const [method = "GET", address, waits] = opened.get(request) ?? [];
  const cause = announceRequest(method, addressOf(address), args[0], []);
  answering.set(request, cause);
  // A synchronous one is answered within the task that made it.
  if (waits !== false) request.addEventListener("readystatechange", onAnswer);
  return proceed(...args);
});

function onAnswer(this: XMLHttpRequest): void {
  const cause = answering.get(this);
  if (!cause || this.readyState < XMLHttpRequest.HEADERS_RECEIVED) return;
  const next = this.status >= 200 && this.status < 400 ? cause : failed(cause);
  answering.set(this, next);
  enter(next);
}
