import { BridgeError, ignore } from "../errors.ts";
import type { Protocol } from "../protocol/cdp.ts";
import type { TabInfo } from "../protocol/driver.ts";
import { logUnexpected } from "../protocol/faults.ts";
import type { Focus, FrozenPicture, ScreenFrame, ScreenInput, Watched } from "../protocol/screen.ts";
import type { Point } from "../protocol/view.ts";
import { oneLine } from "../text.ts";
import { LATE, Queue, within } from "../waiting.ts";
import { onScreen, receiverOf } from "./actions/aiming.ts";
import type { DriverContext } from "./context.ts";
import { FrozenPictures } from "./frozen-pictures.ts";
import { keysOf, parseChord, press, typeKeys } from "./input/keyboard.ts";
import { click, drag, wheel } from "./input/mouse.ts";
import type { Doc } from "./tabs/document.ts";
import type { Tab } from "./tabs/tab.ts";
import type { Tabs } from "./tabs/tabs.ts";
import { titleOf } from "./tabs/title.ts";
import { Zoom } from "./tabs/zoom.ts";
import { addressOf } from "./view/render.ts";

const SELECT_MS = 500;
const KEY_GAP_MS = 70;
const ANSWER_MS = 2000;

const busy = () => new BridgeError("tab-busy", "The page does not answer just now.");

async function answered<T>(answer: Promise<T>): Promise<T> {
  const value = await within(ANSWER_MS, answer);
  if (value === LATE) throw busy();
  return value;
}

/** The console's side of the driver: the live picture, and the owner's input. */
export class ConsoleScreen {
  readonly frozen = new FrozenPictures();
  private target?: Watched;
  private shown?: Tab;
  private size = { width: 800, height: 600 };
  private readonly active = new Map<string, Tab>();
  private readonly followed = new WeakSet<Tab>();
  private readonly inputs = new Queue();

  constructor(
    private readonly context: DriverContext,
    private readonly tabs: Tabs,
  ) {
    tabs.on("changed", () => this.refresh());
  }

  /** The tabs, or which of them is current, may have changed. */
  refresh(): void {
    this.follow();
    this.context.bridge.tabsChanged().catch(logUnexpected);
  }

  noteActive(tab: Tab): void {
    if (this.active.get(tab.agent) === tab) return;
    this.active.set(tab.agent, tab);
    this.follow();
  }

  /** Before any call has come, as after a restart, the one whose tab is most likely wanted. */
  private get waitingAgent(): string {
    const all = this.tabs.all();
    return (all.find(({ limits }) => limits.paused) ?? all[0])?.agent ?? "";
  }

  /** The tab asked for; else the agent's latest, or the newest popup of that. */
  tabOf({ agent = this.tabs.lastAgent ?? this.waitingAgent, tab: id }: Watched): Tab | undefined {
    const own = this.tabs.of(agent);
    const latest = this.active.get(agent);
    let tab = this.tabs.find(latest?.id) ?? this.tabs.find(latest?.opener?.id) ?? own.at(-1);
    for (const other of own) if (other.opener === tab && tab?.popups.unreported.includes(other)) tab = other;
    return own.find((one) => one.id === id) ?? tab;
  }

  list(): Promise<TabInfo[]> {
    const describe = async (tab: Tab): Promise<TabInfo> => ({
      id: tab.id,
      agent: tab.agent,
      title: await titleOf(tab),
      url: addressOf(tab.url),
      current: this.tabOf({ agent: tab.agent }) === tab,
      dialog: tab.dialogs.open && {
        type: tab.dialogs.open.type,
        message: oneLine(tab.dialogs.open.message, 500),
        defaultPrompt: tab.dialogs.open.defaultPrompt?.slice(0, 10_000),
      },
    });
    return Promise.all(this.tabs.all().map(describe));
  }

  watch(target?: Watched): void {
    this.target = target;
    this.context.watched = target !== undefined;
    this.follow(true);
  }

  private follow(afresh = false): void {
    const tab = this.target && this.tabOf(this.target);
    if (tab === this.shown && !afresh) return;
    this.shown?.screencast.watch(false);
    this.shown = tab;
    if (!tab) return void (this.target && this.send({ reason: "The agent has no tab open." }));
    if (!this.followed.has(tab)) this.relayFrames(tab);
    this.followed.add(tab);
    tab.screencast.watch(true);
  }

  /** A frame's size is in the screen's pixels, and the mouse goes by the page's. They differ on a zoomed site. */
  private relayFrames(tab: Tab): void {
    let latest: Protocol.Page.ScreencastFrameEvent | undefined;
    const relay = () => {
      if (!latest || tab !== this.shown || !zoom.known) return;
      const { deviceWidth, deviceHeight } = latest.metadata;
      this.size = { width: Math.round(deviceWidth / zoom.factor), height: Math.round(deviceHeight / zoom.factor) };
      this.send({ data: latest.data, ...this.size, tab: tab.id });
    };
    const zoom = new Zoom(tab.session, relay);
    tab.session.on("Page.screencastFrame", (frame) => {
      // A last frame of the 16-pixel recording may still be on its way.
      if (tab !== this.shown || frame.data.length < 1500) return;
      latest = frame;
      tab.session.send("Page.screencastFrameAck", { sessionId: frame.sessionId }).catch(logUnexpected);
      zoom.check();
      relay();
    });
  }

  private send(frame: ScreenFrame): Promise<void> {
    return this.context.bridge.frame(frame).catch(logUnexpected);
  }

  private watchedTab(target: Watched): Tab {
    const tab = this.tabOf(target);
    if (!tab) throw new BridgeError("tab-gone", "The agent has no tab open.");
    return tab;
  }

  input(input: ScreenInput, target: Watched): Promise<void> {
    const tab = this.watchedTab(target);
    return this.inputs.run(async () => {
      // The agent's current step ends first.
      if (input.type !== "dialog") await tab.queue.run(async () => {});
      const interrupted = tab.until(() => (tab.dialogs.open && input.type !== "dialog") || tab.gone, 3000);
      await Promise.race([this.apply(tab, input), interrupted]);
    });
  }

  private async apply(tab: Tab, input: ScreenInput): Promise<unknown> {
    const { session } = tab;
    switch (input.type) {
      case "choose":
        return (await this.receiver(tab)).call("chooseFocused", input.index);
      case "click":
        if (await this.focusSelect(tab, input)) return;
        return click(tab, input, { first: input.repeat ? 2 : 1, count: input.repeat ? 2 : 1 });
      case "drag":
        return drag(tab, input.path[0] as Point, input.path.slice(1));
      case "text":
        if (input.text.length > 12) return session.send("Input.insertText", { text: input.text });
        for (const [at, key] of keysOf(input.text).entries()) {
          if (at) await this.letFocusMove(tab);
          await typeKeys(session, [key]);
        }
        return;
      case "key":
        return press(session, parseChord(input.key));
      case "scroll":
        return wheel(
          tab,
          { x: input.x ?? this.size.width / 2, y: input.y ?? this.size.height / 2 },
          input.dx ?? 0,
          input.dy,
        );
      case "dialog":
        return tab.dialogs.answer(input.accept, input.text);
      case "back": {
        const { entries, currentIndex } = await session.send("Page.getNavigationHistory");
        const entry = entries[currentIndex - 1];
        return entry && session.send("Page.navigateToHistoryEntry", { entryId: entry.id });
      }
    }
  }

  /** A row of boxes for a code moves the focus on only after each key, often by a timer. */
  private async letFocusMove(tab: Tab): Promise<void> {
    const expression = `new Promise((resolve) => setTimeout(resolve, ${KEY_GAP_MS}))`;
    await within(SELECT_MS, tab.session.send("Runtime.evaluate", { expression, awaitPromise: true }).catch(ignore));
  }

  async focus(target: Watched): Promise<Focus> {
    const doc = await this.receiver(this.watchedTab(target));
    const focus = await answered(doc.call("describeFocus"));
    return { ...focus, at: focus.at && (await answered(onScreen(doc, focus.at, false))) };
  }

  freeze(target: Watched): Promise<FrozenPicture> {
    return this.frozen.take(this.watchedTab(target));
  }

  /** The document that has the focus. */
  private async receiver(tab: Tab): Promise<Doc> {
    const top = tab.frames.top.doc;
    if (!top || tab.dialogs.open) throw busy();
    return (await answered(receiverOf(tab, top))).doc;
  }

  private async focusSelect(tab: Tab, point: Point): Promise<boolean> {
    const top = tab.frames.top.doc;
    if (!top || tab.navigation.pending) return false;
    const found = await within(SELECT_MS, receiverOf(tab, top, point).catch(ignore));
    return found !== LATE && found?.id !== undefined && found.doc.call("focusSelect", found.id);
  }
}
