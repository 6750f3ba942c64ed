import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { extensionId } from "./support/chrome.ts";
import { REPO, sleep, until } from "./support/processes.ts";
import { OWN_EXTENSION, startWorld } from "./support/world.ts";

const otherExtension = path.join(REPO, "test/other-extension");
let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ otherExtension }));
});

const gate = () => {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
};

test("an action answers with what changed, and a ref outlives its label", async () => {
  const view = await show(
    `<p>Stays</p><p id=old>Draft</p><button onclick="this.textContent='Saved'; this.disabled=true; old.remove(); note.textContent='Saved'">Save</button><div style="height:3000px"></div><div role=alert id=note></div>`,
  );
  const ref = view.ref("Save");
  expect((await agent.click(ref)).page).toBe(`~ Save → Saved (disabled)[${ref}]\n+ alert: Saved\n- Draft`);
  expect(await agent.click(ref)).toMatchObject({ code: "disabled", outcome: "not-sent" });
});

test("a ref that has gone, or is from another page or tab, never lands on something else", async () => {
  const html = `<button onclick="fetch('/landed')">Buy</button><button onclick="document.body.innerHTML = document.body.innerHTML.replace('Buy', 'Sell')">Redraw</button>`;
  const first = await show(html);
  await agent.click(first.ref("Redraw"));
  expect(await agent.click(first.ref("Buy"))).toMatchObject({ code: "stale-ref", outcome: "not-sent" });
  const redrawn = await agent.see();
  const second = await show(html);
  expect((await agent.click(redrawn.ref("Sell"))).code).toBe("stale-ref");
  await agent.ok("browser_tabs", { action: "new", url: site.page(html) });
  const { tab } = await agent.see();
  expect((await agent.call("browser_click", { tab, target: second.ref("Buy") })).code).toBe("stale-ref");
  expect((await agent.click(" ")).code).toBe("bad-arguments");
  await agent.ok("browser_tabs", { action: "close" });
  expect(site.hits("/landed")).toEqual([]);
});

test("a click that something slides under is held back", async () => {
  const view = await show(
    `<button onpointermove="trap.hidden=false">Safe</button><button id=trap hidden style="position:fixed;inset:0;width:300px;height:200px" onclick="fetch('/trap')">Trap</button>`,
  );
  expect(await agent.click(view.ref("Safe"))).toMatchObject({ code: "covered", outcome: "not-sent" });
  expect(site.hits("/trap")).toEqual([]);
});

test("a control that shifts under the mouse is aimed at again, and what took its place is never pressed", async () => {
  const shifting = (control, times) =>
    `<button id=trap style="display:block;width:300px;height:0;padding:0;border:0" onpointerdown="fetch('/took-its-place')"></button>
    <div onpointermove="if ((window.n = (window.n ?? 0) + 1) <= ${times}) trap.style.height = 60 * n + 'px'">${control}</div>`;
  const button = `<button onclick="fetch('/shifted')">Save</button>`;
  expect(await agent.click((await show(shifting(button, 1))).ref("Save"))).toMatchObject({ outcome: "done" });
  expect(await agent.click((await show(shifting(button, 99))).ref("Save"))).toMatchObject({
    code: "covered",
    outcome: "not-sent",
  });
  const form = await show(shifting("<input type=checkbox aria-label=Agree>", 1));
  const filled = await agent.ok("browser_fill_form", { fields: [{ target: form.ref("Agree"), value: "true" }] });
  expect(filled.page).toMatch(/"Agree".*checked/);
  expect(site.hits("/shifted")).toHaveLength(1);
  expect(site.hits("/took-its-place")).toEqual([]);
});

test("the answer waits for requests, timers and navigations that the action set off", async () => {
  site.route("/slow", () => sleep(200).then(() => "Fetched"));
  const next = site.page(() => sleep(300).then(() => "<h1>Arrived</h1>"));
  const view =
    await show(`<p id=out></p><button onclick="fetch('/slow').then(() => fetch('/slow')).then((r) => r.text()).then((t) => out.innerHTML = t)">Chain</button>
    <input aria-label=Search oninput="clearTimeout(window.t); t = setTimeout(() => out.textContent = 'Found ' + this.value, 300)"><button onclick="setTimeout(() => location = '${next}', 100)">Go</button>`);
  expect((await agent.click(view.ref("Chain"))).page).toBe("+ Fetched");
  expect((await agent.ok("browser_type", { target: view.ref("Search"), text: "tea", slowly: true })).page).toContain(
    "Found tea",
  );
  expect((await agent.click(view.ref("Go"))).page).toContain("# Arrived");
  expect((await agent.ok("browser_navigate_back")).page).toContain("Chain[");
});

test("a long poll and an endless animation do not hold the answer, and the late change comes with the next", async () => {
  const poll = gate();
  site.route("/poll", () => poll.opened.then(() => "Late news"));
  const view = await show(
    `<p id=out></p><i id=tick></i><button onclick="fetch('/poll').then((r) => r.text()).then((t) => out.innerHTML = t); (function spin() { tick.style.marginLeft = Math.random() + 'px'; requestAnimationFrame(spin) })()">Poll</button>`,
  );
  expect((await agent.click(view.ref("Poll"))).text).toContain("Still loading: 1 request");
  poll.open();
  expect((await agent.ok("browser_wait_for", { text: "late news" })).page).toBe("+ Late news");
  expect((await agent.call("browser_wait_for", { textGone: "Late news", time: 0.2 })).code).toBe("timeout");
});

test("forms, selects, keys, hovering and dragging work", async () => {
  const view =
    await show(`<style>#menu{display:none} #top:hover #menu{display:block}</style><div id=top><button>Account</button><a id=menu href=/out>Sign out</a></div>
    <form action=/sent><input name=n aria-label=Name value=old><label><input type=checkbox name=c hidden>Agree</label><input type=date name=d aria-label=Day><select name=s aria-label=Size><option>S<option value=m>Medium</select><button>Send</button></form>
    <div draggable=true ondragstart="event.dataTransfer.setData('text', 'Card')">Card</div><h2 ondragover="return false" ondrop="this.append(' got ' + event.dataTransfer.getData('text'))">Done</h2>`);
  expect((await agent.ok("browser_hover", { target: view.ref("Account") })).page).toContain("+ Sign out[");
  await agent.ok("browser_hover", { target: view.ref("Done") });
  expect(
    (await agent.ok("browser_drag", { startTarget: view.ref("Card"), endTarget: view.ref("Done") })).page,
  ).toContain("Done got Card");
  expect(await agent.call("browser_select_option", { target: view.ref("Size"), values: ["XL"] })).toMatchObject({
    outcome: "not-sent",
    page: "S | Medium",
  });
  await agent.ok("browser_select_option", { target: view.ref("Size"), values: ["Medium"] });
  const fields = [
    ["Agree", true],
    ["Day", "2031-01-28"],
    ["Name", "Zoë 🙂"],
  ].map(([name, value]) => ({ name, type: "textbox", target: view.ref(name), value }));
  await agent.ok("browser_fill_form", { fields });
  const byRef = await agent.call("browser_click", { ref: view.ref("Name") });
  expect(byRef.text).toMatch(/^error bad-arguments: .*browser_click takes .*target/);
  await agent.ok("browser_press_key", { key: "!" });
  expect((await agent.call("browser_press_key", { key: "Control+v" })).code).toBe("clipboard");
  await agent.ok("browser_press_key", { key: "Enter" });
  expect(Object.fromEntries(site.hits("/sent")[0].query)).toEqual({ n: "Zoë 🙂!", c: "on", d: "2031-01-28", s: "m" });
});

test("overlapping calls run in order and all land, and a cancelled one never runs", async () => {
  const view = await show(
    `<p id=log>:</p>${[..."0123456789"].map((n) => `<button onclick="log.append(${n})">B${n}</button>`).join("")}`,
  );
  const clicks = await Promise.all([..."0123456789"].map((n) => agent.click(view.ref(`B${n}`))));
  expect(clicks.map(({ outcome }) => outcome)).toEqual(Array(10).fill("done"));
  const waiting = agent.ok("browser_wait_for", { time: 1 });
  await expect(
    agent.call("browser_click", { target: view.ref("B7") }, { signal: AbortSignal.timeout(200) }),
  ).rejects.toThrow();
  await waiting;
  expect((await agent.see()).page).toMatch(/^:0123456789$/m);
});

test("it works while the owner is in another tab or has minimised the window, and takes no focus", async () => {
  const view = await show(`<button onclick="this.append('+')">Count</button><a href=/opened target=_blank>Open</a>`);
  const own = site.page("The owner's own tab", "own.invalid");
  const targetId = await chrome.open(own);
  await until(async () => (await chrome.activeTab()) === own);
  expect((await agent.click(view.ref("Count"))).page).toContain("Count+");
  expect((await agent.click(view.ref("Open"))).text).toContain("now the current tab");
  await agent.ok("browser_tabs", { action: "close" });
  expect(await chrome.activeTab()).toBe(own);
  const { windowId } = await chrome.send("Browser.getWindowForTarget", { targetId });
  await chrome.send("Browser.setWindowBounds", { windowId, bounds: { windowState: "minimized" } });
  expect((await agent.click(view.ref("Count"))).page).toContain("Count++");
  expect((await agent.ok("browser_take_screenshot")).raw.content[1].type).toBe("image");
  await chrome.send("Browser.setWindowBounds", { windowId, bounds: { windowState: "normal" } });
  expect((await agent.ok("browser_tabs", { action: "list" })).page).not.toContain("own.invalid");
});

// Our own extension lends a tab by its toolbar button.
test.skipIf(OWN_EXTENSION)("a tab that the owner drags into the group goes to the agent that acted last", async () => {
  await show("Mine");
  const url = site.page("<title>Handed over</title>", "own.invalid");
  await chrome.evaluate(chrome.worker, `chrome.tabs.create({url: "${url}"})`);
  await until(async () => (await chrome.evaluate(await chrome.tabAt(url), "performance.now()")) > 2000);
  await chrome.evaluate(
    chrome.worker,
    `chrome.tabs.query({}).then((all) => { const tab = all.find(({url}) => url === "${url}"); return self.handOver ? handOver(tab) : chrome.tabs.group({tabIds: tab.id, groupId: all.find(({title}) => title === "Pikobot").groupId}) })`,
  );
  await until(async () => (await agent.ok("browser_tabs", { action: "list" })).page.includes("1: Handed over"));
  await agent.ok("browser_tabs", { action: "close", index: 1 });
});

test("a popup is announced, and its opener is current again when it closes", async () => {
  const popup = site.page(
    `<button onclick="opener.postMessage('Signed in', '*'); window.close()">Finish</button>`,
    "id.invalid",
  );
  const view = await show(
    `<button onclick="window.open('${popup}', 'login', 'width=400,height=400')">Login</button><script>onmessage = ({data}) => document.body.append(data)</script>`,
  );
  const opened = await agent.click(view.ref("Login"));
  expect(opened.text).toMatch(/Finish.*opened tab \d, which is now the current tab/s);
  expect((await agent.click(opened.ref("Finish"))).text).toMatch(/Signed in.*opener is the current tab/s);
});

test("a dialog returns at once, can be answered, and clears when the owner answers it", async () => {
  const view = await show(`<button onclick="this.textContent = prompt('Your name?')">Ask</button>`);
  expect((await agent.click(view.ref("Ask"))).text).toMatch(/prompt: Your name\?.*browser_handle_dialog/s);
  expect((await agent.call("browser_snapshot")).code).toBe("dialog-open");
  expect((await agent.ok("browser_handle_dialog", { accept: true, promptText: "Ann" })).page).toContain("→ Ann[");
  const url = view.page.split("\n")[0];
  await chrome.inTab(await chrome.tabAt(url), async (tab) => {
    await tab("Page.enable");
    await agent.click(view.ref("Ask"));
    await tab("Page.handleJavaScriptDialog", { accept: true, promptText: "Owner" });
  });
  await until(async () => (await agent.call("browser_snapshot")).page.includes("Owner"));
  expect((await agent.call("browser_handle_dialog", { accept: true })).code).toBe("no-dialog");
});

test("file choosers, print, app links and basic auth each have a named outcome, and the tab goes on working", async () => {
  site.route(
    "/locked",
    (response) =>
      void response.writeHead(401, { "www-authenticate": "Basic", "content-type": "text/html" }).end("Locked"),
  );
  const view = await show(
    `<input type=file aria-label=File><button onclick="print()">Print</button><a href="zoommtg://join">Meet</a><button onclick="location='slack://open'">Chat</button><button onclick="this.append('!')">Still</button><a href=/locked>Admin</a>`,
  );
  for (const [name, outcome] of [
    ["File", "file-chooser"],
    ["Print", "print-blocked"],
    ["Meet", "app-link"],
    ["Chat", "app-link"],
  ]) {
    expect((await agent.click(view.ref(name))).text).toContain(`${outcome}:`);
    expect((await agent.click(view.ref("Still"))).page).toContain("!");
  }
  expect((await agent.click(view.ref("Admin"))).text).toMatch(/basic-auth:.*mcp_handoff/);
});

test("a page that Chrome itself is long at work on is waited for, and not said to loop", async () => {
  // A request that blocks takes as long on any machine, and no more lets a script be interrupted than layout does.
  site.route("/blocks", () => sleep(12_000).then(() => "ok"));
  const url = site.page(
    `<script>block = () => { const x = new XMLHttpRequest(); x.open("GET", "/blocks", false); x.send() }</script>Großes Blatt`,
    "large.invalid",
  );
  await agent.go(url);
  await chrome.evaluate(await chrome.tabAt(url), "void setTimeout(block)");
  await until(() => site.hits("/blocks").length);
  expect((await agent.see()).page).toContain("Großes Blatt");
});

test("a looping tab and a crashed tab leave the others usable", async () => {
  const other = await bridge.connect();
  const view = await show(`<button onclick="for (;;);">Loop</button>`, "loop.invalid");
  const looping = agent.click(view.ref("Loop"));
  const url = site.page("Fine", "fine.invalid");
  expect((await other.ok("browser_tabs", { action: "new", url })).page).toContain("Fine");
  expect(await looping).toMatchObject({ outcome: "uncertain", text: expect.stringContaining("tab-busy") });
  expect((await agent.call("browser_snapshot")).text).toContain("in a loop");
  await agent.ok("browser_tabs", { action: "close" });
  await chrome.inTab(await chrome.tabAt(url), (tab) => Promise.race([tab("Page.crash").catch(() => {}), sleep(500)]));
  await until(async () => /tab-crashed|tab-gone/.test((await other.call("browser_snapshot")).code ?? ""));
  expect((await other.go(url)).page).toContain("Fine");
  await other.ok("browser_close");
  await other.client.close();
  await agent.call("browser_snapshot");
});

test("a password manager's frame takes the tab, which comes back whole", async () => {
  const view = await show(
    `<input aria-label=Note value=kept><button onclick="const f = document.createElement('iframe'); f.id = 'menu'; f.src = 'chrome-extension://${extensionId(otherExtension)}/menu.html'; document.body.append(f)">Menu</button>`,
  );
  const url = view.page.split("\n")[0];
  const clicked = await agent.click(view.ref("Menu"));
  // Our own extension removes the menu.
  if (!OWN_EXTENSION)
    await until(async () =>
      /tab-gone.*password manager/.test(clicked.text + (await agent.call("browser_snapshot")).text),
    );
  await chrome.evaluate(await chrome.tabAt(url), "window.menu?.remove(); location.hash = 'on'");
  await until(async () => (await agent.call("browser_snapshot")).page.includes('"Note" = "kept"'));
});

test("when the current tab vanishes the next action is refused, not redirected", async () => {
  await show(`<body onkeydown="fetch('/key')">First`);
  const url = site.page("Second");
  await agent.ok("browser_tabs", { action: "new", url });
  await chrome.close(await chrome.tabAt(url));
  await until(async () => !(await bridge.json("status")).tabs.some((tab) => tab.url === url));
  for (const _ of [1, 2])
    expect(await agent.call("browser_press_key", { key: "a" })).toMatchObject({
      code: "tab-gone",
      outcome: "not-sent",
    });
  expect(site.hits("/key")).toEqual([]);
  expect((await agent.ok("browser_tabs", { action: "select", index: 0 })).page).toContain("shop.invalid");
});

test("navigation takes http(s) and about:blank, and says why a page did not load", async () => {
  for (const url of [
    "javascript:alert(1)",
    "file:///etc/passwd",
    "about:version",
    "chrome://settings",
    "data:text/html,x",
    "chrome-extension://x/status.html",
    "view-source:http://shop.invalid",
    "",
  ])
    expect(await agent.call("browser_navigate", { url }), url).toMatchObject({ code: "bad-url", outcome: "not-sent" });
  expect((await agent.go("about:blank")).page).toBe("about:blank");
  site.route("/reset", (response) => void response.destroy());
  expect((await agent.call("browser_navigate", { url: "http://shop.invalid/reset" })).code).toBe("navigation-failed");
});
