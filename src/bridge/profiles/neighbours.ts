import { ignore } from "../../errors.ts";
import { connectIfServing } from "../../vault/lock.ts";
import { within } from "../../waiting.ts";
import { Root } from "../state/root.ts";
import type { Store } from "../state/store.ts";
import { siblingsOf } from "./siblings.ts";

const ANSWER_MS = 3000;

/**
 * The ports of the other profiles' bridges, which agents are kept from as they are from their own bridge's. A console
 * opens in whichever Chrome profile was used last, and then stays signed in there.
 */
export class Neighbours {
  private readonly known = new Set<number>();

  constructor(private readonly store: Store) {}

  get ports(): number[] {
    return [...this.known];
  }

  /** A port that was once another's stays barred, since that bridge may hold it until it restarts. */
  look(announced: number[] = []): void {
    const before = this.known.size;
    for (const port of [...announced, ...siblingsOf(this.store.root).flatMap(({ ports }) => ports)])
      this.known.add(port);
    if (this.known.size > before) this.store.changes.notify();
  }

  /** Tells the bridges that are running of this one's ports, and learns theirs. */
  async meet(own: number[]): Promise<void> {
    this.look();
    const greet = async (directory: string) => {
      const other = await connectIfServing<{ meet(ports: number[]): number[] }>(new Root(directory).lockFile);
      if (other) this.look(await other.remote.meet(own).finally(other.close));
    };
    const greetings = siblingsOf(this.store.root).map(({ directory }) => greet(directory).catch(ignore));
    await within(ANSWER_MS, Promise.all(greetings));
  }
}
