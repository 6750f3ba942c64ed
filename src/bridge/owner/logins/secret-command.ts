import { spawn } from "node:child_process";

const LONGEST_OUTPUT = 64 * 1024;

/** The message never holds what the command printed. */
export class CommandFailed extends Error {}

/** The first line that one of the owner's commands prints. It has no terminal, so nothing waits there unseen. */
export function firstLineOf(command: string, ms: number, variables?: Record<string, string>): Promise<string> {
  return new Promise((resolve, reject) => {
    const env = { ...process.env, ...variables };
    const child = spawn("/bin/sh", ["-c", command], { env, stdio: ["ignore", "pipe", "ignore"], detached: true });
    let output = "";
    const fail = (why: string) => reject(new CommandFailed(why));
    const giveUp = (why: string) => {
      fail(why);
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // Its processes have all ended by themselves.
      }
    };
    const timer = setTimeout(giveUp, ms, `did not answer within ${Math.round(ms / 1000)} s`);
    const finish = () => {
      if (child.exitCode === null && child.signalCode === null) return;
      // An agent that the command started may keep its output open.
      if (child.exitCode === 0 && !child.stdout.readableEnded && !output.includes("\n")) return;
      clearTimeout(timer);
      child.stdout.destroy();
      const [line] = output.replace(/^\ufeff/, "").split(/\r?\n/, 1);
      if (child.exitCode === 127) fail("was not found on the bridge's PATH");
      else if (child.exitCode !== 0) fail(`failed (${child.signalCode ?? `exit status ${child.exitCode}`})`);
      else if (line) resolve(line);
      else fail("printed nothing on its first line");
    };
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      output += chunk;
      if (output.length > LONGEST_OUTPUT) giveUp("printed far too much");
      else finish();
    });
    child.stdout.on("end", finish);
    child.on("exit", finish).on("error", () => fail("could not be started"));
  });
}
