import type { Socket } from "node:net";
import type { Logger } from "pino";
import type { WebSocket } from "ws";
import { BridgeError, codeOf, ignore, messageOf } from "../../errors.ts";
import { Emitter } from "../../events.ts";
import { type LoopbackServer, listenOnLoopback } from "../../http.ts";
import type { ExtensionState, Refusal, Toolbar, ToolbarCommands, Welcome } from "../../protocol/extension.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { Queue } from "../../waiting.ts";
import type { Store } from "../state/store.ts";
import { absenceOf, judgeExtension } from "./admission.ts";
import { writeFolder } from "./folder.ts";
import { challenge, ExtensionPeer } from "./peer.ts";

/** A full-page screenshot is the largest message. */
const MESSAGE_BYTES = 256 * 1024 * 1024;
/** Whoever has not proved anything yet may send no more than this. */
const HANDSHAKE_BYTES = 4096;
/** Long enough for an extension that is dialling, or whose worker Chrome has to start again. */
const DIAL_MS = 8000;
/** Chrome ends an extension's worker after 30 s in which it hears nothing. */
const HEARTBEAT_MS = 15_000;

interface Parts {
  store: Store;
  log: Logger;
  state(): ExtensionState;
  toolbar(): Toolbar;
  commands: ToolbarCommands;
}

/** The loopback port that our extension dials. No tunnel leads to it. */
export class ExtensionServer extends Emitter<{ changed: [] }> {
  /** Resolves once Chrome has the latest rules. */
  configured: Promise<unknown> = Promise.resolve();
  private coarse: string[] = [];
  private peer?: ExtensionPeer;
  private server?: LoopbackServer;
  private key?: string;
  private shown = "";
  private showing?: NodeJS.Timeout;
  private refused?: { refusal: Refusal; at: number };
  /** When the extension in each Chrome profile first proved itself. */
  private readonly firstDials = new Map<string, number>();
  private readonly steps = new Queue();

  constructor(private readonly parts: Parts) {
    super();
    const { store } = parts;
    store.changes.listen(() => this.configure());
    store.news.listen(() => (this.showing ??= setTimeout(() => this.show().catch(logUnexpected), 50).unref()));
  }

  get port(): number | undefined {
    const { browser } = this.parts.store.config;
    return browser.mode === "extension" ? browser.port : undefined;
  }

  get warnings(): string[] {
    const { coarse } = this;
    if (!coarse.length) return [];
    const sites = coarse.slice(0, 3).join(", ") + (coarse.length > 3 ? ` and ${coarse.length - 3} more` : "");
    return [
      `Chrome cannot take the rules for ${sites} exactly, so it stops more there than they say. Use fewer rules with a port, or shorter names.`,
    ];
  }

  /** Why the browser cannot be reached, if it cannot. */
  get problem(): BridgeError | undefined {
    if (this.peer || this.port === undefined) return undefined;
    const { refusal, at = 0 } = this.refused ?? {};
    // An extension that is refused goes on dialling, for as long as it is there.
    return absenceOf(this.parts.store, Date.now() - at < DIAL_MS ? refusal : undefined);
  }

  /** Listens where the root uses the extension, and brings its folder up to date. */
  open(): Promise<void> {
    return this.steps.run(async () => {
      const { store, log } = this.parts;
      const [{ port }, { extension }] = [this, store.vault];
      if (port === undefined || !extension) return;
      try {
        writeFolder(extension.folder, port, extension.key, store.config.name);
      } catch (error) {
        log.warn({ code: codeOf(error) }, "extension folder not updated");
      }
      this.peer?.close();
      this.key = extension.key;
      this.server ??= await this.listenOn(port);
    });
  }

  async connected(): Promise<ExtensionPeer> {
    await this.until(() => this.peer, DIAL_MS);
    if (!this.peer) throw this.problem;
    return this.peer;
  }

  close(): void {
    this.server?.close();
    this.peer?.close();
  }

  private async listenOn(port: number): Promise<LoopbackServer> {
    const { WebSocketServer } = await import("ws");
    const sockets = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES });
    const server = await listenOnLoopback(port, (_, response) => response.writeHead(204).end()).catch((error) => {
      if (codeOf(error) !== "EADDRINUSE") throw error;
      throw new BridgeError(
        "port-taken",
        `Port ${port}, which the extension dials, is taken.`,
        "End the program that has it.",
      );
    });
    server.onUpgrade((request, socket, head) => {
      if (!request.headers.origin?.startsWith("chrome-extension://")) return socket.destroy();
      const limit = () => socket.bytesRead > HANDSHAKE_BYTES && socket.destroy();
      sockets.handleUpgrade(request, socket, head, (webSocket) => {
        socket.on("data", limit);
        // A socket that fails also closes.
        webSocket.on("error", ignore);
        const trust = () => server.trust(socket.off("data", limit) as Socket);
        this.admit(webSocket, trust).catch((error) => {
          this.parts.log.warn({ error: messageOf(error).slice(0, 100) }, "extension refused");
          webSocket.terminate();
        });
      });
    });
    return server;
  }

  private async admit(socket: WebSocket, trust: () => void): Promise<void> {
    const { store, commands } = this.parts;
    const { hello, proof } = await challenge(socket, this.key ?? "");
    const since = this.firstDials.get(hello.profile) ?? Date.now();
    this.firstDials.set(hello.profile, since);
    const refusal = await this.steps.run(() => judgeExtension(store, hello, Date.now() - since));
    socket.send(JSON.stringify({ proof, refusal, name: store.config.name } satisfies Welcome));
    this.refused = refusal && { refusal, at: Date.now() };
    if (refusal) return socket.close();
    if (socket.readyState !== socket.OPEN) return;

    trust();
    // After sleep, the bridge may not have noticed yet that the last connection is dead.
    this.peer?.close();
    const peer = new ExtensionPeer(socket, commands);
    const heartbeat = setInterval(() => socket.send("[]"), HEARTBEAT_MS).unref();
    peer.on("closed", () => {
      clearInterval(heartbeat);
      if (this.peer === peer) this.setPeer(undefined);
    });
    this.shown = "";
    this.setPeer(peer);
  }

  private setPeer(peer?: ExtensionPeer): void {
    this.peer = peer;
    this.configure();
    this.emit("changed");
    this.parts.store.news.notify();
  }

  private configure(): void {
    if (!this.peer) return;
    const { policy, pageKey, agents } = this.parts.state();
    const limits = Object.entries(agents).map(([name, agent]) => [name, { ...agent, logins: undefined }]);
    this.configured = this.peer.extension
      .configure({ policy, pageKey, agents: Object.fromEntries(limits) })
      .then((coarse) => (this.coarse = coarse), logUnexpected);
  }

  private async show(): Promise<void> {
    this.showing = undefined;
    const toolbar = this.peer && this.parts.toolbar();
    if (!toolbar || JSON.stringify(toolbar) === this.shown) return;
    this.shown = JSON.stringify(toolbar);
    await this.peer?.extension.show(toolbar);
  }
}
