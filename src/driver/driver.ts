import { BridgeError } from "../errors.ts";
import type { DriverCall, DriverMethods, DriverState, Report } from "../protocol/driver.ts";
import { logUnexpected } from "../protocol/faults.ts";
import { LATE, within } from "../waiting.ts";
import { CallContext } from "./calls/call-context.ts";
import { ClientSessions } from "./calls/client-sessions.ts";
import { reportOf } from "./calls/report.ts";
import { runCall } from "./calls/run-call.ts";
import { ConsoleScreen } from "./console-screen.ts";
import type { DriverContext } from "./context.ts";
import { reopenForOwner } from "./tabs/reopening.ts";
import { Tabs } from "./tabs/tabs.ts";

/** Runs the bridge's calls, each tab's one at a time and in order. */
export class Driver {
  private readonly tabs: Tabs;
  private readonly clients: ClientSessions;
  private readonly screen: ConsoleScreen;
  private readonly running = new Map<string, CallContext>();

  constructor(private readonly context: DriverContext) {
    this.tabs = new Tabs(context);
    this.clients = new ClientSessions(this.tabs);
    this.screen = new ConsoleScreen(context, this.tabs);
  }

  start(): Promise<void> {
    return this.tabs.start();
  }

  methods(): DriverMethods {
    const { screen } = this;
    return {
      configure: (state) => this.configure(state),
      call: (request) => this.call(request),
      cancel: (sourceId) => this.running.get(sourceId)?.cancel(),
      endBatch: (sourceId) => this.clients.leave(sourceId),
      forget: (agent) => {
        this.clients.forget(agent);
        this.tabs.forget(agent);
      },
      letGo: () => this.letGo(),
      tabs: () => screen.list(),
      reopen: (agent, url) => reopenForOwner(this.tabs, agent, url),
      bringToFront: async (agent) =>
        void (await screen.tabOf({ agent })?.session.send("Page.bringToFront").catch(logUnexpected)),
      watch: (target) => screen.watch(target),
      input: (input, target) => screen.input(input, target),
      focus: (target) => screen.focus(target),
      freeze: (target) => screen.freeze(target),
      identify: (frozen, marks, firstRefs) => screen.frozen.identify(frozen, marks, firstRefs),
    };
  }

  /** The connection to the browser has ended. */
  close(): void {
    this.tabs.loseAll();
  }

  async letGo(): Promise<void> {
    const tabs = this.tabs.all();
    await Promise.all(tabs.map(({ held }) => held.failAll()));
    await Promise.all([
      within(300, Promise.all(tabs.map(({ cursor }) => cursor.hide()))),
      this.context.transport.stop(),
    ]);
  }

  private async configure(state: DriverState): Promise<void> {
    const { context, tabs } = this;
    const before = new Map(tabs.all().map((tab) => [tab, tab.limits]));
    const rulesChanged = JSON.stringify(context.state.policy) !== JSON.stringify(state.policy);
    context.configure(state);
    const steps: Array<Promise<unknown>> = [];
    for (const [tab, was] of before) {
      const { paused } = tab.limits;
      tab.reconfigure(was);
      // Resuming makes no browser call: the tab is brought up to date when it is next used.
      if (paused || rulesChanged) steps.push(tabs.sync(tab));
      if (!state.settings.cursor || paused) steps.push(tab.cursor.hide());
    }
    this.screen.refresh();
    await within(300, Promise.all(steps));
  }

  private async call(request: DriverCall): Promise<Report> {
    const { context, screen } = this;
    const startedAt = performance.now();
    const call = new CallContext(context, this.tabs, this.clients, request);
    context.nextRef(request.agent, request.firstRef);
    this.running.set(request.sourceId, call);
    let failure: unknown;
    try {
      const run = runCall(call, (tab) => screen.noteActive(tab));
      if ((await within(request.budgetMs + 500, run)) === LATE) {
        call.cancel();
        throw new BridgeError("tab-busy", "The tab did not finish in time.", "Look at it before going on.");
      }
    } catch (error) {
      failure = error;
    }
    this.running.delete(request.sourceId);
    call.step.end();
    const report = reportOf(call, failure);
    if (!request.batch) this.clients.leave(request.sourceId);
    screen.refresh();
    context.tracer.note({ kind: "call", name: request.tool, result: report.error?.code ?? report.outcome }, startedAt);
    return report;
  }
}
