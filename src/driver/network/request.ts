import { domainOf } from "../../policy/sites.ts";
import type { Session } from "../../protocol/cdp.ts";
import type { RequestHint } from "../../protocol/page.ts";

const MOST_REQUESTS = 500;
/** What a page does this long after a call may still be its answer to it. */
const LINGER_MS = 30_000;

/** One call, or one step of a batch, with the requests that it set off in any tab. */
export class Step {
  readonly requests: Request[] = [];
  /** Goes up whenever one of them ends that a page may have been waiting for. */
  activity = 0;
  private endedAt?: number;

  get running(): boolean {
    return this.endedAt === undefined;
  }

  get recent(): boolean {
    return performance.now() < (this.endedAt ?? Number.POSITIVE_INFINITY) + LINGER_MS;
  }

  add(request: Request): void {
    if (this.requests.length >= MOST_REQUESTS)
      this.requests.splice(
        this.requests.findIndex(({ open }) => !open),
        1,
      );
    this.requests.push(request);
  }

  end(): void {
    this.endedAt ??= performance.now();
  }
}

/** Input of the agent's, to which a page may answer with a write. */
export interface Action {
  /** Such as `Click · Pay`. */
  words: string;
  /** The row or card that the control was in, and the page. */
  record?: string;
  from: string;
  sourceId: string;
  /** It only entered text. */
  typing: boolean;
}

/** What set a request off. With neither part, the page did it by itself. With only a step, it did so as it loaded. */
export interface Cause {
  step?: Step;
  action?: Action;
}

type Facts = Pick<Request, "method" | "url" | "type" | "isPage" | "page" | "site" | "session" | "cause" | "hints">;

/** One request of a tab, up to its answer or its next redirect. */
export class Request {
  declare readonly method: string;
  declare readonly url: string;
  declare readonly type: string;
  /** It is the tab's own navigation. */
  declare readonly isPage: boolean;
  /** Counts the tab's pages. */
  declare page: number;
  /** The address of the document that made it. */
  declare readonly site: string;
  declare readonly session: Session;
  declare cause: Cause;
  declare readonly hints: Set<RequestHint>;

  startedAt = performance.now();
  endedAt?: number;
  status?: number;
  mime?: string;
  /** Undefined where the answer states no length. */
  bytesLeft?: number;
  /** Chrome's word for why it has no answer. */
  failure?: string;
  /** It may change something. The interceptor knows better for one that only asks, such as a GraphQL query. */
  writes: boolean;
  /** It is waiting for the owner, or the rules have stopped it. */
  held = false;
  /** It began after its step had ended. */
  readonly late: boolean;
  /** It outlasted the time that a step gives it. */
  overdue = false;
  /** The site holds requests of its kind open until it has news. */
  longPoll?: "known" | "suspected";
  /** The agent has been told that it failed. */
  told = false;

  constructor(facts: Facts) {
    Object.assign(this, facts);
    this.late = !facts.cause.step?.running;
    this.writes = !/^(GET|HEAD|OPTIONS)$/.test(facts.method);
  }

  get open(): boolean {
    return this.endedAt === undefined && !this.session.closed;
  }

  get thirdParty(): boolean {
    return !this.isPage && this.site.startsWith("http") && domainOf(this.url) !== domainOf(this.site);
  }

  /** Whether it is of a type that a page needs for its answer. Media, beacons and event streams are not. */
  get needed(): boolean {
    return /^(Document|Fetch|XHR|Script|Stylesheet|WebSocket)$/.test(this.type);
  }

  /** The same for requests that differ only in their numbers. */
  get kind(): string {
    return `${this.method} ${this.url.replace(/\?.*/s, (query) => query.replace(/\d+/g, ""))}`;
  }

  /** The status, or why there is none. */
  get result(): string | undefined {
    return this.status?.toString() ?? this.failure;
  }
}
