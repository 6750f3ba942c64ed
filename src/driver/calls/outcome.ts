import type { Outcome } from "../../protocol/result.ts";

/** One input that has been handed to the browser. */
export class SentInput {
  readonly at = performance.now();
  private fate: "unknown" | "arrived" | "withheld" = "unknown";

  /** `repeatable` where it sets something, so that to send it again changes nothing more. */
  constructor(readonly repeatable: boolean) {}

  get arrived(): boolean {
    return this.fate === "arrived";
  }

  get withheld(): boolean {
    return this.fate === "withheld";
  }

  /** Chrome has confirmed it, or the page has visibly reacted to it. */
  confirm(): void {
    if (!this.withheld) this.fate = "arrived";
  }

  /** Chrome confirmed it, yet the page that it was meant for saw nothing of it. */
  doubt(): void {
    if (!this.withheld) this.fate = "unknown";
  }

  /** Our script in the page has stopped it before the page saw any of it. Nothing less is proof. */
  withhold(): void {
    this.fate = "withheld";
  }
}

/** The one record of what a call has sent, from which its outcome follows. */
export class CallOutcome {
  private readonly inputs: SentInput[] = [];

  private setting = false;

  private get effective(): SentInput[] {
    return this.inputs.filter(({ withheld }) => !withheld);
  }

  /** When the first input went out that the page may have seen. Until then the call can end as `not-sent`. */
  get sentAt(): number | undefined {
    return this.effective[0]?.at;
  }

  /** Whether the call can be run again from its start with nothing happening twice. */
  get repeatable(): boolean {
    return this.effective.every(({ repeatable }) => repeatable);
  }

  /** The inputs of `set` only give a field its whole value. */
  async whileSetting<T>(set: () => Promise<T>, applies = true): Promise<T> {
    this.setting = applies;
    return set().finally(() => (this.setting = false));
  }

  /** Must be called before the input goes to the browser. */
  begin(): SentInput {
    const input = new SentInput(this.setting);
    this.inputs.push(input);
    return input;
  }

  /** What was in doubt is about to be set anew. */
  confirmAll(): void {
    for (const input of this.inputs) input.confirm();
  }

  /** What the inputs set off may have been lost on its way. */
  doubt(): void {
    this.effective.at(-1)?.doubt();
  }

  /** The word for a call that has ended, with or without an error. */
  word(failed: boolean): Outcome {
    const { effective } = this;
    if (effective.some(({ arrived }) => !arrived)) return "uncertain";
    return effective.length || !failed ? "done" : "not-sent";
  }
}
