import type { Logger } from "pino";
import { isRunning } from "../../browser/profiles.ts";
import { checkReachable } from "../../browser/reachable.ts";
import { BridgeError, messageOf } from "../../errors.ts";
import { Emitter } from "../../events.ts";
import type { DriverCall, DriverMethods, DriverProcess, DriverState, Report, TabInfo } from "../../protocol/driver.ts";
import { DriverStopped } from "../../protocol/driver.ts";
import { uncertain } from "../../protocol/result.ts";
import type { Remote } from "../../protocol/rpc.ts";
import { maskKnown } from "../../redact/mask.ts";
import { LATE, sleep, within } from "../../waiting.ts";
import type { ExtensionServer } from "../extension/server.ts";
import { pauseEveryone } from "../owner/pausing.ts";
import type { Store } from "../state/store.ts";
import type { DriverRequests } from "./driver-requests.ts";
import type { DriverStates } from "./driver-state.ts";
import { IdleTimer } from "./idle-timer.ts";
import { launchDriver } from "./launch.ts";

/** A connection that is lost this soon after a call was cut by the owner. */
const AT_WORK_MS = 60_000;
/** How long a Chrome that is quitting keeps its lock. */
const QUITTING_MS = 1500;

interface Parts {
  store: Store;
  log: Logger;
  states: DriverStates;
  extension: ExtensionServer;
  requests: DriverRequests;
  stopping: AbortSignal;
  /** Whether anything but a call still needs the browser. */
  busy(): boolean;
}

interface Events {
  connected: [];
  disconnected: [unexpected: boolean];
  /** These agents have just been paused, or have lost their grant. */
  interrupted: [affects: (agent: string) => boolean];
}

/** The bridge's one driver: started on the first call, replaced after it dies, and let go of when idle. */
export class DriverSupervisor extends Emitter<Events> {
  /** Resolves once the driver has the latest state. */
  configured: Promise<unknown> = Promise.resolve();
  private process?: DriverProcess;
  private connecting?: Promise<DriverProcess>;
  private connected = false;
  private leaving: Promise<unknown> = Promise.resolve();
  private problem?: string;
  private running = 0;
  private lastCallAt = 0;
  private agents: DriverState["agents"] = {};
  private readonly idle: IdleTimer;

  constructor(private readonly parts: Parts) {
    super();
    this.idle = new IdleTimer(
      parts.store,
      () => this.running > 0 || parts.busy(),
      () => this.release(),
    );
    parts.store.changes.listen(() => this.configure());
  }

  /** Undefined while no browser is connected. */
  get driver(): Remote<DriverMethods> | undefined {
    return this.connected ? this.process?.driver : undefined;
  }

  /** For a request that nothing depends on. Undefined where no driver is there, or it failed, which is logged. */
  async tell<T>(request: (driver: Remote<DriverMethods>) => Promise<T>): Promise<T | undefined> {
    try {
      return this.driver && (await request(this.driver));
    } catch (error) {
      if (!(error instanceof DriverStopped)) this.parts.log.warn({ error: messageOf(error) }, "driver request failed");
      return undefined;
    }
  }

  status(): { connected: boolean; backendPid?: number; problem?: string } {
    return {
      connected: this.connected,
      backendPid: this.process?.pid,
      problem: this.parts.extension.problem?.message ?? this.problem,
    };
  }

  async tabs(): Promise<TabInfo[]> {
    return (await this.tell((driver) => driver.tabs())) ?? [];
  }

  pausesOf(agent: string): number {
    return this.parts.states.pausesOf(agent);
  }

  /** Throws only where the call was not sent. `make` throws once the call is no longer wanted. */
  async call(make: () => DriverCall): Promise<Report> {
    this.running++;
    try {
      await this.leaving;
      make();
      this.connecting ??= this.connect();
      const { driver } = await this.connecting;
      const call = make();
      const lost = (fact: string): Report => {
        const { code, message } = uncertain(fact);
        return { outcome: "uncertain", error: { code, message }, notes: [], page: [], nextRef: call.firstRef };
      };
      const report = await within(
        call.budgetMs + 2000,
        driver.call(call).catch(() => lost("The connection to the browser was lost during the call.")),
      );
      return report === LATE ? lost("The browser backend did not answer.") : report;
    } finally {
      this.running--;
      this.lastCallAt = Date.now();
      if (this.connected) this.idle.restart();
    }
  }

  /** Connects without a call, as for a tab that the owner has lent. */
  async start(): Promise<void> {
    await this.leaving;
    await (this.connecting ??= this.connect());
  }

  /** Lets go of the browser. What is held is failed first. */
  release(): Promise<unknown> {
    const { process } = this;
    if (!process) return this.leaving;
    this.forget(false);
    this.leaving = process.stop();
    return this.leaving;
  }

  private configure(): void {
    const [before, state] = [this.agents, this.parts.states.current()];
    this.agents = state.agents;
    this.emit("interrupted", (agent) => state.agents[agent]?.pauses !== before[agent]?.pauses);
    this.configured = within(
      2000,
      Promise.all([this.tell((driver) => driver.configure(state)), this.parts.extension.configured]),
    );
    if (this.connected) this.idle.restart();
  }

  private async connect(): Promise<DriverProcess> {
    const { store, log, states, requests, extension, stopping } = this.parts;
    try {
      // Lets the caller note this attempt before a failure can clear it.
      await Promise.resolve();
      checkReachable(store.config.browser);
      if (stopping.aborted)
        throw new BridgeError("desktop-offline", "The bridge is stopping.", "Try again when it is back.");
      const process: DriverProcess = launchDriver(store, log, extension, {
        ...requests,
        state: () => states.current(),
        disconnected: (byOwner) => this.onLost(process, byOwner),
      });
      this.process = process;
      process.exited.then(() => this.onLost(process, false));
      await process.connect();
      [this.connected, this.problem] = [this.process === process, undefined];
      log.info({ backendPid: process.pid }, "browser connected");
      this.configure();
      this.emit("connected");
      return process;
    } catch (error) {
      this.problem = maskKnown(messageOf(error), store.secrets());
      log.warn({ problem: this.problem }, "browser not reached");
      this.release();
      this.connecting = undefined;
      throw error;
    }
  }

  private forget(unexpected: boolean): void {
    [this.process, this.connecting, this.connected] = [undefined, undefined, false];
    this.idle.stop();
    this.emit("disconnected", unexpected);
  }

  private onLost(process: DriverProcess, byOwner: boolean): void {
    if (this.process !== process || !this.connected) return;
    const { store, log } = this.parts;
    const { browser } = store.config;
    const atWork = this.running > 0 || Date.now() - this.lastCallAt < AT_WORK_MS;
    log.warn({ byOwner }, "browser connection lost");
    this.forget(true);
    const pauseIfByOwner = async () => {
      if (!byOwner || !atWork) return;
      if (browser.mode === "profile") await sleep(QUITTING_MS);
      if (browser.mode !== "profile" || isRunning(browser.userDataDir))
        pauseEveryone(store, "the owner disconnected it in Chrome");
    };
    this.leaving = Promise.allSettled([process.stop(), pauseIfByOwner()]);
  }
}
