import { JSON_FLAG, type Spec } from "./spec.ts";

const config = () => import("./desktop/config.ts");
const service = () => import("./desktop/service.ts");

/** The desktop's commands that show what has happened, and keep a bridge in order. */
export const UPKEEP: Spec[] = [
  {
    usage: "report",
    summary: "Show what the agents did since you last looked, on one screen",
    example: "browser-bridge report --since 12h",
    options: {
      "--since <time>": "a time, or a duration before now",
      "--steps": "give every line, and under it each change or file that it counts",
      ...JSON_FLAG,
    },
    load: async () => (await import("./desktop/report.ts")).report,
  },
  {
    usage: "files",
    summary: "The files that agents have downloaded or made",
    example: "browser-bridge files save --to ~/Downloads/agents",
    commands: [
      {
        usage: "list",
        summary: "List the cached files with their sites",
        example: "browser-bridge files list",
        options: JSON_FLAG,
        load: async () => (await import("./desktop/files.ts")).listFiles,
      },
      {
        usage: "save",
        summary: "Copy all of them into a folder, under the names that the sites gave them",
        example: "browser-bridge files save --to ~/Downloads/agents",
        options: { "--to <dir>": "the folder. No file in it is replaced", ...JSON_FLAG },
        load: async () => (await import("./desktop/files.ts")).save,
      },
    ],
  },
  {
    usage: "audit",
    summary: "Show or check the record of what happened",
    example: "browser-bridge audit --agent default --since 2h",
    options: {
      "--verify": "check that no line was edited or removed",
      "--agent <agent>": "only this agent",
      "--site <site>": "only this site",
      "--words <text>": "only entries with these words",
      "--since <time>": "a time, or a duration before now",
      "--until <time>": "a time, or a duration before now",
      "--limit <n>": "how many of the newest entries (default 1000)",
      "-f, --follow": "keep printing new entries",
      ...JSON_FLAG,
    },
    load: async () => (await import("./desktop/audit.ts")).audit,
  },
  {
    usage: "status",
    summary: "Show the whole chain at a glance",
    example: "browser-bridge status",
    options: JSON_FLAG,
    findsProfiles: true,
    load: async () => (await import("./desktop/status.ts")).status,
  },
  {
    usage: "doctor",
    summary: "Test the chain in order and name the first broken link",
    example: "browser-bridge doctor",
    options: { ...JSON_FLAG, "--report": "describe this computer too, for a bug report" },
    load: async () => (await import("./desktop/doctor.ts")).doctor,
  },
  {
    usage: "config",
    summary: "Settings",
    example: "browser-bridge config set maxFileBytes 500MB",
    commands: [
      {
        usage: "get [name]",
        summary: "Show one setting, or all",
        example: "browser-bridge config get viewTokens",
        options: JSON_FLAG,
        load: async () => (await config()).get,
      },
      {
        usage: "set <name> <value>",
        summary: "Change a setting",
        example: "browser-bridge config set maxFileBytes 500MB",
        load: async () => (await config()).set,
      },
      {
        usage: "unset <name>",
        summary: "Bring back a setting's default",
        example: "browser-bridge config unset maxFileBytes",
        load: async () => (await config()).set,
      },
    ],
  },
  {
    usage: "console",
    summary: "Open the page for watching, taking over and approving",
    example: "browser-bridge console --print",
    options: {
      "--print": "print the one-time link instead of opening it",
      "--watch-only": "a link that can only look",
      "--api-token": 'print {"url","token"} for the HTTP API',
    },
    load: async () => (await import("./desktop/console.ts")).openConsole,
  },
  {
    usage: "service",
    summary: "Run the bridge as a launchd or systemd user service",
    example: "browser-bridge service install",
    commands: [
      {
        usage: "install",
        summary: "Write the service and start it",
        example: "browser-bridge service install",
        load: async () => (await service()).install,
      },
      {
        usage: "uninstall",
        summary: "Stop the service and remove it",
        example: "browser-bridge service uninstall",
        load: async () => (await service()).uninstall,
      },
      {
        usage: "status",
        summary: "Say whether it is installed and running",
        example: "browser-bridge service status",
        options: JSON_FLAG,
        load: async () => (await service()).status,
      },
    ],
  },
  {
    usage: "demo",
    summary: "What `npm start` runs",
    example: "browser-bridge demo",
    hidden: true,
    findsProfiles: true,
    load: async () => (await import("./desktop/serve.ts")).demo,
  },
];
