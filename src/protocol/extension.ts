import type { CdpMessage } from "./cdp.ts";
import type { DriverState } from "./driver.ts";
import type { Fields } from "./questions.ts";
import type { RpcMessage } from "./rpc.ts";

// What the bridge and our extension say to each other, over a WebSocket that the extension opens.

/**
 * A copy from a store is updated by itself, and works with every bridge of the same protocol version. Raise it with any
 * change that the other side of the last release would misread: to the types here, or to what `decide` makes of a state.
 */
export const PROTOCOL_VERSION = 1;

/** The file in the extension's private folder that holds `PORT.KEY`. */
export const PAIRING_FILE = "pairing.txt";

export function parsePairing(text: string): { port: number; key: string } | undefined {
  const [, port, key] = /^\s*(\d{1,5})\.([\w-]{43})\s*$/.exec(text) ?? [];
  return key ? { port: Number(port), key } : undefined;
}

/** The three messages with which each side proves that it has the key. The bridge speaks first. */
export interface Challenge {
  nonce: string;
}
export interface Hello {
  nonce: string;
  proof: string;
  /** Made up by the extension, once in each Chrome profile. */
  profile: string;
  build: string;
  /** Sent by a copy from a store. One in the bridge's own folder is reloaded until it is of the bridge's build. */
  protocol?: number;
  /** Another bridge's copy of the extension runs in the same Chrome profile. */
  hasTwin?: boolean;
}
/** `reload` where the package holds another build of the extension. */
export type Refusal = "other-profile" | "shared-profile" | "too-soon" | "reload" | "old-extension" | "old-bridge";
export interface Welcome {
  proof: string;
  refusal?: Refusal;
  /** The name of the bridge's profile. */
  name?: string;
}

export async function proofOf(side: "bridge" | "extension", key: string, challenge: string, answer: string) {
  const bytes = (text: string) => new TextEncoder().encode(text);
  const hmac = await crypto.subtle.importKey("raw", bytes(key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const signature = await crypto.subtle.sign("HMAC", hmac, bytes(JSON.stringify([side, challenge, answer])));
  return [...new Uint8Array(signature)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** After that, each message is a list of these. */
export type Frame = { rpc: RpcMessage } | { cdp: CdpMessage };

export type ExtensionState = Pick<DriverState, "policy" | "agents" | "pageKey">;

export interface AnnouncedTab {
  /** Chrome's target id. */
  id: string;
  sessionId: string;
  url: string;
  agent: string;
  openerId?: string;
  /** It is one of the owner's own. */
  lent: boolean;
}

/** What the toolbar button shows. Apart from the agents' names, its words may come from a page. */
export interface Toolbar {
  profile?: string;
  paused: boolean;
  agents: Array<{ name: string; waitsFor?: string }>;
  questions: Array<{
    id: string;
    title: string;
    url?: string;
    remarks: string[];
    fields: Fields;
    moreFields: Fields;
    /** It is answered with a code, which only the console and the CLI take. */
    needsCode: boolean;
  }>;
}

export interface SavedFile {
  id: number;
  state: "in_progress" | "interrupted" | "complete";
  bytes: number;
  error?: string;
}

/** The files that Chrome itself saves. They can be read only where the owner has allowed it. */
export interface SavedFiles {
  mayReadSaved(): Promise<boolean>;
  /** The first download from an address after a time. */
  findSaved(url: string, since: number): Promise<SavedFile | undefined>;
  /** The next piece in base64, which is empty at the end. */
  readSaved(id: number, offset: number): Promise<string>;
  /** Also cancels the download if it still runs. */
  closeSaved(id: number): Promise<void>;
}

export interface ExtensionMethods extends SavedFiles {
  /** Resolves to the sites whose rules Chrome cannot take exactly. */
  configure(state: ExtensionState): Promise<string[]>;
  show(toolbar: Toolbar): void;
  /** What a name resolves to until a time, so that the extension can decide about it. */
  noteHost(host: string, addresses: string[] | "unresolved", until: number): void;
  /** Attaches to the agents' tabs, and announces each. */
  start(): Promise<void>;
  /** Detaches from them. They stay their agents', under rules that Chrome enforces. */
  stop(): Promise<void>;
  openTab(agent: string): Promise<AnnouncedTab>;
  closeTab(id: string): Promise<void>;
  /** Leaves a tab to its owner for good. */
  releaseTab(id: string): Promise<void>;
  reattachTab(id: string): Promise<void>;
  /** The owner has their hands on a tab, until its agent's pause ends. */
  noteTakeover(id: string): void;
}

/** What the extension tells the driver. */
export interface TabEvents {
  attached(tab: AnnouncedTab): void;
  /** `returning` where the extension is about to attach again. */
  detached(id: string, sessionId: string, returning: boolean): void;
  /** The owner has pressed Cancel on Chrome's debugging bar. */
  cancelled(): void;
}

/** What the owner can do from the toolbar button. */
export interface ToolbarCommands {
  pause(): Promise<void>;
  resume(agent?: string): Promise<void>;
  answer(id: string, approved: boolean): Promise<void>;
  /** A tab has been lent, and needs the driver. */
  wake(): Promise<void>;
}
