import fs from "node:fs";
import { afterEach, beforeAll, expect, test } from "vitest";
import { at, button, consoleApi, inPicture, PHONE, startViewer } from "./support/console.ts";
import { startNtfy } from "./support/ntfy.ts";
import { allText, sleep, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

// An owner with a phone on a slow link, and two agents.

let site, chrome, agent, other, show, bridge, api, page;
const link = { delay: 0, fails: /$^/ };
const newLink = async (...flags) => (await bridge.owner("console", "--print", ...flags)).stdout.trim();

beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld());
  await bridge.pair(["--name", "other", "--tools", "upload,vision,debug"], { entry: "other" });
  [other, api] = await Promise.all([bridge.connect("other"), consoleApi(bridge)]);
  page = await (await startViewer())(await newLink(), PHONE);
  await page.route(/api\/(?!screen$|state)/, async (route) => {
    await sleep(link.delay);
    await (link.fails.test(route.request().url()) ? route.abort() : route.continue());
  });
});
afterEach(async () => {
  Object.assign(link, { delay: 0, fails: /$^/ });
  await api.send("/api/resume", {});
  if (await button(page, "Dismiss").count()) await button(page, "Dismiss").tap();
});

const rules = async () =>
  Object.fromEntries((await api.state()).sites.rules.map(({ pattern, rule }) => [pattern, rule]));
const inTab = async (url, expression) => chrome.evaluate(await chrome.tabAt(url), expression);

/** Taps a control, and taps the same place again in the very moment that the page has changed for the first tap. */
async function doubleTap(control) {
  await control.tap({ trial: true });
  // Playwright scrolls as it waits. In a scrolled page Chrome keeps what follows in place, so nothing would slide.
  await control.evaluate((element) => {
    element.closest("main").scrollTo(0, 0);
    element.scrollIntoView({ block: "nearest" });
  });
  const { x, y, width, height } = await control.boundingBox();
  const handle = await control.elementHandle();
  const second = await page.evaluateHandle(
    ([element, point]) => {
      const words = element.textContent;
      const changed = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (element.isConnected && element.textContent === words) return;
          observer.disconnect();
          const under = document.elementFromPoint(...point);
          under.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
          resolve(under.localName);
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      });
      return { changed };
    },
    [handle, [x + width / 2, y + height / 2]],
  );
  await page.touchscreen.tap(x + width / 2, y + height / 2);
  expect(await second.evaluate(({ changed }) => changed)).toBe("button");
}

test("what slides under a finger does not take its second tap, and a loosened rule can be put back", async () => {
  await api.send("/api/sites/default", { rule: "ask" });
  const visits = [agent, other].map((one, at) =>
    one.call("browser_navigate", { url: site.page("Hi", `n${at}.invalid`) }),
  );
  await until(async () => (await button(page, "Allow until restart").count()) === 2);
  await doubleTap(button(page, "Allow until restart").first());
  await button(page, "Deny").tap();
  expect((await Promise.all(visits)).map(({ isError }) => isError).sort()).toEqual([false, true]);
  await api.send("/api/sites/default", { rule: "allow" });

  for (const pattern of ["a.invalid", "bank.invalid"]) await api.send("/api/sites", { pattern, rule: "deny" });
  await button(page, "Sites").tap();
  await doubleTap(button(page, "Forget a.invalid"));
  await button(page, "Undo").tap();
  await button(page, "Forget a.invalid").waitFor();
  expect(await rules()).toEqual({ "a.invalid": "deny", "bank.invalid": "deny" });

  await button(page, "Agents").tap();
  await doubleTap(button(page, "Revoke").last());
  await button(page, "Really revoke?").tap({ trial: true });
  expect((await api.state()).agents).toHaveLength(2);
});

test("keys save only the value that was meant, ticks do not undo each other, and a failed save shows what holds", async () => {
  link.delay = 400;
  const row = page.locator("li", { hasText: "other" });
  for (const label of ["Upload files", "Click by position", "Console and network", "Read-only"])
    await row.getByLabel(label).tap();
  await row.getByLabel("Only these sites").fill("shop.invalid, https://Mail.invalid/x");
  await row.getByLabel("Expires").fill("2099-01-28T14:30");
  await button(row, "Save limits").tap();
  await page.getByText("The limits of other are saved.").waitFor();
  expect((await api.state()).agents[1]).toMatchObject({
    tools: ["core"],
    readOnly: true,
    sites: ["shop.invalid", "mail.invalid"],
    expires: new Date("2099-01-28T14:30").toISOString(),
  });
  await api.send("/api/agents/limits", { agent: "other", readOnly: false, sites: [], expires: null });

  link.delay = 0;
  await button(page, "Sites").tap();
  const select = page.getByLabel("Rule for a.invalid");
  const { lastSeq } = await api.state();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"]) await select.press(key);
  await page.getByText("a.invalid: read-only.").waitFor();
  const saved = await (await api.send(`/api/audit?after=${lastSeq}&events=rule`)).json();
  expect(saved.map(({ detail }) => detail)).toEqual(["read-only a.invalid, which was deny"]);

  link.fails = /sites/;
  for (let attempt = 0; attempt < 2; attempt++) {
    await Promise.all([page.waitForEvent("requestfailed"), select.selectOption("deny")]);
    await until(async () => (await select.inputValue()) === "read-only");
  }
  await page.getByText("The bridge cannot be reached.").waitFor();
});

test("typing goes to the page and not to the note, lost keys are told, and lists and prompts can be answered", async () => {
  const host = "accounts.a-very-long-name-that-no-phone-shows-on-one-line.invalid";
  const url = site.page(
    `<input id=user ${at(0, 0)}><input id=pw type=password ${at(0, 100)}>
    <select id=land ${at(0, 200)} onchange="this.dataset.told = value"><option>Chad<option>Peru</select>
    <button ${at(0, 300)} onclick="user.value = prompt('What shall the copy of this document be called?', 'Copy 1')">Ask</button>
    <input ${at(700, 500)} autofocus>`,
    host,
  );
  await agent.go(url);
  await button(page, "Live").tap();
  await page.locator(".watch h2", { hasText: "accounts." }).waitFor();
  await button(page, "Drive").tap();
  const origin = page.locator(".origin", { hasText: `http://${host}` });
  expect(await origin.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth)).toBe(true);
  await button(page, "Zoom").tap();
  await until(() =>
    page.locator(".stage").evaluate(({ scrollLeft, scrollTop }) => scrollLeft > 400 && scrollTop > 100),
  );
  await button(page, "Zoom").tap();

  const tapAt = async (x, y) => page.locator("canvas").tap(await inPicture(page, x, y));
  await page.getByLabel("Note for the agent").tap();
  await tapAt(150, 30);
  await page.keyboard.type("ada");
  await button(page, "Tab").tap();
  await page.keyboard.type("hun");
  await until(async () => (await inTab(url, "user.value + ' ' + pw.value")) === "ada hun");
  expect(await page.getByLabel("Note for the agent").inputValue()).toBe("");

  link.fails = /input/;
  await page.keyboard.type("t");
  await page.getByText("may not have arrived").waitFor();
  link.fails = /$^/;
  await page.keyboard.type("er2");
  await button(page, "I will check the page").tap();
  await page.keyboard.type("!");
  await until(async () => (await inTab(url, "pw.value")) === "hun!");

  await tapAt(150, 230);
  await page.getByLabel("Choose from the page's list").selectOption("Peru");
  await until(async () => (await inTab(url, "land.dataset.told")) === "Peru");
  await tapAt(150, 330);
  expect(await page.getByLabel("Answer").inputValue()).toBe("Copy 1");
  expect((await page.getByText("The page says").boundingBox()).width).toBeGreaterThan(250);
  await button(page, "OK").tap();
  await until(async () => (await inTab(url, "user.value")) === "Copy 1");
});

test("on a site that the owner has zoomed, a tap lands on what the picture shows", async () => {
  const url = site.page(
    `<button style="position:fixed;right:0;bottom:0;width:9vw;height:9vh" onclick="document.title = 'Hit'">Edge</button>`,
    "zoomed.invalid",
  );
  await agent.go(url);
  await page.locator(".watch h2", { hasText: "zoomed.invalid" }).waitFor();
  const viewer = api.watch();
  await chrome.evaluate(
    chrome.worker,
    `chrome.tabs.query({}).then((all) => chrome.tabs.setZoom(all.find((tab) => tab.url === "${url}").id, 1.25))`,
  );
  const cssWidth = await until(() => inTab(url, "devicePixelRatio === 1.25 && innerWidth"));
  await until(() => Math.abs(viewer.width - cssWidth) < 2);
  viewer.leave();
  await button(page, "Drive").tap();
  await page.getByLabel("Type here").waitFor();
  const { width, height } = await page.locator("canvas").boundingBox();
  await page.locator("canvas").tap({ position: { x: width * 0.95, y: height * 0.95 } });
  await until(async () => (await inTab(url, "document.title")) === "Hit");
});

test("the brake, a handoff and a drive do not end each other, and notes add up until they are read", async () => {
  const held = async () => {
    const { paused, agents, driver } = await api.state();
    return [
      paused && "all",
      ...agents.map(({ name, ownPause }) => ownPause && name),
      driver && `driving ${driver.agent}`,
    ]
      .filter(Boolean)
      .join();
  };
  async function becomes(words) {
    await until(async () => (await held()) === words);
    // Until the page has caught up its controls may move, and then they take no tap.
    const state = (shown) => ({ state: shown ? "attached" : "detached" });
    await page.getByText("Every agent is paused").waitFor(state(words.startsWith("all")));
    for (const name of ["default", "other"])
      await page
        .getByText(`${name} needs you`)
        .waitFor(state(words.split(",").includes(name) && !words.endsWith(`driving ${name}`)));
  }
  await Promise.all([agent.see(), other.go(site.page("<title>Second</title>"))]);
  for (const one of [agent, other]) await one.ok("mcp_handoff", { reason: "Help" });
  await becomes("default,other");
  await button(page, "Full screen").tap();
  await button(page, "Take over").first().tap();
  await becomes("default,other,driving default");
  await page.getByRole("switch").tap();
  await becomes("all,default,other,driving default");
  await page.getByRole("switch").tap();
  await becomes("default,other,driving default");
  await button(page, "Take over").tap();
  await becomes("default,other,driving other");
  await page.locator(".watch h2", { hasText: "Second" }).waitFor();
  await page.getByRole("switch").tap();
  await page.getByLabel("Note for the agent").fill("First note");
  await button(page, "Hand back").tap();
  await becomes("all,default");
  await button(page, "Full screen").tap();
  await api.send("/api/resume", { note: "Second note" });
  expect((await other.ok("mcp_status")).text).toMatch(/First note\nSecond note/);
});

test("Activity tells the story of a site from the whole log, with its writes standing out", async () => {
  site.route("/statement", attachment("a,b", "statement.csv"));
  await show(
    `<form method=post action=/close><input name=why aria-label=Why><button>Delete account</button></form><a href=http://files.invalid/statement>Statement</a>`,
    "savings.invalid",
  );
  await agent.ok("browser_type", { target: '"Why"', text: "typed words" });
  await agent.ok("browser_click", { target: '"Statement"' });
  await agent.ok("browser_click", { target: '"Delete account"' });
  await agent.call("browser_navigate", { url: "http://bank.invalid/login" });
  const middle = new Date().toISOString();
  await Promise.all(Array.from({ length: 220 }, () => other.ok("mcp_status")));

  const search = async (query) => (await api.send(`/api/audit?${new URLSearchParams(query)}`)).json();
  expect(await search({ site: "bank.invalid", events: "refusal" })).toContainEqual(
    expect.objectContaining({ tool: "browser_navigate" }),
  );
  expect(await search({ site: "files.invalid", events: "file" })).toMatchObject([
    { detail: "download, statement.csv, text/csv" },
  ]);
  expect(await search({ site: "savings.invalid", since: middle })).toEqual([]);
  expect(await search({ site: "savings.invalid", until: middle, events: "write" })).toMatchObject([
    { url: "http://savings.invalid/close" },
  ]);
  expect((await api.send("/api/audit?since=yesterday")).status).toBe(400);

  await button(page, "Activity").tap();
  await page.locator(".run h3", { hasText: /^other .* 22\d steps/ }).waitFor();
  await button(page, "Show older").tap();
  await page.getByText("refused: site-denied").first().waitFor();
  await page.getByLabel("Site or words").fill("savings");
  await page.getByText("Check its status").first().waitFor({ state: "detached" });
  await page.locator("li.write", { hasText: "savings.invalid/close" }).waitFor();
  expect(await page.locator(".run").first().innerText()).toMatch(
    /^default .*\d{4}.*1 write.*Click · Delete account.*Sent POST/s,
  );
  await button(page, "Sites").tap();
  await page.goBack();
  expect(await page.getByLabel("Site or words").inputValue()).toBe("savings");
  await page.getByLabel("Until").fill("2020-01-01T00:00");
  await page.getByText("Nothing in the log matches.").waitFor();
  expect(allText(bridge.root)).not.toContain("typed words");
});

test("files, logins and the phone are managed here, and a reload or a new link changes nothing", async () => {
  await button(page, "Files").tap();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Save statement.csv").tap()]);
  expect([download.suggestedFilename(), fs.readFileSync(await download.path(), "utf8")]).toEqual([
    "statement.csv",
    "a,b",
  ]);
  const answer = await api.send(`/api/files/download?file=${(await api.state()).files[0].file}`);
  expect(answer.headers.get("content-disposition")).toMatch(/^attachment; filename="?statement.csv/);
  expect((await api.send("/api/files/download?file=../vault.json")).status).toBe(404);

  await button(page, "Logins").tap();
  await page.getByText("Add a login").tap();
  await page.getByLabel("Site of the sign-in page").fill("shop.invalid");
  await page.getByLabel("User name").fill("ada");
  await page.getByLabel("Password").fill("hunter2!");
  await page.keyboard.press("Enter");
  await page.getByLabel("Use it without asking").tap();
  await until(async () => (await api.state()).logins[0].auto);
  expect(
    (await api.send("/api/logins", { site: "a.invalid", username: "a", password: "b", codeCommand: "true" })).status,
  ).toBe(400);
  await button(page, "Remove ada at https://shop.invalid").tap();
  await button(page, "Really remove?").tap();
  await until(async () => !(await api.state()).logins.length);

  const ntfy = await startNtfy();
  await button(page, "Devices").tap();
  await page.getByLabel("ntfy server").fill(ntfy.url);
  await page.keyboard.press("Enter");
  await button(page, "Send a test").tap();
  await page.getByText((await until(() => ntfy.messages[0])).topic).waitFor();

  await page.reload();
  await page.getByText("last used just now").first().waitFor();
  await page.goBack();
  await page.getByRole("heading", { name: "Stored logins" }).waitFor();
  const { devices, tabs } = await api.state();
  await api.send("/api/screen/tab", { agent: "other", tab: tabs.at(-1).id });
  await page.goto(await newLink("--watch-only"));
  await until(async () => (await page.getByLabel("Tab to show").inputValue()) === tabs.at(-1).id);
  expect((await api.state()).devices.map(({ id, watchOnly }) => [id, watchOnly])).toEqual(
    devices.map(({ id }) => [id, false]),
  );
  await page.getByLabel("Tab to show").selectOption("");
});

test("a mark means what was in the frozen picture, goes to that picture's agent, and outlives a restart", async () => {
  const frame = site.page(`<button ${at(0, 0)}>In a frame</button>`, "frame.invalid");
  await show(
    `<title>Keeping</title><button ${at(100, 100)}>Keep my files</button><iframe ${at(100, 300)} src=${frame}></iframe>`,
  );
  await page.locator(".watch h2", { hasText: "Keeping" }).waitFor();
  await button(page, "Annotate").tap();
  await page.getByText("your note goes to default").waitFor();
  const danger = `<button ${at(100, 100)}>Delete everything</button>`;
  await show(danger);
  await other.go(site.page(danger));
  for (const y of [130, 330]) await page.locator("canvas").tap(await inPicture(page, 200, y));
  await page.getByLabel("Note for the agent").fill("This one");
  await button(page, "Send").tap();
  await page.getByText("Sent. default gets it").waitFor();

  await bridge.serving.stop();
  await bridge.serve();
  expect((await other.ok("mcp_status")).text).not.toContain("This one");
  const told = await agent.ok("mcp_status");
  expect(told.text).toMatch(
    /mark 1 .*: button "Keep my files"\nmark 2 .*: button "In a frame"\n.*This one.*has left since/s,
  );
  expect(told.raw.content[1]).toMatchObject({ type: "image" });
  expect(fs.readdirSync(`${bridge.root}/annotations`)).toEqual([]);
});
