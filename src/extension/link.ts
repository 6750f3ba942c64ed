import { ignore } from "../errors.ts";
import { Emitter } from "../events.ts";
import type { CdpMessage } from "../protocol/cdp.ts";
import {
  type Challenge,
  type ExtensionMethods,
  type Frame,
  type Hello,
  PAIRING_FILE,
  PROTOCOL_VERSION,
  parsePairing,
  proofOf,
  type Refusal,
  type TabEvents,
  type ToolbarCommands,
  type Welcome,
} from "../protocol/extension.ts";
import { type Remote, Rpc } from "../protocol/rpc.ts";
import { deferred, sleep } from "../waiting.ts";
import { logUnexpected } from "./faults.ts";
import { hasTwin } from "./twin.ts";

/** Put in by the build. */
declare const BUILD: string;

const RETRY_MS = 1000;
const GATHER_MS = 12;
const HANDSHAKE_MS = 5000;

export type LinkProblem = "unpaired" | "away" | "stranger" | Refusal;

interface Events {
  command: [message: CdpMessage];
  changed: [];
  lost: [];
}

/** An extension from a store has no private folder, and is given the same words by hand. */
export async function readPairing() {
  const inFolder = await fetch(PAIRING_FILE).then((response) => response.text(), ignore);
  const text = inFolder ?? String((await chrome.storage.local.get("pairing")).pairing);
  return { pairing: parsePairing(text), fromStore: inFolder === undefined };
}

async function profileId(): Promise<string> {
  const { profile = crypto.randomUUID() } = await chrome.storage.local.get("profile");
  await chrome.storage.local.set({ profile });
  return String(profile);
}

/** The connection to the bridge, which is dialled again for as long as the worker lives. */
export class Link extends Emitter<Events> {
  problem?: LinkProblem = "away";
  /** The name of the bridge's profile, as it last said. */
  name?: string;
  /** This copy came without a key. */
  fromStore = false;
  /** Undefined while the bridge is away. */
  bridge?: Remote<TabEvents & ToolbarCommands>;
  private socket?: WebSocket;
  private outgoing: Frame[] = [];

  async run(methods: ExtensionMethods): Promise<never> {
    for (; ; await sleep(RETRY_MS)) this.setProblem((await this.connect(methods).catch(logUnexpected)) ?? "away");
  }

  /** What is sent in one turn travels as one message. What `canWait` goes with the next that cannot, or after a moment. */
  send(frame: Frame, canWait = false): void {
    const isFirst = this.outgoing.push(frame) === 1;
    if (!canWait) queueMicrotask(this.flush);
    else if (isFirst) setTimeout(this.flush, GATHER_MS);
  }

  private readonly flush = (): void => {
    const frames = this.outgoing.splice(0);
    if (frames.length && this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frames));
  };

  private setProblem(problem?: LinkProblem): void {
    if (this.problem === problem) return;
    this.problem = problem;
    this.emit("changed");
  }

  /** Resolves when the connection has ended, or could not be made. */
  private async connect(methods: ExtensionMethods): Promise<LinkProblem> {
    const { pairing, fromStore } = await readPairing();
    this.fromStore = fromStore;
    if (!pairing) return "unpaired";
    const profile = await profileId();
    // Chrome logs every socket that fails, and dials the next one later each time. A fetch has neither drawback.
    const address = `127.0.0.1:${pairing.port}/`;
    if (!(await fetch(`http://${address}`, { signal: AbortSignal.timeout(HANDSHAKE_MS) }).catch(() => undefined)))
      return "away";

    const version = { build: BUILD, protocol: fromStore ? PROTOCOL_VERSION : undefined };
    const about = { profile, ...version, hasTwin: await hasTwin() };
    const socket = new WebSocket(`ws://${address}`);
    const ended = deferred<LinkProblem>();
    socket.onclose = () => ended.resolve("stranger");
    const impatience = setTimeout(() => socket.close(), HANDSHAKE_MS);
    const nonce = crypto.randomUUID();
    const rpc = new Rpc<TabEvents & ToolbarCommands>((message) => this.send({ rpc: message }), methods);
    let expected = "";

    const greet = async ({ nonce: theirs }: Challenge) => {
      hear(accept);
      expected = await proofOf("bridge", pairing.key, theirs, nonce);
      const hello: Hello = {
        nonce,
        proof: await proofOf("extension", pairing.key, theirs, nonce),
        ...about,
      };
      socket.send(JSON.stringify(hello));
    };
    const accept = ({ proof, refusal, name }: Welcome) => {
      if (!expected || proof !== expected) return socket.close();
      this.name = name;
      if (refusal) {
        socket.onclose = null;
        if (refusal === "reload") this.reloadOnce().catch(logUnexpected);
        return ended.resolve(refusal);
      }
      clearTimeout(impatience);
      socket.onclose = () => ended.resolve("away");
      [this.socket, this.bridge] = [socket, rpc.remote];
      hear((frames: Frame[]) => {
        for (const frame of frames) "rpc" in frame ? rpc.receive(frame.rpc) : this.emit("command", frame.cdp);
      });
      this.setProblem(undefined);
    };
    const hear = (step: (message: never) => unknown) => {
      socket.onmessage = ({ data }) => step(JSON.parse(data) as never);
    };
    hear(greet);

    const problem = await ended.promise;
    socket.close();
    rpc.close(new Error("The bridge has gone."));
    const wasUp = this.socket === socket;
    [this.socket, this.bridge] = [undefined, undefined];
    if (wasUp) this.emit("lost");
    return problem;
  }

  /** The bridge has put its own build into the folder. */
  private async reloadOnce(): Promise<void> {
    const manifest = await (await fetch("manifest.json")).json();
    if (manifest.version_name !== BUILD) chrome.runtime.reload();
  }
}
