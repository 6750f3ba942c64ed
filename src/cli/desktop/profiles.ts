import { Root } from "../../bridge/state/root.ts";
import { describeBrowser } from "../../browser/describe.ts";
import { messageOf } from "../../errors.ts";
import { checkProfileName } from "../../protocol/profile.ts";
import { connectIfServing } from "../../vault/lock.ts";
import { desktopProfiles, type Profile } from "../../vault/profiles.ts";
import type { Invocation } from "../spec.ts";
import { list, say } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";

interface Row {
  name: string;
  root: string;
  state: "serving" | "stopped" | "damaged";
  browser?: string;
  endpoint?: string;
  problem?: string;
}

/** It opens no vault, so a keychain that is locked asks nothing. */
async function rowOf({ name, directory }: Profile): Promise<Row> {
  const root = new Root(directory);
  try {
    const { browser, port } = root.config.read();
    const bridge = await connectIfServing(root.lockFile);
    bridge?.close();
    return {
      name,
      root: directory,
      state: bridge ? "serving" : "stopped",
      browser: describeBrowser(browser).description,
      endpoint: `http://127.0.0.1:${port}/mcp`,
    };
  } catch (error) {
    return { name, root: directory, state: "damaged", problem: messageOf(error) };
  }
}

export async function listProfiles({ options }: Invocation): Promise<void> {
  const rows = await Promise.all(desktopProfiles().map(rowOf));
  list(rows, options.json, "There is none. Make one with: browser-bridge init", (row) => [
    row.name,
    row.state,
    row.browser ?? row.problem,
    row.root,
  ]);
}

/** The bridge that was alone needed no name. From now on its cards and its agents must be able to say which it is. */
export async function nameTheOthers(): Promise<void> {
  for (const { name, directory } of desktopProfiles().filter(({ isNamed }) => !isNamed)) {
    await asOwner({ bridgeRoot: directory }, (owner) => owner.rename(name)).catch((error) =>
      say(`The bridge in ${directory} could not be told its name. ${messageOf(error)}`),
    );
    say(`Your first bridge is now the profile "${name}". To call it something else:`);
    say(`  browser-bridge profiles rename personal --profile ${name}`);
  }
}

export async function rename({ args: [typed = ""], options }: Invocation): Promise<void> {
  const name = checkProfileName(typed);
  await asOwner(options, (owner) => owner.rename(name));
  say(`It is now the profile "${name}". Its entries on servers keep their names.`);
  await nameTheOthers();
}
