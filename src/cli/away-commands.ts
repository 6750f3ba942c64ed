import { JSON_FLAG, type Spec } from "./spec.ts";

const logins = () => import("./desktop/logins.ts");
const commands = () => import("./desktop/login-commands.ts");
const phone = () => import("./desktop/phone.ts");
const WHICH_ACCOUNT = { "--username <name>": "which account, where the site has several" };
const PARTS = {
  "--password-command <cmd>": "a shell command whose first line is the password",
  "--password-stdin": "read the password from stdin, and keep it in the vault",
  "--code-command <cmd>": "a shell command whose first line is the one-time code",
  "--totp-stdin": "read a base32 seed or an otpauth:// address from stdin, on the line after any password",
  "--field <key=value>": "a further field of the form, by its label; with no value, it may stay empty",
  "--field-stdin <label>": "read a further field that is secret, such as a PIN, from stdin's last line",
  "--auto": "ask for no approval",
  "--agents <names>": "only these agents may use it, separated by commas",
};

/** The desktop's commands that keep agents working while the owner is away. */
export const AWAY: Spec[] = [
  {
    usage: "logins",
    summary: "Logins that the desktop fills in for agents",
    example: "browser-bridge logins list",
    commands: [
      {
        usage: "add <site>",
        summary: "Store a login, or change what is given of the one with that site and name",
        example: "browser-bridge logins add git.example.com --username ada --password-command 'pass show git'",
        options: {
          "--username <name>": "the account's name",
          ...PARTS,
        },
        load: async () => (await logins()).add,
      },
      {
        usage: "edit <site>",
        summary: "Change a part of a login, and keep the rest",
        example: "browser-bridge logins edit git.example.com --password-stdin",
        options: {
          ...WHICH_ACCOUNT,
          ...PARTS,
          "--ask": "ask before each use",
          "--all-agents": "let every agent with the tool set login use it",
          "--no-code": "forget the seed or the command for codes",
          "--remove-field <label>": "forget a further field",
          "--forget-forms": "forget your answers about forms that were in doubt",
        },
        load: async () => (await logins()).edit,
      },
      {
        usage: "test <site>",
        summary: "Run a login's commands as the bridge would, and show no secret",
        example: "browser-bridge logins test git.example.com",
        options: WHICH_ACCOUNT,
        load: async () => (await commands()).test,
      },
      {
        usage: "env [names...]",
        summary: "Keep variables of this shell in the vault for the logins' commands, or list those kept",
        example: "browser-bridge logins env BW_SESSION",
        options: { "--forget": "forget these variables" },
        load: async () => (await commands()).env,
      },
      {
        usage: "list",
        summary: "List the logins, without their secrets",
        example: "browser-bridge logins list",
        options: JSON_FLAG,
        load: async () => (await logins()).list,
      },
      {
        usage: "retry <site>",
        summary: "Let a login that the site refused be tried again",
        example: "browser-bridge logins retry git.example.com",
        options: WHICH_ACCOUNT,
        load: async () => (await logins()).retry,
      },
      {
        usage: "remove <site>",
        summary: "Forget a login",
        example: "browser-bridge logins remove git.example.com",
        options: WHICH_ACCOUNT,
        load: async () => (await logins()).remove,
      },
    ],
  },
  {
    usage: "phone",
    summary: "Get questions on your phone, through an ntfy server",
    example: "browser-bridge phone add https://ntfy.sh",
    commands: [
      {
        usage: "add <url>",
        summary: "Push to this topic, or to a new random one on this server",
        example: "browser-bridge phone add https://ntfy.sh",
        options: {
          "--details": "also push addresses, fields and reasons",
          "--token-stdin": "read the server's access token from stdin",
        },
        load: async () => (await phone()).add,
      },
      {
        usage: "test",
        summary: "Push a test message",
        example: "browser-bridge phone test",
        load: async () => (await phone()).test,
      },
      {
        usage: "remove",
        summary: "Stop pushing",
        example: "browser-bridge phone remove",
        load: async () => (await phone()).remove,
      },
    ],
  },
];
