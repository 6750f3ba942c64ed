import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { freePort, must, PIKOBOT, run, start, temporary, until } from "./processes.ts";

export const keygen = (file) => must(run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]));

/** A real sshd with throwaway keys, whose shell prints a greeting and has `pikobot` only in ~/.local/bin. */
export async function startSshd({ address = "127.0.0.1", namespace, more = "" } = {}) {
  const [home, port] = [temporary(), await freePort()];
  const at = (name) => path.join(home, name);
  await Promise.all([keygen(at("host")), keygen(at("user"))]);
  fs.mkdirSync(at(".local/bin"), { recursive: true });
  fs.writeFileSync(at(".local/bin/pikobot"), `#!/bin/sh\nexec '${process.execPath}' '${PIKOBOT}' "$@"\n`, {
    mode: 0o755,
  });
  fs.writeFileSync(
    at("shell"),
    `#!/bin/sh\nprintf 'Welcome!'\nexport HOME='${home}' SHELL=/bin/sh PATH=/usr/bin:/bin\nexec sh -c "$SSH_ORIGINAL_COMMAND"\n`,
    { mode: 0o755 },
  );
  fs.writeFileSync(
    at("sshd_config"),
    `${more}\nListenAddress ${address}:${port}\nHostKey ${at("host")}\nAuthorizedKeysFile ${at("user.pub")}\nPidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME=${home}\nForceCommand ${at("shell")}\n`,
  );
  if (process.getuid() === 0) fs.mkdirSync("/run/sshd", { recursive: true });
  const command = [
    ...(namespace ? ["ip", "netns", "exec", namespace] : []),
    "/usr/sbin/sshd",
    "-D",
    "-e",
    "-f",
    at("sshd_config"),
  ];
  const sshd = start(command[0], command.slice(1));
  await until(() => sshd.stderr.includes("listening"));
  const hostKey = fs.readFileSync(at("host.pub"), "utf8").trim();
  let configs = 0;

  /** An ssh configuration in which `box` leads here, perhaps through a relay's port. It asks for lax checking in vain. */
  const config = ({ through = port, known = (name) => `${name} ${hostKey}`, key = at("user") } = {}) => {
    const file = at(`config-${++configs}`);
    fs.writeFileSync(`${file}.known`, `${known(`[${address}]:${through}`)}\n`);
    fs.writeFileSync(
      file,
      `Host box\n  HostName ${address}\n  Port ${through}\n  User ${os.userInfo().username}\n  IdentityFile ${key}\n  IdentitiesOnly yes\n  UserKnownHostsFile ${file}.known\n  StrictHostKeyChecking no\n  ControlMaster auto\n  ControlPath ${at("shared")}\n`,
    );
    return file;
  };
  return { home, port, hostKey, config, process: sshd };
}

export const pairOverSsh = (bridge, config, ...flags) =>
  bridge.tryOwner(["pair", "--ssh", "box", "--ssh-config", config, "--instance", bridge.instance, ...flags]);
export const tunnelUp = (bridge, ms = 40_000) =>
  until(async () => (await bridge.json("tunnel", "list")).find(({ state }) => state === "up"), ms);
