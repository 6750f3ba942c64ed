import { spawnSync } from "node:child_process";
import fs from "node:fs";

/** These describe one graphical login together, so they are replaced together. */
export const DISPLAY_VARIABLES = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"];

/** These tell a password manager where its files are. They hold no secret, so a service's file may have them. */
export const MANAGER_PLACES = [
  "PASSWORD_STORE_DIR",
  "PASSWORD_STORE_ENABLE_EXTENSIONS",
  "PASSWORD_STORE_EXTENSIONS_DIR",
  "GNUPGHOME",
  "BITWARDENCLI_APPDATA_DIR",
  "OP_ACCOUNT",
  "OP_CONFIG_DIR",
];

/** These unlock one. They reach a service only through the vault. */
export const MANAGER_SECRETS = ["BW_SESSION", "BWS_ACCESS_TOKEN", "OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN"];

/** What systemd's user manager has now. A value that it had to quote is no display and no socket, and is left out. */
function managerEnvironment(): Map<string, string> {
  const { stdout } = spawnSync("systemctl", ["--user", "show-environment"], { encoding: "utf8", timeout: 2000 });
  return new Map(
    [...(stdout ?? "").matchAll(/^(\w+)=(?!\$')(.+)$/gm)].map(([, name = "", value = ""]) => [name, value]),
  );
}

/**
 * A systemd user service outlives logins, and each login may have another display, X authority file and SSH agent.
 * Desktops tell the user manager of theirs. This takes them over, and is called before a program that needs them starts.
 */
export function followSession(): void {
  const { env } = process;
  if (env.SYSTEMD_EXEC_PID !== String(process.pid)) return;
  const current = managerEnvironment();
  if (current.has("DISPLAY") || current.has("WAYLAND_DISPLAY"))
    for (const name of DISPLAY_VARIABLES) {
      if (current.has(name)) env[name] = current.get(name);
      else delete env[name];
    }
  // An agent that the owner chose, such as a password manager's, is kept for as long as it is there.
  if (current.has("SSH_AUTH_SOCK") && !fs.existsSync(env.SSH_AUTH_SOCK ?? ""))
    env.SSH_AUTH_SOCK = current.get("SSH_AUTH_SOCK");
}
