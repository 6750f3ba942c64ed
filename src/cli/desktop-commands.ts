import { AWAY } from "./away-commands.ts";
import { JSON_FLAG, type Spec } from "./spec.ts";

const grants = () => import("./desktop/grants.ts");
const rules = () => import("./desktop/rules.ts");
const approvals = () => import("./desktop/approvals.ts");
const config = () => import("./desktop/config.ts");
const service = () => import("./desktop/service.ts");
const TOKEN_FLAG = { "--token-stdin": "read the extension's token from stdin" };

const siteRule = (
  rule: "allow" | "read-only" | "confirm" | "deny" | "forget",
  summary: string,
  site: string,
): Spec => ({
  usage: `${rule} <pattern>`,
  summary,
  example: `browser-bridge sites ${rule} ${site}`,
  load: async () => (await rules()).setRule(rule),
});

export const DESKTOP: Spec[] = [
  {
    usage: "init [mcp-entrypoint]",
    summary: "Make a private bridge root. Starts nothing",
    example: "browser-bridge init --extension",
    options: {
      "--extension": "your own Chrome, through the Pikobot extension",
      "--dir <dir>": "with --extension: the folder for it, where Chrome cannot read the root",
      "--profile <name>":
        "your own Chrome, through the Playwright extension: the profile's folder, display name or path",
      "--dedicated": "a profile of its own inside the root",
      "--cdp <url>": "a browser that something else runs",
      "--headless": "with --dedicated: no window",
      ...TOKEN_FLAG,
      "--user-data-dir <dir>": "with --profile: where the browser keeps its profiles",
      "--browser-path <file>": "the browser's program",
      "--port <n>": "the endpoint's port (default 8931)",
      "--keychain": "keep the secrets in the OS keychain",
    },
    load: async () => (await import("./desktop/init.ts")).init,
  },
  {
    usage: "serve",
    summary: "Run the bridge and its saved tunnels in the foreground",
    example: "browser-bridge serve",
    options: { "--until-idle": "" },
    load: async () => (await import("./desktop/serve.ts")).serve,
  },
  {
    usage: "stop",
    summary: "Stop the running bridge",
    example: "browser-bridge stop",
    load: async () => (await import("./desktop/status.ts")).stop,
  },
  {
    usage: "pair [url]",
    summary: "Give an agent a credential, over SSH or through a pipe",
    example: "browser-bridge pair --ssh me@server",
    options: {
      "--ssh <host>": "pair over SSH and save the tunnel",
      "--name <agent>": "the agent's name (default: default)",
      "--expires <duration>": "such as 12h, 30d or never (default never)",
      "--read-only": "the agent may only read, on every site",
      "--no-read-only": "lift that limit",
      "--site <pattern>": "a site that the agent is kept to; repeatable; `any` lifts the limit",
      "--tools <sets>": "tool sets beside core: upload, vision, debug, script, login",
      "--rotate": "replace the bearer",
      "--ssh-config <file>": "an ssh configuration file",
      "--ssh-client <client>": "system or builtin",
      "--remote-command <cmd>": "how to run pikobot on the server",
      "--instance <dir>": "the instance on the server",
      "--remote-port <n>": "end the tunnel at a loopback port instead of a socket",
      "--as <name>": "the entry's name on the server (default browser-remote)",
      "--replace": "replace that entry even if it leads to another bridge or agent",
    },
    load: async () => (await import("./desktop/pair.ts")).pair,
  },
  {
    usage: "extension",
    summary: "The Pikobot extension",
    example: "browser-bridge extension path",
    commands: [
      {
        usage: "install",
        summary: "Write the extension's folder and switch the root to it, keeping the grants",
        example: "browser-bridge extension install",
        options: { "--dir <dir>": "a folder of your choice, where Chrome cannot read the root" },
        load: async () => (await import("./desktop/extension.ts")).install,
      },
      {
        usage: "path",
        summary: "Print the folder to load unpacked",
        example: "browser-bridge extension path",
        load: async () => (await import("./desktop/extension.ts")).path,
      },
    ],
  },
  {
    usage: "token",
    summary: "The Playwright extension's token",
    example: "browser-bridge token set",
    commands: [
      {
        usage: "set",
        summary: "Replace the token and keep the grants",
        example: "browser-bridge token set",
        options: TOKEN_FLAG,
        load: async () => (await grants()).setToken,
      },
    ],
  },
  {
    usage: "agents",
    summary: "Paired agents",
    example: "browser-bridge agents list",
    commands: [
      {
        usage: "list",
        summary: "List grants with their last use",
        example: "browser-bridge agents list",
        options: JSON_FLAG,
        load: async () => (await grants()).listAgents,
      },
      {
        usage: "revoke <agent>",
        summary: "End a grant at once",
        example: "browser-bridge agents revoke default",
        load: async () => (await grants()).revoke,
      },
      {
        usage: "tools <agent> <sets>",
        summary: "Set an agent's tool sets",
        example: "browser-bridge agents tools default upload,vision",
        load: async () => (await grants()).setTools,
      },
    ],
  },
  {
    usage: "tunnel",
    summary: "Saved tunnels",
    example: "browser-bridge tunnel list",
    commands: [
      {
        usage: "list",
        summary: "List tunnels and their state",
        example: "browser-bridge tunnel list",
        options: JSON_FLAG,
        load: async () => (await grants()).listTunnels,
      },
      {
        usage: "remove <host>",
        summary: "Take a tunnel down and forget it",
        example: "browser-bridge tunnel remove me@server",
        load: async () => (await grants()).removeTunnel,
      },
    ],
  },
  {
    usage: "pause",
    summary: "Stop every agent from acting or looking",
    example: "browser-bridge pause",
    load: async () => (await rules()).pause,
  },
  {
    usage: "resume",
    summary: "Lift every pause",
    example: 'browser-bridge resume --note "Signed in"',
    options: { "--note <text>": "a note for the agent", "--agent <agent>": "only this agent" },
    load: async () => (await rules()).resume,
  },
  {
    usage: "sites",
    summary: "Site rules",
    example: "browser-bridge sites deny bank.example",
    commands: [
      {
        usage: "list",
        summary: "List the rules, the sites that are allowed until restart, and remembered answers",
        example: "browser-bridge sites list",
        options: JSON_FLAG,
        load: async () => (await rules()).listSites,
      },
      siteRule("allow", "Let agents use a site", "192.168.1.0/24"),
      siteRule("read-only", "Let agents only read a site", "mail.example.com"),
      siteRule("confirm", "Hold a site's writes for your approval", "shop.example"),
      siteRule("deny", "Keep every request from a site", "bank.example"),
      siteRule("forget", "Remove a rule, or withdraw what you have approved for a site", "shop.example"),
      {
        usage: "default <rule>",
        summary: "Set allow, ask or deny for public sites without a rule",
        example: "browser-bridge sites default ask",
        load: async () => (await rules()).setDefault,
      },
    ],
  },
  {
    usage: "approvals",
    summary: "Open questions",
    example: "browser-bridge approvals list",
    commands: [
      {
        usage: "list",
        summary: "List what is waiting for you",
        example: "browser-bridge approvals list",
        options: JSON_FLAG,
        load: async () => (await approvals()).list,
      },
      {
        usage: "show <id>",
        summary: "Show one question with every field that would be sent",
        example: "browser-bridge approvals show 3fa85f64",
        options: JSON_FLAG,
        load: async () => (await approvals()).show,
      },
      {
        usage: "approve <id>",
        summary: "Say yes",
        example: "browser-bridge approvals approve 3fa85f64 --always",
        options: {
          "--always": "also for later ones like it; for a site, make it a rule",
          "--read": "mark a persisted GraphQL query as one that only reads, for good",
          "--code-stdin": "read the code that a sign-in asks for from stdin",
        },
        load: async () => (await approvals()).answer(true),
      },
      {
        usage: "deny <id>",
        summary: "Say no",
        example: "browser-bridge approvals deny 3fa85f64",
        options: { "--always": "also drop later ones like it; for a site, make it a rule" },
        load: async () => (await approvals()).answer(false),
      },
      {
        usage: "forget <id>",
        summary: "Forget an answer that was given with --always; `sites list` shows them",
        example: "browser-bridge approvals forget 9c1e04b7",
        load: async () => (await approvals()).forget,
      },
    ],
  },
  ...AWAY,
  {
    usage: "report",
    summary: "Show what the agents did since you last looked, on one screen",
    example: "browser-bridge report --since 12h",
    options: {
      "--since <time>": "a time, or a duration before now",
      "--steps": "leave nothing out, and list each step under its line",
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
    load: async () => (await import("./desktop/serve.ts")).demo,
  },
];
