import { BridgeError, misuse } from "../../errors.ts";
import { MANAGER_PLACES, MANAGER_SECRETS } from "../../session-environment.ts";
import { oneLine } from "../../text.ts";
import type { Invocation } from "../spec.ts";
import { print, say } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";

export async function test({ args: [site = ""], options }: Invocation<{ username?: string }>): Promise<void> {
  const here = [...MANAGER_PLACES, ...MANAGER_SECRETS].filter((name) => process.env[name]);
  const { trials, row, serving, kept } = await asOwner(options, async (owner) => {
    const { serving } = await owner.status();
    // They then run in this process, which must not lend them what a service would lack.
    if (!serving) for (const name of MANAGER_SECRETS) delete process.env[name];
    return { ...(await owner.tryLogin(site, options.username)), serving, kept: await owner.keepLoginVariables({}) };
  });
  for (const { part, failure } of trials) print(`The command for the ${part} ${failure ?? "works"}.`);
  if (!trials.length) print("This login has no command: its secrets are in the vault.");
  else if (!serving) say("The bridge is not running, so they ran with this shell's PATH. Try again once it runs.");
  for (const problem of row.problems) say(problem);
  if (!trials.some(({ failure }) => failure)) return;
  const stale = here.filter((name) => MANAGER_SECRETS.includes(name) || !kept.includes(name));
  throw new BridgeError(
    "sign-in-failed",
    "The bridge could not use this login.",
    stale.length
      ? `If the command works in this shell, give the bridge its variables: browser-bridge logins env ${stale.join(" ")}`
      : "Unlock the password manager, and give its program's full path. The command has no terminal to ask at.",
  );
}

export async function env({ args: names, options }: Invocation<{ forget?: boolean }>): Promise<void> {
  if (options.forget && !names.length) throw misuse("Name the variables to forget.");
  const valueFor = (name: string) => {
    if (!/^[A-Za-z]\w*$/.test(name))
      throw misuse("Give only a variable's name. Its value is taken from this shell, so that no history keeps it.");
    const value = options.forget ? null : process.env[name];
    if (value === null || (typeof value === "string" && value)) return value;
    throw misuse(`${oneLine(name, 30)} is not set in this shell.`, "Export it first.");
  };
  const variables = Object.fromEntries(names.map((name) => [name, valueFor(name)]));
  const kept = await asOwner(options, (owner) => owner.keepLoginVariables(variables));
  if (names.length)
    say(
      options.forget
        ? `Forgot ${names.join(", ")}.`
        : `The logins' commands now get ${names.join(", ")} from the vault.`,
    );
  else if (kept.length) print(kept.join("\n"));
  else say("No variable is kept.");
}
