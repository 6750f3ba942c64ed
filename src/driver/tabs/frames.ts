import { Emitter } from "../../events.ts";
import type { Protocol, Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { WORLD_NAME } from "../../protocol/page.ts";
import { Doc, type Frame } from "./document.ts";
import { FrameSessions } from "./frame-sessions.ts";

const LEAVING_MS = 3000;

interface Events {
  /** Some frame has a new address. */
  navigated: [];
  contextCreated: [];
  contextDestroyed: [];
}

/** A tab's frames, across the sessions that cross-site frames have of their own. */
export class Frames extends Emitter<Events> {
  readonly all = new Map<string, Frame>();
  readonly sessions = new FrameSessions();

  /** The documents that the tab had before it was lost for a moment. Those that are still there keep their refs. */
  earlier: Doc[] = [];
  private left?: { url: string; at: number };

  constructor(
    private readonly topId: string,
    url: string,
  ) {
    super();
    this.top.url = url;
  }

  get top(): Frame {
    return this.get(this.topId);
  }

  /** The site of the page before this one, for as long as its last requests may still come. */
  get justLeft(): string | undefined {
    return this.left && performance.now() < this.left.at + LEAVING_MS ? this.left.url : undefined;
  }

  get(id: string): Frame {
    const frame = this.all.get(id) ?? { id, url: "", mime: "" };
    this.all.set(id, frame);
    return frame;
  }

  docs(): Doc[] {
    return [...this.all.values()].flatMap(({ doc }) => doc ?? []);
  }

  /** The frame whose own world this context is. */
  withContext(session: Session, contextId?: number): Frame | undefined {
    return [...this.all.values()].find(({ main }) => main?.session === session && main.context.id === contextId);
  }

  /** The frame in a frame element. */
  async inside(doc: Doc, id: number): Promise<Frame | undefined> {
    const frame = this.all.get(doc.frames.get(id) ?? "") ?? this.all.get((await doc.node(id)).frameId ?? "");
    if (!frame) return undefined;
    doc.frames.set(id, frame.id);
    frame.owner = { doc, id };
    return frame;
  }

  /** Ties a frame to its element, also where no view would come upon it. */
  async locate(frame: Frame): Promise<void> {
    const doc = this.all.get(frame.parentId ?? "")?.doc;
    if (!doc || frame.owner?.doc === doc) return;
    const { backendNodeId } = await doc.session.send("DOM.getFrameOwner", { frameId: frame.id });
    frame.owner = { doc, id: await doc.callOnNode("locateFrame", backendNodeId) };
  }

  /** The address that decides a frame's site. A blank or inline frame belongs to whoever made it. */
  siteOf(frame: Frame): string {
    if (!/^(about:|data:|blob:null|$)/.test(frame.url)) return frame.url;
    const origin = frame.main?.context.origin ?? "";
    const parent = this.all.get(frame.parentId ?? "");
    return origin.startsWith("http") ? origin : parent ? this.siteOf(parent) : frame.url;
  }

  learn({ frame, childFrames = [] }: Protocol.Page.FrameTree): void {
    const url = frame.unreachableUrl ?? frame.url + (frame.urlFragment ?? "");
    Object.assign(this.get(frame.id), { url, mime: frame.mimeType }, frame.parentId && { parentId: frame.parentId });
    for (const child of childFrames) this.learn(child);
    this.emit("navigated");
  }

  follow(session: Session): void {
    session.on("Page.frameAttached", ({ frameId, parentFrameId }) => (this.get(frameId).parentId = parentFrameId));
    session.on("Page.frameNavigated", ({ frame }) => {
      if (frame.id === this.topId) {
        if (this.top.url.startsWith("http")) this.left = { url: this.top.url, at: performance.now() };
        for (const other of this.all.values()) if (other.parentId && !other.doc) this.all.delete(other.id);
      }
      this.sessions.report(frame.id, session, () => this.learn({ frame }));
    });
    session.on(
      "Page.frameStartedNavigating",
      ({ frameId, navigationType }) => (this.get(frameId).arriving = !/samedocument/i.test(navigationType)),
    );
    session.on("Page.downloadWillBegin", ({ frameId }) => (this.get(frameId).arriving = false));
    session.on("Page.navigatedWithinDocument", ({ frameId, url }) =>
      this.sessions.report(frameId, session, () => (this.get(frameId).url = url)),
    );
    session.on("Page.frameDetached", ({ frameId, reason }) => {
      this.sessions.leftParent(frameId);
      if (reason === "remove") this.all.delete(frameId);
    });
    session.on("Runtime.executionContextCreated", ({ context }) =>
      this.sessions.report(context.auxData?.frameId ?? "", session, () => this.addContext(session, context)),
    );
    session.on("Runtime.executionContextDestroyed", ({ executionContextUniqueId }) =>
      this.drop(session, executionContextUniqueId),
    );
    session.on("Runtime.executionContextsCleared", () => this.drop(session));
  }

  forget(session: Session): void {
    this.drop(session);
    this.sessions.ended(session);
  }

  private addContext(session: Session, context: Protocol.Runtime.ExecutionContextDescription): void {
    const frame = this.get(context.auxData?.frameId ?? "");
    if (context.auxData?.isDefault) frame.main = { session, context };
    else if (context.name === WORLD_NAME)
      Object.assign(frame, { doc: this.docFor(frame, session, context), arriving: frame.arriving && !frame.url });
    this.emit("contextCreated");
    // Chrome does not always announce the first page of a tab that was attached on its way there.
    if (frame === this.top && !frame.url && context.auxData?.isDefault)
      session.send("Page.getFrameTree").then(({ frameTree }) => frame.url || this.learn(frameTree), logUnexpected);
  }

  private docFor(frame: Frame, session: Session, context: Protocol.Runtime.ExecutionContextDescription): Doc {
    const earlier = this.earlier.find((doc) => doc.context.uniqueId === context.uniqueId);
    return earlier ? Object.assign(earlier, { frame, session }) : new Doc(frame, session, context);
  }

  /** Forgets one of a session's contexts, or all of them. */
  private drop(session: Session, uniqueId?: string): void {
    for (const frame of this.all.values())
      for (const world of ["doc", "main"] as const) {
        const held = frame[world];
        if (held?.session === session && (!uniqueId || held.context.uniqueId === uniqueId)) frame[world] = undefined;
      }
    this.emit("contextDestroyed");
  }
}
