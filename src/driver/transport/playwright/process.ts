import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { managedRefusal } from "../../../browser/managed.ts";
import { BridgeError, ignore } from "../../../errors.ts";
import { nodePath } from "../../../node-path.ts";
import { builtFile, PRODUCT } from "../../../product.ts";
import type { BridgeMethods, DriverMethods, DriverProcess } from "../../../protocol/driver.ts";
import { DriverStopped } from "../../../protocol/driver.ts";
import { type Remote, Rpc, type RpcMessage } from "../../../protocol/rpc.ts";
import { oneLine } from "../../../text.ts";
import { deferred, LATE, within } from "../../../waiting.ts";
import { checkForExtension, resolveEntrypoint } from "./entrypoint.ts";
import type { LaunchRequest } from "./launch.ts";
import { backendArguments, backendEnvironment } from "./launch.ts";

/** The extension answers a wrong token with silence, so time is the only sign of one. */
const EXTENSION_WAIT_MS = 8_500;
const LAUNCH_WAIT_MS = 30_000;

/** One Playwright MCP process with the driver inside, loaded as its init hook. It exits when its pipes close, so it dies with the bridge. */
export class PlaywrightProcess implements DriverProcess {
  readonly driver: Remote<DriverMethods>;
  readonly exited: Promise<void>;
  private readonly child: ChildProcess;
  private readonly ready = deferred();
  private readonly personal: boolean;
  private stderrTail = "";

  constructor(request: LaunchRequest, bridge: Omit<BridgeMethods, "ready">, complain: (text: string) => void) {
    const launch = { ...request, entrypoint: resolveEntrypoint(request.entrypoint), hook: builtFile("hook.cjs") };
    this.personal = launch.browser.mode === "profile";
    if (this.personal) checkForExtension(launch.entrypoint);
    this.child = spawn(nodePath(), backendArguments(launch), {
      cwd: launch.work,
      env: backendEnvironment(launch),
      stdio: ["pipe", "pipe", "pipe", "ipc"],
      // Its own process group: Ctrl-C reaches the bridge alone, which then stops it in order.
      detached: true,
    });
    const rpc = new Rpc<DriverMethods>((message) => this.child.send(message, ignore), {
      ...bridge,
      ready: (fault?: string) => {
        if (fault) this.ready.reject(new BridgeError("bad-entrypoint", fault));
        else this.ready.resolve();
      },
    });
    this.driver = rpc.remote;
    // `connect` reports this failure.
    this.ready.promise.catch(ignore);
    this.child.on("message", (message) => rpc.receive(message as RpcMessage));
    this.child.stdin?.on("error", ignore);
    this.child.stderr?.on("data", (chunk) => {
      this.stderrTail = `${this.stderrTail}${chunk}`.slice(-2000);
      complain(String(chunk));
    });
    this.exited = new Promise<void>((resolve) => this.child.once("exit", resolve).once("error", resolve)).then(() => {
      this.ready.reject(this.startFailure(this.stderrTail || "Playwright MCP exited"));
      rpc.close(new DriverStopped());
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** Playwright MCP opens the browser connection on its first tool call. What that call answers holds the token. */
  async connect(): Promise<void> {
    const send = (message: object) => this.child.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const clientInfo = { name: "Pikobot", version: PRODUCT.version };
    send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
    createInterface({ input: this.child.stdout as NodeJS.ReadableStream }).on("line", (line) => {
      const { id, result, error } = line.startsWith("{") ? JSON.parse(line) : ({} as Record<string, undefined>);
      if (id === 1) {
        send({ method: "notifications/initialized" });
        send({ id: 2, method: "tools/call", params: { name: "browser_tabs", arguments: { action: "list" } } });
      } else if (id === 2 && (error || result?.isError)) {
        this.ready.reject(this.startFailure(String(error?.message ?? result.content?.[0]?.text)));
      } else if (id === 2) this.ready.reject(this.startFailure("Playwright MCP did not load the hook"));
    });
    const { personal } = this;
    if ((await within(personal ? EXTENSION_WAIT_MS : LAUNCH_WAIT_MS, this.ready.promise)) !== LATE) return;
    if (!personal) throw this.startFailure(`no answer in ${LAUNCH_WAIT_MS / 1000} s`);
    throw new BridgeError(
      "bad-token",
      "The Playwright extension did not accept the token: it is wrong or was regenerated, or the extension is turned off.",
      "The owner can copy it from the extension's page and run: browser-bridge token set",
    );
  }

  async stop(): Promise<void> {
    // A driver that never started, or has ended, holds nothing.
    await within(1000, this.ready.promise.then(() => this.driver.letGo()).catch(ignore));
    if (this.child.connected) this.child.disconnect();
    this.child.stdin?.end();
    if ((await within(5000, this.exited)) === LATE) this.child.kill("SIGKILL");
    await this.exited;
  }

  private startFailure(cause: string): BridgeError {
    const refusal = managedRefusal(`${cause} ${this.stderrTail}`);
    if (refusal) return refusal;
    const brief = /sandbox/i.test(cause.replace(/--[\w-]*sandbox/g, ""))
      ? "its sandbox is not available to this user"
      : oneLine(cause.replace(/^### Error\s*/, "").split("\n")[0] ?? "", 300);
    const next = "The owner can find the cause with: browser-bridge doctor";
    return new BridgeError("no-browser", `The browser could not be reached (${brief}).`, next);
  }
}
