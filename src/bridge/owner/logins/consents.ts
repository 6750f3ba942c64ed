import { randomUUID } from "node:crypto";
import { BridgeError } from "../../../errors.ts";
import { BLOCKS, type Doubt, type Login, type LoginRequest } from "../../../protocol/logins.ts";
import type { LoginQuestion } from "../../../protocol/owner.ts";
import { oneLine } from "../../../text.ts";
import { LATE, within } from "../../../waiting.ts";
import { checkWanted } from "../../calls/permission.ts";
import type { Store } from "../../state/store.ts";
import type { Approvals, Reply } from "../approvals.ts";
import { editLogin, isSame, type LoginName, siteOf, usableBy } from "./stored-logins.ts";

/** How long the owner's answer waits for the agent to use it. */
const ANSWER_KEPT_MS = 5 * 60_000;
const FORMS_KEPT = 30;

/** One sign-in, which may take several calls. One approval covers it, and each part is handed out once. */
export interface Use extends LoginName {
  agent: string;
  approved: boolean;
  /** See `stepOf`. */
  given: Set<string>;
  /** By what they are about. A question outlives a call that runs out of time, and the next call takes it up. */
  replies: Map<string, Promise<Reply>>;
  until: number;
}

/** Names a step within its sign-in, which may have several that ask for further fields. */
export const stepOf = ({ part, extras }: LoginRequest): string =>
  part === "field" ? JSON.stringify(extras.map(({ question, label }) => question ?? label)) : part;

export const failed = (fact: string, next = "Call mcp_handoff, so that the owner signs in.") =>
  new BridgeError("sign-in-failed", fact, next);
export const notYet = (fact: string) =>
  new BridgeError("out-of-time", fact, "Call browser_sign_in again to go on waiting.");

/** The sign-ins that are under way, and what the owner has said to them. */
export class Consents {
  private readonly uses = new Map<string, Use>();
  private readonly open = new Map<string, Use>();

  constructor(
    private readonly store: Store,
    private readonly approvals: Approvals,
  ) {
    store.changes.listen(() => this.dropUnusable());
  }

  current(request: LoginRequest): Use | undefined {
    const waiting = [...this.open.values()];
    for (const [key, use] of this.uses) if (use.until < Date.now() && !waiting.includes(use)) this.uses.delete(key);
    return this.uses.get(this.keyOf(request));
  }

  useOf(request: LoginRequest, { origin, username }: Login): Use {
    const known = this.current(request);
    if (known?.username === username && !known.given.has(stepOf(request))) return known;
    const until = Date.now() + ANSWER_KEPT_MS;
    const use: Use = {
      agent: request.agent,
      origin,
      username,
      approved: false,
      given: new Set(),
      replies: new Map(),
      until,
    };
    this.uses.set(this.keyOf(request), use);
    return use;
  }

  end(request: LoginRequest): void {
    this.uses.delete(this.keyOf(request));
  }

  /** One question covers the sign-in, its form where that is in doubt, and another attempt after an unclear one. */
  async approve(request: LoginRequest, use: Use, { auto, blocked, forms }: Login, ms: number): Promise<void> {
    const known = forms?.find(({ key }) => key === request.doubt?.key);
    if (known && !known.allowed) throw failed("The owner has said that this form gets no stored login.");
    const doubt = known ? undefined : request.doubt;
    if (!doubt && !blocked && (auto || use.approved)) return;
    const concerns = [
      doubt && `It may not be a sign-in form: ${doubt.why}. Your answer is remembered for this form.`,
      blocked && `You are asked because ${BLOCKS[blocked.why]}. Another wrong attempt may lock the account.`,
    ].filter((one) => one !== undefined);
    const question = { kind: "login", concerns, ...(doubt && { fields: doubt.shown }) } as const;
    await this.ask(request, use, [doubt?.key, blocked?.since].join(), question, ms, async ({ approved, answered }) => {
      if (doubt && (approved || answered)) await this.remember(use, doubt, approved);
      if (approved && blocked) await editLogin(this.store, use, (login) => ({ ...login, blocked: undefined }), {});
      use.approved ||= approved;
    });
  }

  /** The code that the site has sent to the owner. */
  async typedCode(request: LoginRequest, use: Use, ms: number): Promise<string> {
    return (await this.ask(request, use, "code", { kind: "code" }, ms)).code ?? "";
  }

  private remember(name: LoginName, { key, shown }: Doubt, allowed: boolean): Promise<void> {
    const about = oneLine(shown.map(([, words]) => words).join(" · "), 200);
    const withAnswer = ({ forms = [], ...login }: Login) => ({
      ...login,
      forms: [...forms.filter((one) => one.key !== key), { key, about, allowed }].slice(-FORMS_KEPT),
    });
    const detail = `${allowed ? "may" : "may not"} fill ${about}: ${name.username}`;
    const line = { event: "login", by: "owner", url: name.origin, detail } as const;
    return editLogin(this.store, name, withAnswer, { restricts: !allowed, line });
  }

  private async ask(
    request: LoginRequest,
    use: Use,
    topic: string,
    question: Pick<LoginQuestion, "kind" | "concerns">,
    ms: number,
    heed?: (reply: Reply) => Promise<void>,
  ): Promise<Reply> {
    const { agent, origin, url } = request;
    const isCode = question.kind === "code";
    const put = async (key: string) => {
      this.open.set(key, use);
      try {
        const whole = { ...question, site: siteOf(origin), url, account: use.username };
        const reply = await this.approvals.askFor(agent, key, whole);
        await heed?.(reply);
        return reply;
      } finally {
        this.open.delete(key);
        use.until = Date.now() + ANSWER_KEPT_MS;
      }
    };
    const pending = use.replies.get(topic) ?? put(randomUUID());
    use.replies.set(topic, pending);
    const reply = await within(ms, pending).catch((error) => {
      this.end(request);
      throw error;
    });
    if (reply === LATE)
      throw notYet(
        `The owner has been asked ${isCode ? "for the code" : "about this sign-in"}, and has not answered yet.`,
      );
    if (reply.approved) return reply;
    this.end(request);
    checkWanted(this.store, agent);
    if (!this.isUsable(use))
      throw new BridgeError("no-login", "The owner has taken that login away.", "Call mcp_handoff.");
    const fact = isCode ? "The owner did not give the code." : "The owner did not approve this sign-in.";
    throw new BridgeError("approval-needed", fact, "Ask them before trying again.");
  }

  private isUsable(use: Use): boolean {
    const grant = this.store.activeGrant(use.agent);
    return Boolean(grant && usableBy(this.store, grant)?.some((login) => isSame(login, use)));
  }

  /** A question, or an approval, does not outlive its login. */
  private dropUnusable(): void {
    for (const [key, use] of this.uses) if (!this.isUsable(use)) this.uses.delete(key);
    const ended = [...this.open].filter(([, use]) => !this.isUsable(use)).map(([key]) => key);
    if (ended.length) this.approvals.withdraw((key) => ended.includes(key));
  }

  private keyOf({ agent, origin }: LoginRequest): string {
    return [agent, this.store.activeGrant(agent)?.created, origin].join(" ");
  }
}
