import type { Store } from "../state/store.ts";
import { KnownSites } from "./known-sites.ts";
import { Trails } from "./trails.ts";

/** Makes a site unknown again, whether the bridge is `running` or not. Returns whether it was not. */
export function forgetSite(store: Store, site: string, running?: { known: KnownSites; trails: Trails }): boolean {
  const { known, trails } = running ?? { known: new KnownSites(store), trails: new Trails(store) };
  const changed = [trails.withdraw(site), known.forget(site)].includes(true);
  if (!running) known.close();
  return changed;
}
