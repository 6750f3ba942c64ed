import type { OwnerCommands } from "../../bridge/owner/commands.ts";
import { Root } from "../../bridge/state/root.ts";
import type { Remote } from "../../protocol/rpc.ts";
import { lockOrConnect } from "../../vault/lock.ts";
import { rootPath } from "../places.ts";
import { say } from "../terminal.ts";

/** Runs owner commands through the running bridge, or under the root's lock while it is stopped. */
export async function asOwner<T>(
  options: { bridgeRoot?: string },
  use: (owner: OwnerCommands | Remote<OwnerCommands>) => T | Promise<T>,
): Promise<T> {
  const root = new Root(rootPath(options));
  const held = await lockOrConnect<OwnerCommands>(root.lockFile);
  try {
    if ("remote" in held) return await use(held.remote);
    const [{ Store }, { OwnerCommands }] = await Promise.all([
      import("../../bridge/state/store.ts"),
      import("../../bridge/owner/commands.ts"),
    ]);
    const store = await Store.open(root);
    try {
      return await use(new OwnerCommands(store));
    } finally {
      store.close();
    }
  } finally {
    if ("remote" in held) held.close();
    else held.release();
  }
}

/** For a command that may restrict agents, which works on a full disk and then has to say so. */
export function restrictAsOwner<T>(...[options, use]: Parameters<typeof asOwner<T>>): Promise<T> {
  return asOwner(options, async (owner) => {
    const result = await use(owner);
    for (const warning of await owner.unstored()) say(warning);
    return result;
  });
}
