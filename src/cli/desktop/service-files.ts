import { createHash } from "node:crypto";
import path from "node:path";
import type { Machine } from "../../browser/locations.ts";
import { misuse } from "../../errors.ts";

export interface Service {
  file: string;
  text: string;
  start: string[][];
  stop: string[][];
  /** Succeeds while the service manager has it loaded and running. */
  check: string[];
}

const LINUX_ENVIRONMENT = [
  "PATH",
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "DBUS_SESSION_BUS_ADDRESS",
  "SSH_AUTH_SOCK",
  "XDG_CONFIG_HOME",
];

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
    check: systemctl("is-active", "--quiet", unit),
  };
}

function launchd(name: string, command: string[], { home, env }: Machine, uid: number): Service {
  const string = (value: string) =>
    `<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
  // launchd gives its own agent's socket, which is new at each login, to every job. Only another agent's is fixed here.
  const keys = ["PATH", ...(env.SSH_AUTH_SOCK?.includes("com.apple.launchd") ? [] : ["SSH_AUTH_SOCK"])];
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
</dict>
</plist>
`;
  const file = path.join(home, "Library/LaunchAgents", `${name}.plist`);
  return {
    file,
    text,
    start: [["launchctl", "bootstrap", `gui/${uid}`, file]],
    stop: [["launchctl", "bootout", `gui/${uid}/${name}`]],
    check: ["launchctl", "print", `gui/${uid}/${name}`],
  };
}

/** The service that runs `command`. Each root but the default one gets a name of its own. */
export function serviceFor(command: string[], otherRoot: string | undefined, machine: Machine, uid: number): Service {
  if (command.some((word) => /\p{Cc}/u.test(word)))
    throw misuse("A service cannot be written for a path with control characters.");
  const name = `pikobot-browser-bridge${otherRoot ? `-${createHash("sha256").update(otherRoot).digest("hex").slice(0, 8)}` : ""}`;
  return machine.platform === "darwin" ? launchd(name, command, machine, uid) : systemd(name, command, machine);
}
