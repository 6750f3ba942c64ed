import { ignore } from "../../errors.ts";
import {
  type CdpMessage,
  type Commands,
  type Events,
  isBarred,
  ProtocolError,
  type Session,
  SessionClosed,
} from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { type Deferred, deferred, sleep } from "../../waiting.ts";
import type { Tracer } from "../tracer.ts";

type Listener = (params: never) => unknown;

/** Longer than our script in the page takes to close a password manager's menu. */
const BARRED_MS = 5000;
const PROBE_MS = 100;

interface Command {
  method: string;
  params?: unknown;
  answer: Deferred<never>;
}

class OpenSession implements Session {
  readonly listeners = new Map<string, Set<Listener>>();
  readonly waiting = new Map<number, Command & { sentAt: number; last: boolean }>();
  closed = false;
  /** Set while Chrome refuses every command. */
  private barred?: Promise<void>;

  constructor(
    readonly id: string,
    private readonly post: (message: CdpMessage) => number,
  ) {}

  send<Name extends keyof Commands>(
    method: Name,
    params?: Commands[Name]["paramsType"][0],
  ): Promise<Commands[Name]["returnType"]> {
    const command = { method, params, answer: deferred<never>() };
    // Input never waits, since what it was aimed at may have moved or lost the focus by then.
    if (method.startsWith("Input.")) this.dispatch(command, true);
    else if (this.barred) this.hold(command);
    else this.dispatch(command, false);
    return command.answer.promise;
  }

  /**
   * Another extension's frame that arrives just after the debugger leaves it attached, and barred. Commands then wait,
   * in order, until the frame has gone.
   */
  hold(command: Command): void {
    this.barred ??= this.awaitAccess().finally(() => (this.barred = undefined));
    this.barred.then(() => this.dispatch(command, true)).catch(command.answer.reject);
  }

  on<Name extends keyof Events>(event: Name, listener: (params: Events[Name][0]) => unknown): () => void {
    const listeners = this.listeners.get(event) ?? new Set();
    this.listeners.set(event, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** With `last`, any refusal is its answer. */
  private dispatch({ method, params, answer }: Command, last: boolean): void {
    if (this.closed) return answer.reject(new SessionClosed());
    const id = this.post({ method, params, sessionId: this.id || undefined });
    this.waiting.set(id, { method, params, answer, sentAt: performance.now(), last });
  }

  private async awaitAccess(): Promise<void> {
    for (const end = performance.now() + BARRED_MS; performance.now() < end; await sleep(PROBE_MS)) {
      // The browser answers this one by itself, however busy the page is.
      const probe = { method: "Page.getNavigationHistory", answer: deferred<never>() };
      this.dispatch(probe, true);
      if (!(await probe.answer.promise.then(ignore, isBarred))) return;
    }
  }
}

/** The DevTools protocol's sessions over one connection to the browser. */
export class Connection {
  private readonly sessions = new Map<string, OpenSession>();
  readonly root = this.session("");

  constructor(
    private readonly write: (message: CdpMessage) => void,
    private readonly tracer: Tracer,
    private nextId = 1,
  ) {}

  session(id: string): Session {
    const session = this.sessions.get(id) ?? new OpenSession(id, (message) => this.post(message));
    this.sessions.set(id, session);
    return session;
  }

  receive({ id, sessionId = "", method = "", params, result, error }: CdpMessage): void {
    const session = this.sessions.get(sessionId);
    if (id === undefined) {
      this.tracer.note({ kind: "event", name: method, session: sessionId });
      for (const listener of [...(session?.listeners.get(method) ?? [])])
        (async () => listener(params as never))().catch(logUnexpected);
      return;
    }
    const command = session?.waiting.get(id);
    if (!command) return;
    session?.waiting.delete(id);
    const traced = { kind: "command", name: command.method, session: sessionId } as const;
    this.tracer.note({ ...traced, result: error ? "error" : "ok" }, command.sentAt);
    if (!error) return command.answer.resolve(result as never);
    const refusal = new ProtocolError(command.method, error.message);
    if (isBarred(refusal) && !command.last) session?.hold(command);
    else command.answer.reject(refusal);
  }

  close(id: string): void {
    const session = this.sessions.get(id);
    if (!session) return;
    this.sessions.delete(id);
    session.closed = true;
    for (const { method, sentAt, answer } of session.waiting.values()) {
      this.tracer.note({ kind: "command", name: method, session: id, result: "closed" }, sentAt);
      answer.reject(new SessionClosed());
    }
  }

  closeAll(): void {
    for (const id of [...this.sessions.keys()]) this.close(id);
  }

  private post(message: CdpMessage): number {
    this.write({ ...message, id: this.nextId });
    return this.nextId++;
  }
}
