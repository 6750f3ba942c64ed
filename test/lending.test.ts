import path from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import { startChrome } from "./support/chrome.ts";
import { consoleApi } from "./support/console.ts";
import { sleep, until } from "./support/processes.ts";
import { OWN_EXTENSION, startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ windowManager: true }));
  await bridge.owner("sites", "deny", "denied.invalid");
  await bridge.owner("sites", "confirm", "bank.invalid");
  await show("First");
});
afterEach(() => agent.call("browser_close").then(() => show("Next")));

const inWorker = (code) => chrome.evaluate(chrome.worker, code);
const listed = async () => (await agent.ok("browser_tabs", { action: "list" })).page;
const reach = (tab, url) =>
  chrome.evaluate(tab, `fetch("${url}", {method: "POST", mode: "no-cors"}).then(() => "reached", () => "stopped")`);

/** Does what a button of our toolbar does, or a drag into or out of the Playwright extension's group. */
async function hand(verb, targetId) {
  const tabId = await inWorker(
    `chrome.debugger.getTargets().then((all) => all.find(({ id }) => id === "${targetId}").tabId)`,
  );
  if (!OWN_EXTENSION) {
    const official = `chrome.tabGroups.query({}).then(([{ id }]) => chrome.tabs.group({ tabIds: ${tabId}, groupId: id }))`;
    const lend = process.env.BRIDGE_EXTENSION_DIR ? official : `chrome.tabs.get(${tabId}).then(handOver)`;
    const takeBack = process.env.BRIDGE_EXTENSION_DIR
      ? `chrome.tabs.ungroup(${tabId})`
      : `chrome.debugger.detach({ tabId: ${tabId} })`;
    return inWorker(verb === "lend" ? lend : takeBack);
  }
  const page = await chrome.open(`chrome-extension://${chrome.extensionId}/toolbar.html`);
  const message = JSON.stringify({ id: 1, method: verb, args: [tabId, "default"] });
  const ask = `new Promise((done) => { const port = chrome.runtime.connect();
    port.onMessage.addListener(({ method }) => method || done(true)); port.postMessage(${message}) })`;
  await until(async () => (await chrome.evaluate(page, ask).catch(() => {})) === true);
  await chrome.close(page);
}

/** The owner goes from an earlier page to this one, and lends the tab. */
async function lend(html) {
  const [earlier, url] = [site.page("The owner's earlier page"), site.page(html)];
  await chrome.goToOwnTab();
  const tab = await chrome.open(earlier);
  await until(() =>
    chrome.evaluate(tab, `location.href === "${earlier}" && document.readyState === "complete"`).catch(() => {}),
  );
  await chrome.inTab(tab, (send) => send("Page.navigate", { url }));
  await sleep(OWN_EXTENSION ? 100 : 1800);
  await hand("lend", tab);
  const line = await until(async () => (await listed()).split("\n").find((one) => one.includes(url)));
  expect(line).toContain("lent by the owner");
  return { tab, url, view: await agent.ok("browser_tabs", { action: "select", index: Number.parseInt(line, 10) }) };
}

const mayMail = `(() => { const link = document.querySelector("[href^=mailto]"); let allowed;
  addEventListener("click", (event) => setTimeout(() => (allowed = !event.defaultPrevented)), { once: true });
  link.click(); return new Promise((done) => setTimeout(() => done(allowed), 50)) })()`;
const mayPaste = `navigator.clipboard.readText().then(() => true, ({ message }) => message !== "Not in this tab.")`;
const hasCursor = (tab) => chrome.evaluate(tab, `Boolean(document.querySelector("pikobot-cursor"))`);

test("closing a lent tab gives it back, with the owner's text and without the rules", async () => {
  const { tab, url, view } = await lend("<textarea id=draft>Unsaved</textarea><button>Look</button>");
  expect(view.text).toContain("lent to you");
  await agent.click(view.ref("Look"));
  expect([await hasCursor(tab), await reach(tab, "http://denied.invalid/lent")]).toEqual([true, "stopped"]);
  expect((await agent.ok("browser_close")).text).toContain("gone back to them");
  expect(await listed()).not.toContain(url);
  expect([await chrome.evaluate(tab, "draft.value"), await hasCursor(tab)]).toEqual(["Unsaved", false]);
  await until(async () => (await reach(tab, "http://denied.invalid/back")) === "reached");
  await chrome.close(tab);
});

test("the agent cannot go back past the page that it was lent", async () => {
  const { tab, url, view } = await lend(`<a href=/onward>Onward</a><button onclick="history.back()">Back</button>`);
  await agent.click(view.ref("Onward"));
  expect((await agent.ok("browser_navigate_back")).page).toContain(url);
  expect(await agent.call("browser_navigate_back")).toMatchObject({ code: "no-history", outcome: "not-sent" });
  expect((await agent.click('button "Back"')).text).not.toContain("earlier page");
  await until(async () => !(await listed()).includes("lent"));
  await chrome.close(tab);
});

test("a tab that the owner opens from a lent one is theirs, and one that the agent opens is its own", async () => {
  const opening = (path) => `onclick="window.open('${path}')"`;
  const { tab, view } = await lend(
    `<button ${opening("/agents")}>Open</button><div ${opening("/owners")} style=height:100vh></div>`,
  );
  await agent.click(view.ref("Open"));
  await until(async () => (await listed()).includes("/agents"));
  await chrome.send("Target.activateTarget", { targetId: tab });
  await chrome.clickAtDesk(tab);
  const owners = await chrome.tabAt("http://shop.invalid/owners");
  expect(await listed()).not.toContain("/owners");
  await agent.ok("browser_close");
  await until(async () => (await reach(owners, "http://denied.invalid/theirs")) === "reached");
  for (const id of [owners, tab]) await chrome.close(id);
});

test("a tab that is taken back opens mail links and pastes again, and has no cursor", async () => {
  const url = "http://app.test";
  await chrome.send("Browser.grantPermissions", { origin: url, permissions: ["clipboardReadWrite"] });
  const { tab } = await lend("Lent");
  await agent.go(site.page("<button>Look</button><a href=mailto:ann@shop.invalid>Mail</a>", "app.test"));
  await agent.click('button "Look"');
  const state = async () => [await chrome.evaluate(tab, mayPaste), await hasCursor(tab)];
  expect([await chrome.evaluate(tab, mayMail), ...(await state())]).toEqual([false, false, true]);
  await hand("takeBack", tab);
  await expect.poll(state, { timeout: 10_000 }).toEqual([true, false]);
  expect(await chrome.evaluate(tab, mayMail)).toBe(true);
  await chrome.close(tab);
});

test("a handoff can be finished after the bridge has restarted", async () => {
  const url = site.page("<body style=height:100vh>Sign in", "bank.invalid");
  await agent.go(url);
  await agent.ok("mcp_handoff", { reason: "Sign in" });
  await bridge.serving.stop().then(bridge.serve);
  if (OWN_EXTENSION) {
    const tab = await chrome.tabAt(url);
    expect(await reach(tab, "/session")).toBe("stopped");
    await chrome.send("Target.activateTarget", { targetId: tab });
    await until(() => chrome.clickAtDesk(tab).then(async () => (await reach(tab, "/session")) === "reached"));
  }
  const viewer = (await consoleApi(bridge)).watch();
  await until(() => viewer.frames.length);
  await until(async () => (await bridge.json("status")).tabs.some((tab) => tab.url === url));
  viewer.leave();
  await bridge.owner("resume");
  await until(async () => (await agent.call("browser_snapshot")).page.includes("Sign in"));
});

// The Playwright extension has no way to change the header.
test.runIf(OWN_EXTENSION)("an address is opened as from the address bar", async () => {
  await agent.go("http://app.test/typed");
  const own = await chrome.open("http://app.test/typed");
  await until(() => site.hits("/typed").length === 2);
  const [agents, owners] = site
    .hits("/typed")
    .map(({ headers }) => [headers["sec-fetch-site"], headers["sec-fetch-user"]]);
  await chrome.close(own);
  expect(owners[0]).toBe("none");
  expect(agents).toEqual(owners);
});

test.runIf(OWN_EXTENSION).each(["the agents' window", "the agent"])(
  "the owner's tabs come back with their session, when %s was the last to close",
  async (last) => {
    const world = await startWorld({ windowManager: true });
    const [owners, agents] = ["Owner's", "Agent's"].map((words) => world.site.page(words));
    await world.bridge.owner("sites", "deny", "denied.invalid");
    await world.chrome.open(owners);
    await world.agent.go(agents);
    const closeWindow = (url) =>
      world.chrome.evaluate(
        world.chrome.worker,
        `void chrome.tabs.query({url: "${url}"}).then(([tab]) => chrome.windows.remove(tab.windowId))`,
      );
    await closeWindow(owners);
    await sleep(1000);
    await (last === "the agent" ? world.agent.call("browser_close") : closeWindow(agents));
    await sleep(1000);
    await Promise.race([world.chrome.send("Browser.close").catch(() => {}), world.chrome.process.exited]);
    await world.chrome.process.exited;

    const extension = (await world.bridge.owner("extension", "path")).stdout.trim();
    const home = path.dirname(world.chrome.userDataDir);
    const again = await startChrome(world.site.port, { extension, home, more: ["--restore-last-session"] });
    await again.tabAt(owners);
    if (last === "the agent") return;
    await until(async () => (await world.agent.call("browser_tabs", { action: "list" })).text.includes(agents));
    expect((await world.agent.ok("browser_tabs", { action: "list" })).text).not.toContain(owners);
  },
);
