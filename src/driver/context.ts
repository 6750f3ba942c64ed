import { LRUCache } from "lru-cache";
import type { AgentState, BridgeMethods, DriverState } from "../protocol/driver.ts";
import type { Remote } from "../protocol/rpc.ts";
import { Hosts } from "./network/hosts.ts";
import { LongPolls } from "./network/long-polls.ts";
import type { Tracer } from "./tracer.ts";
import type { Transport } from "./transport/transport.ts";

/** An agent whose grant has gone may do nothing, and its tabs stay guarded. */
export const REVOKED: AgentState = { readOnly: true, sites: [], paused: true, takenOver: false, grant: "", pauses: -1 };

/** What every part of the driver shares. */
export class DriverContext {
  readonly hosts = new Hosts();
  readonly longPolls = new LongPolls();
  /** The hosts that the bridge has been told of, or is being told of. Requests to no other may pass the gate by. */
  readonly met = new LRUCache<string, true | Promise<void>>({ max: 5000 });
  private readonly nextRefs = new Map<string, number>();
  /** The ids of the files that are being written, in all tabs. */
  readonly transfers = new Set<string>();
  /** Whether someone is looking at the console's picture. */
  watched = false;

  constructor(
    readonly transport: Transport,
    readonly bridge: Remote<BridgeMethods>,
    readonly tracer: Tracer,
    private current: DriverState,
  ) {
    this.configure(current);
    this.hosts.on("changed", (...host) => this.met.get(host[0]) === true && transport.noteHost?.(...host));
  }

  get state(): DriverState {
    return this.current;
  }

  configure(state: DriverState): void {
    this.current = state;
    this.tracer.enabled = state.settings.trace;
  }

  agent(name: string): AgentState {
    return (Object.hasOwn(this.state.agents, name) && this.state.agents[name]) || REVOKED;
  }

  /** Refs are counted for each agent, across tabs, pages and backends, so none ever means two things. */
  nextRef(agent: string, atLeast = 1): number {
    const next = Math.max(this.nextRefs.get(agent) ?? 1, atLeast);
    this.nextRefs.set(agent, next);
    return next;
  }

  takeRef(agent: string): number {
    return this.nextRef(agent, this.nextRef(agent) + 1) - 1;
  }
}
