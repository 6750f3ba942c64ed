import type { DriverCall } from "../../protocol/driver.ts";
import { type StepTool, TOOLS } from "../../tools/table.ts";
import type { Tab } from "../tabs/tab.ts";
import type { Tabs } from "../tabs/tabs.ts";
import { type Course, Lane } from "./lane.ts";
import { tabMeantBy } from "./named-tab.ts";

/** One caller: an `mcp stdio` process, or all of a pairing's other callers together. */
class ClientSession {
  /** Those that have not ended, by the sourceId of their call or run, oldest first. */
  readonly lanes = new Map<string, { lane: Lane; begun: Promise<void> }>();
  /** The latest lane that the current tab follows. */
  latest?: Lane;
  /** The tabs that it has named. */
  readonly named = new WeakSet<Tab>();

  constructor(
    readonly agent: string,
    readonly session: string,
  ) {}

  uses(tab: Tab): boolean {
    const lanes = [this.latest, ...[...this.lanes.values()].map(({ lane }) => lane)];
    return this.named.has(tab) || lanes.some((lane) => lane?.expected?.id === tab.id);
  }
}

export class ClientSessions {
  private clients: ClientSession[] = [];

  constructor(private readonly tabs: Tabs) {}

  /** The lane of a call, which the steps of a batch share, and when it is that lane's turn. */
  enter(request: DriverCall): { lane: Lane; begun: Promise<void> } {
    const client = this.of(request);
    const key = request.program?.run ?? request.sourceId;
    const known = client.lanes.get(key);
    if (known) return known;
    const earlier = [...client.lanes.values()].map(({ lane }) => lane);
    // A look by itself changes nothing, so it need not wait for a program to end.
    const looks = !request.batch && TOOLS[request.tool as StepTool].effect === "look";
    const beside =
      looks && request.tab === undefined && client.latest?.ofRun && earlier.includes(client.latest)
        ? client.latest.expected
        : undefined;
    const tab = tabMeantBy({ ...request, tab: request.tab ?? request.lastTab }, this.tabs.of(request.agent)) ?? beside;
    const lane = new Lane(beside ? "pinned" : this.courseOf(request, client, tab), client.latest ?? {}, client.latest);
    lane.ofRun = request.program !== undefined;
    if (lane.course === "pinned") lane.tab = tab;
    else client.latest = lane;
    if (tab && request.tab) client.named.add(tab);
    const entry = { lane, begun: lane.begin(earlier.filter(({ ofRun }) => !(looks && ofRun))) };
    client.lanes.set(key, entry);
    return entry;
  }

  async leave(sourceId: string): Promise<void> {
    for (const { lanes } of this.clients) {
      await lanes.get(sourceId)?.lane.end();
      lanes.delete(sourceId);
    }
  }

  /** The tab in which a caller's calls run unless they name another. */
  currentOf(request: DriverCall): Tab | undefined {
    return this.of(request).latest?.expected;
  }

  forget(agent: string): void {
    for (const client of this.clients)
      if (client.agent === agent) for (const { lane } of client.lanes.values()) lane.end();
    this.clients = this.clients.filter((client) => client.agent !== agent);
  }

  /** The agent's last or newest tab that no other live process is working in. */
  freeTab({ agent, session, liveSessions, lastPage }: DriverCall): Tab | undefined {
    const others = this.clients.filter((client) => client.session !== session && liveSessions.includes(client.session));
    const isTaken = (tab: Tab) => (session || tab.routine !== undefined) && others.some((client) => client.uses(tab));
    const free = this.tabs.of(agent).filter((tab) => !isTaken(tab));
    return (
      free.findLast(({ url }) => lastPage && url.replace(/[?#].*/s, "") === lastPage.replace(/[?#].*/s, "")) ??
      free.at(-1)
    );
  }

  private courseOf({ tool, args, tab: name, lastTab }: DriverCall, client: ClientSession, tab?: Tab): Course {
    if (tool === "browser_tabs" && /^(new|select)$/.test(Object(args).action)) return "moving";
    const elsewhere = tab ? tab !== client.latest?.expected : lastTab !== undefined;
    return name !== undefined || elsewhere ? "pinned" : "current";
  }

  private of({ agent, session, liveSessions }: DriverCall): ClientSession {
    const alive = (client: ClientSession) =>
      client.agent !== agent || client.lanes.size > 0 || ["", session, ...liveSessions].includes(client.session);
    // A process that is only out of reach comes back to its tab, unless there have been very many since.
    this.clients = this.clients.filter((client, index) => alive(client) || index > this.clients.length - 100);
    let client = this.clients.find((one) => one.agent === agent && one.session === session);
    if (!client) this.clients.push((client = new ClientSession(agent, session)));
    return client;
  }
}
