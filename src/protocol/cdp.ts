import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { messageOf } from "../errors.ts";

export type { Protocol } from "devtools-protocol";
export type Commands = ProtocolMapping.Commands;
export type Events = ProtocolMapping.Events;

/** A DevTools protocol session with a tab, a cross-site frame or a worker. */
export interface Session {
  readonly id: string;
  readonly closed: boolean;
  send<Name extends keyof Commands>(
    method: Name,
    params?: Commands[Name]["paramsType"][0],
  ): Promise<Commands[Name]["returnType"]>;
  /** Returns the function that stops listening. */
  on<Name extends keyof Events>(event: Name, listener: (params: Events[Name][0]) => unknown): () => void;
}

export class SessionClosed extends Error {
  constructor() {
    super("The tab or frame has gone.");
  }
}

/** How Chrome says that the tab, frame, document, request or object which a command names has gone. */
const GONE =
  /invalid interceptionid|invalid state for continue|no (target|session|tab|frame|node|resource) (with|for)|not found|cannot find context|could not find|context was destroyed|navigated or closed|target (closed|crashed)|not attached|cannot attach to this target|detached|invalid stream handle/i;

/** Chrome's refusal of a command. */
export class ProtocolError extends Error {
  constructor(
    readonly method: string,
    message: string,
  ) {
    super(message);
  }
}

/** Whether a command failed only because what it was about has gone, which can happen at any moment. */
export const isGone = (error: unknown): boolean =>
  error instanceof SessionClosed || (error instanceof ProtocolError && GONE.test(error.message));

/** Whether Chrome refused a command, before any of it ran, because the tab shows another extension's frame. */
export const isBarred = (error: unknown): boolean => /Cannot access.*chrome-extension:/.test(messageOf(error));

export interface CdpMessage {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}
