import { ignore, messageOf } from "../../errors.ts";
import { sleep } from "../../waiting.ts";
import type { ConsoleState } from "../backend.ts";
import { redeemLink, request, SignedOut } from "./session.ts";
import { SharedValue } from "./shared-value.ts";

export interface Connection {
  state?: ConsoleState;
  signedOut?: string;
  offline?: boolean;
  /** How far the desktop's clock is ahead of this device's. */
  skew?: number;
}

/** What the owner is told about their last command. */
export interface Toast {
  text: string;
  bad?: boolean;
  undo?(): unknown;
}

export const connection = new SharedValue<Connection>({});
export const toast = new SharedValue<Toast | undefined>(undefined);

/** With `after`, the bridge answers once something has changed since that revision. */
async function load(after = -1): Promise<number> {
  const response = await request(`/api/state?after=${after}`, { signal: AbortSignal.timeout(25_000) });
  const state: ConsoleState = await response.json();
  const { state: shown, offline } = connection.value;
  // A failure to reach the bridge is over once it answers.
  if (offline && toast.value?.bad) toast.set(undefined);
  if (offline || !shown || state.revision >= shown.revision) connection.set({ state, skew: state.now - Date.now() });
  return state.revision;
}

/** Keeps `connection` current, by a long poll. */
export async function followBridge(): Promise<void> {
  const badLink = await redeemLink().catch(messageOf);
  for (let after = -1; ; ) {
    try {
      after = await load(after);
      await sleep(150);
    } catch (error) {
      if (error instanceof SignedOut) return connection.set({ signedOut: badLink || error.message });
      after = -1;
      connection.set({ ...connection.value, offline: true });
      await sleep(1500);
    }
  }
}

export async function call<Answer>(path: string, body: object = {}): Promise<Answer> {
  const init = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(20_000) };
  return (await request(path, init)).json();
}

/** Sends a command, and resolves to its answer once the page shows its effect. If it fails, the owner is told why. */
export async function post<Answer = object>(path: string, body: object = {}): Promise<Answer | undefined> {
  try {
    const answer = await call<Answer>(path, body);
    if (toast.value?.bad) toast.set(undefined);
    await load().catch(ignore);
    return answer;
  } catch (error) {
    return void toast.set({ text: messageOf(error), bad: true });
  }
}
