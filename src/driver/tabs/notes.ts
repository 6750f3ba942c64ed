const KEPT = 10;
const REMEMBERED = 1000;

/** Our own words about what has happened in a tab, kept for the agent's next result. */
export class Notes {
  private notes: string[] = [];
  private readonly counts = new Map<string, number>();
  private readonly seen = new Set<string>();

  constructor(private readonly paused: () => boolean) {}

  /** Nothing from a pause reaches the agent. */
  add(text: string): void {
    if (!this.paused() && this.notes.length < KEPT && !this.notes.includes(text)) this.notes.push(text);
  }

  /** For what matters each time that it happens. It is kept however many other notes there are. */
  count(text: string): void {
    if (!this.paused()) this.counts.set(text, (this.counts.get(text) ?? 0) + 1);
  }

  /** For what a page does over and over. */
  addOnce(text: string): void {
    if (!this.paused() && this.isFirst(text)) this.add(text);
  }

  /** Whether this is the first time on the current page that it is asked about `topic`. */
  isFirst(topic: string): boolean {
    return !this.seen.has(topic) && this.seen.size < REMEMBERED && Boolean(this.seen.add(topic));
  }

  newPage(): void {
    this.seen.clear();
  }

  take(): string[] {
    const counted = [...this.counts].map(([text, times]) =>
      times > 1 ? `${text} That happened ${times} times.` : text,
    );
    this.counts.clear();
    return [...this.notes.splice(0), ...counted];
  }
}
