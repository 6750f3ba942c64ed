import type { Resolved } from "../../policy/sites.ts";
import type { Session } from "../../protocol/cdp.ts";
import type { SavedFiles } from "../../protocol/extension.ts";

/** A tab that the debugger has been attached to. A new one waits until its session is told to run. */
export interface AttachedTab {
  id: string;
  session: Session;
  url: string;
  openerId?: string;
  /** Where the transport itself keeps track of whose it is, and of whether the owner lent it. */
  owner?: { agent: string; lent: boolean };
  /** When it was announced, by `Date.now()`. */
  at: number;
}

export interface TabListener {
  /** A tab that was not asked for with `openTab`. It must be kept or dismissed. */
  attached(tab: AttachedTab): void;
  /** `returning` where it is about to be attached again. */
  detached(id: string, session: Session, returning?: boolean | Promise<boolean>): void;
}

/** How the driver reaches Chrome. Everything that differs between the ways of doing so is behind this. */
export interface Transport {
  /** Whether a tab without an opener is announced only when the owner lends it. Otherwise every tab is. */
  readonly lendsTabs: boolean;
  readonly savedFiles?: SavedFiles;
  start(listener: TabListener): Promise<void>;
  /** Opens a blank tab behind the owner's. */
  openTab(agent: string): Promise<AttachedTab>;
  /** Looks for a popup that a tab has just opened, and that has not been announced. */
  fetchPopup?(openerId: string): Promise<void>;
  /** For a transport that enforces rules by itself: the owner has their hands on a tab. */
  noteTakeover?(id: string): void;
  /** For a transport that decides about some requests by itself: what a name resolves to until a time. */
  noteHost?(host: string, resolved: Resolved, until: number): void;
  closeTab(id: string): Promise<void>;
  /** For a transport that keeps a tab under the rules without the debugger: lets go of it, and offers it again. */
  reattach?(id: string): void;
  /** Leaves a tab to its owner. */
  dismiss(tab: Pick<AttachedTab, "id" | "session">): Promise<void>;
  /** The session of a frame or worker that a tab's session has announced. */
  childSession(id: string): Session;
  /** Fails the commands of a session that has ended, and drops its listeners. */
  endSession(id: string): void;
  /** Removes whatever the transport itself has put into the browser. */
  stop(): Promise<void>;
}
