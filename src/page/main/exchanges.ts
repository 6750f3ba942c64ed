import { type Cause, currentCause, enter, type Origin } from "./causes.ts";
import { later } from "./shared.ts";
import { holdStep, noteRequest } from "./timers.ts";

/** How long a step waits for the first answer to a message: where the socket has never spoken, and where it has. */
const MUTE_MS = 250;
const ANSWER_MS = 1500;
/** The same, while the page has shown nothing of the step. */
const UNANSWERED_MS = 4000;
/** An answer may come in parts. It is whole after a pause of this length, or of twice the longest so far. */
const PAUSE_MS = 80;
const LONGEST_PAUSE_MS = 700;
/** A socket that was sent news this often is not waited for beyond the first answer. */
const CHATTY_MS = 1000;

const now = performance.now.bind(performance);

/** A message that a step has sent over a socket, until its answer is whole. */
interface Exchange {
  cause: Cause;
  began: number;
  lastAt: number;
  longestPause: number;
  ends: Array<() => void>;
}

/** Lets a step wait for the answer to what it sent over one socket. Whatever else passes there holds nothing up. */
export class Exchanges {
  private open?: Exchange;
  private hasSpoken = false;
  /** When the last two messages came that answered no step. */
  private news: number[] = [];
  /** The kinds of input whose message once went unanswered. They cost that one wait. */
  private readonly oneWay = new Set<Origin["kind"]>();

  noteSent(): void {
    const cause = currentCause();
    const origin = cause?.origin;
    if (!origin || !/input|edit/.test(origin.kind) || this.oneWay.has(origin.kind)) return;
    // What a page sends in reply to the answer is most often its acknowledgement.
    if (this.open?.cause.origin === origin) return;
    noteRequest(origin);
    this.end();
    const holds = this.hasSpoken ? [holdStep(ANSWER_MS), holdStep(UNANSWERED_MS, UNANSWERED_MS)] : [holdStep(MUTE_MS)];
    const exchange = { cause, began: now(), lastAt: now(), longestPause: 0, ends: holds };
    this.open = exchange;
    later(
      () => {
        if (this.open !== exchange || exchange.ends !== holds) return;
        this.oneWay.add(origin.kind);
        this.end();
      },
      this.hasSpoken ? UNANSWERED_MS : MUTE_MS,
    );
  }

  /** Called just before the page gets a message. */
  noteReceived(): void {
    const { open: exchange, news } = this;
    this.hasSpoken = true;
    if (!exchange) return void (this.news = [...news.slice(-1), now()]);
    enter(exchange.cause);
    exchange.longestPause = Math.max(exchange.longestPause, now() - exchange.lastAt);
    exchange.lastAt = now();
    const chatty = news.length > 1 && (news[0] ?? 0) > exchange.began - CHATTY_MS;
    if (chatty || now() > exchange.began + UNANSWERED_MS) return this.end();
    const pause = Math.min(LONGEST_PAUSE_MS, Math.max(PAUSE_MS, exchange.longestPause * 2));
    for (const end of exchange.ends) end();
    const holds = [holdStep(pause)];
    exchange.ends = holds;
    later(() => this.open === exchange && exchange.ends === holds && this.end(), pause);
  }

  end(): void {
    for (const end of this.open?.ends ?? []) end();
    this.open = undefined;
  }
}
