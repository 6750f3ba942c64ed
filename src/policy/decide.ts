import type { Likeness, Limits, Policy } from "../protocol/rules.ts";
import { rememberedAnswer } from "./answers.ts";
import { placeOf } from "./match.ts";
import { domainOf, judge, mayLoad, mayVisit, type Resolved, siteUrl, strictest, type Verdict } from "./sites.ts";

export interface RequestFacts {
  /** A `page` is a tab's own navigation. A `beacon` is a ping or report, whose answer no page reads. */
  kind: "page" | "resource" | "beacon" | "socket";
  url: string;
  /** Undefined for a request that only reads. */
  write?: {
    like: Likeness;
    /** The addresses of the page that sends it, and then of its frame. */
    from: string[];
    /** No action of the agent set it off. */
    background: boolean;
    /** It submits the stored login for this origin, which the owner has allowed. */
    signsInTo?: string;
  };
}

export interface Circumstances {
  policy: Policy;
  limits: Limits;
  /** Nobody may be asked anything: the agent is paused, or the page is on its way out. */
  halted: boolean;
  /** The owner has their hands on the tab, so `ask`, `read-only` and `confirm` step aside. */
  ownerInControl: boolean;
  resolve(host: string): Resolved;
}

export type Decision =
  | { action: "send" }
  /** The owner must first allow the site. The request is then decided again. */
  | { action: "ask-site"; verdict: Verdict }
  | { action: "ask"; rule: "confirm" | "read-only" }
  | { action: "refuse"; why: "site"; verdict: Verdict }
  | { action: "refuse"; why: "read-only" | "halted" | "answered" | "unprompted" | "fault"; site: string };

const SEND: Decision = { action: "send" };

function verdictOn(address: string, { policy, limits, resolve }: Circumstances): Verdict {
  const url = siteUrl(address);
  return judge(policy, limits, address, url && resolve(placeOf(url).host));
}

/** Undefined where the request may go there. */
function decideSite({ kind, url }: RequestFacts, now: Circumstances): Decision | undefined {
  const verdict = verdictOn(url, now);
  const askable = verdict.rule === "ask";
  if (mayVisit(verdict) || (mayLoad(verdict) && (kind !== "page" || (askable && now.ownerInControl)))) return undefined;
  // A sign-in page may call a helper on the owner's own computer.
  if (askable && (now.ownerInControl || (kind === "page" && !now.halted))) return { action: "ask-site", verdict };
  return { action: "refuse", why: "site", verdict: kind === "page" ? verdict : { ...verdict, rule: "deny" } };
}

/** A write falls under the strictest rule of where it goes, and of the page and frame that it comes from. */
function decideWrite({ kind, url, write }: Required<RequestFacts>, now: Circumstances): Decision {
  // A grant's sites say where the agent may go. The owner's rules bind a write whether or not its site is among them.
  const unnarrowed = { ...now, limits: { ...now.limits, sites: [] } };
  const verdicts = [url, ...write.from].map((address) => verdictOn(address, unnarrowed));
  const forbidden = verdicts.find((verdict) => !mayLoad(verdict));
  if (forbidden) return { action: "refuse", why: "site", verdict: { ...forbidden, rule: "deny" } };
  if (now.ownerInControl) return SEND;

  const exempt = siteUrl(url)?.origin === now.limits.exempt;
  const rules = verdicts.filter(mayVisit).map(({ rule }) => rule);
  const rule = strictest([...rules, now.limits.readOnly && !exempt ? "read-only" : "allow"]);
  if (rule !== "read-only" && rule !== "confirm") return SEND;
  const site = (verdicts.find((verdict) => verdict.rule === rule) ?? verdicts[0])?.site ?? "";
  const refuse = (why: "read-only" | "halted" | "answered" | "unprompted"): Decision => ({
    action: "refuse",
    why,
    site,
  });

  if (write.signsInTo && !now.halted && kind !== "beacon" && domainOf(url) === domainOf(write.signsInTo)) return SEND;
  const answer = rememberedAnswer(now.policy, write.like);
  if (answer === "read") return SEND;
  // Only the owner can say whether a persisted query reads.
  const isWrite = rule === "read-only" && kind !== "socket";
  if (isWrite && !write.like.persisted) return refuse(kind === "beacon" ? "unprompted" : "read-only");
  if (now.halted) return refuse("halted");
  if (answer === "drop") return refuse("answered");
  if (answer === "allow") return isWrite ? refuse("read-only") : SEND;
  const thirdParty = domainOf(url) !== domainOf(write.from[0]) && verdicts[0]?.rule !== "confirm";
  if (kind === "beacon" || (kind === "resource" && write.background && thirdParty)) return refuse("unprompted");
  return { action: "ask", rule };
}

/** The one decision about a request. Whatever goes wrong in making it, the request does not leave. */
export function decide(request: RequestFacts, now: Circumstances): Decision {
  try {
    const { write } = request;
    return decideSite(request, now) ?? (write ? decideWrite({ ...request, write }, now) : SEND);
  } catch {
    return { action: "refuse", why: "fault", site: "" };
  }
}
