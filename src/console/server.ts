import fs from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { BridgeError, messageOf } from "../errors.ts";
import { type LoopbackServer, listenOnLoopback, sendJson } from "../http.ts";
import { readBody } from "../http-body.ts";
import { builtFile } from "../product.ts";
import type { ConsoleEntry } from "../protocol/owner.ts";
import type { ConsoleBackend, ConsoleState, DeviceRow } from "./backend.ts";
import { API_CLIENT, Devices, deviceName } from "./devices.ts";
import { sendAllFiles, sendCachedFile } from "./file-download.ts";
import { type Hello, SEAL_HEADER } from "./handshake.ts";
import { openConsolePort } from "./port.ts";
import { ROUTES } from "./routes.ts";
import { streamScreen } from "./screen-stream.ts";

const BODY_LIMIT = 512 * 1024;
const POLL_MS = 15_000;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

const ASSETS = new Map([
  ["/", ["index.html", "text/html"]],
  ["/app.js", ["app.js", "text/javascript"]],
  ["/app.css", ["app.css", "text/css"]],
  ["/icon.svg", ["icon.svg", "image/svg+xml"]],
]);

const STATUSES: Record<string, number> = {
  misuse: 400,
  unauthorized: 401,
  forbidden: 403,
  "not-found": 404,
  "too-large": 413,
  failed: 500,
};

const signedOut = () => new BridgeError("unauthorized", "This device is not signed in.");
const credentialOf = ({ headers }: IncomingMessage): string =>
  /^Bearer (\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";

async function bodyOf(request: IncomingMessage): Promise<unknown> {
  const body = await readBody(request, BODY_LIMIT);
  if (!body) throw new BridgeError("too-large", `A request may be ${BODY_LIMIT} bytes at most.`);
  try {
    return JSON.parse(body.toString() || "{}");
  } catch {
    throw new BridgeError("misuse", "The body is not valid JSON.");
  }
}

/** The owner's page and its API, on a loopback port of their own. Tokens travel in a header, never in a cookie. */
export class ConsoleServer {
  private server?: LoopbackServer;
  private lostPort?: number;
  private readonly devices: Devices;
  private revision = Date.now();
  private readonly streams = new Map<ServerResponse, string>();
  private readonly lastSeen = new Map<string, number>();
  private presence?: NodeJS.Timeout;

  constructor(
    private readonly backend: ConsoleBackend,
    private readonly files: { devices: string; port: string },
  ) {
    this.devices = new Devices(files.devices, (write) => backend.writeSoon("devices", write));
    backend.news.listen(() => this.revision++);
  }

  get port(): number {
    return this.server?.port ?? 0;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  get warnings(): string[] {
    const fact = `Another program holds the console's port ${this.lostPort}, so the console is at ${this.url} only.`;
    const next =
      "Do not open the old address. Free that port and restart, or see: browser-bridge config set consolePort";
    return this.lostPort ? [`${fact} ${next}`] : [];
  }

  async listen(endpointPort: number): Promise<void> {
    const { consolePort } = this.backend.settings;
    const open = (port: number) =>
      listenOnLoopback(port, (request, response) =>
        this.handle(request, response).catch((error) => {
          const code = error instanceof BridgeError ? error.code : "failed";
          if (!response.headersSent) sendJson(response, STATUSES[code] ?? 409, { code, message: messageOf(error) });
        }),
      );
    const place = { chosen: consolePort, endpoint: endpointPort, path: this.files.port };
    ({ server: this.server, lost: this.lostPort } = await openConsolePort(open, place));
    this.presence = setInterval(() => this.checkPresence(), 500).unref();
  }

  close(): void {
    clearInterval(this.presence);
    this.server?.close();
  }

  /** A link's code is in its fragment, which no proxy or log sees. */
  invite({ watchOnly = false, api }: ConsoleEntry): { url: string; token?: string; phoneUrl?: string } {
    this.backend.record(`${api ? "an API token" : "a link"} was made${watchOnly ? ", to watch only" : ""}`);
    if (api) return { url: this.url, token: this.devices.add(API_CLIENT, watchOnly) };
    const link = (origin: string) => `${origin}/#${this.devices.invite(watchOnly)}`;
    const { consoleUrl } = this.backend.settings;
    return { url: link(this.url), phoneUrl: consoleUrl ? link(consoleUrl) : undefined };
  }

  private checkPresence(): void {
    const { driving, settings } = this.backend;
    if (!driving) return;
    // A program that only watches the picture is there too. The page must keep polling, which a dead phone cannot.
    if (driving.name.startsWith(API_CLIENT) && [...this.streams.values()].includes(driving.device))
      this.lastSeen.set(driving.device, Date.now());
    if (Date.now() - (this.lastSeen.get(driving.device) ?? 0) > settings.driverGoneSeconds * 1000)
      this.backend.driverGone();
  }

  private checkPlace({ headers: { host, origin } }: IncomingMessage): void {
    // The proxy leads to whoever holds the lost port.
    const proxy = this.lostPort ? "" : this.backend.settings.consoleUrl;
    const origins = [this.url, `http://localhost:${this.port}`, proxy].filter(Boolean).map((one) => new URL(one));
    if (!origins.some((own) => own.host === host?.toLowerCase()))
      throw new BridgeError(
        "forbidden",
        "The console does not answer to this host name.",
        "Name your proxy with: browser-bridge config set consoleUrl",
      );
    if (origin !== undefined && !origins.some((own) => own.origin === origin))
      throw new BridgeError("forbidden", "Other sites may not call the console.");
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    this.checkPlace(request);
    const { backend, devices } = this;
    const { pathname, searchParams } = new URL(request.url ?? "/", this.url);
    const asked = `${request.method} ${pathname}`;
    const [asset, type] = (request.method === "GET" && ASSETS.get(pathname)) || [];
    if (asset)
      return void response
        .writeHead(200, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-cache" })
        .end(fs.readFileSync(builtFile(`console/${asset}`)));
    if (asked === "POST /api/hello") return sendJson(response, 200, this.hello(await bodyOf(request), request));
    if (asked === "POST /api/session") return sendJson(response, 200, this.signIn(await bodyOf(request), request));

    const device = this.deviceOf(request);
    response.setHeader(SEAL_HEADER, devices.seal(device.id));
    this.server?.trust(request.socket);
    this.lastSeen.set(device.id, Date.now());
    const download = asked === "GET /api/files/download" || asked === "GET /api/files/all";
    if ((request.method !== "GET" || download) && device.watchOnly)
      throw new BridgeError("forbidden", "This device may only watch.");
    if (asked === "GET /api/files/all") return sendAllFiles(backend, response);
    if (download) return sendCachedFile(backend, searchParams.get("file") ?? "", response);
    if (asked === "GET /api/state")
      return sendJson(response, 200, await this.state(request, Number(searchParams.get("after"))));
    if (asked === "GET /api/screen") {
      this.streams.set(
        response.once("close", () => this.streams.delete(response)),
        device.id,
      );
      return streamScreen(backend, response);
    }
    if (!Object.hasOwn(ROUTES, asked)) throw new BridgeError("not-found", "The console has no such route.");
    const given = request.method === "GET" ? Object.fromEntries(searchParams) : await bodyOf(request);
    sendJson(response, 200, await ROUTES[asked]?.({ backend, devices, device }, given));
    for (const [stream, id] of this.streams) if (!devices.has(id)) stream.destroy();
  }

  private deviceOf(request: IncomingMessage): DeviceRow {
    const device = this.devices.use(credentialOf(request));
    if (!device) throw signedOut();
    return device;
  }

  private hello(body: unknown, { headers }: IncomingMessage): Hello {
    const { hint, nonce } = Object(body);
    const hello = this.devices.hello(String(hint), headers.origin ?? "", String(nonce));
    if (!hello) throw signedOut();
    return hello;
  }

  /** A browser that is signed in already keeps its token. */
  private signIn(body: unknown, request: IncomingMessage): { token?: string } {
    const { backend, devices } = this;
    const name = deviceName(request.headers["user-agent"]);
    const link = devices.redeem(String(Object(body).code));
    if (!link) throw new BridgeError("unauthorized", "That link has been used, or is more than ten minutes old.");
    const known = devices.use(credentialOf(request));
    backend.record(`${name} signed in${known ? " again" : ""}`);
    if (!known) return { token: devices.add(name, link.watchOnly) };
    devices.renew(known.id, link.watchOnly);
    return {};
  }

  /** Answers at once, or with `after`, when something has changed since that revision. */
  private async state(request: IncomingMessage, after: number): Promise<ConsoleState> {
    const { backend } = this;
    await backend.news.until(
      () => this.revision !== after,
      Math.min(POLL_MS, (backend.settings.driverGoneSeconds * 1000) / 3),
    );
    const { revision } = this;
    const you = this.deviceOf(request);
    const status = await backend.owner.status();
    const { driving: driver, framesCaptured, settings } = backend;
    return {
      ...status,
      revision,
      now: Date.now(),
      you,
      devices: you.watchOnly ? [you] : this.devices.list(),
      driver,
      files: backend.files(),
      cursor: settings.cursor,
      pushesReport: settings.pushReportMinutes > 0,
      watched: backend.target,
      lastSeq: backend.lastSeq,
      framesCaptured,
    };
  }
}
