import { ignore } from "../../errors.ts";
import { ownPause } from "../../policy/pause.ts";
import { maskKnown } from "../../redact/mask.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import type { ExtensionServer } from "../extension/server.ts";
import type { Store } from "../state/store.ts";
import type { Notifier } from "./notifier.ts";
import { pauseAgent } from "./pausing.ts";

export interface HandoffParts {
  store: Store;
  supervisor: DriverSupervisor;
  notifier: Notifier;
}

/** Pauses an agent and calls the owner to its tab. Without `needsTab`, a person has only stopped it. */
export async function handOff(parts: HandoffParts, agent: string, reason: string, needsTab = true): Promise<void> {
  const { store, supervisor, notifier } = parts;
  if (!pauseAgent(store, agent, "server", maskKnown(reason, store.secrets()), needsTab)) return;
  await supervisor.configured;
  const tab = (await supervisor.tabs()).find((one) => one.agent === agent && one.current);
  notifier.send({
    event: "handoff",
    agent,
    reason: ownPause(store.pauses, agent)?.reason ?? "",
    site: tab && URL.canParse(tab.url) ? new URL(tab.url).host : undefined,
    tab: tab && (tab.title || tab.url),
  });
  supervisor.tell((driver) => driver.bringToFront(agent));
}

/** A handoff outlasts the bridge, and only a driver can tell that the owner has their hands on its tab. */
export function rejoinHandoffs(store: Store, supervisor: DriverSupervisor, extension: ExtensionServer): void {
  // A failure to connect is in the status.
  if (!extension.problem && Object.values(store.pauses.agents).some(({ handoff }) => handoff))
    supervisor.start().catch(ignore);
}

/** Gives the console the pages of the agents that wait for the owner, where no driver has them. */
export async function reopenPaused(store: Store, supervisor: DriverSupervisor): Promise<void> {
  const pages = Object.keys(store.pauses.agents).flatMap((agent) => {
    const url = store.lastPage(agent);
    return url ? [{ agent, url }] : [];
  });
  if (!pages.length) return;
  await supervisor.start().catch(ignore);
  for (const { agent, url } of pages) await supervisor.tell((driver) => driver.reopen(agent, url));
}
