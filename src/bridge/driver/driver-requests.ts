import type { BridgeMethods } from "../../protocol/driver.ts";
import type { ScreenFrame } from "../../protocol/screen.ts";
import type { Inbox } from "../files/inbox.ts";
import type { Approvals } from "../owner/approvals.ts";
import type { SignIns } from "../owner/logins/sign-ins.ts";
import { PageRecords } from "../owner/page-records.ts";
import { openTrace } from "../state/logs.ts";
import type { Store } from "../state/store.ts";

interface Parts {
  store: Store;
  inbox: Inbox;
  approvals: Approvals;
  signIns: SignIns;
  handOff: BridgeMethods["handOff"];
  show(frame: ScreenFrame): void;
}

/** What the driver may ask of the bridge, apart from what concerns its own life. */
export type DriverRequests = Omit<BridgeMethods, "ready" | "state" | "disconnected">;

export function driverRequests({ store, inbox, approvals, signIns, handOff, show }: Parts): DriverRequests {
  const records = new PageRecords(store);
  return {
    record: (...line) => records.write(...line),
    ask: (agent, id, question) => approvals.ask(agent, id, question),
    withdraw: (id, escaped) => approvals.withdraw((key) => key === id, escaped),
    loginValues: (request, ms) => signIns.values(request, ms),
    loginEnded: (request, verdict) => signIns.ended(request, verdict),
    handOff,
    transferBegan: (transfer) => inbox.began(transfer),
    transferMoved: (id, bytes) => inbox.moved(id, bytes),
    transferEnded: (id, end) => inbox.ended(id, end),
    trace: openTrace(store),
    frame: show,
    tabsChanged: () => store.news.notify(),
  };
}
