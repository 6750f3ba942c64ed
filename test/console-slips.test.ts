import { beforeAll, expect, test } from "vitest";
import { button, consoleApi, PHONE, startViewer } from "./support/console.ts";
import { PIKOBOT, start, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

// What an owner does by mistake, or between two other things, changes only what was meant.

let site, chrome, agent, other, show, bridge, api, page;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld());
  await bridge.pair(["--name", "other"], { entry: "other" });
  [other, api] = await Promise.all([bridge.connect("other"), consoleApi(bridge)]);
  page = await (await startViewer())((await bridge.owner("console", "--print")).stdout, PHONE);
});

test("an Undo goes once its rule has changed again, and an error once it is put right", async () => {
  const add = async (pattern) => {
    await page.getByLabel("Site", { exact: true }).fill(pattern);
    await button(page, "Add rule").tap();
  };
  await button(page, "Sites").tap();
  await add("any");
  await page.getByText("is not a site").waitFor();
  await api.send("/api/cursor", { on: true });
  await add("shop.example");
  await button(page, "Undo").waitFor();
  await api.send("/api/sites", { pattern: "shop.example", rule: "confirm" });
  await button(page, "Undo").waitFor({ state: "detached", timeout: 15_000 });
  await add("any");
  await page.getByText("is not a site").waitFor();
  await page.getByRole("switch").tap();
  await page.getByText("is not a site").waitFor({ state: "detached" });
  await page.getByRole("switch").tap({ trial: true });
  // Both halves bear the time of the first, however long the bridge takes between them.
  await page.getByRole("switch").evaluate(async (brake) => {
    const [first, second] = [1, 2].map((detail) => new MouseEvent("click", { bubbles: true, detail }));
    brake.dispatchEvent(first);
    while (brake.ariaChecked === "true" || brake.ariaBusy === "true") await new Promise(requestAnimationFrame);
    brake.dispatchEvent(second);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  });
  expect((await api.state()).paused).toBe(false);
});

test("pastes arrive whole, a note outlasts another view and a wait that was killed, and a second drive resumes nobody", async () => {
  const box = `<input style=width:30px maxlength=1 oninput="setTimeout(() => this.nextSibling.focus(), 40)">`;
  const url = site.page(`<input id=phrase autofocus>${box.repeat(6)}<button>Go</button>`);
  await other.go(site.page("Second"));
  await agent.go(url);
  const inTab = async (expression) => chrome.evaluate(await chrome.tabAt(url), expression);
  const values = () => inTab(`[...document.querySelectorAll("input")].map(({ value }) => value).join()`);
  await button(page, "Live").tap();
  await button(page, "Drive").tap();
  await page.getByLabel("Type here").waitFor();
  await inTab("phrase.focus()");
  await page.getByLabel("Type here").fill("correct horse battery");
  await until(async () => (await values()).startsWith("correct horse battery,"));
  await inTab("phrase.nextSibling.focus()");
  await page.getByLabel("Type here").fill("481516");
  await until(async () => (await values()) === "correct horse battery,4,8,1,5,1,6");

  await page.getByLabel("Note for the agent").fill("Signed in");
  await button(page, "Files").tap();
  await button(page, "Live").tap();
  const statuses = async (events) =>
    (await (await api.send(`/api/audit?words=mcp_status&events=${events}`)).json()).length;
  const call = ["mcp", "call", "browser-remote", "mcp_status", '{"waitSeconds":45}'];
  const waiting = start(process.execPath, [PIKOBOT, "--instance", bridge.instance, ...call]);
  await until(() => statuses("call"));
  waiting.child.kill("SIGKILL");
  await until(() => statuses("result,failure"));
  await button(page, "Hand back").tap();
  await button(page, "Drive").waitFor();
  expect((await agent.ok("mcp_status")).text).toContain("Signed in");

  for (const name of ["default", "other"]) await api.send("/api/control", { agent: name });
  await api.send("/api/control/return", {});
  expect((await api.state()).agents.filter(({ paused }) => paused).map(({ name }) => name)).toEqual(["default"]);
  await api.send("/api/resume", {});
});

test("pins outlast another view, deleting asks first, and devices have names of their own", async () => {
  await agent.go(site.page(attachment("a,b", "sums.csv")));
  await button(page, "Annotate").tap();
  await page.getByLabel("Frozen picture of the tab").tap();
  await page.getByLabel("Note for the agent").fill("Here");
  await button(page, "Files").tap();
  await button(page, "Delete sums.csv").tap();
  expect((await api.state()).files).toHaveLength(1);
  await button(page, "Really delete?").tap();
  await page.getByText("The cache is empty.").waitFor();
  await button(page, "Live").tap();
  await page.getByText("1 of 9").waitFor();
  expect(await page.getByLabel("Note for the agent").inputValue()).toBe("Here");
  await button(page, "Cancel").tap();
  const { devices } = await (await consoleApi(bridge)).state();
  expect(new Set(devices.map(({ name }) => name)).size).toBe(3);
});

test("a question with a long value is a short card, and is signalled wherever the page is scrolled", async () => {
  await bridge.owner("sites", "confirm", "bank.invalid");
  await button(page, "Agents").tap();
  await button(page, "Save limits").last().scrollIntoViewIfNeeded();
  const form = `<form method=post action=/pay><textarea name=letter>${"Long words. ".repeat(3000)}</textarea><button>Pay</button></form>`;
  await show(form, "bank.invalid");
  const paying = agent.call("browser_click", { target: 'button "Pay"' });
  for (const sign of [button(page, "1 waiting"), page.getByRole("switch")])
    expect((await sign.boundingBox()).y).toSatisfy((y) => y >= 0 && y < 100);
  await button(page, "1 waiting").tap();
  expect((await button(page, "Deny").boundingBox()).y).toBeLessThan(PHONE.viewport.height);
  await button(page, "Deny").tap();
  await paying;
  await button(page, "Live").tap();
  await page.getByText("For you: 1 refused write").waitFor();
  await button(page, "Mark as read").tap();
  await page.getByText("The agents did nothing.").waitFor();
});
