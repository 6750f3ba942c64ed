import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import WebSocket, { WebSocketServer } from "ws";
import { listenOnLoopback } from "../src/http.ts";
import { proofOf } from "../src/protocol/extension.ts";
import { extensionId } from "./support/chrome.ts";
import { REPO, run, sleep, temporary, until } from "./support/processes.ts";
import { dedicatedBridge, startWorld } from "./support/world.ts";

const otherExtension = path.join(REPO, "test/other-extension");
let site, chrome, agent, show, bridge, folder, port;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ own: true, otherExtension, windowManager: true }));
  folder = (await bridge.owner("extension", "path")).stdout.trim();
  port = Number.parseInt(fs.readFileSync(path.join(folder, "pairing.txt"), "utf8"), 10);
  await bridge.owner("sites", "deny", "denied.invalid");
  await bridge.owner("sites", "allow", "help.denied.invalid");
  await bridge.owner("sites", "confirm", "bank.invalid");
});

const workerOf = () =>
  until(async () => {
    const { targetInfos } = await chrome.send("Target.getTargets");
    return targetInfos.find(({ type, url }) => type === "service_worker" && url.includes(chrome.extensionId))?.targetId;
  });
const inWorker = async (code) => chrome.evaluate(await workerOf(), code);
const tabOf = (view) => chrome.tabAt(view.page.split("\n")[0].split(" · ").at(-1));
const reach = (tab, url, method = "GET") =>
  chrome.evaluate(
    tab,
    `fetch("${url}", {method: "${method}", mode: "no-cors"}).then(() => "reached", () => "stopped")`,
  );
async function seeAgain() {
  let result;
  await expect
    .poll(async () => (result = await agent.call("browser_snapshot")).text, { timeout: 30_000 })
    .toMatch(/^<page/);
  return result.page;
}

/** The popup that the toolbar button opens over the active tab. */
async function openToolbar() {
  await until(() => inWorker("chrome.action.openPopup().then(() => true, () => false)"));
  const id = await chrome.tabAt(`chrome-extension://${chrome.extensionId}/toolbar.html`);
  const read = (code) => chrome.evaluate(id, code);
  return {
    shows: (words) => until(async () => (await read("document.body?.innerText"))?.includes(words)),
    async press(name) {
      const button = `[...document.querySelectorAll("button:enabled")].find((one) => one.textContent === "${name}")`;
      await until(() => read(`Boolean(${button})`).catch(() => false));
      // A press may close the popup before it has answered.
      await until(() => read(`[${button}].filter(Boolean).map((one) => one.click()).length`).catch(() => 1));
    },
    async close() {
      if (process.env.BRIDGE_PICTURES) {
        const { data } = await chrome.inTab(id, (tab) => tab("Page.captureScreenshot"));
        fs.writeFileSync(path.join(process.env.BRIDGE_PICTURES, `toolbar-${Date.now()}.png`), data, "base64");
      }
      await chrome.close(id).catch(() => {});
    },
  };
}

test("doctor passes, and the build makes a zip with no key in it", async () => {
  expect((await bridge.owner("doctor")).stdout).toContain("ok     click and download");
  const names = Object.keys(unzipSync(fs.readFileSync(path.join(REPO, "dist/extension.zip"))));
  expect([...names, "pairing.txt"].sort()).toEqual(fs.readdirSync(folder).sort());
  expect(fs.statSync(folder).mode & 0o077).toBe(0);
});

test("only the first profile that has the key gets in", async () => {
  const { profile } = JSON.parse(await inWorker(`chrome.storage.local.get().then(JSON.stringify)`));
  const dial = async ({ origin = "chrome-extension://x", key = chrome.token, as = profile, protocol }) => {
    const socket = new WebSocket(`ws://127.0.0.1:${port}`, { origin });
    const next = () =>
      Promise.race([
        once(socket, "message").then(([data]) => JSON.parse(data)),
        once(socket, "close").then(() => {}),
      ]).catch(() => {});
    const challenge = await next();
    if (!challenge) return "no challenge";
    socket.send(
      JSON.stringify({
        nonce: "n",
        proof: await proofOf("extension", key, challenge.nonce, "n"),
        profile: as,
        build: "old",
        protocol,
      }),
    );
    return (await next())?.refusal ?? "hung up";
  };
  expect(await dial({ origin: "http://shop.invalid" })).toBe("no challenge");
  expect(await dial({ key: "k".repeat(43) })).toBe("hung up");
  expect(await dial({ as: "second" })).toBe("other-profile");
  expect(await dial({})).toBe("reload");
  expect(await dial({ protocol: 0 })).toBe("old-extension");
  expect((await agent.call("browser_navigate", { url: `http://127.0.0.1:${port}/` })).text).toContain("own port");
});

test("agents work in a window of their own, with a group each, and take no focus", async () => {
  const owners = site.page("The owner's own");
  await chrome.open(owners);
  await bridge.pair(["--name", "second"], { entry: "second" });
  const second = await bridge.connect("second");
  await second.go(site.page("Second"));
  const view = await show(
    `<button>Press</button><a href=/file download>Get</a><button onclick="window.open('/popup')">Open</button>`,
  );
  // The owner has looked at this tab, and gone back to their own window.
  await chrome.send("Target.activateTarget", { targetId: await tabOf(view) });
  await until(() => inWorker("chrome.windows.getAll().then(([, agents]) => agents.focused)"));
  await chrome.send("Target.activateTarget", { targetId: await chrome.tabAt(owners) });
  await until(() => inWorker("chrome.windows.getAll().then(([owners]) => owners.focused)"));
  await inWorker(
    "globalThis.raised = []; chrome.windows.onFocusChanged.addListener((id) => id > 0 && raised.push(id))",
  );
  await agent.click(view.ref("Press"));
  await sleep(300);
  expect(await inWorker("chrome.windows.getAll().then(([, agents]) => raised.includes(agents.id))")).toBe(false);
  for (const name of ["Get", "Open"]) {
    await agent.click(view.ref(name));
    // Chrome raises the window for both, and the focus is given back within this time.
    await sleep(1200);
    await expect
      .poll(() => inWorker("chrome.windows.getAll().then(([owners]) => owners.focused)"), {
        message: name,
        timeout: 15_000,
      })
      .toBe(true);
  }
  const { windows, groups } = JSON.parse(
    await inWorker(
      `Promise.all([chrome.windows.getAll({populate: true}), chrome.tabGroups.query({})]).then(([windows, groups]) => JSON.stringify({windows, groups}))`,
    ),
  );
  const titles = ({ tabs }) => tabs.map(({ groupId }) => groups.find(({ id }) => id === groupId)?.title);
  expect(windows[0].tabs.find(({ active }) => active).url).toBe(owners);
  expect(windows.map((window) => [window.focused, titles(window).sort()])).toEqual([
    [true, [undefined, undefined]],
    [false, ["Pikobot: default", "Pikobot: default", "Pikobot: second", undefined]],
  ]);
  await agent.ok("browser_tabs", { action: "close" });
  await bridge.owner("agents", "revoke", "second");
});

/** A page that opens a popup where the bridge's script cannot see it. */
const hidden = (url, handlers = 'onclick="link.click()"') =>
  `<div id=host></div><button ${handlers}>Go</button><script>const link = host.attachShadow({mode: "closed"}).appendChild(document.createElement("a")); link.href = "${url}"; link.target = "_blank"; link.click = HTMLElement.prototype.click</script>`;

test("no set of Chrome's rules leaves out a popup before another rule covers it", async () => {
  const view = await show(hidden("http://shop.invalid/covered"));
  const before = await inWorker(`
    globalThis.sets = [];
    globalThis.update = chrome.declarativeNetRequest.updateSessionRules;
    chrome.declarativeNetRequest.updateSessionRules = (set) => (sets.push(set.addRules), update(set));
    chrome.tabs.query({}).then((all) => all.map(({ id }) => id))`);
  await agent.click(view.ref("Go"));
  await until(() => site.hits("/covered").length);
  const sets = await inWorker("chrome.declarativeNetRequest.updateSessionRules = update; sets");
  const named = (set, key) =>
    new Set(set.flatMap(({ condition }) => condition[key] ?? []).filter((id) => id > 0 && !before.includes(id)));
  expect(sets.some((set) => named(set, "tabIds").size)).toBe(true);
  for (const set of sets.filter((one) => named(one, "excludedTabIds").size))
    expect(named(set, "tabIds")).toEqual(named(set, "excludedTabIds"));
  await agent.ok("browser_close");
});

test("a page that is slow to take a click cannot outwait the rules for its popup", async () => {
  const slow = `onmousemove="this.onmousemove = null; for (const end = Date.now() + 3000; Date.now() < end; );"
    onclick="setTimeout(() => (link.click(), fetch('/tried')), 3500)"`;
  for (const [index, host] of ["denied.invalid", "help.denied.invalid"].entries()) {
    await agent.click((await show(hidden(`http://${host}/late`, slow))).ref("Go"));
    await until(() => site.hits("/tried").length > index);
  }
  await until(() => site.hits("/late").some(({ host }) => host === "help.denied.invalid"));
  expect(site.hits("/late").map(({ host }) => host)).not.toContain("denied.invalid");
  await agent.ok("browser_close");
});

test("Chrome stops what gets past the page's script, and leaves the owner's tabs alone", async () => {
  const framed = (url) =>
    `<button onclick="document.body.insertAdjacentHTML('beforeend', '<iframe sandbox=allow-scripts srcdoc=&quot;<img src=${url}>&quot;></iframe>'); for (const end = Date.now() + 300; Date.now() < end; );">Go</button>`;
  for (const [name, page] of Object.entries({ framed, hidden })) {
    for (const host of ["denied.invalid", "help.denied.invalid"])
      await agent.click((await show(page(`http://${host}/${name}`))).ref("Go"));
    await until(() => site.hits(`/${name}`).length);
    expect(new Set(site.hits(`/${name}`).map(({ host }) => host))).toEqual(new Set(["help.denied.invalid"]));
  }
  const own = await chrome.open("http://denied.invalid/owners");
  await until(() => site.hits("/owners").length);
  expect(await reach(own, "http://bank.invalid/owners", "POST")).toBe("reached");
  await chrome.close(own);
  await agent.ok("browser_close");
});

test("while the bridge is dead a held write fails and the rules hold, and then the work goes on", async () => {
  const free = await tabOf(await show("Free"));
  const page = `<input aria-label=Note value=half><button onclick="fetch('/held', {method: 'POST', redirect: 'error'})">Pay</button>`;
  const view = await agent.ok("browser_tabs", { action: "new", url: site.page(page, "bank.invalid") });
  const bank = await tabOf(view);
  const paying = agent.click(view.ref("Pay"));
  await bridge.approval();
  await bridge.serving.stop("SIGKILL");
  const forbidden = async () => [
    await reach(free, "http://denied.invalid/away"),
    await reach(free, "http://bank.invalid/away", "POST"),
    await reach(free, `http://127.0.0.1:${site.port}/away`),
    await reach(bank, "http://shop.invalid/away", "POST"),
  ];
  expect([await forbidden(), site.hits("/away")]).toEqual([Array(4).fill("stopped"), []]);
  // Nothing at all passes for the moment in which the debugger lets go.
  await until(async () => (await reach(bank, "http://bank.invalid/away")) === "reached");
  expect(await reach(free, "http://help.denied.invalid/away", "POST")).toBe("reached");
  expect(await forbidden()).toEqual(Array(4).fill("stopped"));

  // What holds the port meanwhile cannot prove itself, and is told nothing.
  const heard = [];
  const stranger = await listenOnLoopback(port, (_, response) => response.end());
  const sockets = new WebSocketServer({ noServer: true });
  let hungUp = false;
  stranger.onUpgrade((...upgrade) =>
    sockets.handleUpgrade(...upgrade, (socket) => {
      socket.on("close", () => (hungUp = true)).send('{"nonce":"n"}');
      socket.on("message", (data) => {
        heard.push(String(data));
        socket.send(JSON.stringify({ proof: JSON.parse(data).proof }));
        socket.send(JSON.stringify([{ rpc: { id: 1, method: "start", args: [] } }]));
      });
    }),
  );
  await until(() => hungUp);
  stranger.close();
  expect([heard.length, heard[0].includes(chrome.token)]).toEqual([1, false]);

  await bridge.serve();
  await paying;
  expect(await seeAgain()).toContain('"Note" = "half"');
  expect((await bridge.json("status")).tabs).toHaveLength(2);
  expect(site.hits("/held")).toEqual([]);
});

test("the tabs outlast the extension's worker", async () => {
  const before = await workerOf();
  await chrome.close(before);
  await until(async () => !(await bridge.json("status")).browser.connected);
  expect(await seeAgain()).toContain('"Note" = "half"');
  const paying = agent.click('button "Pay"');
  await bridge.owner("approvals", "approve", (await bridge.approval()).id);
  await paying;
  expect(site.hits("/held")).toHaveLength(1);
});

test("the bridge goes on answering when the worker is stopped while a click waits", async () => {
  site.route("/never", () => {});
  const { tab } = await agent.ok("browser_tabs", {
    action: "new",
    url: site.page(`<button onclick="fetch('/never')">Wait</button>`),
  });
  let result;
  agent.click("Wait").then((answer) => (result = answer));
  await until(() => site.hits("/never").length);
  await chrome.close(await workerOf());
  // A bridge that spun would answer only after the call's 42 s.
  await until(() => result, 20_000);
  expect([result.outcome, site.hits("/never").length]).toEqual(["uncertain", 1]);
  await seeAgain();
  await agent.ok("browser_close", { tab });
  await agent.ok("browser_tabs", { action: "select", index: 0 });
});

test("the toolbar button answers a question, pauses, and lends a tab", async () => {
  const view = await show(
    `<form method=post action=/paid><input name=to value=Ann><button>Pay</button></form>`,
    "bank.invalid",
  );
  const url = site.page("<h1>My draft</h1>");
  await chrome.goToOwnTab();
  await chrome.open(url);
  for (const [button, hits] of [
    ["Deny", 0],
    ["Approve", 1],
  ]) {
    const paying = agent.click(view.ref("Pay"));
    const toolbar = await openToolbar();
    await toolbar.shows("default wants to send a POST request to bank.invalid");
    expect(await inWorker("chrome.action.getBadgeText({})")).toBe("1");
    if (!hits) await toolbar.close();
    const again = hits ? toolbar : await openToolbar();
    await again.press(button);
    await paying;
    await again.close();
    expect(site.hits("/paid")).toHaveLength(hits);
  }

  const toolbar = await openToolbar();
  await toolbar.press("Pause");
  await until(async () => (await agent.call("browser_snapshot")).code === "paused");
  await toolbar.press("Resume");
  await toolbar.press("Lend this tab");
  const listed = async () => (await agent.call("browser_tabs", { action: "list" })).text.includes(url);
  await until(listed);
  expect((await agent.ok("browser_tabs", { action: "select", index: 2 })).page).toContain("My draft");
  await toolbar.press("Take it back");
  await until(async () => !(await listed()));
  await toolbar.close();
  expect(await reach(await chrome.tabAt(url), "http://denied.invalid/back")).toBe("reached");
});

test("a handoff's tab comes to the front on request, and a password manager works there", async () => {
  const menu = `chrome-extension://${extensionId(otherExtension)}/menu.html`;
  const page = `<body style=height:100vh onclick="document.body.innerHTML = 'Open<iframe id=menu src=${menu}></iframe>'">Sign in`;
  const view = await agent.ok("browser_tabs", { action: "new", url: site.page(page, "bank.invalid") });
  const tab = await tabOf(view);
  const inFront = async () => {
    const active = await inWorker(`chrome.tabs.query({active: true}).then((tabs) => tabs.map(({url}) => url))`);
    return active.some((url) => view.page.includes(url));
  };
  await agent.ok("mcp_handoff", { reason: "Please sign in" });
  const toolbar = await openToolbar();
  await toolbar.shows("Waits for you: Please sign in");
  expect(await inFront()).toBe(false);
  await toolbar.press("Go to tab");
  await until(inFront);

  await until(async () => {
    await chrome.clickAtDesk(tab);
    return !(await bridge.json("status")).tabs.some(({ id }) => id === tab);
  });
  await until(async () => (await reach(tab, "/session", "POST")) === "reached");
  expect([await reach(tab, "http://denied.invalid/x"), await chrome.evaluate(tab, "menu.isConnected")]).toEqual([
    "stopped",
    true,
  ]);
  await bridge.owner("resume");
  expect(await seeAgain()).toContain("Open");
});

test("an upgrade of the package updates the extension", async () => {
  const file = path.join(folder, "worker.js");
  const { version_name: build } = JSON.parse(fs.readFileSync(path.join(folder, "manifest.json"), "utf8"));
  const kept = await tabOf(await show("<input aria-label=Note value=kept>"));
  await bridge.serving.stop();
  fs.writeFileSync(file, `${fs.readFileSync(file, "utf8").replaceAll(build, "older")}; globalThis.older = true`);
  await inWorker("void setTimeout(() => chrome.runtime.reload(), 50)");
  // A worker that is ending answers nothing.
  await until(() => Promise.race([inWorker("globalThis.older").catch(() => {}), sleep(500)]));
  await until(async () => (await reach(kept, "http://denied.invalid/upgrading")) === "stopped");
  expect(await reach(kept, "http://help.denied.invalid/upgrading")).toBe("reached");
  await bridge.serve();
  expect(await seeAgain()).toContain('"Note" = "kept"');
  const visit = async () => (await agent.call("browser_navigate", { url: site.page("Updated") })).text;
  await expect.poll(visit, { timeout: 30_000 }).toContain("Updated");
  expect(await inWorker("globalThis.older")).toBeUndefined();
});

test("a tab that Chrome has unloaded stays the agent's, under the rules", async () => {
  const url = site.page("Unloaded<img src=http://denied.invalid/unloaded><img src=/unloaded>");
  await agent.go(url);
  await inWorker(`chrome.tabs.query({url: "${url}"})
    .then(([{ id }]) => chrome.tabs.discard(id)).then(({ id }) => chrome.tabs.reload(id, {bypassCache: true}))`);
  await until(() => site.hits("/unloaded").length === 2);
  await until(async () => (await agent.ok("browser_tabs", { action: "list" })).text.includes(url));
  expect(site.hits("/unloaded").map(({ host }) => host)).toEqual(["shop.invalid", "shop.invalid"]);
  await agent.ok("browser_close");
  expect((await chrome.tabs()).filter((tab) => tab.url === url)).toEqual([]);
  await show("Next");
});

test("Chrome's rules hold a grant's sites and the default, whatever the number of rules", async () => {
  await bridge.pair(["--name", "narrow", "--site", "shop.invalid"], { entry: "narrow" });
  const narrow = await tabOf(await (await bridge.connect("narrow")).go(site.page("Narrow")));
  await bridge.serving.stop();
  const file = path.join(bridge.root, "rules.json");
  const before = fs.readFileSync(file, "utf8");
  const many = (count, pattern, rule) => Array.from({ length: count }, (_, at) => ({ pattern: pattern(at), rule }));
  const serveWith = async (rules) => {
    fs.writeFileSync(file, JSON.stringify({ version: 1, default: "deny", rules }));
    await bridge.serve();
    await seeAgain();
    return (await bridge.json("status")).warnings.filter((warning) => warning.includes("exactly"));
  };
  const allowed = ["shop.invalid", "other.invalid", "*.a.b.c.invalid:8443", "100.72.0.0/13", "fd7a:115c:a1e0::/48"];
  const rules = allowed.map((pattern) => ({ pattern, rule: "allow" }));
  expect(await serveWith([...rules, ...many(1100, (at) => `*.site${at}.invalid`, "deny")])).toEqual([]);
  const wide = await tabOf(await show("Wide"));
  expect(await reach(wide, "http://www.site1099.invalid/many")).toBe("stopped");
  await bridge.serving.stop();
  for (const [tab, host] of [
    [narrow, "other"],
    [wide, "unruled"],
    [wide, "other"],
    [narrow, "shop"],
  ]) {
    const url = `http://${host}.invalid/away-from-${tab === wide ? "wide" : "narrow"}`;
    await chrome.inTab(tab, (send) => send("Page.navigate", { url }));
  }
  const arrived = site.requests.filter(({ path }) => path.startsWith("/away-from"));
  expect(arrived.map(({ host, path }) => host + path)).toEqual([
    "other.invalid/away-from-wide",
    "shop.invalid/away-from-narrow",
  ]);

  expect(await serveWith([...rules, ...many(1100, (at) => `ports.invalid:${2000 + at}`, "deny")])).toEqual([
    expect.stringContaining("ports.invalid"),
  ]);
  expect((await show("Still working")).page).toContain("Still working");
  await bridge.serving.stop();
  fs.writeFileSync(file, before);
  await bridge.serve();
  await bridge.owner("agents", "revoke", "narrow");
});

test("extension install switches a root and keeps its grants, and overwrites nothing else", async () => {
  const other = await dedicatedBridge();
  await other.serve();
  await other.pair();
  expect(await other.tryOwner(["extension", "path"])).toMatchObject({ code: 1, stdout: "" });
  const taken = temporary();
  fs.writeFileSync(path.join(taken, "manifest.json"), "mine");
  expect((await other.tryOwner(["extension", "install", "--dir", taken])).stderr).toContain("not an empty directory");
  const chosen = path.join(taken, "For Chrome");
  expect((await other.owner("extension", "install", "--dir", chosen)).stdout).toBe(`${chosen}\n`);
  const { agents, browser } = await other.json("status");
  expect([agents[0].state, browser.mode, browser.problem]).toEqual([
    "active",
    "extension",
    expect.stringContaining(chosen),
  ]);
  expect((await (await other.connect()).ok("mcp_status")).text).toContain("Running");
});

test("once the owner lets it, Chrome tells a cut download from a whole one", async () => {
  // A browser with one window, in which the place of Chrome's question is known.
  ({ site, chrome, agent } = await startWorld({ own: true, windowManager: true }));
  const rows = "Zoë,18.00\n".repeat(60_000);
  const headers = { "content-disposition": "attachment; filename*=UTF-8''50%25%20%231%20%C3%A9.csv" };
  const whole = (response) => void response.writeHead(200, headers).write(rows, () => response.end());
  const cut = (response) =>
    void response.writeHead(200, headers).write(rows, () => setTimeout(() => response.destroy(), 100));
  async function download(route) {
    const url = site.page(route);
    let result = await agent.go(url);
    while (result.text.includes("pending")) result = await agent.ok("mcp_status", { waitSeconds: 30 });
    expect(site.hits(new URL(url).pathname)).toHaveLength(1);
    return result;
  }
  expect((await download(cut)).text).toContain("no length to check it against");

  const toolbar = await openToolbar();
  await toolbar.press("Check them");
  const xdotool = (...words) => run("xdotool", words, { env: chrome.env });
  await until(async () => {
    // Chrome takes no click on a question that has only just appeared, nor one that closely follows another.
    await sleep(1000);
    const found = await xdotool("getactivewindow", "getwindowgeometry", "--shell");
    const { WINDOW, WIDTH } = Object.fromEntries(found.stdout.split("\n").map((line) => line.split("=")));
    // Chrome draws its question at the top of the window, and this is where Allow is.
    if (WINDOW) await xdotool("mousemove", "--window", WINDOW, `${Math.round(WIDTH / 2) + 163}`, "256", "click", "1");
    return inWorker(`chrome.permissions.contains({ permissions: ["downloads"] })`);
  });
  await toolbar.close();

  expect(await download(cut)).toMatchObject({ files: [], text: expect.stringContaining("cut off") });
  const result = await download(whole);
  expect(result.text).not.toContain("no length");
  expect(fs.readFileSync((await agent.import(result)).path, "utf8")).toBe(rows);
});
