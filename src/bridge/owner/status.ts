import { describeBrowser } from "../../browser/describe.ts";
import { rowOf } from "../../pair/tunnel-settings.ts";
import type { Status } from "../../protocol/owner.ts";
import { aimedAt } from "../../protocol/profile.ts";
import type { Store } from "../state/store.ts";
import { rowOf as loginRow, warningsOn } from "./logins/login-status.ts";
import type { RunningBridge } from "./running-bridge.ts";
import { sitesView } from "./site-rules.ts";

/** Says so while a restriction is in force that the disk does not hold yet. */
export function unstoredWarnings(store: Store): string[] {
  const { cause } = store.backlog;
  const fact = `${cause}, so the latest restrictions are in force but not stored. A restart would undo them.`;
  return cause ? [`${fact} They are stored as soon as there is room.`] : [];
}

/** The whole chain, as `status` and the console show it. */
export async function statusOf(store: Store, bridge?: RunningBridge): Promise<Status> {
  const tabs = (await bridge?.supervisor.tabs()) ?? [];
  const { config, pauses } = store;
  const { phone } = store.vault;
  const logins = (store.vault.logins ?? []).map((login) => loginRow(store, login));
  const problem = bridge?.phone.problem;
  const agents = store.agentRows();
  const voided = agents.filter(({ state }) => state === "void").map(({ name }) => name);
  return {
    profile: config.name,
    root: store.root.directory,
    bridgeId: config.bridgeId,
    serving: bridge !== undefined,
    pid: bridge && process.pid,
    endpoint: `http://127.0.0.1:${config.port}/mcp`,
    console: bridge?.console().url,
    browser: { ...(bridge?.supervisor.status() ?? { connected: false }), ...describeBrowser(config.browser) },
    paused: pauses.everyone !== undefined,
    pauseReason: pauses.everyone?.reason,
    agents,
    tunnels: bridge?.tunnels.rows() ?? store.tunnels.map(rowOf),
    approvals: bridge?.approvals.list() ?? [],
    tabs,
    sites: sitesView(store),
    logins,
    phone: phone && { server: phone.server, details: phone.details, problem },
    warnings: [
      ...unstoredWarnings(store),
      ...(voided.length
        ? [`config.json was edited, which voids the grants of ${voided.join(", ")}. Undo the edit, or pair again.`]
        : []),
      ...logins.flatMap(warningsOn),
      ...(problem ? [problem] : []),
      ...(bridge?.approvals.warnings ?? []),
      ...(bridge?.inbox.warnings ?? []),
      ...(bridge?.extension.warnings ?? []),
      ...(bridge?.notifier.warnings ?? []),
      ...(bridge?.console().warnings ?? []),
    ].map((warning) => aimedAt(config.name, warning)),
  };
}
