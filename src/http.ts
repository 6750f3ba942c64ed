import http, { type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { LRUCache } from "lru-cache";

/** Sockets that have shown no credential, beyond which the oldest is closed. It is above the calls that may run at once. */
const UNAUTHENTICATED_SOCKETS = 256;

export interface LoopbackServer {
  port: number;
  /** Spares a socket from being closed to make room. */
  trust(socket: Socket): void;
  onUpgrade(listener: (request: IncomingMessage, socket: Socket, head: Buffer) => void): void;
  close(): void;
}

/** An HTTP server on 127.0.0.1 that slow and idle connections cannot starve. */
export function listenOnLoopback(port: number, listener: RequestListener): Promise<LoopbackServer> {
  const server = http.createServer(
    { headersTimeout: 10_000, requestTimeout: 30_000, keepAliveTimeout: 30_000, connectionsCheckingInterval: 2000 },
    listener,
  );
  const unauthenticated = new LRUCache<Socket, true>({
    max: UNAUTHENTICATED_SOCKETS,
    dispose: (_, socket, reason) => reason === "evict" && socket.destroy(),
  });
  server.on("connection", (socket) =>
    unauthenticated.set(
      socket.once("close", () => unauthenticated.delete(socket)),
      true,
    ),
  );
  const close = () => server.close().closeAllConnections();
  return new Promise((resolve, reject) => {
    server.once("error", reject);
    server.listen(port, "127.0.0.1", () =>
      resolve({
        port: (server.address() as AddressInfo).port,
        trust: (socket) => unauthenticated.delete(socket),
        onUpgrade: (listener) => void server.on("upgrade", listener),
        close,
      }),
    );
  });
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value ?? {});
  response
    .writeHead(status, {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(body),
      "cache-control": "no-store",
    })
    .end(body);
}
