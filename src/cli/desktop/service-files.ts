import { createHash } from "node:crypto";
import path from "node:path";
import type { Machine } from "../../browser/locations.ts";
import { misuse } from "../../errors.ts";
import { DISPLAY_VARIABLES, MANAGER_PLACES } from "../../session-environment.ts";
import { defaultBridgeRoot } from "../../vault/places.ts";

export interface Service {
  file: string;
  text: string;
  start: string[][];
  stop: string[][];
  /** Fails once the service manager has let go of it. Until then, what it prints says whether it runs. */
  check: string[];
  running: RegExp;
  /** Where the bridge's last words are: a file, or a command that prints them. */
  log: string | string[];
  /** The paths of Node.js and of our script, from a file that an earlier installation wrote. */
  program(text: string): string[];
}

/** As they are at installation. The running bridge follows those that change at a login. */
const LINUX_ENVIRONMENT = [
  "PATH",
  ...DISPLAY_VARIABLES,
  "DBUS_SESSION_BUS_ADDRESS",
  "SSH_AUTH_SOCK",
  "XDG_CONFIG_HOME",
  "XDG_DATA_HOME",
  ...MANAGER_PLACES,
];

/** launchd keeps no log of its own, so what the bridge says goes here. */
export const serviceLog = (root: string): string => path.join(root, "service.log");

function systemd(name: string, command: string[], { home, env }: Machine): Service {
  const quoted = (word: string) => `"${word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
  const inherited = LINUX_ENVIRONMENT.flatMap((key) =>
    env[key] && !/[\n\r]/.test(env[key]) ? `Environment=${quoted(`${key}=${env[key]}`)}` : [],
  );
  const unit = `${name}.service`;
  const text = `[Unit]
Description=Pikobot browser bridge
After=graphical-session.target
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map((word) => quoted(word).replaceAll("$", "$$$$")).join(" ")}
${inherited.join("\n")}
Restart=on-failure
RestartSec=5
KillMode=mixed
UMask=0077

[Install]
WantedBy=default.target
`;
  const systemctl = (...args: string[]) => ["systemctl", "--user", ...args];
  return {
    file: path.join(env.XDG_CONFIG_HOME || path.join(home, ".config"), "systemd/user", unit),
    text,
    start: [systemctl("daemon-reload"), systemctl("enable", unit), systemctl("restart", unit)],
    stop: [systemctl("disable", "--now", unit)],
    check: systemctl("is-active", unit),
    running: /^active$/m,
    log: ["journalctl", "--user", "--unit", unit, "--lines", "20", "--output", "cat", "--no-pager"],
    program: (written) =>
      (/^ExecStart="(.*?)" "(.*?)" /m.exec(written)?.slice(1) ?? []).map((word) =>
        word.replace(/\\(.)|([%$])\2/g, "$1$2"),
      ),
  };
}

function launchd(name: string, command: string[], { home, env }: Machine, uid: number, log: string): Service {
  const string = (value: string) =>
    `<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
  // launchd gives its own agent's socket, which is new at each login, to every job. Only another agent's is fixed here.
  const keys = [
    "PATH",
    "XDG_DATA_HOME",
    ...MANAGER_PLACES,
    ...(env.SSH_AUTH_SOCK?.includes("com.apple.launchd") ? [] : ["SSH_AUTH_SOCK"]),
  ];
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key><array>${command.map(string).join("")}</array>
  <key>EnvironmentVariables</key><dict>${keys.map((key) => (env[key] ? `<key>${key}</key>${string(env[key])}` : "")).join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>LimitLoadToSessionType</key><string>Aqua</string>
  <key>ProcessType</key><string>Interactive</string>
  <key>Umask</key><integer>${0o077}</integer>
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
  const file = path.join(home, "Library/LaunchAgents", `${name}.plist`);
  return {
    file,
    text,
    // A label that was once disabled stays so, and cannot be loaded.
    start: [
      ["launchctl", "enable", `gui/${uid}/${name}`],
      ["launchctl", "bootstrap", `gui/${uid}`, file],
    ],
    stop: [["launchctl", "bootout", `gui/${uid}/${name}`]],
    check: ["launchctl", "print", `gui/${uid}/${name}`],
    // It is printed also while it is loaded but dead.
    running: /^\s*pid = \d+/m,
    log,
    program: (written) =>
      (/<array><string>(.*?)<\/string><string>(.*?)<\/string>/.exec(written)?.slice(1) ?? []).map((word) =>
        word.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"),
      ),
  };
}

/** The service that runs `command`. Each root but the default one gets a name of its own. */
export function serviceFor(command: string[], root: string, machine: Machine, uid: number): Service {
  if (command.some((word) => /\p{Cc}/u.test(word)))
    throw misuse("A service cannot be written for a path with control characters.");
  const otherRoot = root === defaultBridgeRoot() ? undefined : root;
  const name = `pikobot-browser-bridge${otherRoot ? `-${createHash("sha256").update(otherRoot).digest("hex").slice(0, 8)}` : ""}`;
  return machine.platform === "darwin"
    ? launchd(name, command, machine, uid, serviceLog(root))
    : systemd(name, command, machine);
}
