import { BridgeError } from "../../errors.ts";
import { rememberedAnswer } from "../../policy/answers.ts";
import { siteUrl } from "../../policy/sites.ts";
import type { Question, Verdict } from "../../protocol/questions.ts";
import type { Likeness } from "../../protocol/rules.ts";
import { maskUrls } from "../../redact/urls.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import { askOwner } from "../network/owner-question.ts";
import type { Doc } from "../tabs/document.ts";
import { ASK_MS } from "../wait/durations.ts";

interface Permit {
  asked: Promise<Verdict>;
  /** An approval is good for one call. */
  usedBy?: CallContext;
}

/** By document, and then by control. */
const permits = new WeakMap<Doc, Map<string, Permit>>();

function refusal(site: string, why: string, next: string): BridgeError {
  return new BridgeError("read-only", `${site} is read-only for you, and ${why}.`, next);
}

/**
 * Throws unless the agent may use an element. On a read-only site, a control that does not just reveal or fetch could
 * queue a write that the page sends later from the owner's own tab, so the owner is asked.
 */
export async function permitUse(call: CallContext, { doc, id }: Target): Promise<void> {
  const { tab, context } = call;
  if (!call.isReadOnly(doc.frame)) return;
  const control = await call.ask(doc.call("controlToAskAbout", id));
  if (control === undefined) return;
  const url = tab.frames.siteOf(doc.frame);
  const site = siteUrl(url)?.host;
  if (!site) return call.checkWritable(doc.frame);
  const like: Likeness = { kind: "control", site, operation: control };
  const denied = refusal(
    site,
    "the owner did not allow that control",
    "Links, tabs, disclosures and search boxes work.",
  );
  const remembered = rememberedAnswer(context.state.policy, like);
  if (remembered === "allow") return;
  if (remembered) throw denied;

  const known = permits.get(doc) ?? new Map<string, Permit>();
  permits.set(doc, known);
  let permit = known.get(control);
  if (!permit || (permit.usedBy ?? call) !== call) {
    const question: Question = { kind: "control", site, url: maskUrls(url), control, like };
    known.set(control, (permit = { asked: askOwner(tab, question, { session: doc.session }) }));
  }
  const answer = await Promise.race([permit.asked, call.until(() => false, Math.min(ASK_MS, call.remaining - 3000))]);
  if (typeof answer === "boolean")
    throw refusal(
      site,
      "the owner has been asked about that control",
      "Wait with mcp_status {waitSeconds: 45}, then try again.",
    );
  permit.usedBy = call;
  if (answer === "denied") throw denied;
  if (answer !== "approved")
    throw refusal(site, "the owner did not answer about that control", "Try again when they are there.");
}
