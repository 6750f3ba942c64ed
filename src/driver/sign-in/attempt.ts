import type { Protocol } from "../../protocol/cdp.ts";
import type { LoginValues } from "../../protocol/logins.ts";
import { spellingsOf } from "../../redact/spellings.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Request } from "../network/request.ts";
import { bodyOf, headerOf } from "../network/request-parts.ts";
import type { Tab } from "../tabs/tab.ts";
import { takeFailures } from "../wait/telling.ts";
import { domainOf } from "./same-site.ts";
import type { Step } from "./survey.ts";
import type { Exchange } from "./verdict.ts";

type Paused = Protocol.Fetch.RequestPausedEvent;

const withoutFragment = (url = ""): string => url.replace(/#.*/s, "");

/** Whether the value stands in the text by itself, and not as a part of a longer word. */
function carries(text: string, value?: string): boolean {
  const parts = (spelling: string) => text.toLowerCase().split(spelling.toLowerCase());
  // A letter or digit that ends an escape, as in `%22` or `\n`, is no part of the word.
  const isWhole = (before: string, after = "") =>
    !/[a-z\d]$/.test(before.replace(/(%..|\\.)$/, " ")) && !/^[a-z\d]/.test(after);
  return (
    Boolean(value) &&
    spellingsOf(value ?? "").some((spelling) =>
      parts(spelling).some((part, at, all) => at < all.length - 1 && isWhole(part, all[at + 1])),
    )
  );
}

function contentOf({ request }: Paused): string {
  const basic = /^Basic (\S+)/i.exec(headerOf(request, "authorization") ?? "")?.[1] ?? "";
  return [new URL(request.url).search, bodyOf(request).bytes.toString(), Buffer.from(basic, "base64").toString()].join(
    "\n",
  );
}

/** One step of a sign-in on the network, from when its form is filled until the site has answered. */
export class Attempt {
  private readonly since = performance.now();
  /** When the form was submitted, or was filled if it then sent itself. */
  private sentAt?: number;
  private readonly own: Array<{ method: string; url: string; networkId?: string }> = [];
  private readonly settingCookies = new Set<string>();
  private readonly tab: Tab;
  private readonly stopListening: () => void;

  constructor(
    private readonly call: CallContext,
    private readonly step: Step,
    private readonly values: LoginValues,
  ) {
    const tab = (this.tab = call.tab);
    tab.activity.signingIn = (request) => (this.claims(request) ? step.origin : undefined);
    this.stopListening = step.doc.session.on("Network.responseReceivedExtraInfo", (answer) => {
      if (headerOf(answer, "set-cookie") !== undefined) this.settingCookies.add(answer.requestId);
    });
  }

  noteSent(by: "press" | "itself"): void {
    this.sentAt = by === "press" ? performance.now() : this.since;
  }

  /** Whether a request with the step's values has been made. */
  get isOut(): boolean {
    return this.own.length > 0;
  }

  end(): void {
    this.tab.activity.signingIn = undefined;
    this.stopListening();
    // The verdict tells of what failed, and an error status may only have asked for the next step.
    takeFailures(this.call.step);
  }

  /** What the tab has asked for since the form was sent. */
  get loaded(): Request[] {
    return this.call.step.requests.filter(({ startedAt }) => startedAt >= (this.sentAt ?? this.since));
  }

  get exchange(): Exchange {
    const { tab, step, since, sentAt = Number.POSITIVE_INFINITY } = this;
    const requests = this.call.step.requests.filter(({ startedAt }) => startedAt >= since);
    const own = requests.filter((request) => this.isOwn(request));
    // Any of these may hold the values in a way that cannot be read.
    const unread = requests.filter(
      ({ type, startedAt, url, cause }) =>
        /^(Document|Fetch|XHR)$/.test(type) &&
        startedAt >= sentAt &&
        cause.step &&
        domainOf(url) === domainOf(step.origin),
    );
    const carriers = own.length ? own : unread;
    const last = carriers.findLast(({ held }) => !held);
    const landing = requests.findLast(({ isPage, status }) => isPage && status);
    const failed = last?.failure && !last.status && !/ERR_ABORTED/.test(last.failure);
    const stopped = carriers.length > 0 && !last;
    const unseen = !stopped && (this.isOut || (this.sentAt !== undefined && tab.traffic.hasSocket));
    return {
      sent: last && own.length ? "yes" : last || unseen ? "maybe" : "no",
      stopped,
      waiting: carriers.some(({ held, open }) => held && open),
      status: failed ? "failed" : (last?.status ?? 0) >= 400 ? last?.status : (landing?.status ?? last?.status),
      setsCookie: this.own.some(({ networkId = "" }) => this.settingCookies.has(networkId)),
      closed: tab.gone,
    };
  }

  private isOwn({ method, url }: Request): boolean {
    return this.own.some((one) => one.method === method && withoutFragment(one.url).startsWith(withoutFragment(url)));
  }

  /**
   * The sign-in's own request comes from the form's document and carries the step's secret. A site may scramble that, so
   * the first write after the press also counts if it is the form's own submission or carries the user name.
   */
  private claims(event: Paused): boolean {
    const { doc, form } = this.step;
    const { username, password, code, extras } = this.values;
    const { request, networkId, resourceType } = event;
    if (doc.frame.doc !== doc) return false;
    const content = contentOf(event);
    const submits = resourceType === "Document" && withoutFragment(request.url) === withoutFragment(form.action);
    const first = !this.isOut && (submits || (this.sentAt !== undefined && carries(content, username)));
    const claimed = first || carries(content, form.part === "field" ? extras[0]?.[1] : (password ?? code));
    if (claimed) this.own.push({ method: request.method, url: request.url, networkId });
    return claimed;
  }
}
