import http, { type IncomingMessage } from "node:http";
import net from "node:net";
import pLimit from "p-limit";
import { receivedCode } from "../error-codes.ts";
import { BridgeError, codeOf, ignore } from "../errors.ts";
import { readBody } from "../http-body.ts";
import {
  CHALLENGE_HEADER,
  CONNECTOR_HEADER,
  type ConnectorRequest,
  LEASE_HEADER,
  PROOF_HEADER,
  refusalSchema,
} from "../protocol/connector.ts";
import { isProof, randomSecret } from "../protocol/identity.ts";
import { oneLine } from "../text.ts";

/** Where a bridge should be listening. */
export type Place = { path: string } | { host: string; port: number };

export const ANSWER_MS = 4000;
/** Well short of the bridge's keep-alive, so that a request never meets a socket that is being closed. */
const IDLE_MS = 10_000;
/** Well short of the sockets that the bridge keeps before they show a bearer, so that a burst does not push out its own. */
const CHALLENGES_AT_ONCE = 32;
const RESULT_LIMIT = 16 * 1024 * 1024;

export function offline(cause: string): BridgeError {
  return new BridgeError(
    "desktop-offline",
    `The desktop cannot be reached (${cause}).`,
    "It may be asleep, or its bridge or tunnel is down. Try again later.",
  );
}

function unreachable(systemCode?: string): BridgeError {
  if (systemCode === "EPERM" || systemCode === "EACCES")
    return new BridgeError(
      "not-permitted",
      `This process may not connect to the bridge (${systemCode}), which says nothing about the desktop. A sandbox does this, as does a tunnel's socket that belongs to another user.`,
      "Waiting will not help. Use the MCP server that pikobot mcp config sets up, or run this outside the sandbox. If there is no sandbox, the owner should pair again.",
    );
  return offline(systemCode === "ENOENT" || systemCode === "ECONNREFUSED" ? "nothing is listening" : "no answer");
}

/** The bridge itself said no, so nothing was done. */
export class Refused extends BridgeError {}

/** One request on a socket that we chose. No proxy variable can redirect it. */
function exchange(
  socket: net.Socket,
  method: string,
  headers: http.OutgoingHttpHeaders,
  body?: string,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const agent = Object.assign(new http.Agent({ keepAlive: true }), {
      addRequest: (request: http.ClientRequest) => request.onSocket(socket),
    });
    http
      .request({ agent, method, path: "/mcp", headers: { host: "127.0.0.1", ...headers } }, resolve)
      .on("error", reject)
      .end(body);
  });
}

/** A connection whose other end has proved that it is this bridge. */
export async function provenSocket(place: Place, bridgeId: string, signal?: AbortSignal): Promise<net.Socket> {
  if (signal?.aborted) throw unreachable();
  const socket = net.connect({ ...place, noDelay: true }).on("error", ignore);
  const giveUp = () => socket.destroy(new Error("no answer"));
  const timer = setTimeout(giveUp, ANSWER_MS);
  signal?.addEventListener("abort", giveUp);
  const nonce = randomSecret();
  const impostor = new BridgeError(
    "wrong-bridge",
    "What listens there is not the paired bridge, so it was given nothing.",
    "Another program may have taken the port, or the bridge was made anew: tell the owner.",
  );
  try {
    const response = await exchange(socket, "GET", { [CHALLENGE_HEADER]: nonce });
    if (!isProof(bridgeId, nonce, String(response.headers[PROOF_HEADER])) || !(await readBody(response, 1024)))
      throw impostor;
    return socket;
  } catch (error) {
    socket.destroy();
    throw error === impostor || codeOf(error)?.startsWith("HPE_") ? impostor : unreachable(codeOf(error));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}

/** Requests to one bridge. The bearer goes only into sockets that have passed the challenge. */
export class BridgeClient {
  /** The latest lease, and when it came by both of our clocks. */
  lease?: { value: string; steady: number; wall: number };
  private readonly watched = new WeakSet<net.Socket>();
  private readonly spare: Array<{ socket: net.Socket; since: number }> = [];
  private readonly inTurn = pLimit(CHALLENGES_AT_ONCE);

  constructor(
    private readonly place: Place,
    private readonly bridgeId: string,
    private readonly bearer: string,
  ) {}

  /** How long ago the bridge was last heard from. */
  get silence(): number {
    const { lease } = this;
    return lease
      ? Math.max(performance.now() - lease.steady, Math.abs(Date.now() - lease.wall))
      : Number.POSITIVE_INFINITY;
  }

  async socket(signal?: AbortSignal): Promise<net.Socket> {
    return this.takeSpare() ?? this.inTurn(() => this.takeSpare() ?? provenSocket(this.place, this.bridgeId, signal));
  }

  /** The caller reads the body. Throws `Refused` for the bridge's own refusal, and `desktop-offline` for a failed connection. */
  async open(request: ConnectorRequest, signal: AbortSignal, given?: net.Socket): Promise<IncomingMessage> {
    const socket = given ?? (await this.socket(signal));
    const giveUp = () => socket.destroy();
    signal.addEventListener("abort", giveUp);
    if (signal.aborted) giveUp();
    const body = JSON.stringify(request);
    const headers = {
      authorization: `Bearer ${this.bearer}`,
      [CONNECTOR_HEADER]: "1",
      "content-type": "application/json",
      "content-length": Buffer.byteLength(body),
    };
    const asked = { steady: performance.now(), wall: Date.now() };
    const response = await exchange(socket, "POST", headers, body).catch(() => Promise.reject(this.broken()));
    response.on("error", ignore).once("end", () => signal.removeEventListener("abort", giveUp));
    socket.once("free", () => this.keep(socket));
    const value = response.headers[LEASE_HEADER];
    if (typeof value === "string")
      this.lease = { value, ...(request.op === "call" ? { steady: performance.now(), wall: Date.now() } : asked) };
    if (response.statusCode === 200) return response;
    const refusal = refusalSchema.safeParse(await this.json(response)).data?.error;
    throw refusal
      ? new Refused(receivedCode(oneLine(refusal.data.code, 40)), oneLine(refusal.message, 500))
      : this.broken();
  }

  async ask(
    request: ConnectorRequest,
    signal: AbortSignal = AbortSignal.timeout(ANSWER_MS),
    socket?: net.Socket,
  ): Promise<unknown> {
    return this.json(await this.open(request, signal, socket));
  }

  close(): void {
    for (const { socket } of this.spare.splice(0)) socket.destroy();
  }

  private takeSpare(): net.Socket | undefined {
    for (let spare = this.spare.pop(); spare; spare = this.spare.pop()) {
      if (spare.socket.readyState === "open" && Date.now() - spare.since < IDLE_MS) return spare.socket.ref();
      spare.socket.destroy();
    }
    return undefined;
  }

  private keep(socket: net.Socket): void {
    this.spare.push({ socket: socket.unref().resume(), since: Date.now() });
    // A bridge that hangs up may have restarted, and would refuse the lease of its earlier run.
    if (!this.watched.has(socket)) this.watched.add(socket.once("end", () => (this.lease = undefined)));
  }

  private async json(response: IncomingMessage): Promise<unknown> {
    try {
      return JSON.parse(String(await readBody(response, RESULT_LIMIT)));
    } catch {
      throw this.broken();
    }
  }

  /** The other sockets run through the same forward, so none of them is trusted to be alive. */
  private broken(): BridgeError {
    this.close();
    this.lease = undefined;
    return offline("the link dropped or fell silent");
  }
}
