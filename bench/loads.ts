import { startChrome } from "../test/support/chrome.ts";
import { sleep } from "../test/support/processes.ts";
import { startSite } from "../test/support/site.ts";
import { startWorld } from "../test/support/world.ts";
import { median, mount, PYTHON_DOCS, ratio, table } from "./support.ts";

const PARTS = [
  [10, "text/css", "p { margin: 1px }", (url) => `<link rel=stylesheet href=${url}>`],
  [15, "text/javascript", "window.n = (window.n ?? 0) + 1", (url) => `<script defer src=${url}></script>`],
  [30, "image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"/>', (url) => `<img src=${url}>`],
];
const MANY_PARTS = "55 parts, each 30 ms away";

function pagesOf(site) {
  const withParts = (ms) => {
    const tags = PARTS.flatMap(([count, type, body, tag], kind) => {
      const path = site.route(`/part-${kind}-${ms}`, (response) =>
        sleep(ms).then(() => void response.setHeader("content-type", type).end(body)),
      );
      return Array(count).fill(() => tag(`${path}?${Math.random()}`));
    });
    return site.page(() => tags.map((tag) => tag()).join(""));
  };
  return {
    [MANY_PARTS]: withParts(30),
    "55 parts on loopback": withParts(0),
    "`os.html`": `${mount(site, "python", PYTHON_DOCS)}/library/os.html`,
  };
}

/** The tab is in front and is sent on its way from outside, so that building a view is no part of the time. */
async function loadTime(chrome, targetId, url) {
  await chrome.send("Target.activateTarget", { targetId });
  await sleep(200);
  await chrome.inTab(targetId, (tab) => tab("Page.navigate", { url }));
  await sleep(1000);
  return chrome.evaluate(
    targetId,
    `new Promise(function done(resolve) { const { loadEventStart: ms } = performance.getEntriesByType("navigation")[0]; ms ? resolve(ms) : setTimeout(done, 50, resolve) })`,
  );
}

/** An agent's tab against one of the owner's, in the same browser and in turns. */
export async function pageLoads() {
  const rows = [];
  for (const [extension, own] of Object.entries({ Ours: true, "Playwright's": false })) {
    const { site, agent, chrome } = await startWorld({ own });
    const owners = await chrome.open("about:blank");
    const start = site.page("Start");
    await agent.go(start);
    const tabs = [await chrome.tabAt(start), owners];
    for (const [name, address] of Object.entries(pagesOf(site))) {
      const times = tabs.map(() => []);
      for (let round = 0; round < 11; round++)
        for (const [index, tab] of tabs.entries())
          times[index].push(await loadTime(chrome, tab, `${address}?${round}-${index}`));
      const [guarded, untouched] = times.map(median);
      rows.push([extension, name, guarded, untouched, ratio(guarded, untouched)]);
    }
    await agent.ok("browser_close");
  }
  table("Page loads", ["Extension", "Page", "An agent's tab, ms", "No debugger, ms", "Ratio (target 1.25)"], rows);
}

const WATCHING = ["Network.enable", { maxTotalBufferSize: 0, maxResourceBufferSize: 0 }];
const PAUSING = ["Fetch.enable", { patterns: [{ urlPattern: "*" }] }];

/** What Chrome itself spends: an extension turns these on, and does nothing but let each request go. */
export async function debuggerCost() {
  const site = await startSite();
  const chrome = await startChrome(site.port);
  const inWorker = (code) => chrome.evaluate(chrome.worker, code);
  await inWorker(`chrome.debugger.onEvent.addListener((tab, method, { requestId }) =>
    method === "Fetch.requestPaused" && chrome.debugger.sendCommand(tab, "Fetch.continueRequest", { requestId }))`);
  const cases = {
    Nothing: [],
    "Reporting requests": [WATCHING],
    "Pausing requests": [PAUSING],
    Both: [WATCHING, PAUSING],
  };
  const runs = [];
  for (const [name, commands] of Object.entries(cases)) {
    const targetId = await chrome.open("about:blank");
    const tab = JSON.stringify({ targetId });
    if (commands.length) await inWorker(`chrome.debugger.attach(${tab}, "1.3")`);
    for (const command of commands)
      await inWorker(`chrome.debugger.sendCommand(${tab}, ...${JSON.stringify(command)})`);
    runs.push({ name, targetId, times: [] });
  }
  const address = pagesOf(site)[MANY_PARTS];
  for (let round = 0; round < 9; round++)
    for (const [index, { targetId, times }] of runs.entries())
      times.push(await loadTime(chrome, targetId, `${address}?${round}-${index}`));
  const rows = runs.map(({ name, times }) => [name, median(times), ratio(median(times), median(runs[0].times))]);
  table("The debugger's own cost", ["Turned on", "Load, ms", "Ratio"], rows);
}
