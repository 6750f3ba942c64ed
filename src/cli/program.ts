import { Command, CommanderError, Option } from "commander";
import { PRODUCT } from "../product.ts";
import { AWAY } from "./away-commands.ts";
import { runToExit } from "./exit.ts";
import { RULES } from "./rule-commands.ts";
import { SERVER } from "./server-commands.ts";
import { SETUP } from "./setup-commands.ts";
import type { Spec } from "./spec.ts";
import { UPKEEP } from "./upkeep-commands.ts";

const ROOT_FLAG = { "--bridge-root <dir>": "the bridge's directory (default ~/.local/share/pikobot-browser-bridge)" };
const PROFILE_FLAG = { "--profile <name>": "which profile, where this desktop has several" };
const INSTANCE_FLAG = { "--instance <dir>": "the server's directory (default ~/.local/share/pikobot)" };

/** Gives each of these commands, and those under them, more options. One of its own by that name keeps its meaning. */
const withFlag = (specs: Spec[], flag: Record<string, string>): Spec[] =>
  specs.map((spec) => ({
    ...spec,
    options: { ...spec.options, ...flag, ...spec.options },
    commands: spec.commands && withFlag(spec.commands, flag),
  }));

/** Has each of these commands run in the root of the profile that is meant. */
const inProfile = (specs: Spec[]): Spec[] =>
  specs.map(({ load, commands, ...spec }) => ({
    ...spec,
    commands: commands && inProfile(commands),
    load:
      load && !spec.findsProfiles
        ? async () => (await import("./desktop/which-profile.ts")).inOneProfile(await load())
        : load,
  }));

const MCP: Spec = {
  usage: "mcp",
  summary: "On the server: connect agents to a bridge",
  example: "pikobot mcp status",
  options: INSTANCE_FLAG,
  commands: withFlag(SERVER, INSTANCE_FLAG),
};
const BRIDGE: Spec = {
  usage: "browser-bridge",
  summary: "On the desktop: lend your browser to agents, on your terms",
  example: "browser-bridge init",
  options: { ...PROFILE_FLAG, ...ROOT_FLAG },
  commands: withFlag(inProfile([...SETUP, ...RULES, ...AWAY, ...UPKEEP]), { ...PROFILE_FLAG, ...ROOT_FLAG }),
};

export const PROGRAMS = {
  pikobot: {
    usage: "pikobot",
    summary: PRODUCT.description,
    example: "pikobot browser-bridge init",
    options: INSTANCE_FLAG,
    commands: [BRIDGE, MCP],
  },
  "browser-bridge": {
    ...BRIDGE,
    options: { ...BRIDGE.options, ...INSTANCE_FLAG },
    commands: [...(BRIDGE.commands ?? []), MCP],
  },
} satisfies Record<string, Spec>;

function declare(command: Command, { summary, example, options = {}, load, commands = [] }: Spec): Command {
  command
    .description(summary)
    .addHelpText("after", `\nExample:\n  ${example}`)
    .exitOverride()
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see what it takes.");
  for (const [flags, description] of Object.entries(options)) {
    const option = new Option(flags, description).hideHelp(!description);
    command.addOption(
      /<(pattern|key=value|row)>$/.test(flags)
        ? option.argParser((value, earlier: string[] = []) => [...earlier, value])
        : option,
    );
  }
  for (const spec of commands) declare(command.command(spec.usage, { hidden: spec.hidden }), spec);
  if (load)
    command.action(async () => void (await (await load())({ args: command.args, options: command.optsWithGlobals() })));
  return command;
}

export function main(name: keyof typeof PROGRAMS): Promise<never> {
  return runToExit(async () => {
    try {
      await declare(new Command(name).version(PRODUCT.version), PROGRAMS[name]).parseAsync();
    } catch (error) {
      if (!(error instanceof CommanderError)) throw error;
      process.exitCode = error.exitCode && 2;
    }
  });
}
