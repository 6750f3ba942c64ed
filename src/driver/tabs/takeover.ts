import type { AgentState } from "../../protocol/driver.ts";
import type { AgentActivity } from "./activity.ts";

interface TakenTab {
  readonly limits: AgentState;
  readonly activity: AgentActivity;
  readonly isBlankPopup: boolean;
  readonly opener?: { readonly takeover: Takeover };
}

/** A busy page may open a tab this long after the input that allowed it. */
const GESTURE_MS = 30_000;

/** Whether the owner has their hands on a tab. */
export class Takeover {
  /** The pause during which the owner used this tab, or the one that opened it. */
  private touchedIn?: number;
  /** When the page got its latest input, unless that was the owner's. */
  private agentsInputAt?: number;

  constructor(private readonly tab: TakenTab) {
    this.touchedIn = tab.opener?.takeover.touchedIn;
  }

  /** The owner is really at the controls, so `ask`, `read-only` and `confirm` step aside. */
  get active(): boolean {
    const { paused, takenOver, pauses } = this.tab.limits;
    return paused && (takenOver || this.touchedIn === pauses) && !this.agentAtWork;
  }

  /** Whether what the page does in answer to an input may be the agent's doing. */
  get agentHasGesture(): boolean {
    return this.agentAtWork || performance.now() < (this.agentsInputAt ?? Number.NEGATIVE_INFINITY) + GESTURE_MS;
  }

  private get agentAtWork(): boolean {
    const { activity, opener, isBlankPopup } = this.tab;
    return activity.atWork || (isBlankPopup && opener?.takeover.agentAtWork === true);
  }

  /** The page got a real key or click. Returns whether a takeover begins with it. */
  noteInput(): boolean {
    const { limits, activity } = this.tab;
    this.agentsInputAt = activity.mayEcho ? performance.now() : undefined;
    if (!limits.paused || this.active || this.agentAtWork || activity.mayEcho) return false;
    this.touchedIn = limits.pauses;
    return true;
  }
}
