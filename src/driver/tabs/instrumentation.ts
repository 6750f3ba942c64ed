import type { Protocol, Session } from "../../protocol/cdp.ts";
import { isGone } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { NOTICE_BINDING, type PageState, SIGNAL_BINDING, WORLD_NAME } from "../../protocol/page.ts";
import { reportIfDenied } from "../network/admission.ts";
import { watchDownloads } from "../network/capture.ts";
import { checkChromeVersion } from "../network/chrome-version.ts";
import { meetPages } from "../network/first-contact.ts";
import { followRequests, pauseRequests } from "../network/interceptor.ts";
import { LastRequests } from "../network/last-requests.ts";
import { ServiceWorkers } from "../network/service-workers.ts";
import { Sockets } from "../network/sockets.ts";
import { ChildTargets } from "./child-targets.ts";
import { closeTab } from "./closing.ts";
import { isLent } from "./loans.ts";
import { followNotices } from "./page-notices.ts";
import { isolatedScript, pageScript, updateScript, workerScript } from "./page-scripts.ts";
import { followSignals } from "./page-signals.ts";
import type { Tab } from "./tab.ts";

/** Puts the interceptor and our scripts into a tab, and into each frame and worker that it starts. */
export class TabInstrumentation {
  /** Resolves once all is in, and rejects if the tab cannot be guarded. */
  readonly installed: Promise<unknown>;
  private readonly children: ChildTargets;
  private readonly lastRequests: LastRequests;
  readonly sockets: Sockets;
  readonly serviceWorkers: ServiceWorkers;
  /** The script for the page's world, in the tab's own session and in those of its cross-site frames. */
  private readonly scripts = new Map<Session, Promise<Protocol.Page.AddScriptToEvaluateOnNewDocumentResponse>>();
  private framesGuarded: Promise<unknown> = Promise.resolve();
  private synced: string;

  constructor(private readonly tab: Tab) {
    const { session } = tab;
    this.lastRequests = new LastRequests(tab);
    this.sockets = new Sockets(tab);
    this.serviceWorkers = new ServiceWorkers(tab);
    this.synced = JSON.stringify(this.state);
    const unguarded = (error: unknown) => logUnexpected(error) ?? (isGone(error) || this.closeUnguarded());
    this.children = new ChildTargets(tab.context.transport, {
      frame: (child, frameId) => {
        tab.frames.sessions.attached(frameId, child);
        this.framesGuarded = Promise.all([this.framesGuarded, this.instrumentFrames(child).catch(unguarded)]).then(
          () => undefined,
        );
      },
      worker: (child) => this.instrumentWorker(child),
      serviceWorker: (child) => this.serviceWorkers.followWorker(child).catch(logUnexpected),
      ended: (child) => this.forget(child),
    });
    tab.traffic.on("blockedByExtension", (url) => reportIfDenied(tab, url).catch(logUnexpected));
    tab.navigation.follow(session);
    // A page that comes back from Chrome's memory still has the state of its time.
    tab.navigation.on("committed", ({ restored }) => restored && (this.synced = ""));
    this.installed = Promise.all([
      this.instrumentFrames(session).then(() => meetPages(tab, isLent(tab))),
      tab.opener ?? checkChromeVersion(session),
    ]);
    // Without these two, a tab that the owner is not looking at takes no clicks and draws no frames.
    const focus = () => session.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    // A popup that is told so while it leaves its opener's process can crash that process.
    (tab.opener ? this.installed.then(focus) : focus()).catch(logUnexpected);
    session.send("Page.setPrerenderingAllowed", { isAllowed: false }).catch(logUnexpected);
  }

  private get state(): PageState {
    return { paused: this.tab.limits.paused, lent: isLent(this.tab) };
  }

  async sync(): Promise<void> {
    const { tab, state } = this;
    if (this.synced === JSON.stringify(this.state)) return;
    this.synced = JSON.stringify(this.state);
    const worlds = [...tab.frames.all.values()].flatMap(({ main }) => main ?? []);
    const steps = [
      ...[...this.scripts.keys()].flatMap((session) => [
        this.installPageScript(session, false),
        session.send("Page.setInterceptFileChooserDialog", { enabled: !state.paused }),
      ]),
      ...worlds.map(({ session, context }) =>
        session.send("Runtime.evaluate", {
          expression: updateScript(tab.context.state.pageKey, state),
          uniqueContextId: context.uniqueId,
        }),
      ),
    ];
    await Promise.all(steps.map((step) => step.catch(logUnexpected)));
  }

  /** The tab has gone, and its sessions with it. */
  remove(): void {
    const { session, context } = this.tab;
    this.children.endAll();
    context.transport.endSession(session.id);
    this.forget(session);
  }

  private closeUnguarded(): void {
    this.tab.notes.add("The tab was closed, since Chrome would not let one of its frames be guarded.");
    closeTab(this.tab).catch(logUnexpected);
  }

  private instrumentFrames(session: Session): Promise<unknown> {
    const { tab } = this;
    for (const part of [tab.frames, tab.traffic, tab.dialogs, tab.popups, this.sockets]) part.follow(session);
    watchDownloads(tab, session);
    followNotices(tab, session, this);
    followSignals(tab, session, () => this.framesGuarded);
    // A popup's opener is waiting, and its renderer with it, for the two steps that the browser takes by itself.
    followRequests(tab, session);
    const intercepting = pauseRequests(session);
    if (session === tab.session) session.send("Target.getTargetInfo").then(() => tab.advance("guarded"), logUnexpected);
    const steps = [
      intercepting,
      session.send("Page.enable"),
      session.send("Page.getFrameTree").then(({ frameTree }) => tab.frames.learn(frameTree)),
      this.enableNetwork(session),
      this.serviceWorkers.followFrames(session),
      session.send("Runtime.enable"),
      session.send("Runtime.addBinding", { name: NOTICE_BINDING }),
      session.send("Runtime.addBinding", { name: SIGNAL_BINDING, executionContextName: WORLD_NAME }),
      session.send("Page.addScriptToEvaluateOnNewDocument", {
        source: isolatedScript(),
        worldName: WORLD_NAME,
        runImmediately: true,
      }),
      this.lastRequests.follow(session),
      this.installPageScript(session, true),
      session.send("Page.setInterceptFileChooserDialog", { enabled: !tab.limits.paused }),
      this.children.follow(session),
    ];
    // A target that is waiting answers some of these only once it runs. They are in order before it all the same.
    session.send("Runtime.runIfWaitingForDebugger").catch(logUnexpected);
    return Promise.all(steps);
  }

  private instrumentWorker(session: Session): void {
    for (const part of [this.tab.traffic, this.sockets]) part.follow(session);
    followNotices(this.tab, session, this);
    // A worker gets its globals just before its first script, so that is where our script goes in.
    session.on("Debugger.paused", async () => {
      session.send("Runtime.addBinding", { name: NOTICE_BINDING }).catch(logUnexpected);
      await session.send("Runtime.evaluate", { expression: workerScript() }).catch(logUnexpected);
      await session.send("Debugger.disable");
    });
    Promise.all([
      this.enableNetwork(session),
      session.send("Runtime.enable"),
      session.send("Debugger.enable"),
      session.send("Debugger.setInstrumentationBreakpoint", { instrumentation: "beforeScriptExecution" }),
      this.children.follow(session),
      session.send("Runtime.runIfWaitingForDebugger"),
    ]).catch(logUnexpected);
  }

  private enableNetwork(session: Session): Promise<unknown> {
    // A size of 0 would put each whole body into its event.
    const enabled = session.send("Network.enable", {
      maxTotalBufferSize: 0,
      maxResourceBufferSize: 0,
      maxPostDataSize: 1,
    });
    return Promise.all([enabled, this.tab.offline.follow(session)]);
  }

  private installPageScript(session: Session, runImmediately: boolean): Promise<unknown> {
    const before = this.scripts.get(session);
    const added = session.send("Page.addScriptToEvaluateOnNewDocument", {
      source: pageScript(this.tab.context.state.pageKey, this.state, this.tab.cameBack),
      runImmediately,
    });
    this.scripts.set(session, added);
    return Promise.all([
      added,
      before?.then(({ identifier }) => session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier })),
    ]);
  }

  private forget(session: Session): void {
    this.scripts.delete(session);
    this.lastRequests.forget(session);
    this.tab.offline.forget(session);
    this.serviceWorkers.forget(session);
    this.tab.frames.forget(session);
  }
}
