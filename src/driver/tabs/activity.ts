import type { Protocol } from "../../protocol/cdp.ts";
import type { DriverCall } from "../../protocol/driver.ts";
import type { FormFacts } from "../../protocol/page.ts";

/** A page reports an input by another way than the one that Chrome confirms it by, so the report can come later. */
const ECHO_MS = 200;

const TYPED_KEPT = 100;

type Caller = Pick<DriverCall, "sourceId" | "session">;

/** What the agent is doing in a tab. Its input looks like a person's to the page, and a busy page takes it late. */
export class AgentActivity {
  private caller: Caller;
  /** What the agent has entered lately, on this page or the ones before it. */
  typed: string[];
  /** What is known of the fields of those pages. */
  form: FormFacts;
  /** While a stored login is being submitted: gives its origin, for a write that is the sign-in's own. */
  signingIn?: (write: Protocol.Fetch.RequestPausedEvent) => string | undefined;
  private calls = 0;
  private unconfirmed = 0;
  private confirmedAt = Number.NEGATIVE_INFINITY;

  /** A popup begins with the call that opened it. */
  constructor(opener?: AgentActivity) {
    this.caller = opener?.caller ?? { sourceId: "", session: "" };
    this.typed = opener?.typed ?? [];
    this.form = opener?.form ?? { secrets: [], plainNames: [] };
  }

  noteTyped(typed: string[]): void {
    this.typed = [...new Set([...this.typed, ...typed])].slice(-TYPED_KEPT);
  }

  noteForm({ secrets, plainNames, charset = this.form.charset }: FormFacts): void {
    this.form = { secrets: [...new Set([...this.form.secrets, ...secrets])].slice(-TYPED_KEPT), plainNames, charset };
  }

  /** The latest call, to which whatever the page does is put down. */
  get latestCall(): Caller {
    return this.caller;
  }

  get atWork(): boolean {
    return this.calls > 0 || this.unconfirmed > 0;
  }

  /** Whether an input that the page reports now may be the agent's. */
  get mayEcho(): boolean {
    return this.atWork || performance.now() < this.confirmedAt + ECHO_MS;
  }

  enter({ sourceId, session }: Caller): void {
    this.caller = { sourceId, session };
  }

  async during<T>(call: () => Promise<T>): Promise<T> {
    this.calls++;
    try {
      return await call();
    } finally {
      this.calls--;
    }
  }

  input<T>(sent: Promise<T>): Promise<T> {
    this.unconfirmed++;
    return sent.finally(() => {
      this.unconfirmed--;
      this.confirmedAt = performance.now();
    });
  }
}
