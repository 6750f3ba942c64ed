import { randomUUID } from "node:crypto";
import type { RequestFacts } from "../../policy/decide.ts";
import type { Session } from "../../protocol/cdp.ts";
import type { Question, Verdict } from "../../protocol/questions.ts";
import { deferred } from "../../waiting.ts";
import type { Tab } from "../tabs/tab.ts";
import { decideIn } from "./admission.ts";

interface Subject {
  session: Session;
  /** Where given, a change of rules that refuses it ends the question, and overrides an approval. */
  request?: RequestFacts;
  /** Tested after each event of the tab. */
  gone?(): boolean;
}

/** Asks the owner about something of a tab's current page. The question ends with that page. */
export async function askOwner(tab: Tab, question: Question, { session, request, gone }: Subject): Promise<Verdict> {
  const { bridge } = tab.context;
  const [id, page, over] = [randomUUID(), tab.traffic.page, deferred<"void">()];
  const isVoid = () =>
    session.closed ||
    tab.closing ||
    tab.traffic.page !== page ||
    gone?.() ||
    (request && decideIn(tab, request).action === "refuse");
  if (isVoid()) return "void";
  const stop = tab.watch(() => isVoid() && over.resolve("void"));
  try {
    const answer = await Promise.race([bridge.ask(tab.agent, id, question), over.promise]);
    if (answer === "void" && tab.limits.paused) return "paused";
    return answer === "approved" && isVoid() ? "void" : answer;
  } finally {
    stop();
    await bridge.withdraw(id, session.closed);
  }
}
