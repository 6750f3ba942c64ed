import { spawn } from "node:child_process";
import { BridgeError, ignore } from "../errors.ts";
import { diagnose, type RemoteRun, type RunRequest, remoteCommand } from "./remote.ts";
import { splitHost } from "./tunnel-settings.ts";

const OPTIONS = [
  "StrictHostKeyChecking=yes",
  "NoHostAuthenticationForLocalhost=no",
  // With connection sharing, a forward belongs to a process that we neither watch nor end.
  "ControlMaster=no",
  "ControlPath=none",
  // The server may be compromised, and this connection is open all day.
  "ForwardAgent=no",
  "ForwardX11=no",
  "RemoteCommand=none",
  "PermitLocalCommand=no",
  "ConnectTimeout=10",
  "ServerAliveInterval=5",
  "ServerAliveCountMax=3",
];

export function runWithOpenSsh(request: RunRequest): RemoteRun {
  const { settings, forward, interactive } = request;
  const { user, host, port } = splitHost(settings.host);
  const options = [
    ...OPTIONS,
    ...(interactive ? [] : ["BatchMode=yes"]),
    ...(forward ? [] : ["ClearAllForwardings=yes"]),
  ];
  const args = [
    ...(settings.sshConfig ? ["-F", settings.sshConfig] : []),
    ...["-T", ...options.flatMap((option) => ["-o", option])],
    ...(user ? ["-l", user] : []),
    ...(port ? ["-p", String(port)] : []),
    ...(forward
      ? ["-R", `${"port" in forward ? `127.0.0.1:${forward.port}` : forward.socket}:127.0.0.1:${forward.localPort}`]
      : []),
    ...["--", host, remoteCommand(request)],
  ];
  const child = spawn("ssh", args, { stdio: "pipe" });
  let said = "";
  child.stdin.on("error", ignore);
  child.stderr.on("data", (chunk) => (said = `${said}${chunk}`.slice(-4000)));
  const ended = new Promise<BridgeError>((resolve) => {
    child.once("error", () =>
      resolve(
        new BridgeError("ssh", "There is no ssh on PATH.", "Install OpenSSH, or pair with --ssh-client builtin."),
      ),
    );
    child.once("close", (code) => resolve(diagnose(settings.host, said, code)));
    // A ProxyCommand may keep the pipes open after ssh has gone.
    child.once("exit", (code) => setTimeout(() => resolve(diagnose(settings.host, said, code)), 200));
  });
  return { input: child.stdin, output: child.stdout, ended, pid: child.pid, end: () => child.kill("SIGKILL") };
}
