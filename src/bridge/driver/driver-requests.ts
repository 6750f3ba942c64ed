import type { BridgeMethods } from "../../protocol/driver.ts";
import type { ScreenFrame } from "../../protocol/screen.ts";
import type { Carrying } from "../carrying/carrying.ts";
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
  carrying: Carrying;
  signIns: SignIns;
  handOff: BridgeMethods["handOff"];
  show(frame: ScreenFrame): void;
}

/** What the driver may ask of the bridge, apart from what concerns its own life. */
export type DriverRequests = Omit<BridgeMethods, "ready" | "state" | "disconnected">;

export function driverRequests({ store, inbox, approvals, carrying, signIns, handOff, show }: Parts): DriverRequests {
  const records = new PageRecords(store);
  return {
    record: (...line) => {
      const [agent, event, url] = line;
      const seq = records.write(...line);
      if (event === "takeover") carrying.visit(agent, url, true);
      return seq;
    },
    meet: (origin, cookies) => carrying.meet(origin, cookies),
    visit: (...page) => carrying.visit(...page),
    needsConsent: (agent, words) => carrying.needsConsent(agent, words),
    allowWords: (agent, words) => carrying.allow(agent, words),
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
