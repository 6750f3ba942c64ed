import { z } from "zod";
import { CARRYING_MS } from "../../policy/carrying.ts";
import { StateFile } from "../../vault/state-file.ts";
import type { Store } from "../state/store.ts";

/** A time is stored ahead by this much, so that a busy agent seldom causes a write and a crash shortens nothing. */
const AHEAD_MS = 10 * 60_000;

/** By site or pair of sites, until when it counts. */
const expiries = z.record(z.string(), z.number());
const trailSchema = z.strictObject({ grant: z.string(), shown: expiries, approved: expiries, recorded: expiries });
type Trail = z.output<typeof trailSchema>;
type Part = Exclude<keyof Trail, "grant">;

/** For each agent, the owner's sites that it has lately been shown, and where it may carry that. It outlasts a restart. */
export class Trails {
  private readonly file: StateFile<{ agents: Record<string, Trail> }>;
  private readonly trails: Map<string, Trail>;

  constructor(private readonly store: Store) {
    this.file = new StateFile(
      store.root.path("trails.json"),
      z.strictObject({ agents: z.record(z.string(), trailSchema) }),
    );
    this.trails = new Map(Object.entries(this.file.find()?.agents ?? {}));
  }

  list(agent: string, part: Part): string[] {
    return Object.entries(this.of(agent)[part]).flatMap(([key, until]) => (until > Date.now() ? key : []));
  }

  add(agent: string, part: Part, keys: string[]): void {
    const trail = this.of(agent);
    const until = Date.now() + CARRYING_MS;
    const due = keys.filter((key) => !((trail[part][key] ?? 0) >= until));
    if (!due.length) return;
    const current = Object.entries(trail[part]).filter(([, time]) => time > Date.now());
    trail[part] = Object.fromEntries([...current, ...due.map((key) => [key, until + AHEAD_MS])]);
    this.save();
  }

  /** Withdraws the approvals for a site. Returns whether there were any. */
  withdraw(site: string): boolean {
    const found = [...this.trails.values()].flatMap(({ approved }) =>
      Object.keys(approved).filter((key) => key.split(" ")[0] === site && delete approved[key]),
    );
    if (found.length) this.save();
    return found.length > 0;
  }

  private save(): void {
    const lasting = [...this.trails].filter(([name]) => this.store.vault.grants.some((grant) => grant.name === name));
    this.store.backlog.attempt("trails", () => this.file.write({ agents: Object.fromEntries(lasting) }));
  }

  /** A new pairing under the same name may be the same model, so it keeps what was shown and loses what was approved. */
  private of(agent: string): Trail {
    const grant = this.store.activeGrant(agent)?.created ?? "";
    const known = this.trails.get(agent);
    const trail = known?.grant === grant ? known : { grant, shown: known?.shown ?? {}, approved: {}, recorded: {} };
    this.trails.set(agent, trail);
    return trail;
  }
}
