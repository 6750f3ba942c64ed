import { BridgeError, codeOf, messageOf } from "../errors.ts";
import { say } from "./terminal.ts";

/** Prints an error, and returns its exit code. */
export function reportError(error: unknown): number {
  const hint =
    error instanceof BridgeError
      ? ""
      : codeOf(error) === "ENOSPC"
        ? " Free some disk space and try again."
        : " Check that path or resource, and try again.";
  say(`${messageOf(error)}${hint}`);
  return codeOf(error) === "misuse" ? 2 : 1;
}

/** Runs a command, prints its error if it has one, and ends the process once the output has left. */
export async function runToExit(command: () => Promise<void>): Promise<never> {
  process.umask(0o077);
  process.stdout.on("error", () => process.exit(1));
  try {
    await command();
  } catch (error) {
    process.exitCode = reportError(error);
  }
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write("", flushed))),
  );
  process.exit();
}
