import { JSON_FLAG, type Spec } from "./spec.ts";

const entries = () => import("./server/entries.ts");
const calls = () => import("./server/calls.ts");
/** Built apart from the rest, which is in many chunks. */
const oneFileCall = (): typeof import("./server/call-entry.ts") =>
  process.getBuiltinModule("node:module").createRequire(import.meta.url)("./call.cjs");
const files = () => import("./server/files.ts");
const routines = () => import("./server/routines.ts");

export const SERVER: Spec[] = [
  {
    usage: "browser-remote [-]",
    summary: "Save a pairing record, from stdin with - or else from a masked prompt",
    example: "browser-bridge pair http://127.0.0.1:8931/mcp | pikobot mcp browser-remote -",
    options: {
      "--as <name>": "the entry's name (default browser-remote, or browser-PROFILE)",
      "--replace": "replace an entry of that name",
      "--over-ssh": "",
    },
    load: async () => (await entries()).saveRemote,
  },
  {
    usage: "browser [mcp-entrypoint]",
    summary: "Save a dedicated-profile browser on this machine, started on first use",
    example: "pikobot mcp browser --headless",
    options: { "--headless": "no window", "--browser-path <file>": "the browser's program" },
    load: async () => (await import("./server/local.ts")).saveLocal,
  },
  {
    usage: "remove <name>",
    summary: "Remove an entry. Its imports stay",
    example: "pikobot mcp remove browser-remote",
    load: async () => (await entries()).remove,
  },
  {
    usage: "stdio <name>",
    summary: "Be the MCP server that an agent launches",
    example: "pikobot mcp stdio browser-remote",
    load: async () => (await import("./server/stdio.ts")).stdio,
  },
  {
    usage: "config <client> <name>",
    summary: "Print the set-up for antigravity, claude, codex, cursor, gemini, openclaw or vscode",
    example: "pikobot mcp config claude browser-remote",
    load: async () => (await import("./server/client-config.ts")).printConfig,
  },
  {
    usage: "call <name> <tool> [json]",
    summary: "Make one tool call. With - as json, the arguments come from stdin",
    example: `pikobot mcp call browser-remote browser_navigate '{"url":"example.com"}'`,
    options: { "--json": "print the whole result as JSON" },
    load: async () => oneFileCall().run,
  },
  {
    usage: "run <name> <file>",
    summary: "Run a routine, and import its files. With - as file, it comes from stdin",
    example: "pikobot mcp run browser-remote invoices.js --set MONTH=2031-01 --to ~/invoices",
    options: {
      "--set <key=value>": "what values.KEY stands for; KEY alone takes it from the environment (repeatable)",
      "--to <dir>": "also put a copy of each file there, under the site's name for it",
      "--each <csv>": "run it for each row that no earlier run has done, with the columns as values",
      "--redo <row>": "run this row although it was begun before (repeatable)",
      "--skip <row>": "count this row as done (repeatable)",
      "--again": "forget which rows were done",
      ...JSON_FLAG,
    },
    load: async () => (await routines()).run,
  },
  {
    usage: "record <name>",
    summary: "Print the agent's recent steps as a program, with names for refs and no secrets",
    example: "pikobot mcp record browser-remote --since 10m --set MONTH=2031-01 > invoices.js",
    options: {
      "--since <time>": "how far back, such as 10m (default 1h)",
      "--last <n>": "only the newest n steps",
      "--set <key=value>": "write values.KEY wherever this whole value stands (repeatable)",
    },
    load: async () => (await import("./server/record.ts")).record,
  },
  {
    usage: "connect <name>",
    summary: "Prove the link and turn the entry on",
    example: "pikobot mcp connect browser-remote",
    load: async () => (await entries()).connect,
  },
  {
    usage: "disconnect <name>",
    summary: "Turn the entry off. Chrome and the tunnel are left alone",
    example: "pikobot mcp disconnect browser-remote",
    load: async () => (await entries()).disconnect,
  },
  {
    usage: "catalog <name>",
    summary: "List the entry's tools",
    example: "pikobot mcp catalog browser-remote",
    options: JSON_FLAG,
    load: async () => (await calls()).listTools,
  },
  {
    usage: "status",
    summary: "Show each entry and whether its desktop answers",
    example: "pikobot mcp status",
    options: JSON_FLAG,
    load: async () => (await entries()).status,
  },
  {
    usage: "pause <name>",
    summary: "Pause the agent and tell the owner",
    example: 'pikobot mcp pause browser-remote --reason "Please sign in"',
    options: { "--reason <text>": "what the owner is told" },
    load: async () => (await calls()).pause,
  },
  {
    usage: "resume <name>",
    summary: "Lift a pause that came from this server. Needs a terminal",
    example: "pikobot mcp resume browser-remote",
    options: { "--note <text>": "a note for the agent" },
    load: async () => (await calls()).resume,
  },
  {
    usage: "artifact <name>",
    summary: "Read part of a result's text file or document: JSON in, JSON out",
    example: `echo '{"sourceId":"operation:…","file":"download-….csv"}' | pikobot mcp artifact browser-remote`,
    load: async () => (await files()).artifact,
  },
  {
    usage: "import <name>",
    summary: "Copy a result's files to this machine: JSON in, JSON out, and a list for several",
    example: `echo '{"sourceId":"operation:…"}' | pikobot mcp import browser-remote --to ~/reports`,
    options: { "--to <dir>": "also put a copy there, under the site's name for it" },
    load: async () => (await files()).importFile,
  },
  {
    usage: "receipts [name]",
    summary: "List recent calls and how each ended",
    example: "pikobot mcp receipts",
    options: { "--limit <n>": "how many of the newest (default 100)", ...JSON_FLAG },
    load: async () => (await files()).listReceipts,
  },
  {
    usage: "imports",
    summary: "List imported files with their sources",
    example: "pikobot mcp imports",
    options: JSON_FLAG,
    load: async () => (await files()).listImports,
  },
  {
    usage: "forget <source-id>",
    summary: "Erase a call's imports and its receipt's content, for good",
    example: "pikobot mcp forget operation:…",
    load: async () => (await files()).forget,
  },
  {
    usage: "upload-folders",
    summary: "Folders from which agents may upload",
    example: "pikobot mcp upload-folders add ~/outbox",
    commands: [
      {
        usage: "list",
        summary: "List them",
        example: "pikobot mcp upload-folders list",
        options: JSON_FLAG,
        load: async () => (await files()).listFolders,
      },
      {
        usage: "add <dir>",
        summary: "Open a folder for uploads",
        example: "pikobot mcp upload-folders add ~/outbox",
        load: async () => (await files()).changeFolders(true),
      },
      {
        usage: "remove <dir>",
        summary: "Close it again",
        example: "pikobot mcp upload-folders remove ~/outbox",
        load: async () => (await files()).changeFolders(false),
      },
    ],
  },
  {
    usage: "link-end",
    summary: "The far end of a saved tunnel",
    example: "pikobot mcp link-end --bridge=ID --port=8931",
    options: {
      "--bridge <id>": "the bridge",
      "--port <n>": "the forwarded port",
      "--socket <path>": "the forwarded socket",
    },
    hidden: true,
    load: async () => (await import("./server/tunnel-end.ts")).tunnelEnd,
  },
];
