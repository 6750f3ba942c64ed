import { BridgeError } from "../../errors.ts";
import { sameTunnel, type TunnelSettings } from "../../pair/tunnel-settings.ts";
import { oneLine } from "../../text.ts";
import type { Grant } from "../state/root.ts";
import type { Store } from "../state/store.ts";

/** Stores a grant, and the tunnel that its agent comes through. */
export async function savePairing(store: Store, grant: Grant, tunnel?: TunnelSettings): Promise<void> {
  await store.changeVault(({ grants }) => ({ grants: [...grants.filter(({ name }) => name !== grant.name), grant] }), {
    line: { event: "pairing", by: "owner", agent: grant.name, detail: tunnel && `over SSH with ${tunnel.host}` },
  });
  if (tunnel) store.saveTunnels([...store.tunnels.filter((other) => !sameTunnel(other, tunnel)), tunnel]);
}

export function removeTunnel(store: Store, host: string): void {
  if (!store.tunnels.some((tunnel) => tunnel.host === host))
    throw new BridgeError(
      "no-tunnel",
      `No tunnel to "${oneLine(host, 60)}" is saved.`,
      "See: browser-bridge tunnel list",
    );
  store.saveTunnels(
    store.tunnels.filter((tunnel) => tunnel.host !== host),
    { restricts: true, line: { event: "tunnel", by: "owner", detail: `removed ${host}` } },
  );
}
