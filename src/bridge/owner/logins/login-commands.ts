import { misuse } from "../../../errors.ts";
import type { CommandTrial, Login } from "../../../protocol/logins.ts";
import { followSession } from "../../../session-environment.ts";
import { oneLine } from "../../../text.ts";
import type { Store } from "../../state/store.ts";
import { CommandFailed, firstLineOf } from "./secret-command.ts";

const TRIAL_MS = 30_000;
const LONGEST_VALUE = 16_384;

/** Runs the command for a password or a code, with the variables that the owner has kept for such commands. */
export async function secretFrom(
  store: Store,
  part: CommandTrial["part"],
  command: string,
  ms: number,
): Promise<string> {
  // A manager may ask for its passphrase in a window.
  followSession();
  const line = await firstLineOf(command, ms, store.vault.loginVariables);
  if (part === "password") return line;
  const code = line.replace(/\s/g, "");
  // A command that names the wrong entry prints a password or a seed.
  if (!/^(?:[\d-]{4,12}|[\dA-Z]{4,10}|[cbdefghijklnrtuv]{32,48})$/.test(code))
    throw new CommandFailed("printed something that is no one-time code");
  return code;
}

export async function tryCommands(store: Store, { passwordCommand, codeCommand }: Login): Promise<CommandTrial[]> {
  const trials: CommandTrial[] = [];
  for (const [part, command] of [
    ["password", passwordCommand],
    ["code", codeCommand],
  ] as const) {
    if (!command) continue;
    const failure = await secretFrom(store, part, command, TRIAL_MS).then(
      () => undefined,
      (error) => (error instanceof CommandFailed ? error.message : Promise.reject(error)),
    );
    trials.push({ part, failure });
  }
  return trials;
}

/** Keeps each variable that has a value and forgets each that has `null`. Returns the names of all that are kept. */
export async function keepVariables(store: Store, variables: Record<string, string | null>): Promise<string[]> {
  const entries = Object.entries(variables);
  for (const [name, value] of entries) {
    if (value === null && !Object.hasOwn(store.vault.loginVariables ?? {}, name))
      throw misuse(`No variable ${oneLine(name, 80)} is kept.`, "See: browser-bridge logins env");
    if (value && value.length > LONGEST_VALUE) throw misuse(`${name} is longer than ${LONGEST_VALUE} characters.`);
  }
  const detail = entries.map(([name, value]) => `${name} ${value === null ? "forgotten" : "kept"}`).join(", ");
  const edited = (before?: Record<string, string>) =>
    Object.fromEntries(Object.entries({ ...before, ...variables }).filter(([, value]) => value !== null)) as Record<
      string,
      string
    >;
  if (entries.length)
    await store.changeVault(({ loginVariables }) => ({ loginVariables: edited(loginVariables) }), {
      restricts: entries.every(([, value]) => value === null),
      line: { event: "login", by: "owner", detail },
    });
  return Object.keys(store.vault.loginVariables ?? {});
}
