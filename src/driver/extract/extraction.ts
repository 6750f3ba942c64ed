import { BridgeError } from "../../errors.ts";
import type { Row, RowReading } from "../../protocol/rows.ts";
import { clickElement } from "../actions/pointer.ts";
import { scrollBy } from "../actions/scrolling.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Doc } from "../tabs/document.ts";
import { describeFindings } from "../view/findings.ts";
import { INCIDENTAL_MS, MOMENT_MS } from "../wait/durations.ts";
import { settle } from "../wait/settle.ts";
import { lookFor } from "../wait/steps.ts";
import { describeFailure, takeFailures, unansweredIn } from "../wait/telling.ts";
import { Collected } from "./collected.ts";
import type { Pager } from "./pager.ts";

const ROWS_AT_ONCE = 2000;
/** The time that is kept for a page that is on its way, and for writing the file. */
const RESERVE_MS = 6000;
/** How far above the last row a reading starts, so that the two overlap. */
const OVERLAP = 300;
const FROM_START = -1e9;

export type Ending = "end" | "loading" | "last-page" | "no-new-page" | "max-rows" | "time" | "found";

/** The reading of one list, page by page and screen by screen. It can go on in a later call. */
export class Extraction {
  headings: string[] = [];
  rows: Row[] = [];
  pages = 1;
  stated?: number;
  statedColumns?: number;
  private readonly collected = new Collected();
  /** Rows that have been read, and did not fit. */
  private waiting: Row[] = [];
  /** Scrolling has brought rows; it took the wheel to do so. */
  private grows = false;
  private byWheel = false;
  /** The page still seemed to be loading rows when it was last waited for. */
  private loading = false;
  /** `next` has been pressed, and its page has not come yet. */
  private turning = false;
  /** The last reading of this call left rows of its page unread. */
  private more = false;

  constructor(
    public doc: Doc,
    readonly signature: string,
    readonly pager?: Pager,
  ) {}

  /** Ends early once it has drawn rows that `suffice`. */
  async run(call: CallContext, maxRows: number, suffice?: (rows: Row[]) => unknown): Promise<Ending> {
    [this.rows, this.pages, this.loading, this.more] = [[], 1, false, false];
    if (!this.collected.last) {
      await this.pager?.find(call, this.doc);
      if (await call.ask(this.doc.call("scrollList", "start"))) await this.rest(call);
    }
    for (;;) {
      if (suffice?.(this.waiting)) return "found";
      const taken = this.waiting.splice(0, maxRows - this.rows.length);
      this.rows = this.rows.concat(taken);
      if (this.waiting.length) return "max-rows";
      if (call.remaining < RESERVE_MS) return "time";
      call.checkWanted();
      const rows = this.turning ? [] : await this.further(call);
      const ending = rows.length ? undefined : await this.turnPage(call);
      if (ending) return ending;
    }
  }

  /** Without `fromY`, reads on from the last reading. */
  private async read(call: CallContext, fromY?: number, most = ROWS_AT_ONCE): Promise<RowReading | undefined> {
    const asked = fromY === undefined ? this.doc.call("readMoreRows", most) : this.doc.call("readRows", fromY, most);
    const reading = await call.ask(asked, 20_000);
    this.more = reading?.more ?? false;
    call.tab.checkVisitable(this.doc.frame);
    if (reading?.headings.length) this.headings = reading.headings;
    [this.stated, this.statedColumns] = [reading?.stated, reading?.statedColumns];
    return reading;
  }

  private take(rows: Row[]): Row[] {
    this.collected.remember(rows);
    this.waiting = rows;
    return rows;
  }

  private async rest(call: CallContext): Promise<boolean | undefined> {
    const { tab } = call;
    const { failure, missed, findings, left } = await settle(call, this.doc, false);
    if (failure) throw failure;
    if (call.tab !== tab || findings.some(({ kind }) => kind === "approval-pending"))
      throw new BridgeError("interrupted", describeFindings(findings).join(" "));
    const [failed] = takeFailures(call.step);
    if (failed) throw new BridgeError("read-failed", describeFailure(failed), "The file lacks the rows after these.");
    this.loading = unansweredIn(left) !== undefined;
    return missed;
  }

  /** The next rows of this page: those that are there already, or that scrolling brings. */
  private async further(call: CallContext): Promise<Row[]> {
    let reading = this.more ? await this.read(call) : undefined;
    if (reading?.rows.length) return this.take(reading.rows);
    const look = async (): Promise<Row[]> => {
      const { last } = this.collected;
      reading = await this.read(call, last && !this.byWheel ? last.y - OVERLAP : FROM_START);
      return this.collected.newIn(reading?.rows ?? []);
    };
    let rows = await look();
    const { last } = this.collected;
    if (rows.length || !last) return this.take(rows);
    let moved = false;
    await call.send(async () => (moved = await this.doc.call("scrollList", "on")));
    await this.rest(call);
    rows = await look();
    const middle = reading?.rows[reading.rows.length >> 1];
    if (!rows.length && !moved && middle && (this.byWheel || !this.grows)) {
      ({ moved } = await scrollBy(call, "down", { doc: this.doc, id: middle.id }, true));
      this.byWheel ||= moved;
      if (moved) rows = await this.rest(call).then(look);
    }
    if (!rows.length && !this.pager && !this.loading) {
      const short = (this.stated ?? 0) > (reading?.rows.at(-1)?.index ?? Number.POSITIVE_INFINITY);
      // An endless list notices a frame or two later that its end has come into sight.
      const patience =
        short || reading?.loading ? INCIDENTAL_MS * 2 : this.grows ? INCIDENTAL_MS : moved ? MOMENT_MS : 0;
      const waiting = { doc: this.doc, atLeastUntil: performance.now() + patience };
      const { seen, unanswered } = patience
        ? await lookFor(call, look, ({ length }) => length, waiting)
        : { seen: rows };
      [rows, this.loading] = [seen, Boolean(unanswered || reading?.loading)];
    }
    this.grows ||= rows.length > 0;
    return this.take(rows);
  }

  /** Presses `next` and reads the page that it brings, or says why there is none. */
  private async turnPage(call: CallContext): Promise<Ending | undefined> {
    if (!this.pager) return this.loading ? "loading" : "end";
    if (!this.turning) {
      const next = await this.pager.find(call, this.doc);
      if (!next) return "last-page";
      let clicked = await clickElement(call, next, {});
      while ((await this.rest(call)) && clicked.retry) clicked = await clicked.retry();
    }
    this.turning = true;
    if (this.loading && call.remaining < RESERVE_MS) return "time";
    const waiting = { atLeastUntil: performance.now() + INCIDENTAL_MS };
    const { seen, unanswered } = await lookFor(
      call,
      () => this.nextPage(call),
      ({ length }) => length,
      waiting,
    );
    if (!seen.length && (unanswered || this.loading)) return call.remaining < RESERVE_MS ? "time" : "loading";
    this.turning = false;
    if (!seen.length) return "no-new-page";
    this.pages++;
    return undefined;
  }

  private async nextPage(call: CallContext): Promise<Row[]> {
    const top = await call.top();
    this.doc = (this.doc.frame.parentId && this.doc.frame.doc) || top;
    const found = await call.ask(this.doc.call("findList", undefined, this.signature));
    if (found && this.grows && (await call.ask(this.doc.call("scrollList", "start")))) await this.rest(call);
    const reading = found && (await this.read(call, FROM_START, this.collected.countOnPage + ROWS_AT_ONCE));
    return this.take(this.collected.newOnNextPage(reading?.rows ?? []));
  }
}
