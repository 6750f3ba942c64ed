// Speaks version 2 of the Playwright extension's protocol, for tests. It is never shipped.
const links = new Set();

class Link {
  attached = new Set();
  /** Tabs that Chrome took from us, with the time at which each was last announced again. */
  lost = new Map();
  retriedAt = new Map();

  constructor(url, firstTab) {
    this.socket = new WebSocket(url);
    this.socket.onopen = () => {
      this.emit("chrome.tabs.onCreated", firstTab);
      this.emit("extension.initialized");
    };
    this.socket.onmessage = ({ data }) => this.obey(JSON.parse(data));
    this.socket.onclose = () => {
      links.delete(this);
      for (const tabId of this.attached) chrome.debugger.detach({ tabId }).catch(() => {});
    };
  }

  send(message) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  emit(method, ...params) {
    this.send({ method, params });
  }

  async obey({ id, method, params }) {
    try {
      const [, api, name] =
        /^chrome\.(debugger(?=\.(?:attach|detach|sendCommand)$)|tabs(?=\.(?:create|remove)$))\.(\w+)$/.exec(method);
      const result = await chrome[api][name](...params.map((param) => param ?? undefined));
      if (name === "attach") this.attached.add(params[0].tabId);
      if (name === "attach") this.lost.delete(params[0].tabId);
      if (name === "detach") this.attached.delete(params[0].tabId);
      this.send({ id, result: result ?? {} });
    } catch (error) {
      this.send({ id, error: error.message });
    }
  }

  async announceAgain(tabId) {
    const tab = await chrome.tabs.get(tabId).catch(() => {});
    if (tab) this.emit("chrome.tabs.onCreated", tab);
    else this.lost.delete(tabId);
  }

  detached(source, reason) {
    const { tabId } = source;
    this.attached.delete(tabId);
    this.emit("chrome.debugger.onDetach", source, reason);
    if (reason === "target_closed") this.lost.set(tabId, true);
    if (reason === "target_closed" && Date.now() - (this.retriedAt.get(tabId) ?? 0) > 3000) {
      this.retriedAt.set(tabId, Date.now());
      setTimeout(() => this.announceAgain(tabId), 150);
    }
    if (!this.attached.size) this.socket.close(1000, "No tab is attached");
  }
}

const holding = (tabId) => [...links].filter((link) => link.attached.has(tabId));

/** What dragging a tab into the group does. A test calls it, since this stand-in has no groups. */
globalThis.handOver = (tab) => {
  for (const link of links) link.emit("chrome.tabs.onCreated", tab);
};

chrome.runtime.onMessage.addListener(({ connect, disconnect }, { tab }) => {
  if (connect) links.add(new Link(connect, tab));
  if (disconnect) for (const link of links) link.socket.close(1000, "User disconnected");
});
chrome.debugger.onEvent.addListener((source, method, params) => {
  for (const link of holding(source.tabId)) link.emit("chrome.debugger.onEvent", source, method, params);
});
chrome.debugger.onDetach.addListener((source, reason) => {
  for (const link of holding(source.tabId)) link.detached(source, reason);
});
chrome.tabs.onCreated.addListener((tab) => {
  for (const link of holding(tab.openerTabId)) link.emit("chrome.tabs.onCreated", tab);
});
chrome.tabs.onRemoved.addListener((tabId, info) => {
  for (const link of holding(tabId)) link.emit("chrome.tabs.onRemoved", tabId, info);
});
chrome.tabs.onUpdated.addListener((tabId, { status }) => {
  for (const link of links) if (status === "complete" && link.lost.has(tabId)) link.announceAgain(tabId);
});
