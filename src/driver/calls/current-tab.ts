import { BridgeError } from "../../errors.ts";
import { type BrowserTool, TOOLS } from "../../tools/table.ts";
import { within } from "../../waiting.ts";
import { WITHOUT_TAB } from "../actions/handlers.ts";
import { admit } from "../network/admission.ts";
import { closeTab } from "../tabs/closing.ts";
import { type Tab, tabGone } from "../tabs/tab.ts";
import { present } from "../view/render.ts";
import { settle } from "../wait/settle.ts";
import type { CallContext } from "./call-context.ts";
import { NEW_TAB, noSuchTab, tabMeantBy } from "./named-tab.ts";

const REOPENING_MS = 15_000;

/** A tab that shows a warning takes no command, not even one to leave. */
async function replace(call: CallContext, barred: Tab): Promise<void> {
  call.moveTo(await call.tabs.create(call.request.agent));
  await closeTab(barred);
}

/** The agent's tab went with an earlier connection to the browser. Only a call that looks goes on in the new one. */
async function reopen(call: CallContext, url: string, tool: BrowserTool): Promise<void> {
  const tab = await call.tabs.create(call.request.agent);
  call.moveTo(tab);
  await admit(tab, url);
  await within(REOPENING_MS, tab.session.send("Page.navigate", { url }));
  const { view } = await settle(call, undefined, true);
  const fact =
    "Your tab was lost with the connection to the browser. Its address was opened again, without what had been entered.";
  if (TOOLS[tool].effect === "look") return void call.notes.push(fact);
  if (view) present(call, view.doc, view.reading, "view");
  throw new BridgeError("tab-gone", fact, "Go on from this view.");
}

/** A routine that failed has left its tab for someone to look at. The next closes it, so that they do not pile up. */
async function openFor(call: CallContext): Promise<void> {
  const { agent, session, liveSessions, program: { routine } = {} } = call.request;
  const isLeft = (tab: Tab) => tab.routine !== undefined && !liveSessions.includes(tab.routine) && !tab.held.waiting;
  const left = routine ? call.tabs.of(agent).filter(isLeft) : [];
  call.moveTo(await call.tabs.create(agent));
  if (routine) call.tab.routine = session;
  else call.notes.push(`To stay in this tab, pass tab: "${call.tab.name}".`);
  await Promise.all(left.map(closeTab));
}

/** Moves a call to the tab that it names, or in which its ref was seen. */
async function goToMeantTab(call: CallContext, tool: BrowserTool): Promise<void> {
  const { request, lane, tabs } = call;
  const name = request.tab ?? (lane.course === "pinned" && !lane.tab ? request.lastTab : undefined);
  if (name === NEW_TAB) return tool === "browser_tabs" ? undefined : openFor(call);
  const find = () => tabMeantBy({ ...request, tab: name }, tabs.of(request.agent));
  if (name !== undefined && !find()) await tabs.returnOf(name);
  const tab = find();
  if (tab) [lane.tab, lane.lostTabId] = [tab, undefined];
  else if (name !== undefined && !(tool === "browser_tabs" && /^(new|list)$/.test(Object(request.args).action)))
    throw noSuchTab();
}

/** Finds the tab that a call is meant for, or opens one. It never quietly puts another in the place of one that has gone. */
export async function findCurrentTab(call: CallContext, tool: BrowserTool): Promise<void> {
  const { lane, tabs } = call;
  await goToMeantTab(call, tool);
  if (lane.course === "moving" && tool === "browser_tabs") return;
  if (lane.tab?.closing) await closeTab(lane.tab);
  // A tab that was taken from us may have attached again.
  if (lane.tab?.gone) lane.tab = (await tabs.successorOf(lane.tab)) ?? lane.tab;
  const lost = lane.tab?.gone ? lane.tab : undefined;
  if (lost) {
    lane.tab = tabs.find(lost.opener?.id);
    lane.lostTabId = lane.tab ? undefined : lost.id;
    lane.tab?.baseline.forget();
    if (lane.tab && TOOLS[tool].effect === "look")
      call.notes.push("The popup has closed. Its opener is the current tab again.");
    else if (!WITHOUT_TAB.has(tool))
      throw tabGone(lane.tab && "It was a popup, and its opener is the current tab again. Take a snapshot.");
  }
  if (lane.course === "pinned" && !lane.tab && !WITHOUT_TAB.has(tool)) throw noSuchTab();
  lane.tab ??= lane.lostTabId ? tabs.find(lane.lostTabId) : call.freeTab();
  const { lastPage } = call.request;
  const isFirstCall = !tabs.hasServed(call.request.agent);
  await lane.tab?.navigation.lookForWarning();
  if (lane.tab?.navigation.warning !== undefined && tool === "browser_navigate") return replace(call, lane.tab);
  if (lane.tab || WITHOUT_TAB.has(tool)) return;
  if (isFirstCall && lastPage && tool !== "browser_navigate") return reopen(call, lastPage, tool);
  if (tool === "browser_navigate" || (!lane.lostTabId && tool === "browser_snapshot"))
    return call.moveTo(await tabs.create(call.request.agent));
  throw lane.lostTabId
    ? tabGone()
    : new BridgeError("tab-gone", "You have no open tab.", "Open one with browser_navigate.");
}
