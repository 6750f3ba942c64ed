/** A set whose members stay for a while after the last hold on them has been released. */
export class Lingering {
  private readonly members = new Map<string, { holds: number; expiry?: ReturnType<typeof setTimeout> }>();

  constructor(
    private readonly ms: number,
    private readonly expired: () => void,
  ) {}

  get size(): number {
    return this.members.size;
  }

  keys(): string[] {
    return [...this.members.keys()];
  }

  hold(keys: string[]): { isNews: boolean; release(): void } {
    const isNews = keys.some((key) => !this.members.has(key));
    const held = keys.map((key) => {
      const member = this.members.get(key) ?? { holds: 0 };
      this.members.set(key, member);
      clearTimeout(member.expiry);
      member.holds++;
      return { key, member };
    });
    const release = () => {
      for (const { key, member } of held)
        if (--member.holds === 0) member.expiry = setTimeout(() => this.members.delete(key) && this.expired(), this.ms);
    };
    return { isNews, release };
  }
}
