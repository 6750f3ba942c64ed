import { codeOf, messageOf, misuse } from "../../errors.ts";
import { MARKER } from "../../pair/remote.ts";
import { checkName, parseRecord } from "../../protocol/record.ts";
import type { Invocation } from "../spec.ts";
import { list, print, readSecret, say } from "../terminal.ts";
import { connectorOf, instanceOf } from "./open.ts";

export async function saveRemote({
  args: [dash],
  options,
}: Invocation<{ as?: string; replace?: boolean; overSsh?: boolean }>): Promise<void> {
  if (dash !== undefined && dash !== "-")
    throw misuse("A pairing record is never an argument.", "Pipe it in, and give - in its place.");
  const asked = options.as === undefined ? undefined : checkName("entry", options.as);
  const pairing = parseRecord(await readSecret(dash === "-", "Paste the pairing record", "-"));
  const instance = instanceOf(options);
  const name = asked ?? instance.nameFor(pairing);
  instance.add(name, pairing, { replace: options.replace, renew: options.overSsh });
  if (options.overSsh) print(MARKER + JSON.stringify({ socketDirectory: instance.socketDirectory, entry: name }));
  else say(`Saved "${name}". Check the link with: pikobot mcp connect ${name}`);
}

export async function remove({ args: [name = ""], options }: Invocation): Promise<void> {
  const instance = instanceOf(options);
  // An entry that cannot be read can still be removed.
  const local = await (async () => instance.find(name)?.local)().catch(() => false);
  instance.remove(name);
  if (local) await (await import("../desktop/status.ts")).stop({ options: { bridgeRoot: instance.localRoot } });
  say(`Removed "${name}".${local ? ` Its profile stays in ${instance.localRoot}.` : ""}`);
}

export async function connect({ args: [name = ""], options }: Invocation): Promise<void> {
  const instance = instanceOf(options);
  const { agent, profile, tools, paused } = await connectorOf(options, name).hello({ evenIfOff: true, start: true });
  instance.save({ ...instance.entry(name), on: true });
  say(
    `"${name}" is on. The bridge${profile ? ` of the profile "${profile}"` : ""} proved itself and knows this agent as ${agent}, with the tool sets ${tools.join(", ")}.${paused ? ` It is paused: ${paused}.` : ""}`,
  );
}

export function disconnect({ args: [name = ""], options }: Invocation): void {
  const instance = instanceOf(options);
  instance.save({ ...instance.entry(name), on: false });
  say(`"${name}" is off.`);
}

export async function status({ options }: Invocation): Promise<void> {
  const instance = instanceOf(options);
  const describe = async (name: string) => {
    try {
      const { on, local, pairing } = instance.entry(name);
      const known = {
        name,
        on,
        profile: pairing.profile,
        agent: pairing.agent,
        url: pairing.socket ? instance.socketOf(pairing.bridgeId) : pairing.url,
      };
      if (!on) return { ...known, state: "off" };
      return await connectorOf(options, name)
        .hello()
        .then(
          ({ paused, profile }) => ({ ...known, profile, state: paused ? "paused" : "connected", detail: paused }),
          (error) =>
            local && codeOf(error) === "desktop-offline"
              ? { ...known, state: "idle", detail: "It starts on first use." }
              : { ...known, state: codeOf(error), detail: messageOf(error) },
        );
    } catch (error) {
      return { name, state: codeOf(error), detail: messageOf(error) };
    }
  };
  const rows: Array<{ name: string; profile?: string; state?: string; url?: string; detail?: string }> =
    await Promise.all(instance.entryNames().map(describe));
  list(rows, options.json, "No entry is saved.", ({ name, profile, state, url, detail }) => [
    profile ? `${name} (${profile})` : name,
    state,
    detail ?? url,
  ]);
}
