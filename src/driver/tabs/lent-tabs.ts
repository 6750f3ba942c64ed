import { logUnexpected } from "../../protocol/faults.ts";
import type { AttachedTab, Transport } from "../transport/transport.ts";
import { beginLoan, type EarlierPages } from "./loans.ts";
import type { Tab } from "./tab.ts";

/** A page that is younger than this when its tab is announced was opened just then, and not dragged in. */
const NEWBORN_MS = 1500;

/** The tabs that the owner drags into the extension's group. Each goes to the agent that acted last. */
export class LentTabs {
  private agent?: string;
  private waiting: AttachedTab[] = [];
  /** By tab, what its history held before the loan. */
  private readonly ids = new Map<string, EarlierPages | undefined>();

  constructor(
    private readonly transport: Transport,
    private readonly adopt: (tab: AttachedTab, agent: string) => void,
  ) {}

  get borrower(): string | undefined {
    return this.agent;
  }

  /** Begins the loan of a tab that has just been adopted, if it is one of the owner's. */
  follow(tab: Tab, { owner }: AttachedTab): void {
    if (!owner?.lent && !this.ids.has(tab.id)) return;
    this.ids.set(tab.id, beginLoan(tab, this.ids.get(tab.id)));
    // A later loan begins where the owner is by then.
    tab.on("gone", () => tab.returning || this.ids.set(tab.id, undefined));
  }

  /** Takes a tab that no agent's tab has opened. */
  async offer(tab: AttachedTab): Promise<void> {
    if (!this.transport.lendsTabs || (await isNewborn(tab))) return this.transport.dismiss(tab);
    this.waiting.push(tab);
    if (this.agent !== undefined) this.lendTo(this.agent);
  }

  lendTo(agent: string): void {
    this.agent = agent;
    for (const tab of this.waiting.splice(0).filter(({ session }) => !session.closed)) {
      this.ids.set(tab.id, undefined);
      this.adopt(tab, agent);
    }
  }

  forget(agent: string): void {
    if (this.agent === agent) this.agent = undefined;
  }
}

/**
 * The extension also announces a tab that the owner opens while one of ours is in front, since Chrome calls ours its
 * opener. That tab is the owner's own. It is told apart by its age at the announcement, however long it then waits.
 */
async function isNewborn({ session, at }: AttachedTab): Promise<boolean> {
  const expression = "location.href !== 'about:blank' && performance.now()";
  const age = (await session.send("Runtime.evaluate", { expression }).catch(logUnexpected))?.result.value;
  return !(age > Date.now() - at + NEWBORN_MS);
}
