import { BridgeError } from "../../errors.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import type { RowIdentity } from "../../protocol/program.ts";
import { rowWith } from "../../protocol/row-identity.ts";
import type { Doc } from "../tabs/document.ts";
import type { Waiter } from "../wait/waiter.ts";

/** A row is looked for among its neighbours first, since a long list takes long to read. */
const NEAR = { above: 1500, rows: 120 };
const ALL = { from: -1e9, rows: 20_000 };

async function rowIn(call: Waiter, doc: Doc, row: RowIdentity): Promise<number | undefined> {
  const among = async (fromY: number, most: number, wanted: RowIdentity) =>
    rowWith(wanted, (await call.ask(doc.call("readRows", fromY, most, true), 20_000))?.rows ?? [])?.id;
  // Only the whole list tells a row from its twin, or that a key has one holder.
  const near =
    row.twin || !row.keys.length ? undefined : await among(row.y - NEAR.above, NEAR.rows, { ...row, keys: [] });
  return near ?? among(ALL.from, ALL.rows, row);
}

/** The element of a row that a program has read, among the rows that are drawn now. */
export async function findRow(call: Waiter, row: RowIdentity): Promise<{ doc: Doc; id: number }> {
  const top = await call.top();
  const framed = call.tab.frames.docs().filter(({ frame }) => frame.owner && call.tab.mayVisit(frame));
  for (const doc of [top, ...framed]) {
    const isCurrent = await call.ask(doc.call("isCurrentList", row.list).catch(logUnexpected));
    const id =
      (isCurrent || (await call.ask(doc.call("findList", undefined, row.list), 20_000))) &&
      (await rowIn(call, doc, row));
    if (id) return { doc, id };
  }
  throw new BridgeError("row-gone", "That row is not in the list on this page.", "It may be gone, or on another page.");
}
