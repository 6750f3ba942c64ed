/** Undoes set-up steps in reverse order, once, and carries on past a failure. */
export class Cleanup {
  private readonly steps: Array<() => unknown> = [];
  private running?: Promise<unknown[]>;

  defer(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Resolves to the failures, if any. */
  run(): Promise<unknown[]> {
    this.running ??= this.unwind();
    return this.running;
  }

  private async unwind(): Promise<unknown[]> {
    const failures: unknown[] = [];
    for (const step of this.steps.reverse()) {
      try {
        await step();
      } catch (error) {
        failures.push(error);
      }
    }
    return failures;
  }
}
