/** A run that makes no call for this long has ended with its connector, or cannot reach us. */
const SILENCE_MS = 8000;

/** The runs that keep their tab between steps, so that no other call acts in the middle of one. */
export class OpenRuns {
  private readonly silences = new Map<string, NodeJS.Timeout>();

  constructor(private readonly release: (run: string) => void) {}

  async during<T>(run: string, call: () => Promise<T>): Promise<T> {
    clearTimeout(this.silences.get(run));
    return call().finally(() => {
      clearTimeout(this.silences.get(run));
      this.silences.set(run, setTimeout(() => this.end(run), SILENCE_MS).unref());
    });
  }

  end(run: string): void {
    clearTimeout(this.silences.get(run));
    if (this.silences.delete(run)) this.release(run);
  }
}
