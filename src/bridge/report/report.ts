import { z } from "zod";
import { ignore } from "../../errors.ts";
import { capital } from "../../protocol/audit-text.ts";
import type { Approval } from "../../protocol/owner.ts";
import { wishOf } from "../../protocol/question-text.ts";
import type { OwnerReport, ReportRequest } from "../../protocol/report.ts";
import { StateFile } from "../../vault/state-file.ts";
import type { Store } from "../state/store.ts";
import { type Fact, summarize } from "./summary.ts";

const STEPS_LISTED = 100;

/** The last line of the audit that the owner has had a report of, and when that was. */
const lookedFile = ({ root }: Store) =>
  new StateFile(root.path("looked.json"), z.strictObject({ seq: z.int(), time: z.iso.datetime() }));

function questionsOf(store: Store, approvals: Approval[]): Fact[] {
  const fact = (agent: string, time: string, what: string, site = ""): Fact => {
    return { kind: "question", seq: 0, agent, time, what, site };
  };
  return [
    ...approvals.map((one) => fact(one.agent, one.since, capital(wishOf(one)), "site" in one ? one.site : "")),
    ...Object.entries(store.pauses.agents)
      .filter(([, { by }]) => by === "server")
      .map(([agent, { since, reason }]) => fact(agent, since, `Waits for you: ${reason}`)),
  ];
}

export function makeReport(store: Store, approvals: Approval[], { since, steps }: ReportRequest): OwnerReport {
  const looked = since ? undefined : lookedFile(store).find();
  const { lastSeq } = store.audit;
  // A log that was begun afresh counts from 1 again.
  const after = looked && looked.seq <= lastSeq ? looked.seq : 0;
  const entries = store.audit.read({ since, after, limit: Number.POSITIVE_INFINITY });
  const summary = summarize(entries, questionsOf(store, approvals), steps ?? STEPS_LISTED);
  return { since: since ?? looked?.time, until: new Date().toISOString(), lastSeq, ...summary };
}

/** The next report begins where this one ended. */
export function markLooked(store: Store, { lastSeq, until }: Pick<OwnerReport, "lastSeq" | "until">): void {
  lookedFile(store).write({ seq: Math.min(lastSeq, store.audit.lastSeq), time: until });
  store.news.notify();
}

/** Calls `tell` once each time that agents have worked and then been quiet for `pushReportMinutes`. */
export function whenQuiet(store: Store, stopping: AbortSignal, tell: () => void): void {
  const lastUse = () => Math.max(0, ...store.agentRows().map(({ lastUse }) => (lastUse ? Date.parse(lastUse) : 0)));
  let told = lastUse();
  let timer: NodeJS.Timeout | undefined;
  const look = () => {
    clearTimeout(timer);
    if (stopping.aborted) return;
    const [period, used] = [store.settings.pushReportMinutes * 60_000, lastUse()];
    if (period && used > told && Date.now() - used >= period) {
      told = used;
      // A log that cannot be read must not end the bridge.
      Promise.resolve().then(tell).catch(ignore);
    }
    if (period) timer = setTimeout(look, Math.max(200, period / 10)).unref();
  };
  store.changes.listen(look);
  look();
}
