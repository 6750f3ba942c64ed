import { floorOf } from "../../policy/floor.ts";
import type { Protocol, Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { WORLD_NAME } from "../../protocol/page.ts";
import { floorScript } from "../tabs/page-scripts.ts";
import type { Tab } from "../tabs/tab.ts";

interface Installed {
  source: string;
  added: Promise<Protocol.Page.AddScriptToEvaluateOnNewDocumentResponse>;
}

/** Keeps the floor in each of a tab's frames, for the requests that a frame makes once the gate has gone. */
export class LastRequests {
  private readonly sessions = new Map<Session, Installed>();

  constructor(private readonly tab: Tab) {
    const renew = () =>
      Promise.all([...this.sessions.keys()].map((session) => this.follow(session).catch(logUnexpected)));
    tab.on("configured", renew);
    tab.on("takenOver", renew);
  }

  async follow(session: Session): Promise<void> {
    const { tab } = this;
    const floor = floorOf(tab.context.state.policy, tab.limits, tab.takeover.active);
    const [before, source] = [
      this.sessions.get(session),
      floorScript(tab.context.state.pageKey, floor, session !== tab.session),
    ];
    if (before?.source === source) return;
    const script = { source, worldName: WORLD_NAME, runImmediately: true };
    const added = session.send("Page.addScriptToEvaluateOnNewDocument", script);
    this.sessions.set(session, { source, added });
    await Promise.all([
      added,
      before?.added.then((old) => session.send("Page.removeScriptToEvaluateOnNewDocument", old)),
    ]);
  }

  forget(session: Session): void {
    this.sessions.delete(session);
  }
}
