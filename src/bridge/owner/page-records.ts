import { pauseOf } from "../../policy/pause.ts";
import type { BridgeMethods } from "../../protocol/driver.ts";
import type { Store } from "../state/store.ts";

/** A page that is refused in a loop must not push the rest out of the audit. */
const REFUSALS_A_MINUTE = 100;

/** Writes what the driver reports of pages to the audit. */
export class PageRecords {
  private readonly refusals = new Map<string, { since: number; count: number }>();

  constructor(private readonly store: Store) {}

  write(...[agent, event, address, detail, more]: Parameters<BridgeMethods["record"]>): number {
    const { audit, pauses } = this.store;
    // Where the owner goes during a pause is recorded by site alone.
    const url = pauseOf(pauses, agent) && URL.canParse(address) ? new URL(address).origin : address;
    const count = event === "refusal" ? this.count(`${agent} ${detail}`) : 0;
    if (count < REFUSALS_A_MINUTE) audit.write({ agent, event, url, detail, ...more });
    else if (count === REFUSALS_A_MINUTE)
      audit.write({ agent, event, url, detail: `${detail}; more of these are left out for the rest of the minute` });
    return audit.lastSeq;
  }

  private count(kind: string): number {
    const known = this.refusals.get(kind);
    const minute = known && performance.now() < known.since + 60_000 ? known : { since: performance.now(), count: 0 };
    this.refusals.set(kind, minute);
    return ++minute.count;
  }
}
