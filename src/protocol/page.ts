/** What the driver and its two scripts in each frame agree on. */
export const WORLD_NAME = "pikobot";
export const WORLD_GLOBAL = "pikobot";

/** Exists only in our isolated world, so a page cannot call it. */
export const SIGNAL_BINDING = "pikobotSignal";
/**
 * Someone's real key or click, a frame that waits for its guard, a doubt that the driver is still there, a navigation
 * that the page has called off, an alert that has appeared, or a link that asks to be saved under a name.
 */
export type Signal =
  | { kind: "input" | "inline-frame" | "still-there" | "stayed" }
  | { kind: "saving"; name: string }
  | { kind: "alert"; text: string }
  | ({ kind: "form" } & FormFacts);

/** What a frame's secret fields hold, the others whose names sound secret, and the charset of a form that is being sent. */
export interface FormFacts {
  secrets: string[];
  plainNames: string[];
  charset?: string;
}

/** Exists in the page's world, so nothing that comes through it is trusted. */
export const NOTICE_BINDING = "pikobotNotice";
export type PageQuestion = `socket ${string}` | "service-worker -" | "there -";
export type PageNotice =
  | "print"
  | "print-frame"
  | "disk-picker"
  | "permission"
  | "clipboard"
  | "app-link"
  | "popup"
  | `${PageQuestion} ${number}`
  | `cause ${string}`
  | `request ${string} ${string}`
  | `${"unheard" | "stream"} ${string}`;
/**
 * What is known in the page about a request: a timer made it, it repeats the one before, it fails if it is redirected, the page makes no use of
 * its answer, or the page reads that answer bit by bit.
 */
export type RequestHint = "timer" | "repeat" | "no-redirect" | "unheard" | "stream";

/** Asks whether a step's timer is pending. `upTo` has the longest delay that counts, by what the timer follows. */
export interface TimerQuestion {
  upTo: Record<"load" | "input" | "edit" | "answer", number>;
  /** Also counts those of a kind that has been seen to do nothing. */
  evenIdle?: boolean;
}

/**
 * How much hangs on a page's being at rest: only the view that is returned, a further action, or something that is
 * looked for and not there yet.
 */
export type Stake = "view" | "action" | "search";
/** Why a page is not at rest, as only the page can tell: it is drawing, a timer is pending, or it says that it is busy. */
export type Unrest = "motion" | "timer" | "marker";

export interface RestRequest {
  ms: number;
  stake: Stake;
  /** What has had its time. */
  ignored: Unrest[];
  /** There will be no further request, so the page is read even if it is not at rest. */
  over?: boolean;
}

export interface Rest {
  unrest?: Unrest;
  /** Whether anything has changed in the document since the input. */
  changed: boolean;
  /** Whether the page says that it is busy, also where that is no longer waited for. */
  marked: boolean;
}

/** The driver says at once that it has heard a question of the page's world, and answers when it can. */
export type Reply = "heard" | "yes" | "no";

/** A request here is answered by the driver once a new popup is guarded. A POST names a request that the floor has stopped. Chrome never connects to port 1. */
export const HOLD_URL = "https://pikobot.invalid:1/popup";

/** How long the agent's cursor takes to reach its target. */
export const GLIDE_MS = 220;

/** All that the page's world is told. A page can read it, so it holds no rule. */
export interface PageState {
  paused: boolean;
  lent?: boolean;
  /** The tab has gone back to its owner. */
  returned?: boolean;
}

/** What the script in the page's world offers the driver, under the key `Symbol.for(channel)`. */
export interface PageWorld {
  /** `afterMenu` where the tab has just come back from another extension's menu. */
  update(key: string, state: PageState, afterMenu?: boolean): void;
  blob(url: string): Blob | undefined;
  release(guarded: boolean): void;
}
