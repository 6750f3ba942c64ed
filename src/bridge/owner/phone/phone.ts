import { setTimeout as delay } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { ignore, messageOf } from "../../../errors.ts";
import { randomSecret } from "../../../protocol/identity.ts";
import type { Approval } from "../../../protocol/owner.ts";
import type { PhoneSettings } from "../../../protocol/phone.ts";
import { productTitle } from "../../../protocol/profile.ts";
import { isBackground } from "../../../protocol/question-text.ts";
import type { Store } from "../../state/store.ts";
import type { Approvals } from "../approvals.ts";
import type { Notice } from "../notifier.ts";
import { answers, NtfyFailure, type Push, publish } from "./ntfy.ts";
import { lateTapPush, needsSight, pushFor } from "./push-text.ts";

/** ntfy allows 60 requests at once, and then one every 5 s. */
const PAUSES_MS = [1000, 2000, 5000, 10_000, 15_000];
const STEADY_MS = 30_000;
/** How long a handoff or a warning is worth pushing. */
const NOTICE_MS = 10 * 60_000;

const pause = (attempt: number, signal: AbortSignal): Promise<void> =>
  delay(PAUSES_MS[attempt] ?? PAUSES_MS.at(-1), undefined, { signal, ref: false }).catch(ignore);

/** Pushes notices through ntfy, and takes the answers from a connection that the desktop has opened. */
export class Phone {
  /** What each button posts, until some time after its question. Only a reader of that push knows it. */
  private readonly buttons = new LRUCache<string, { approval: Approval; approved: boolean; tapped?: boolean }>({
    max: 500,
  });
  /** The open questions that have been pushed, and the one of them that was the last push of all. */
  private readonly pushed = new Map<Approval, Push>();
  private newest?: Approval;
  private toldOfStrayAt = Number.NEGATIVE_INFINITY;
  private readonly failures: { pushing?: string; listening?: string } = {};
  private link?: { place: string; stop: AbortController };

  constructor(
    private readonly store: Store,
    private readonly approvals: Approvals,
    private readonly stopping: AbortSignal,
  ) {
    store.changes.listen(() => this.follow());
    stopping.addEventListener("abort", () => this.follow());
    approvals.on("closed", (closed) => {
      for (const approval of this.pushed.keys()) if (approval.id === closed) this.pushed.delete(approval);
      // One answer may close several.
      setImmediate(() => this.restoreButtons());
    });
  }

  get problem(): string | undefined {
    const failure = this.failures.listening ?? this.failures.pushing;
    const { phone } = this.store.vault;
    return phone && failure && `The phone's ntfy server ${phone.server} ${failure}. Questions wait at the desk.`;
  }

  /** A push has gone through by another way. */
  notePush(): void {
    this.note("pushing");
  }

  /** What pages ask by themselves stays at the desk, since it would use up the server's daily limit. */
  async push(notice: Notice): Promise<void> {
    const { store } = this;
    const { phone } = store.vault;
    const { approval } = notice;
    if (!phone || (approval && isBackground(approval))) return;
    const click = (phone.details && store.settings.consoleUrl) || undefined;
    const buttons = approval && this.buttonsFor(approval, phone.details);
    await this.deliver({ ...pushFor(notice, phone.details), click, buttons }, approval);
  }

  /** News that asks for no answer. */
  tell(push: Push): void {
    this.deliver(push);
  }

  private async deliver(push: Push, approval?: Approval): Promise<void> {
    const { link } = this;
    const { phone } = this.store.vault;
    const until = Date.now() + NOTICE_MS;
    const wanted = () => (approval ? this.isOpen(approval) : Date.now() < until);
    for (let attempt = 0; phone && link && wanted() && !link.stop.signal.aborted; attempt++) {
      const title = `${productTitle(this.store.config.name)}: ${push.title}`;
      const failure = await publish(phone, { ...push, title }).catch((error) => error as Error);
      if (link !== this.link) return;
      this.note("pushing", failure?.message);
      if (!failure) {
        this.newest = approval;
        if (approval && wanted()) this.pushed.set(approval, push);
        return this.restoreButtons();
      }
      if (!(failure instanceof NtfyFailure && failure.passing)) return;
      await pause(attempt, link.stop.signal);
    }
  }

  private isOpen(approval: Approval): boolean {
    return this.approvals.list().includes(approval);
  }

  /** ntfy's iOS app keeps the buttons of only the newest push, so while a question is open, that push is one. */
  private restoreButtons(): void {
    const [oldest] = this.pushed;
    if (!oldest || (this.newest && this.pushed.has(this.newest))) return;
    const [approval, push] = oldest;
    this.newest = approval;
    this.deliver({ ...push, title: `${approval.agent} still needs you` }, approval);
  }

  private buttonsFor(approval: Approval, details: boolean): Record<string, string> {
    const body = (approved: boolean) => {
      const secret = randomSecret();
      this.buttons.set(secret, { approval, approved });
      return secret;
    };
    if (needsSight(approval, details)) return {};
    return { ...(approval.kind !== "code" && { Approve: body(true) }), Deny: body(false) };
  }

  private follow(): void {
    const phone = this.stopping.aborted ? undefined : this.store.vault.phone;
    const place = phone && JSON.stringify([phone.server, phone.topic, phone.token]);
    if (place === this.link?.place) return;
    this.link?.stop.abort();
    this.buttons.clear();
    this.pushed.clear();
    this.note("listening");
    this.note("pushing");
    this.link = place ? { place, stop: new AbortController() } : undefined;
    if (phone && this.link) this.listen(phone, this.link.stop.signal);
  }

  /** The server keeps messages for a while, so an answer that was given during a break arrives after it. */
  private async listen(phone: PhoneSettings, stop: AbortSignal): Promise<void> {
    let openedAt: number | undefined;
    for (let [since, attempt] = ["all", 0]; !stop.aborted; await pause(attempt++, stop)) {
      const began = Date.now();
      try {
        for await (const { event, id, time, message = "" } of answers(phone, since, stop)) {
          if (stop.aborted) return;
          this.note("listening");
          openedAt ??= time;
          if (event !== "message") continue;
          since = id;
          await this.answer(message.trim(), time > openedAt);
        }
      } catch (error) {
        if (!stop.aborted)
          this.note(
            "listening",
            error instanceof NtfyFailure ? error.message : `gave an answer that was not taken (${messageOf(error)})`,
          );
      }
      if (Date.now() - began > STEADY_MS) attempt = 0;
    }
  }

  /** The app shows a tap as done once the server has taken it, so one that came too late is answered with a push. */
  private async answer(body: string, isNew: boolean): Promise<void> {
    const button = this.buttons.get(body);
    if (!button) return this.tellOfStray(body, isNew);
    const { approval, approved, tapped } = button;
    if (tapped) return;
    if (this.isOpen(approval)) await this.approvals.answer(approval.id, { approved }, false, "from the phone");
    else this.deliver(lateTapPush(approval));
    button.tapped = true;
  }

  /** A button from before the bridge started. Anyone may be able to write to that topic, so it is told of sparingly. */
  private tellOfStray(body: string, isNew: boolean): void {
    if (!isNew || !/^[\w-]{43}$/.test(body) || performance.now() < this.toldOfStrayAt + NOTICE_MS) return;
    this.toldOfStrayAt = performance.now();
    this.deliver(lateTapPush());
  }

  private note(side: "pushing" | "listening", failure?: string): void {
    if (this.failures[side] === failure) return;
    this.failures[side] = failure;
    this.store.news.notify();
  }
}
