import { createHmac } from "node:crypto";
import { pauseOf } from "../../policy/pause.ts";
import type { AgentState, DriverState } from "../../protocol/driver.ts";
import { offeredTo } from "../owner/logins/stored-logins.ts";
import type { Store } from "../state/store.ts";

/** Turns what the owner has decided into the state that the driver enforces. */
export class DriverStates {
  private readonly pauseCounts = new Map<string, { count: number; paused: boolean }>();

  constructor(
    private readonly store: Store,
    private readonly staging: string,
    private readonly ownPorts: () => number[],
  ) {}

  /** Goes up with each pause of the agent. */
  pausesOf(agent: string): number {
    return this.pauseCounts.get(agent)?.count ?? 0;
  }

  current(): DriverState {
    const { store, staging } = this;
    const agents: Record<string, AgentState> = {};
    for (const grant of store.activeGrants()) {
      const { name, readOnly, sites } = grant;
      const pause = pauseOf(store.pauses, name);
      const paused = pause !== undefined;
      // Going by its time, a pause keeps its number over a restart, and with that the owner's takeover during it.
      const begins = paused && !this.pauseCounts.get(name)?.paused;
      const pauses = begins ? Math.max(Date.parse(pause.since) || 0, this.pausesOf(name) + 1) : this.pausesOf(name);
      this.pauseCounts.set(name, { count: pauses, paused });
      agents[name] = {
        readOnly,
        sites,
        exempt: store.temporary.get(grant),
        paused,
        takenOver: paused && store.driven === name,
        pauses,
        grant: grant.created,
        logins: offeredTo(store, grant),
      };
    }
    const policy = { ...store.rules, once: [...store.once], ownPorts: this.ownPorts() };
    const pageKey = createHmac("sha256", store.vault.identityKey).update("page key").digest("hex");
    return {
      pageKey,
      mode: store.config.browser.mode,
      staging,
      settings: store.settings,
      policy,
      agents,
      revealed: store.revealed.list(),
    };
  }
}
