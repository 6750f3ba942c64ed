import { JSON_FLAG, type Spec } from "./spec.ts";

const grants = () => import("./desktop/grants.ts");
const TOKEN_FLAG = { "--token-stdin": "read the extension's token from stdin" };

/** The desktop's commands that make a bridge, run it and give it to agents. */
export const SETUP: Spec[] = [
  {
    usage: "init [mcp-entrypoint]",
    summary: "Make a private bridge root. Starts nothing",
    example: "browser-bridge init --extension",
    options: {
      "--extension": "your own Chrome, through the Pikobot extension",
      "--name <name>": "make it a profile of this name, such as work, beside any others",
      "--dir <dir>": "with --extension: the folder for it, where Chrome cannot read the root",
      "--profile <name>":
        "your own Chrome, through the Playwright extension: the profile's folder, display name or path",
      "--dedicated": "a profile of its own inside the root",
      "--cdp <url>": "a browser that something else runs",
      "--headless": "with --dedicated: no window",
      ...TOKEN_FLAG,
      "--user-data-dir <dir>": "with --profile: where the browser keeps its profiles",
      "--browser-path <file>": "the browser's program",
      "--port <n>": "the endpoint's port (default 8931; with --name, one that is free)",
      "--keychain": "keep the secrets in the OS keychain",
    },
    findsProfiles: true,
    load: async () => (await import("./desktop/init.ts")).init,
  },
  {
    usage: "profiles",
    summary: "Several Chrome profiles side by side. `init --name` makes one",
    example: "browser-bridge profiles list",
    commands: [
      {
        usage: "list",
        summary: "List this desktop's profiles",
        example: "browser-bridge profiles list",
        options: JSON_FLAG,
        findsProfiles: true,
        load: async () => (await import("./desktop/profiles.ts")).listProfiles,
      },
      {
        usage: "rename <name>",
        summary: "Give a profile this name. Its pairings and its service stay",
        example: "browser-bridge profiles rename personal --profile default",
        load: async () => (await import("./desktop/profiles.ts")).rename,
      },
    ],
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
      "--as <name>": "the entry's name on the server (default browser-remote, or browser-PROFILE)",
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
];
