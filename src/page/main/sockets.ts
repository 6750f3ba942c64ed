import { Exchanges } from "./exchanges.ts";
import { askDriver } from "./questions.ts";
import { later, parseUrl } from "./shared.ts";

// Chrome keeps a controlled tab's sockets offline until the driver has decided about them, and cannot hold one meanwhile.
// So a new WebSocket is a stand-in that stays CONNECTING, and makes the real one once the decision is in. None of the
// safety is here: a page that goes round this gets a socket that fails.

const EVENTS = ["open", "message", "error", "close"] as const;

const Native = WebSocket;
const { prototype } = Native;

interface Standing {
  real?: WebSocket;
  exchanges: Exchanges;
  /** What the properties read as until there is a real socket. The handlers stay here for good. */
  values: Record<string, unknown>;
}

const standings = new WeakMap<object, Standing>();

function copyOf(event: Event): Event {
  if (event instanceof MessageEvent) return new MessageEvent(event.type, { data: event.data, origin: event.origin });
  return event instanceof CloseEvent ? new CloseEvent(event.type, event) : new Event(event.type);
}

function fail(socket: EventTarget, { values }: Standing): void {
  values.readyState = Native.CLOSED;
  socket.dispatchEvent(new Event("error"));
  socket.dispatchEvent(new CloseEvent("close", { code: 1006 }));
}

function connect(socket: EventTarget, standing: Standing, protocols?: string | string[]): void {
  if (standing.values.readyState !== Native.CONNECTING) return;
  try {
    const real = new Native(standing.values.url as string, protocols);
    real.binaryType = standing.values.binaryType as BinaryType;
    real.addEventListener("message", () => standing.exchanges.noteReceived());
    real.addEventListener("close", () => standing.exchanges.end());
    for (const type of EVENTS) real.addEventListener(type, (event) => socket.dispatchEvent(copyOf(event)));
    standing.real = real;
  } catch {
    fail(socket, standing);
  }
}

function standIn(url: string, protocols: string | string[] | undefined, subclass: { prototype: object }): object {
  const socket: EventTarget = Object.setPrototypeOf(new EventTarget(), subclass.prototype);
  const values = {
    url,
    readyState: Native.CONNECTING,
    bufferedAmount: 0,
    extensions: "",
    protocol: "",
    binaryType: "blob",
  };
  const standing: Standing = { values, exchanges: new Exchanges() };
  standings.set(socket, standing);
  for (const type of EVENTS)
    socket.addEventListener(type, (event) =>
      (standing.values[`on${type}`] as EventListener | null)?.call(socket, event),
    );

  askDriver(`socket ${url}`).then(() => connect(socket, standing, protocols));
  return socket;
}

/** `send` and `close` before there is a real socket. */
function callEarly(method: string, socket: EventTarget, standing: Standing): void {
  if (standing.values.readyState !== Native.CONNECTING) return;
  if (method === "send") throw new DOMException("Still in CONNECTING state.", "InvalidStateError");
  standing.values.readyState = Native.CLOSING;
  later(() => fail(socket, standing));
}

for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
  const isHandler = name.startsWith("on");
  const early = {
    get: (_: EventTarget, { values }: Standing) => values[name] ?? null,
    set: (_: EventTarget, { values }: Standing, value: unknown) => (values[name] = value),
    value: (socket: EventTarget, standing: Standing) => callEarly(name, socket, standing),
  };
  for (const part of ["get", "set", "value"] as const) {
    const native: unknown = property[part];
    if (typeof native !== "function" || name === "constructor") continue;
    property[part] = new Proxy(native, {
      apply(_, self, args) {
        const standing = standings.get(self);
        if (standing && (isHandler || !standing.real)) return early[part](self, standing, args[0]);
        if (name === "send") standing?.exchanges.noteSent();
        return Reflect.apply(native, standing?.real ?? self, args);
      },
    });
    Object.defineProperty(prototype, name, property);
  }
}

globalThis.WebSocket = prototype.constructor = new Proxy(Native, {
  construct(_, args, subclass) {
    const url = parseUrl(String(args[0]))?.href.replace(/^http/, "ws");
    // What is no socket's address is left to the real one, which throws the right error.
    if (!url?.startsWith("ws") || url.includes("#")) return Reflect.construct(Native, args, subclass);
    return standIn(url, args[1], subclass);
  },
});

// These two cannot be made to wait. Pages that use them fall back on WebSocket.
for (const name of ["WebSocketStream", "WebTransport"]) Reflect.deleteProperty(globalThis, name);
