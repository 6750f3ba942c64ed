import type { Logger } from "pino";
import { Cleanup } from "../cleanup.ts";
import { ConsoleServer } from "../console/server.ts";
import { BridgeError } from "../errors.ts";
import type { LoopbackServer } from "../http.ts";
import { Tunnels } from "../pair/tunnels.ts";
import { lockOrConnect } from "../vault/lock.ts";
import { deferred, Queue, sleep } from "../waiting.ts";
import { BrowserCalls } from "./calls/browser-calls.ts";
import { Dispatcher } from "./calls/dispatcher.ts";
import { Journal } from "./calls/journal.ts";
import { LiveSessions } from "./calls/live-sessions.ts";
import { RateLimiter } from "./calls/rate-limiter.ts";
import { ToolApprovals } from "./calls/tool-approvals.ts";
import { Carrying } from "./carrying/carrying.ts";
import { driverRequests } from "./driver/driver-requests.ts";
import { DriverStates } from "./driver/driver-state.ts";
import { DriverSupervisor } from "./driver/supervisor.ts";
import { openEndpoint } from "./endpoint/endpoint.ts";
import { ExtensionServer } from "./extension/server.ts";
import { toolbarCommands, toolbarOf } from "./extension/toolbar.ts";
import { Inbox } from "./files/inbox.ts";
import { openScratch } from "./files/scratch.ts";
import { Uploads } from "./files/uploads.ts";
import { Annotations } from "./owner/annotations.ts";
import { Approvals } from "./owner/approvals.ts";
import { OwnerCommands } from "./owner/commands.ts";
import { BridgeConsoleBackend } from "./owner/console-backend.ts";
import { handOff, rejoinHandoffs } from "./owner/handoff.ts";
import { SignIns } from "./owner/logins/sign-ins.ts";
import { Notifier } from "./owner/notifier.ts";
import { Phone } from "./owner/phone/phone.ts";
import { selfTest } from "./owner/self-test.ts";
import { Neighbours } from "./profiles/neighbours.ts";
import { whenQuiet } from "./report/report.ts";
import { openLog } from "./state/logs.ts";
import type { Root } from "./state/root.ts";
import { onGrantRemoved, Store } from "./state/store.ts";
import { stopWhenIdle } from "./stop-when-idle.ts";

/** A running bridge: how its parts are wired, and the order in which they start and stop. */
export class Bridge {
  readonly log: Logger;
  readonly notifier: Notifier;
  readonly owner: OwnerCommands;
  readonly stopped = deferred();
  /** For a bridge that its next caller starts again. */
  readonly stopWhenIdle: () => void;
  private readonly stopping = new AbortController();
  private readonly supervisor: DriverSupervisor;
  private readonly console: ConsoleServer;
  private readonly annotations: Annotations;
  private readonly extension: ExtensionServer;
  private readonly tunnels: Tunnels;
  private readonly neighbours: Neighbours;
  private readonly openEndpoint: () => Promise<LoopbackServer>;

  private constructor(
    readonly store: Store,
    private readonly cleanup: Cleanup,
  ) {
    const { root } = store;
    const stopping = this.stopping.signal;
    const log = (this.log = openLog(store));
    const { cache, staging, ...folders } = openScratch(store, cleanup);
    const inbox = new Inbox(store, cache, staging);
    const uploads = new Uploads(store, cache, folders.uploads);
    const journal = new Journal(root.path("journal.log"));
    cleanup.defer(() => journal.close());

    const notifier = (this.notifier = new Notifier(store, () => store.settings.consoleUrl || this.console.url));
    inbox.on("full", (agent, reason) => notifier.send({ event: "warning", agent, reason }));
    const enforced = () => this.supervisor.configured;
    const approvals = new Approvals({ store, notifier, inbox, enforced });
    const carrying = new Carrying(store, approvals);
    cleanup.defer(() => carrying.close());
    inbox.on("text", (agent, text) => carrying.noteResult(agent, undefined, text));
    const signIns = new SignIns({ store, approvals, notifier, enforced });
    const phone = new Phone(store, approvals, stopping);
    notifier.on("notice", (notice) => phone.push(notice));
    const neighbours = (this.neighbours = new Neighbours(store));
    const states = new DriverStates(store, staging, () => [...this.ports, ...neighbours.ports]);
    const extension = (this.extension = new ExtensionServer({
      store,
      log,
      state: () => states.current(),
      toolbar: () => toolbarOf(store, approvals.list()),
      commands: toolbarCommands(() => ({ owner: this.owner, supervisor: this.supervisor })),
    }));
    const supervisor = (this.supervisor = new DriverSupervisor({
      store,
      log,
      stopping,
      states,
      extension,
      requests: driverRequests({
        store,
        inbox,
        approvals,
        carrying,
        signIns,
        show: (frame) => consoleBackend.show(frame),
        handOff: (agent, reason) => handOff({ store, notifier, supervisor: this.supervisor }, agent, reason),
      }),
      busy: () => inbox.busy || approvals.list().length > 0,
    }));
    extension.on("changed", () => rejoinHandoffs(store, supervisor, extension));
    supervisor.on("interrupted", (affects) => approvals.withdraw((_, { agent }) => affects(agent), false, "paused"));
    supervisor.on("disconnected", (unexpected) => {
      approvals.withdraw(() => true, unexpected);
      inbox.abandon();
      store.news.notify();
    });
    onGrantRemoved(store, (agent) => {
      cache.sweep();
      inbox.forget(agent);
      journal.forget(agent);
      store.notePage(agent);
      supervisor.tell((driver) => driver.forget(agent));
    });

    const tunnels = (this.tunnels = new Tunnels(store.config, log, () => store.news.notify()));
    const selfTests = new Queue();
    const owner = (this.owner = new OwnerCommands(store, {
      supervisor,
      approvals,
      cache,
      carrying,
      inbox,
      notifier,
      phone,
      tunnels,
      extension,
      neighbours,
      ports: () => this.ports,
      console: () => this.console,
      selfTest: () => selfTests.run(() => selfTest(store, supervisor)),
      stop: () => this.stop(),
    }));
    whenQuiet(store, stopping, () => {
      const { steps, headline } = owner.report({ steps: 0 });
      if (steps) phone.tell({ title: "the agents are quiet", message: headline });
    });
    this.annotations = new Annotations({ store, cache, inbox, staging });
    const consoleBackend: BridgeConsoleBackend = new BridgeConsoleBackend({
      store,
      owner,
      supervisor,
      cache,
      annotations: this.annotations,
    });
    this.console = new ConsoleServer(consoleBackend, {
      devices: root.path("devices.json"),
      port: root.path("console.json"),
    });

    const sessions = new LiveSessions();
    const rateLimiter = new RateLimiter(() => store.settings.callsPerMinute);
    const toolApprovals = new ToolApprovals(store, approvals);
    const common = { store, carrying, cache, sessions, supervisor };
    const dispatcher = new Dispatcher({
      store,
      log,
      journal,
      rateLimiter,
      browserCalls: new BrowserCalls({ ...common, inbox, uploads, toolApprovals }),
      recordTools: { ...common, inbox, notifier, approvals, journal, stopping },
    });
    const busy = () => inbox.busy || approvals.list().length > 0 || consoleBackend.watched;
    this.stopWhenIdle = () => stopWhenIdle({ ...common, busy }, () => this.stop());
    this.openEndpoint = () =>
      openEndpoint({
        ...common,
        log,
        notifier,
        dispatcher,
        rateLimiter,
        journal,
        uploads,
        drivenAgent: () => consoleBackend.driving?.agent,
        retireBearer: (agent) => owner.retireBearer(agent),
      });
  }

  static async start(root: Root): Promise<Bridge> {
    const lock = await lockOrConnect(root.lockFile);
    if ("remote" in lock) {
      lock.close();
      throw new BridgeError(
        "already-serving",
        `A bridge is already running on ${root.directory}.`,
        "See it with browser-bridge status, or end it with browser-bridge stop.",
      );
    }
    const cleanup = new Cleanup();
    cleanup.defer(() => lock.release());
    try {
      const store = await Store.open(root);
      cleanup.defer(() => store.close());
      const bridge = new Bridge(store, cleanup);
      await bridge.open();
      lock.serve(bridge.owner);
      await bridge.neighbours.meet(bridge.ports);
      return bridge;
    } catch (error) {
      await cleanup.run();
      throw error;
    }
  }

  private get ports(): number[] {
    return [this.store.config.port, this.console.port, this.extension.port ?? []].flat();
  }

  private async open(): Promise<void> {
    const { store, cleanup } = this;
    this.neighbours.look();
    await this.annotations.restore();
    const endpoint = await this.openEndpoint();
    cleanup.defer(() => endpoint.close());
    await this.console.listen(store.config.port);
    cleanup.defer(() => this.console.close());
    cleanup.defer(() => this.extension.close());
    await this.extension.open();
    cleanup.defer(() => this.tunnels.sync([]));
    // The short wait lets the answers of calls that the driver's end has cut short reach their callers.
    cleanup.defer(() => this.supervisor.release().then(() => sleep(20)));
    store.changes.listen(() => this.stopping.signal.aborted || this.tunnels.sync(store.tunnels));
    store.changes.notify();
    this.log.info({ port: store.config.port }, "serving");
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.store.news.notify();
    for (const failure of await this.cleanup.run()) this.log.error({ failure: String(failure) }, "not stopped cleanly");
    this.stopped.resolve();
  }
}
