import { LRUCache } from "lru-cache";
import { HEARTBEAT_MS } from "../../protocol/connector.ts";

const SESSIONS_KEPT = 1000;

/** Which `mcp stdio` processes are alive, by their heartbeats, and which browser calls are running. */
export class LiveSessions {
  private readonly seen = new LRUCache<string, { agent: string; session: string; at: number }>({ max: SESSIONS_KEPT });
  private readonly running = new Set<string>();

  async during<T>(sourceId: string, call: () => Promise<T>): Promise<T> {
    this.running.add(sourceId);
    return call().finally(() => this.running.delete(sourceId));
  }

  isRunning(sourceId = ""): boolean {
    return this.running.has(sourceId);
  }

  touch(agent: string, session = ""): void {
    if (!session) return;
    this.seen.set(`${agent} ${session}`, { agent, session, at: performance.now() });
  }

  end(agent: string, session: string): void {
    this.seen.delete(`${agent} ${session}`);
  }

  live(agent: string): string[] {
    const since = performance.now() - 3 * HEARTBEAT_MS;
    return [...this.seen.values()].filter((one) => one.agent === agent && one.at > since).map(({ session }) => session);
  }
}
