import { z } from "zod";
import { BridgeError, codeOf } from "../errors.ts";
import type { LoopbackServer } from "../http.ts";
import { StateFile } from "../vault/state-file.ts";

interface PortChoice {
  chosen: number;
  endpoint: number;
  /** The file that holds the port which it had last time. */
  path: string;
}

export interface ConsolePort {
  server: LoopbackServer;
  /** The port that it had before, where another program holds that now. */
  lost?: number;
}

const portFile = (path: string) => new StateFile(path, z.strictObject({ port: z.int(), endpoint: z.int() }));

function lastPort({ endpoint, path }: PortChoice): number | undefined {
  const saved = portFile(path).find();
  return saved?.endpoint === endpoint ? saved.port : undefined;
}

/** 0 stands for any that is free. */
export const usualConsolePort = (endpoint: number): number => (endpoint < 20_000 ? endpoint + 10_000 : 0);

/** The port that the console asks for when it opens. */
export const wantedConsolePort = (choice: PortChoice): number =>
  choice.chosen || (lastPort(choice) ?? usualConsolePort(choice.endpoint));

/** Opens the console on the port that the owner chose, or else on the one that it had last time. */
export async function openConsolePort(
  open: (port: number) => Promise<LoopbackServer>,
  choice: PortChoice,
): Promise<ConsolePort> {
  const { chosen, endpoint, path } = choice;
  if (chosen)
    return {
      server: await open(chosen).catch((error) => {
        throw new BridgeError(
          "port-taken",
          `The console's port ${chosen} cannot be used (${codeOf(error)}).`,
          "Choose another: browser-bridge config set consolePort N",
        );
      }),
    };
  const last = lastPort(choice);
  const server = await open(wantedConsolePort(choice)).catch(() => open(0));
  if (last) return { server, lost: server.port === last ? undefined : last };
  try {
    portFile(path).write({ port: server.port, endpoint });
  } catch (error) {
    if (codeOf(error) !== "ENOSPC") throw error;
  }
  return { server };
}
