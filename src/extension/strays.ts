import type { OwnedTab, SessionState } from "./state.ts";

// Chrome clears what the extension remembers when it is upgraded or Chrome restarts. A group's title is what remains.

export const FRONT_PAGE = chrome.runtime.getURL("window.html");

export const groupTitle = ({ agent, lent }: OwnedTab): string => `Pikobot: ${agent}${lent ? " (lent)" : ""}`;

export const agentOfGroup = (title = ""): string | undefined => /^Pikobot: ([\w.-]+)( \(lent\))?$/.exec(title)?.[1];

/** The tabs in groups of ours of which nothing is known. Where they fill a window, that becomes the agents' again. */
export async function findStrays(state: SessionState): Promise<OwnedTab[]> {
  const ours = (await chrome.tabGroups.query({})).filter(({ title }) => agentOfGroup(title));
  const strays: OwnedTab[] = [];
  if (state.windowId === undefined) {
    const front = (await chrome.runtime.getContexts({ documentUrls: [FRONT_PAGE] }))[0];
    Object.assign(state, { windowId: front?.windowId, frontTabId: front?.tabId });
  }
  for (const { id: groupId, title = "", windowId } of ours) {
    const neighbours = await chrome.tabs.query({ windowId });
    const members = neighbours.filter((tab) => tab.groupId === groupId);
    if (members.some(({ id }) => state.tabs.has(id ?? chrome.tabs.TAB_ID_NONE))) continue;
    const others = neighbours.filter((tab) => !ours.some(({ id }) => id === tab.groupId));
    // A tab among the owner's own may be theirs, and so is never closed.
    const lent = title.endsWith("(lent)") || others.some(({ url }) => url?.startsWith("http"));
    if (!lent && state.windowId === undefined)
      Object.assign(state, { windowId, frontTabId: others.length === 1 ? others[0]?.id : undefined });
    const agent = agentOfGroup(title) ?? "";
    const grant = state.rules.agents[agent]?.grant;
    for (const { id: tabId, url = "about:blank" } of members)
      if (tabId !== undefined) strays.push({ tabId, agent, grant, lent, url, groupId, usedAt: 0 });
  }
  return strays;
}
