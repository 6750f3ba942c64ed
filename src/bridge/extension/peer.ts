import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { WebSocket } from "ws";
import { z } from "zod";
import { Emitter } from "../../events.ts";
import { type CdpMessage, SessionClosed } from "../../protocol/cdp.ts";
import {
  type Challenge,
  type ExtensionMethods,
  type Frame,
  type Hello,
  proofOf,
  type TabEvents,
  type ToolbarCommands,
} from "../../protocol/extension.ts";
import { randomSecret } from "../../protocol/identity.ts";
import { type Remote, Rpc } from "../../protocol/rpc.ts";

const HANDSHAKE_MS = 5000;
const word = z.string().max(100);
const helloSchema = z.object({
  nonce: word,
  proof: z.string().regex(/^[\da-f]{64}$/),
  profile: word,
  build: word,
  protocol: z.int().optional(),
  hasTwin: z.boolean().optional(),
});

/** Throws unless the other end has the key. Resolves to what it says of itself, and to our own proof for it. */
export async function challenge(socket: WebSocket, key: string): Promise<{ hello: Hello; proof: string }> {
  const ours: Challenge = { nonce: randomSecret() };
  socket.send(JSON.stringify(ours));
  const [data] = await once(socket, "message", { signal: AbortSignal.timeout(HANDSHAKE_MS) });
  const hello = helloSchema.parse(JSON.parse(String(data)));
  const { nonce, proof } = hello;
  const expected = await proofOf("extension", key, ours.nonce, nonce);
  if (!timingSafeEqual(Buffer.from(proof), Buffer.from(expected))) throw new Error("The key is wrong.");
  return { hello, proof: await proofOf("bridge", key, ours.nonce, nonce) };
}

interface Events {
  message: [message: CdpMessage];
  attached: Parameters<TabEvents["attached"]>;
  detached: Parameters<TabEvents["detached"]>;
  cancelled: [];
  closed: [];
}

/** An extension that has proved itself. */
export class ExtensionPeer extends Emitter<Events> {
  readonly extension: Remote<ExtensionMethods>;
  private readonly outgoing: Frame[] = [];

  constructor(
    private readonly socket: WebSocket,
    commands: ToolbarCommands,
  ) {
    super();
    const events: TabEvents = {
      attached: (tab) => this.emit("attached", tab),
      detached: (...tab) => this.emit("detached", ...tab),
      cancelled: () => this.emit("cancelled"),
    };
    const rpc = new Rpc<ExtensionMethods>((message) => this.send({ rpc: message }), { ...commands, ...events });
    this.extension = rpc.remote;
    socket.on("message", (data) => {
      const frames: Frame[] = JSON.parse(String(data));
      for (const frame of frames) "rpc" in frame ? rpc.receive(frame.rpc) : this.emit("message", frame.cdp);
    });
    socket.once("close", () => {
      rpc.close(new SessionClosed());
      this.emit("closed");
    });
  }

  /** What is sent in one turn travels as one message. */
  send(frame: Frame): void {
    if (this.outgoing.push(frame) === 1)
      queueMicrotask(() => this.socket.send(JSON.stringify(this.outgoing.splice(0))));
  }

  close(): void {
    this.socket.terminate();
  }
}
