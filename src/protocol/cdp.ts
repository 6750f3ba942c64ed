import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";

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
  on<Name extends keyof Events>(event: Name, listener: (params: Events[Name][0]) => unknown): void;
}

export class SessionClosed extends Error {
  constructor() {
    super("The tab or frame has gone.");
  }
}
