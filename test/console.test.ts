import { once } from "node:events";
import http from "node:http";
import axe from "axe-core";
import { beforeAll, expect, test } from "vitest";
import { at, button, consoleApi, inPicture, PHONE, startProxy, startViewer } from "./support/console.ts";
import { allText, atEnd, atTerminal, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge, record, api, open;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge, record } = await startWorld());
  api = await consoleApi(bridge);
  open = await startViewer();
});

const link = async (...flags) => (await bridge.owner("console", "--print", ...flags)).stdout;

test("entry is by a one-time link, and nothing else gets in", async () => {
  const status = (headers, path = "/api/state") =>
    new Promise((resolve) =>
      http.get(api.url + path, { headers }, (response) => resolve(response.resume().statusCode)),
    );
  expect([
    await status({}),
    await status({ authorization: `Bearer ${record.bearer}` }),
    await status({ ...api.headers, host: "evil.invalid" }),
    await status({ ...api.headers, origin: "http://127.0.0.1:1" }),
  ]).toEqual([401, 401, 403, 403]);
  expect((await fetch(bridge.url, { method: "POST", headers: api.headers })).status).toBe(401);
  expect((await fetch(api.url)).headers.get("content-security-policy")).toMatch(
    /default-src 'none'.*frame-ancestors 'none'/,
  );
  const url = await link();
  const page = await open(url);
  await page.getByText("No browser is connected yet").waitFor();
  expect(await page.context().cookies()).toEqual([]);
  await (await open(url)).getByText("That link has been used").waitFor();
  await button(page, "Devices").click();
  await page.locator("li", { hasText: "this one" }).getByRole("button").click();
  await page.getByText("Not signed in", { exact: true }).waitFor();
  const watcher = await consoleApi(bridge, "--watch-only");
  expect((await watcher.send("/api/control")).status).toBe(200);
  for (const path of ["/api/control", "/api/pause", "/api/screen/input", "/api/approvals", "/api/devices/sign-out"])
    expect((await watcher.send(path, {})).status).toBe(403);
});

test("frames flow only while someone watches and the screen changes", async () => {
  const view = await show(
    `<p id=p></p><button onclick="setInterval(() => p.textContent = Date.now(), 30)">Move</button>`,
  );
  expect((await api.state()).framesCaptured).toBeLessThanOrEqual(1);
  const viewer = api.watch();
  await until(() => viewer.frames.length);
  await agent.ok("browser_wait_for", { time: 1 });
  expect(viewer.frames.length).toBeLessThan(5);
  await agent.click(view.ref("Move"));
  await until(() => viewer.frames.length > 15);
  viewer.leave();
  await agent.ok("browser_wait_for", { time: 0.5 });
  const { framesCaptured } = await api.state();
  await agent.ok("browser_wait_for", { time: 0.5 });
  expect((await api.state()).framesCaptured).toBe(framesCaptured);
});

test("the agent meets a login, the owner signs in from a phone through their proxy, and the agent carries on", async () => {
  const consoleUrl = await startProxy(api.url);
  await bridge.owner("config", "set", "consoleUrl", consoleUrl);
  await bridge.owner("sites", "read-only", "mail.invalid");
  site.route(
    "/code",
    `<form method=post action=/verify><input name=code autocomplete=one-time-code ${at(0, 0)}></form>`,
  );
  site.route("/verify", "<script>opener.postMessage(1, '*'); window.close()</script>");
  site.route(
    "/signin",
    `<script>onmessage = () => document.body.innerHTML = "<h1>Inbox</h1>"</script><body><button ${at(0, 0)} onclick="confirm('Send a code?') && window.open('/code')">Code</button>`,
  );
  const login = await show(
    `<title>&lt;img src=x&gt; Mail</title><form method=post action=/signin><input type=password name=pw aria-label=Password ${at(100, 100)}></form>`,
    "mail.invalid",
  );
  const results = [login, await agent.ok("mcp_handoff", { reason: "Please <b>sign in</b>" })];
  const waiting = agent.ok("mcp_status", { waitSeconds: 45 });

  const { stderr } = await bridge.owner("console", "--print");
  expect(stderr).toContain("\u001b[40m");
  const phone = await open(/https:\S+/.exec(stderr)[0], PHONE);
  await phone.getByText("Please <b>sign in</b>").waitFor();
  await button(phone, "Take over").tap();
  await phone.getByLabel("Type here").waitFor();
  await phone.locator("canvas").tap(await inPicture(phone, 200, 130));
  await phone.getByLabel("Type here").pressSequentially("correct-horsf");
  await phone.keyboard.press("Backspace");
  await phone.keyboard.insertText("e battery");
  await phone.keyboard.press("Enter");
  await phone.getByText("mail.invalid/signin").first().waitFor();
  expect((await api.send("/api/control", {})).status).toBe(409);
  expect(await (await api.send("/api/control")).json()).toMatchObject({ driving: true, you: false });
  expect(await atTerminal(["--instance", bridge.instance, "mcp", "resume", "browser-remote"]).exited).toBe(1);
  await phone.locator("canvas").tap(await inPicture(phone, 100, 30));
  await button(phone, "OK").tap();
  await phone.locator(".watch h2", { hasText: "/code" }).waitFor();
  await until(async () =>
    chrome.evaluate(await chrome.tabAt("http://mail.invalid/code"), "document.readyState === 'complete'"),
  );
  await phone.locator("canvas").tap(await inPicture(phone, 200, 30));
  await phone.getByLabel("Type here").pressSequentially("481516\n");
  await phone.locator(".watch h2", { hasText: "/signin" }).waitFor();
  await phone.getByLabel("Note for the agent").fill("Signed in");
  await button(phone, "Hand back").tap();

  results.push(await waiting, await agent.see());
  expect(results[2].text).toMatch(/<owner-\w+>Signed in</);
  expect(results[3].page).toContain("# Inbox");
  expect([site.hits("/signin"), site.hits("/verify")].map(([{ body }]) => String(body))).toEqual([
    "pw=correct-horse+battery",
    "code=481516",
  ]);
  expect(JSON.stringify(results) + allText(bridge.home)).not.toMatch(/correct.horse|code=481516/);
  expect((await bridge.owner("audit")).stdout).toMatch(/took over.*Signed in.*drove for \d+ s/s);
  await phone.close();
});

test("the API drives, and a driver who has gone hands back unless the agent was paused before", async () => {
  await show(`<input aria-label=Note ${at(0, 0)}><div style=height:3000px></div>`);
  expect((await api.send("/api/screen/input", { type: "key", key: "a" })).status).toBe(409);
  await api.send("/api/control", {});
  for (const input of [
    { type: "click", x: 20, y: 20 },
    { type: "text", text: "hi" },
    { type: "key", key: "!" },
    { type: "scroll", dy: 20 },
  ])
    expect((await api.send("/api/screen/input", input)).status).toBe(200);
  expect((await agent.call("browser_snapshot")).code).toBe("paused");
  await bridge.owner("config", "set", "driverGoneSeconds", "0.2");
  await agent.ok("mcp_status", { waitSeconds: 10 });
  expect((await agent.see()).page).toContain('= "hi!"');
  await agent.ok("mcp_handoff", { reason: "Help" });
  await api.send("/api/control", {});
  await until(
    async () => (await bridge.json("audit")).filter(({ detail }) => detail?.includes("API client drove")).length === 2,
  );
  expect((await agent.call("browser_snapshot")).code).toBe("paused");
  await bridge.owner("config", "unset", "driverGoneSeconds");
  await bridge.owner("resume");
});

test("marks reach the agent with the note, the refs under them and the picture", async () => {
  const view = await show(`<button ${at(100, 100)}>Basic</button><button ${at(100, 300)}>Pro</button>`);
  const page = await open(await link());
  await button(page, "Annotate").click();
  await page.getByText("0 of 9").waitFor();
  await page.locator("canvas").click(await inPicture(page, 200, 130));
  await page.locator("canvas").dragTo(page.locator("canvas"), {
    sourcePosition: (await inPicture(page, 90, 290)).position,
    targetPosition: (await inPicture(page, 410, 370)).position,
  });
  await page.getByLabel("Note for the agent").fill("Not 1, take 2");
  await button(page, "Send").click();
  await page.getByText("Sent.").waitFor();
  const result = await agent.see();
  expect(result.text).toMatch(
    new RegExp(
      `mark 1 at .*"Basic" \\[${view.ref("Basic")}\\]\nmark 2 box .*"Pro" \\[${view.ref("Pro")}\\]\n</page-[^]*<owner-\\w+>Not 1, take 2`,
    ),
  );
  expect(result.raw.content[1]).toMatchObject({ type: "image", mimeType: "image/jpeg" });
  await page.close();
});

test("the cursor shows in the real tab, passes clicks through, is absent from views, and has a switch", async () => {
  const url = site.page(`<button onclick="this.append('!')">Save</button>`);
  const target = (await agent.go(url)).ref("Save");
  const shown = async () =>
    chrome.evaluate(
      await chrome.tabAt(url),
      "document.querySelector('pikobot-cursor')?.matches(':popover-open') ?? false",
    );
  await agent.click(target);
  expect((await agent.click(target)).page).toBe(`~ Save! → Save!![${target}]`);
  expect(await shown()).toBe(true);
  await api.send("/api/cursor", { on: false });
  await agent.click(target);
  expect(await shown()).toBe(false);
});

test("every view works and passes axe, in light and dark, wide and at 390 px", async () => {
  await agent.go(site.page(attachment("a,b")));
  await bridge.owner("sites", "confirm", "bank.invalid");
  const paying = agent.click(
    (
      await show(
        `<form method=post action=/pay><input name=amount value=20><button>Pay</button></form>`,
        "bank.invalid",
      )
    ).ref("Pay"),
  );
  let page;
  for (const device of [{ ...PHONE, colorScheme: "dark" }, undefined]) {
    await page?.close();
    page = await open(await link(), device);
    await page.getByText("amount", { exact: true }).waitFor();
    await page.evaluate(axe.source);
    for (const view of ["Live", "Activity", "Sites", "Agents", "Logins", "Files", "Devices"]) {
      await button(page, view).click();
      const { violations } = await page.evaluate("axe.run()");
      expect(violations.map(({ id, nodes }) => `${view} ${id} ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
    }
  }
  await button(page, "Approve").click();
  await paying;
  await until(() => site.hits("/pay").length === 1);
  await button(page, "Sites").click();
  await page.getByLabel("Site", { exact: true }).fill("https://Typed.example/x");
  await page.keyboard.press("Enter");
  await page.getByLabel("Forget typed.example").waitFor();
  await button(page, "Agents").click();
  await page.getByLabel("Upload files").click();
  await page.getByRole("switch").press("Space");
  await until(async () => (await bridge.json("status")).paused);
  expect((await bridge.json("agents", "list"))[0].tools).toEqual(["core", "upload"]);
  await bridge.owner("resume");
  await page.close();
});

test("a card shows a request, an answer can be given for good, and that is listed and forgotten", async () => {
  const view = await show(
    `<button onclick="fetch('/save', {method: 'POST', body: new URLSearchParams({title: 'Draft'})})">Keep</button>`,
    "bank.invalid",
  );
  const page = await open(await link());
  const saving = agent.click(view.ref("Keep"));
  await page.getByText("default wants to send a POST request to bank.invalid").waitFor();
  expect(await page.locator(".ask").innerText()).toMatch(
    /Expires in \d:\d\d.*bank.invalid\/save.*title\s+Draft.*Set off by: Click · Keep/s,
  );
  expect((await bridge.owner("approvals", "list")).stdout).toMatch(/title: Draft.*for: POST bank.invalid\/save/s);
  await button(page, "Always allow").click();
  await saving;
  await until(() => site.hits("/save").length === 1);
  expect((await bridge.owner("sites", "list")).stdout).toMatch(/always allow +POST bank.invalid\/save/);
  await button(page, "Sites").click();
  await button(page, "Forget POST bank.invalid/save").click();
  await page.getByText("Forgotten: always allow").waitFor();
  expect((await bridge.json("sites", "list")).answers).toBeUndefined();

  await bridge.owner("sites", "read-only", "chat.invalid");
  const chat = await show(`<button onclick="new WebSocket('ws://chat.invalid/live')">Join</button>`, "chat.invalid");
  const joining = agent.click(chat.ref("Join"));
  await page.getByText('The control is button "Join"').waitFor();
  await button(page, "Approve").click();
  await page.getByText("nobody checks the messages on it").waitFor();
  await button(page, "Always drop").click();
  await page.locator("li", { hasText: "socket chat.invalid/live" }).getByText("always drop").waitFor();
  await joining;
  expect(site.hits("/live")).toEqual([]);

  await bridge.owner("sites", "default", "ask");
  const url = site.page("Hello", "new.invalid");
  const going = agent.call("browser_navigate", { url });
  await button(page, "Allow until restart").click();
  expect((await going).page).toContain("Hello");
  expect((await bridge.owner("sites", "list")).stdout).toContain("new.invalid (until restart)");
  await button(page, "Withdraw new.invalid").click();
  await page.getByText("It is no longer allowed until restart.").waitFor();
  expect((await agent.call("browser_snapshot")).isError).toBe(true);
  await bridge.owner("sites", "default", "allow");
  await page.close();
});

test("the console keeps its port, and tells nothing of use to a program that holds it meanwhile", async () => {
  const page = await open(await link());
  await button(page, "Devices").waitFor();
  const token = await page.evaluate("localStorage.getItem('pikobot-console')");
  const [sent] = await Promise.all([page.waitForRequest(/api\/pause/), page.getByRole("switch").click()]);
  const headers = { authorization: sent.headers().authorization };
  expect((await fetch(`${api.url}/api/control`, { headers })).status).toBe(200);
  await page.getByText("Every agent is paused").waitFor();
  await bridge.serving.stop();
  await page.getByText("The bridge cannot be reached").first().waitFor();

  const heard = [];
  const standIn = http.createServer(async (request, response) => {
    heard.push(`${request.url} ${request.headers.authorization} ${await request.toArray()}`);
    response.end(JSON.stringify({ run: "1", proof: "00" }));
  });
  await once(standIn.listen(new URL(api.url).port, "127.0.0.1"), "listening");
  atEnd(() => standIn.close().closeAllConnections());
  await until(() => heard.length > 1);
  expect(heard.filter((line) => !line.startsWith("/api/hello undefined "))).toEqual([]);
  expect(heard.join() + headers.authorization).not.toContain(token);
  await bridge.serve();
  expect((await bridge.json("status")).warnings.join()).toContain("Another program holds the console's port");
  await bridge.serving.stop();

  standIn.close().closeAllConnections();
  await bridge.serve();
  expect((await bridge.json("status")).console).toBe(api.url);
  await page.getByText("The bridge cannot be reached").waitFor({ state: "detached" });
  expect((await fetch(`${api.url}/api/control`, { headers })).status).toBe(401);
  expect((await api.send("/api/control")).status).toBe(200);
});
