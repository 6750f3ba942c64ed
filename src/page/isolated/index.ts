import { type Rest, type RestRequest, SIGNAL_BINDING, type Signal, WORLD_GLOBAL } from "../../protocol/page.ts";
import type { Reading, ReadRequest } from "../../protocol/view.ts";
import { aim, boxOf, outOfFrame, receiver } from "../act/aim.ts";
import { addBytes, deliverFiles, endFile, handOver, startUpload } from "../act/files.ts";
import { inputApi } from "../act/input-api.ts";
import { missed } from "../act/press-guard.ts";
import { controlToAskAbout } from "../act/reveals.ts";
import { watchAlerts } from "../collect/alerts.ts";
import { readMoreRows, readRows, scrollList } from "../collect/list-rows.ts";
import { findList, isCurrentList } from "../collect/lists.ts";
import { linksLike, pager } from "../collect/pager.ts";
import { read } from "../collect/read.ts";
import { cancelReads } from "../collect/whole.ts";
import { census } from "../dom/census.ts";
import { adoptRoot } from "../dom/closed-roots.ts";
import { elementOf, findElement, locateFrame, Refusal } from "../dom/ids.ts";
import { noteRoot } from "../dom/tree.ts";
import { listening, noteListener, takingDrops } from "../facts/affordance.ts";
import { filledSecretFields, isSecretField, learnSecrets, masked } from "../facts/secrets.ts";
import { watchForms } from "../guard/form-facts.ts";
import { cursor, veilCursor } from "../overlay/cursor.ts";
import { chooseFocused, describeFocus, focusSelect } from "../overlay/owner-screen.ts";
import { drawLabels, removeLabels } from "../overlay/ref-labels.ts";
import { spots } from "../overlay/spots.ts";
import { vouchFor } from "../refs/refs.ts";
import { subjectOf, targetName } from "../refs/target-name.ts";
import { signInApi } from "../sign-in/api.ts";
import { echoes } from "../sign-in/echoes.ts";
import { closeMenusIfCutOff, menuApi, noteCall } from "../wait/menus.ts";
import { reaction } from "../wait/reaction.ts";
import { endStep, rest } from "../wait/rest.ts";
import { nextDownload, watchDownloadLinks } from "./download-queue.ts";
import { holdInlineFrames, mute, releaseFrames, unmute } from "./inline-frames.ts";
import { nextFrame } from "./quiet.ts";
import { dropSpeculationRules } from "./speculation.ts";

/** The script that runs in an isolated world of every frame. The driver wraps it in a function that takes `channel`. */
declare const channel: string;
/** Names the driver that put it in, which finds it there when the tab comes back from a loss. */
declare const driver: string;

const signal = (message: Signal): void => Reflect.get(globalThis, SIGNAL_BINDING)?.(JSON.stringify(message));

/** The two worlds share only the DOM. A question is an event, and "yes" is its being cancelled. */
const askPageWorld = (question: string): boolean =>
  !dispatchEvent(new Event(`${channel}:${question}`, { cancelable: true }));

addEventListener(`${channel}:listens`, (event) => noteListener(listening, event.composedPath()[0] as Element), true);
addEventListener(
  `${channel}:takes-drops`,
  (event) => noteListener(takingDrops, event.composedPath()[0] as Element),
  true,
);

let probe: EventTarget | null = null;
addEventListener(`${channel}:probe`, (event) => (probe = (event as FocusEvent).relatedTarget));
addEventListener(`${channel}:probed`, () => {
  const root = probe instanceof Node ? probe.getRootNode() : undefined;
  if (!(root instanceof ShadowRoot)) return;
  if (root.mode === "closed") noteRoot(root);
  if (root.host.isConnected) census.invalidate(root.host);
});

watchForms((facts) => signal({ kind: "form", ...facts }));
const reportAlerts = watchAlerts((text) => signal({ kind: "alert", text }));
for (const type of ["pointerdown", "keydown"])
  addEventListener(type, (event) => event.isTrusted && signal({ kind: "input" }), true);

watchDownloadLinks((name) => signal({ kind: "saving", name }));

// Chrome announces a form's navigation, and says nothing when the page calls it off.
navigation.addEventListener("navigate", (event) =>
  event.signal.addEventListener("abort", () => event.defaultPrevented && signal({ kind: "stayed" })),
);

closeMenusIfCutOff(() => signal({ kind: "still-there" }));
dropSpeculationRules();
holdInlineFrames(() => signal({ kind: "inline-frame" }));
for (const [name, act] of Object.entries({ mute, unmute }))
  addEventListener(`${channel}:${name}`, (event) => {
    const frame = (event as FocusEvent).relatedTarget;
    if (frame instanceof HTMLIFrameElement) act(frame);
  });

let veils: Array<Animation | undefined> = [];

const api = {
  spots,
  describeFocus,
  focusSelect,
  chooseFocused,
  ...signInApi,
  ...inputApi,
  findList,
  isCurrentList,
  readRows,
  readMoreRows,
  scrollList,
  pager,
  linksLike,
  drawLabels,
  removeLabels,
  aim,
  boxOf,
  outOfFrame,
  receiver,
  cursor,
  startUpload,
  addBytes,
  endFile,
  deliverFiles,
  handOver,
  locateFrame,
  adoptRoot,
  releaseFrames,
  controlToAskAbout,

  /** Checks that an element may be acted on, and names it for a routine. */
  vouch(id: number, toldAt?: number): { name?: string; subject?: string; secret: boolean } {
    learnSecrets();
    const element = vouchFor(id, toldAt);
    return { name: targetName(element), subject: subjectOf(element), secret: isSecretField(element) };
  },

  cancelReads,
  nextDownload,

  read(request: ReadRequest): Promise<Reading> {
    askPageWorld("listeners");
    return read(request);
  },

  /** A frame is read once it has been parsed, or has had a moment to be. */
  async readFrame(request: ReadRequest): Promise<Reading> {
    for (const deadline = performance.now() + 500; document.readyState === "loading" && performance.now() < deadline; )
      await nextFrame();
    return api.read(request);
  },

  /** Waits for the page to come to rest and, if it has, reads it in the same round trip. */
  async rest(request: RestRequest, reads?: ReadRequest): Promise<Rest & { missed?: boolean; reading?: Reading }> {
    if (missed()) return { missed: true, changed: false, marked: false };
    const state = await rest(request);
    reportAlerts();
    return { ...state, reading: reads && (request.over || !state.unrest) ? await api.read(reads) : undefined };
  },

  endStep,
  rejectsForm: (): boolean => reaction.rejectsForm,
  ...menuApi,

  mask(text: string): string {
    learnSecrets();
    return masked(text);
  },

  /** Hides these frames, the cursor and any secret that is spelled out, for a picture. The DOM is left as it is. */
  veil(frames: number[]): void {
    learnSecrets();
    const spelledOut = filledSecretFields().filter(({ type }) => type !== "password");
    veils = [
      veilCursor(),
      ...echoes().map((echo) => echo.animate({ opacity: [0, 0], visibility: ["hidden", "hidden"] }, 60_000)),
      ...frames.map((id) => findElement(id)?.animate({ opacity: [0, 0] }, 60_000)),
      ...spelledOut.map((input) => input.animate({ filter: ["contrast(0)", "contrast(0)"] }, 60_000)),
    ];
  },

  unveil(): void {
    for (const veil of veils.splice(0)) veil?.cancel();
  },

  metrics: () => ({
    x: scrollX,
    y: scrollY,
    width: innerWidth,
    height: innerHeight,
    pageHeight: Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0),
    ratio: devicePixelRatio,
  }),
};

export type PageApi = typeof api;
export type PageAnswer = { value?: unknown; refusal?: Refusal };

async function call(method: keyof PageApi, args: unknown[]): Promise<PageAnswer> {
  noteCall(method);
  try {
    return {
      value: await Reflect.apply(
        api[method],
        api,
        args.map((arg) => arg ?? undefined),
      ),
    };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error };
    throw error;
  }
}

Reflect.set(globalThis, WORLD_GLOBAL, { call, elementOf, driver });
