import type { Session } from "../../protocol/cdp.ts";
import { SIGNAL_BINDING, type Signal } from "../../protocol/page.ts";
import type { Tab } from "./tab.ts";

/** Acts on what our isolated script reports from a session's frames. `framesGuarded` waits for the frames known so far. */
export function followSignals(tab: Tab, session: Session, framesGuarded: () => Promise<unknown>): void {
  async function onSignal(signal: Signal, contextId: number): Promise<void> {
    const doc = () => tab.frames.docs().find((one) => one.session === session && one.context.id === contextId);
    switch (signal.kind) {
      case "still-there":
        return doc()?.call("stillThere");
      case "stayed":
        return doc()?.frame === tab.frames.top ? tab.navigation.callOff() : undefined;
      case "saving":
        return tab.downloads.expect(signal.name);
      case "alert": {
        const frame = doc()?.frame;
        if (frame && !tab.limits.paused && tab.mayVisit() && tab.mayVisit(frame)) tab.baseline.noteAlert(signal.text);
        return;
      }
      case "form":
        return tab.activity.noteForm(signal);
      case "input":
        if (tab.noteInput()) await tab.context.bridge.record(tab.agent, "takeover", tab.url);
        return;
      case "inline-frame":
        // Chrome has announced the frame by the time that it answers anything.
        await session.send("Runtime.getIsolateId");
        await framesGuarded();
        return doc()?.call("releaseFrames");
    }
  }

  session.on("Runtime.bindingCalled", ({ name, payload, executionContextId }) =>
    name === SIGNAL_BINDING ? onSignal(JSON.parse(payload), executionContextId) : undefined,
  );
}
