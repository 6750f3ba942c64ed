import { BridgeError, misuse } from "../../errors.ts";
import { sitesFrom } from "../../policy/pattern.ts";
import { randomSecret } from "../../protocol/identity.ts";
import type { AgentLimits } from "../../protocol/owner.ts";
import { checkName } from "../../protocol/record.ts";
import { oneLine } from "../../text.ts";
import { TOOL_SETS } from "../../tools/table.ts";
import { changeConfig } from "../state/config-change.ts";
import { type Grant, newGrant } from "../state/root.ts";
import type { Change, Store } from "../state/store.ts";
import { forgetPause } from "./pausing.ts";

export interface GrantRequest {
  name: string;
  rotate?: boolean;
  /** `null` for never. */
  expires?: string | null;
  limits: Partial<Pick<Grant, "readOnly" | "sites" | "tools">>;
}

export function knownGrant(store: Store, name: string): Grant {
  const grant = store.vault.grants.find((one) => one.name === name);
  if (grant) return grant;
  throw new BridgeError("no-agent", `There is no agent "${oneLine(name, 60)}".`, "See: browser-bridge agents list");
}

/** The grant as it would be. Nothing is stored until the other side has it. */
export function draftGrant(store: Store, { name, rotate, expires, limits }: GrantRequest): Grant {
  const fresh = newGrant(checkName("agent", name), store.config);
  const known = store.vault.grants.find((grant) => grant.name === name);
  const state = known && store.stateOf(known);
  if (state === "expired" && expires === undefined)
    throw misuse(
      `The grant of ${name} has expired.`,
      "Say for how long it is renewed, with --expires 30d or --expires never.",
    );
  // A void or expired bearer stays dead. Its limits carry over.
  const grant = {
    ...fresh,
    ...known,
    ...limits,
    ...(state !== "active" && { bearer: fresh.bearer, binding: fresh.binding, previousBearer: undefined }),
  };
  if (expires !== undefined) grant.expires = expires ?? undefined;
  if (rotate && state === "active")
    Object.assign(grant, { previousBearer: grant.previousBearer ?? grant.bearer, bearer: randomSecret() });
  return grant;
}

export function changeGrant(store: Store, name: string, edit: (grant: Grant) => Grant, change: Change): Promise<void> {
  return store.changeVault(
    ({ grants }) => ({ grants: grants.map((one) => (one.name === name ? edit(one) : one)) }),
    change,
  );
}

export async function revokeGrant(store: Store, name: string): Promise<void> {
  const agent = knownGrant(store, name).name;
  await store.changeVault(({ grants }) => ({ grants: grants.filter((grant) => grant.name !== agent) }), {
    restricts: true,
    line: { event: "revoked", by: "owner", agent },
  });
  forgetPause(store, agent);
}

function permitsMore(after: Grant, before: Grant): boolean {
  const moreSites = !after.sites.length || after.sites.some((site) => !before.sites.includes(site));
  return (
    (before.readOnly && !after.readOnly) ||
    (before.sites.length > 0 && moreSites) ||
    (before.expires !== undefined && (after.expires === undefined || after.expires > before.expires)) ||
    after.tools.some((set) => !before.tools.includes(set))
  );
}

/** Changes the limits that are named, and leaves the others as they are by then. */
export async function limitGrant(store: Store, agent: string, limits: AgentLimits): Promise<void> {
  const before = knownGrant(store, agent);
  const { readOnly, expires, tools } = limits;
  const sites = limits.sites && sitesFrom(limits.sites);
  if (expires !== undefined && store.stateOf(before) === "expired")
    throw misuse(`The grant of ${agent} has expired, and its credential with it.`, "Pair it again, with --expires.");
  if (expires && Date.parse(expires) <= Date.now())
    throw misuse("That time has passed.", "Choose a later one, or revoke the agent.");
  const edit = (grant: Grant): Grant => ({
    ...grant,
    readOnly: readOnly ?? grant.readOnly,
    sites: sites ?? grant.sites,
    expires: expires === undefined ? grant.expires : (expires ?? undefined),
    tools: TOOL_SETS.filter((set) => set === "core" || (tools?.[set] ?? grant.tools.includes(set))),
  });
  const after = edit(before);
  const detail = [
    tools && after.tools.join(","),
    readOnly !== undefined && (readOnly ? "read-only" : "not read-only"),
    sites && (sites.length ? `only ${sites.join(" ")}` : "any site"),
    expires !== undefined && (expires ? `until ${expires}` : "no expiry"),
  ];
  await changeGrant(store, agent, edit, {
    restricts: !permitsMore(after, before),
    line: { event: tools ? "tools" : "limits", by: "owner", agent, detail: detail.filter(Boolean).join(", ") },
  });
}

/** Unlike an edit by hand, this carries the valid grants over. Cut short, it is finished by running it again. */
export function movePort(store: Store, port: number): Promise<void> {
  return changeConfig(store, { ...store.config, port }, { event: "setting", by: "owner", detail: `port ${port}` });
}
