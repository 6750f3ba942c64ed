import fs from "node:fs";
import net from "node:net";
import { BridgeError, codeOf, ignore } from "../errors.ts";
import type { Remote } from "../protocol/rpc.ts";
import { LATE, sleep, within } from "../waiting.ts";
import { commandChannel, serveCommands } from "./owner-socket.ts";
import { remove } from "./private-files.ts";

// A lock is a Unix socket: whoever listens on it holds the lock, and loses it by dying. A running bridge greets
// whoever connects and takes their commands. Any other holder hangs up instead.

export interface Lock {
  /** From now on, whoever connects can call these methods. */
  serve(methods: object): void;
  release(): void;
}

export interface Connected<Methods> {
  remote: Remote<Methods>;
  close(): void;
}

function listen(file: string): Promise<Lock | undefined> {
  let served: object | undefined;
  const sockets = new Set<net.Socket>();
  const server = net.createServer((socket) => {
    socket.on("error", ignore).on("close", () => sockets.delete(socket));
    if (!served) return void socket.destroy();
    sockets.add(socket);
    serveCommands(socket, served);
  });
  const release = () => {
    server.close();
    for (const socket of sockets) socket.end();
  };
  return new Promise((resolve, reject) => {
    server.once("error", (error) => (codeOf(error) === "EADDRINUSE" ? resolve(undefined) : reject(error)));
    server.listen(file, () => resolve({ serve: (methods) => (served = methods), release }));
  });
}

function probe(file: string): Promise<net.Socket | "busy" | "stale"> {
  const socket = net.connect(file);
  return new Promise((resolve) => {
    socket.once("data", () => resolve(socket)).once("close", () => resolve("busy"));
    socket.on("error", (error) => resolve(codeOf(error) === "ECONNREFUSED" ? "stale" : "busy"));
  });
}

/** Two processes may find the same dead socket. Only one at a time looks again and removes it. */
async function removeStale(file: string): Promise<void> {
  const removing = `${file}.turn`;
  try {
    fs.mkdirSync(removing);
  } catch {
    if (Date.now() - (fs.statSync(removing, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > 3000) remove(removing);
    return;
  }
  await sleep(20);
  const answer = await probe(file);
  if (answer === "stale") remove(file);
  else if (answer !== "busy") answer.destroy();
  remove(removing);
}

function connection<Methods>(socket: net.Socket): Connected<Methods> {
  return { remote: commandChannel<Methods>(socket).remote, close: () => socket.destroy() };
}

/** A connection to the bridge that holds the lock, if one does. */
export async function connectIfServing<Methods>(file: string): Promise<Connected<Methods> | undefined> {
  const answer = await probe(file);
  return typeof answer === "string" ? undefined : connection(answer);
}

/** The lock, or a connection to the bridge that holds it. */
export async function lockOrConnect<Methods>(file: string, patienceMs = 15_000): Promise<Lock | Connected<Methods>> {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(20 + Math.random() * 30)) {
    const lock = await listen(file);
    if (lock) return lock;
    const answer = await within(deadline - Date.now(), probe(file));
    if (answer === "stale") await removeStale(file);
    else if (answer !== "busy" && answer !== LATE) return connection(answer);
  }
  throw new BridgeError(
    "locked",
    `Another process holds ${file} and does not answer.`,
    "End it, or wait and try again.",
  );
}
