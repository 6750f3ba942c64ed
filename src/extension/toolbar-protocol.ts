import type { Toolbar } from "../protocol/extension.ts";
import type { LinkProblem } from "./link.ts";

/** What the worker shows in the toolbar button's popup. */
export interface ToolbarView extends Toolbar {
  problem?: LinkProblem;
  /** Only such a copy takes a key that is pasted. */
  fromStore: boolean;
  /** The agent of each tab that has one. */
  owners: Record<number, string>;
}

export interface ToolbarActions {
  pause(): Promise<void>;
  resume(agent?: string): Promise<void>;
  answer(id: string, approved: boolean): Promise<void>;
  lend(tabId: number, agent: string): Promise<void>;
  takeBack(tabId: number): Promise<void>;
  goTo(agent: string): Promise<void>;
  pair(text: string): Promise<void>;
}

export interface ToolbarPage {
  show(view: ToolbarView): void;
}
