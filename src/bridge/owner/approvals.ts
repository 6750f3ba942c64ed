import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { BridgeError, misuse } from "../../errors.ts";
import { Emitter } from "../../events.ts";
import { likenessKey, rememberedAnswer } from "../../policy/answers.ts";
import { judge, mayVisit, onceKey } from "../../policy/sites.ts";
import type { Approval, OwnerQuestion } from "../../protocol/owner.ts";
import { answersFor, isBackground, wishOf } from "../../protocol/question-text.ts";
import type { Verdict, WordsQuestion } from "../../protocol/questions.ts";
import type { RememberedAnswer } from "../../protocol/rules.ts";
import { maskKnown } from "../../redact/mask.ts";
import { oneLine } from "../../text.ts";
import { type Deferred, deferred } from "../../waiting.ts";
import type { Inbox } from "../files/inbox.ts";
import type { AuditLine } from "../state/audit.ts";
import { notStored } from "../state/backlog.ts";
import type { Store } from "../state/store.ts";
import type { Notifier } from "./notifier.ts";
import { rememberAnswer, saveRule } from "./site-rules.ts";

type Ending = Exclude<Verdict, "approved" | "denied">;

/** `code` is what the owner typed in answer to a question for one. */
export interface Reply {
  approved: boolean;
  code?: string;
  /** The refusal is the owner's own, and the question did not just end. */
  answered?: boolean;
  /** How it ended, where the owner did not answer. */
  ending?: Ending;
}

interface Open {
  approval: Approval;
  /** The names that those who wait for it have given it. */
  keys: Set<string>;
  reply: Deferred<Reply>;
  timer: NodeJS.Timeout;
}

interface Parts {
  store: Store;
  notifier: Notifier;
  inbox: Inbox;
  /** Resolves once the driver enforces the latest state. */
  enforced(): Promise<unknown>;
}

/** An agent's open questions. What pages do by themselves has a share of its own, and so displaces nothing. */
const MOST_OPEN = { real: 20, background: 5 };
const ENDINGS: Ending[] = ["expired", "paused"];

/** Equal for questions that one answer settles. Each request is its own, since two equal payments are two. */
function topicOf(question: OwnerQuestion): string | undefined {
  if (question.kind === "site") return onceKey(question.site, question.private);
  if (question.kind === "words") return JSON.stringify([question.consents, question.fields]);
  return question.kind === "socket" ? likenessKey(question.like) : undefined;
}

function lineOf(approval: Approval, outcome: string, by?: "owner"): AuditLine {
  const url = "url" in approval ? approval.url : undefined;
  const action = "action" in approval ? approval.action : undefined;
  return { event: "approval", by, agent: approval.agent, action, url, outcome, detail: wishOf(approval) };
}

/** The questions that are waiting for the owner. No answer means no. */
export class Approvals extends Emitter<{ closed: [id: string]; approved: [approval: Approval] }> {
  warnings: string[] = [];
  private open: Open[] = [];
  private readonly replies = new LRUCache<string, Promise<boolean>>({ max: 200 });

  constructor(private readonly parts: Parts) {
    super();
  }

  /** Oldest first, with those that no action set off at the end. */
  list(): Approval[] {
    return this.open.map(({ approval }) => approval).sort((a, b) => Number(isBackground(a)) - Number(isBackground(b)));
  }

  /** Whether one of an agent's recent questions is approved in the end. */
  async isApproved(agent: string, id: string): Promise<boolean> {
    return (await this.replies.get(`${agent} ${id}`)) === true;
  }

  async ask(agent: string, key: string, question: OwnerQuestion): Promise<Verdict> {
    const { approved, ending = "denied" } = await this.askFor(agent, key, question);
    return approved ? "approved" : ending;
  }

  async askFor(agent: string, key: string, question: OwnerQuestion): Promise<Reply> {
    const { store, notifier } = this.parts;
    const own = this.open.filter(({ approval }) => approval.agent === agent);
    const topic = topicOf(question);
    const same = own.find(({ approval }) => topic && topicOf(approval) === topic);
    if (same?.keys.add(key)) return same.reply.promise;
    const background = isBackground(question);
    const rivals = own.filter(({ approval }) => isBackground(approval) === background);
    if (rivals.length >= MOST_OPEN[background ? "background" : "real"]) return { approved: false, ending: "crowded" };

    const [now, ms] = [Date.now(), store.settings.confirmSeconds * 1000];
    const times = { since: new Date(now).toISOString(), expires: new Date(now + ms).toISOString() };
    const approval = { ...this.masked(question), id: randomBytes(4).toString("hex"), agent, ...times };
    store.audit.write(lineOf(approval, "asked"));
    const timer = setTimeout(() => this.refuse(entry, "expired"), ms);
    const entry: Open = { approval, keys: new Set([key]), reply: deferred(), timer };
    this.open.push(entry);
    this.replies.set(
      `${agent} ${approval.id}`,
      entry.reply.promise.then(({ approved }) => approved),
    );
    store.news.notify();
    notifier.announce(approval);
    return entry.reply.promise;
  }

  /** `via` names the way by which the answer came, for the audit. */
  async answer(id: string, { approved, code }: Reply, always: boolean | "read" = false, via = ""): Promise<void> {
    const entry = this.open.find(({ approval }) => approval.id === id.trim().toLowerCase());
    if (!entry)
      throw new BridgeError(
        "no-approval",
        `No question "${oneLine(id, 40)}" is open: it was answered, or has expired.`,
        "See: browser-bridge approvals list",
      );
    const { approval } = entry;
    if (approved && approval.kind === "code" && !/^[\w-]{3,32}$/.test(code ?? ""))
      throw misuse("That question needs the code: 3 to 32 letters or digits.", "Type it as the site sent it.");
    if (always) this.remember(approval, !approved ? "drop" : always === "read" ? always : "allow");
    const outcome = [approved ? "approved" : "denied", always && "always", via].filter(Boolean).join(" ");
    await (approved ? this.approve(entry, outcome, code) : this.refuse(entry, outcome, "owner"));
    if (approval.kind === "words") await this.followConsent(approval, approved);
    if (always) await this.followRules();
  }

  /** A new rule or remembered answer settles the open questions that it covers. */
  async followRules(): Promise<void> {
    const { rules } = this.parts.store;
    const settled = (approval: Approval): boolean | undefined => {
      if ("like" in approval)
        return { allow: true, read: true, drop: false, none: undefined }[
          rememberedAnswer(rules, approval.like) ?? "none"
        ];
      if (approval.kind !== "site") return undefined;
      const verdict = judge({ ...rules, once: [], ownPorts: [] }, { readOnly: false, sites: [] }, approval.url);
      return verdict.why === "rule" ? mayVisit(verdict) : undefined;
    };
    for (const entry of this.open) {
      const allowed = settled(entry.approval);
      if (allowed) await this.approve(entry, "approved always");
      else if (allowed === false) this.refuse(entry, "denied", "owner");
    }
  }

  /** What was asked about has gone. Where it `escaped`, Chrome may have sent it, and everyone is told. */
  withdraw(which: (key: string, approval: Approval) => boolean, escaped = false, ending: Ending = "void"): void {
    for (const entry of this.open) {
      const { approval, keys } = entry;
      for (const key of keys) if (which(key, approval)) keys.delete(key);
      if (keys.size) continue;
      const lost = escaped && approval.kind === "request" && approval.mayEscape;
      this.refuse(entry, lost ? "uncertain" : ending);
      // Nothing else of a pause reaches the agent.
      if (ending === "paused" && approval.kind === "request" && !isBackground(approval))
        this.parts.inbox.add({
          agent: approval.agent,
          note: `A ${approval.method} request to ${approval.site} that a call of yours set off was waiting for the owner at the pause, so it was not sent.`,
        });
      if (!lost) continue;
      const reason = `Chrome's debugger detached while a ${approval.method} request to ${approval.site} was held, so it may have been sent without approval.`;
      this.warnings = [...this.warnings.slice(-4), `${reason} Check that site.`];
      this.parts.notifier.send({ event: "warning", agent: approval.agent, reason, site: approval.site });
      this.parts.inbox.add({ agent: approval.agent, note: `uncertain: ${reason} Look before trying again.` });
    }
  }

  /** A page may put a password or code that it was given under any name. */
  private masked(question: OwnerQuestion): OwnerQuestion {
    const { store } = this.parts;
    const secrets = [...store.secrets(), ...store.revealed.spellings("code")];
    const mask = (name: string, value: unknown) =>
      typeof value === "string" && !/^(kind|site|method)$/.test(name) ? maskKnown(value, secrets) : value;
    return JSON.parse(JSON.stringify(question), mask);
  }

  private remember(approval: Approval, answer: RememberedAnswer["answer"]): void {
    const { store } = this.parts;
    if (answer === "read" && !("like" in approval && approval.like.persisted))
      throw misuse("Only a persisted GraphQL query can be marked as a read.", "Answer it without --read.");
    if (approval.kind === "site")
      return void saveRule(store, approval.site, answer === "allow" ? (approval.inherits ?? "allow") : "deny");
    const answers = answersFor(approval, answer);
    if (!answers.length) throw misuse("That question cannot be answered for good.", "Answer it without --always.");
    for (const one of answers) rememberAnswer(store, one);
  }

  /** An answer about words also settles the agent's other questions about the same sites, and tells it so. */
  private async followConsent(
    { agent, site, url, consents }: Approval & WordsQuestion,
    approved: boolean,
  ): Promise<void> {
    const given = consents.map(likenessKey);
    for (const entry of this.open) {
      const { approval } = entry;
      if (approval.kind !== "words" || approval.agent !== agent) continue;
      if (!approval.consents.every((like) => given.includes(likenessKey(like)))) continue;
      await (approved ? this.approve(entry, "approved") : this.refuse(entry, "denied", "owner"));
    }
    if (!url)
      this.parts.inbox.add({ agent, note: `The owner ${approved ? "approved" : "refused"} writing to ${site}.` });
  }

  private async approve(entry: Open, outcome: string, code?: string): Promise<void> {
    const { store, enforced } = this.parts;
    const { approval } = entry;
    if (!this.open.includes(entry)) return;
    try {
      store.audit.write(lineOf(approval, outcome, "owner"));
    } catch (error) {
      throw notStored(error);
    }
    this.close(entry);
    // An answer for good is stored with the rules, and ends when it is forgotten there.
    if (!outcome.includes("always")) this.emit("approved", approval);
    if (approval.kind === "site" && !outcome.includes("always")) {
      store.once.add(onceKey(approval.site, approval.private));
      store.changes.notify();
    }
    await enforced();
    entry.reply.resolve({ approved: true, code });
  }

  private refuse(entry: Open, outcome: string, by?: "owner"): void {
    if (!this.open.includes(entry)) return;
    this.close(entry);
    this.parts.store.recordRestriction(lineOf(entry.approval, outcome, by));
    const ending = by ? undefined : (ENDINGS.find((one) => one === outcome) ?? "void");
    entry.reply.resolve({ approved: false, answered: by === "owner", ending });
  }

  private close(entry: Open): void {
    clearTimeout(entry.timer);
    this.open = this.open.filter((other) => other !== entry);
    this.emit("closed", entry.approval.id);
    this.parts.store.news.notify();
  }
}
