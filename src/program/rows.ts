import { BridgeError } from "../errors.ts";
import type { RowIdentity, StepData } from "../protocol/program.ts";
import { identitiesOf } from "../protocol/row-identity.ts";
import type { Row as ReadRow } from "../protocol/rows.ts";
import { parseTarget } from "../protocol/target.ts";
import { rowData } from "../view/table.ts";
import type { Row } from "./globals.ts";
import { LIMITS } from "./limits.ts";
import { type Run, StepError } from "./run.ts";

const ROWS_AT_ONCE = 2000;

interface Source {
  target?: string;
  next?: string;
  /** The address at which the list was first read. */
  url?: string;
}

export interface KnownRow {
  identity: RowIdentity;
  source: Source;
}

/** The rows that a run has read, each under the number by which its program passes it back. */
export class Rows {
  private readonly known: KnownRow[] = [];
  private readings = 0;

  constructor(private readonly run: Run) {}

  find(given: unknown): KnownRow | undefined {
    return this.known[Object(given).$row];
  }

  async read(
    target: string | undefined,
    next: string | undefined,
    maxRows?: number,
  ): Promise<Array<Row & { $row: number }>> {
    const most = Math.min(maxRows ?? LIMITS.rows, LIMITS.rows);
    const source: Source = { target, next };
    let [all, headings, signature]: [ReadRow[], string[], string] = [[], [], ""];
    for await (const { list, startedAt } of this.pages(source, Math.min(most, ROWS_AT_ONCE))) {
      source.url ??= startedAt;
      [all, headings, signature] = [all.concat(list.rows), list.headings, list.signature];
      if (all.length < most || !list.more) continue;
      if (most === maxRows) break;
      throw new BridgeError(
        "program-limit",
        `The list has more than ${most} rows.`,
        "Give maxRows, or use browser_extract.",
      );
    }
    all = all.slice(0, most);
    const identities = identitiesOf(all, signature);
    return rowData(headings, all).map(({ id: _, ...row }, at) => ({
      ...row,
      $row: this.known.push({ identity: identities[at] as RowIdentity, source }) - 1,
    }));
  }

  /** Brings a row back on the page: by scrolling, by turning pages from here on, or else from the list's first page. */
  async seek({ identity, source }: KnownRow): Promise<boolean> {
    const named = source.target && typeof parseTarget(source.target) !== "number" ? source.target : undefined;
    const onwards = async (): Promise<boolean> => {
      try {
        for await (const { has } of this.pages({ target: named, next: source.next }, ROWS_AT_ONCE, identity))
          if (has) return true;
      } catch (error) {
        if (!(error instanceof StepError) || error.code !== "not-found") throw error;
      }
      return false;
    };
    if (await onwards()) return true;
    if (!source.next || !source.url) return false;
    await this.run.call("browser_navigate", { url: source.url });
    return onwards();
  }

  private async *pages({ target, next }: Source, maxRows: number, seeks?: RowIdentity) {
    const reading = String(++this.readings);
    for (let more = true; more; ) {
      const { list, has } = await this.run.call(
        "browser_extract",
        { target, next, maxRows },
        { asks: "rows", reading, seeks },
      );
      const { startedAt, ...rest } = list as NonNullable<StepData["list"]>;
      yield { list: rest, has, startedAt };
      more = rest.more;
    }
  }
}
