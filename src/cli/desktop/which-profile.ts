import { misuse } from "../../errors.ts";
import { spelledAsProfile } from "../../protocol/profile.ts";
import { oneLine } from "../../text.ts";
import { desktopProfiles, nameToType, type Profile } from "../../vault/profiles.ts";
import { reportError } from "../exit.ts";
import { rootPath } from "../places.ts";
import type { Invocation, Run } from "../spec.ts";
import { speakOf } from "../terminal.ts";

type Choice = Pick<Invocation["options"], "profile" | "bridgeRoot">;

const flagsOf = (profiles: Profile[]): string => profiles.map(({ name }) => `--profile ${name}`).join(" or ");

/** The roots that a command line can mean. */
function rootsMeant({ profile, bridgeRoot }: Choice): string[] {
  if (profile !== undefined && bridgeRoot !== undefined) throw misuse("Give --profile or --bridge-root, not both.");
  const all = bridgeRoot === undefined ? desktopProfiles() : [];
  if (profile === undefined) return all.length ? all.map(({ directory }) => directory) : [rootPath({ bridgeRoot })];
  const named = all.filter(({ name }) => name === spelledAsProfile(profile));
  if (named.length === 1) return named.map(({ directory }) => directory);
  throw named.length
    ? misuse(
        `Several roots are called "${oneLine(profile, 40)}": ${named.map(({ directory }) => directory).join(", ")}.`,
        "Give one another name: browser-bridge profiles rename NAME --bridge-root DIR",
      )
    : misuse(
        `There is no profile "${oneLine(profile, 40)}".`,
        `${all.length ? `Give ${flagsOf(all)}. ` : ""}To make one: browser-bridge init --extension --name NAME`,
      );
}

function runIn(bridgeRoot: string, run: Run, { args, options }: Invocation): unknown {
  speakOf(nameToType(bridgeRoot));
  return run({ args, options: { ...options, profile: undefined, bridgeRoot } });
}

/** A command that has to know which profile is meant. It is never guessed. */
export const inOneProfile =
  (run: Run): Run =>
  (invocation) => {
    const [root = "", ...others] = rootsMeant(invocation.options);
    if (others.length)
      throw misuse("This desktop has several profiles, so nothing was done.", `Add ${flagsOf(desktopProfiles())}.`);
    return runIn(root, run, invocation);
  };

/** A command that is right for every profile where none is named. One that fails keeps it from no other. */
export const inEveryProfile =
  (run: Run): Run =>
  async (invocation) => {
    for (const root of rootsMeant(invocation.options))
      try {
        await runIn(root, run, invocation);
      } catch (error) {
        process.exitCode = reportError(error);
      }
  };
