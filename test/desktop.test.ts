import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { extensionId } from "./support/chrome.ts";
import { atEnd, must, REPO, run, temporary, until } from "./support/processes.ts";
import { OWN_EXTENSION, startWorld } from "./support/world.ts";

const otherExtension = path.join(REPO, "test/other-extension");
const menu = `<iframe src=chrome-extension://${extensionId(otherExtension)}/menu.html></iframe>`;
let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ otherExtension }));
  await bridge.owner("sites", "deny", "denied.test");
  await bridge.owner("sites", "confirm", "bank.test");
});

const script = (code) => (response) => void response.writeHead(200, { "content-type": "text/javascript" }).end(code);

test("with the owner in another tab, a link opens behind and a sign-in popup reports to its opener", async () => {
  const provider = site.page(
    `<button onclick="opener.postMessage('Signed in', '*'); window.close()">Agree</button>`,
    "id.invalid",
  );
  const view = await show(
    `<a href=${site.page("The terms")} target=_blank>Terms</a><button onclick="window.open('${provider}')">Sign in</button><script>onmessage = ({data}) => document.body.append(data)</script>`,
  );
  await chrome.goToOwnTab();
  const owners = await chrome.activeTab();
  expect((await agent.click(view.ref("Terms"))).page).toContain("The terms");
  expect(await chrome.activeTab()).toBe(owners);
  await agent.ok("browser_tabs", { action: "close" });

  await chrome.goToOwnTab();
  await agent.click((await agent.click(view.ref("Sign in"))).ref("Agree"));
  await until(async () => (await agent.call("browser_snapshot")).page.includes("Signed in"));
  expect((await bridge.json("status")).tabs).toHaveLength(1);
});

test("a tab comes back whole from a password manager's menu, without the page's help", async () => {
  const view = await show(
    `<input aria-label=Note value=kept><p id=host></p><button onclick="host.attachShadow({mode: 'closed'}).innerHTML = '${menu}'; setTimeout(() => host.replaceWith('Closed'), 2000)">Menu</button>`,
  );
  await agent.click(view.ref("Menu"));
  await until(async () => /"Note" = "kept".*Closed/s.test((await agent.call("browser_snapshot")).page));
});

test.each([
  ["each", "ref"],
  ["each", "name"],
  ["once", "ref"],
  ["each", "click"],
  ["each", "a click and a pause"],
])("a form whose field opens a menu on %s focus is filled by %s and sent, once", async (manner, by) => {
  const path = `/joined-${manner}-${by.replaceAll(" ", "-")}`;
  const view = await show(
    `<form method=post action=${path}><input name=mail aria-label=Mail data-menu=${manner}><input name=town aria-label=Town data-menu=${manner}><button>Join</button></form>`,
    "manager.invalid",
  );
  const target = (words) => (by === "name" ? words : view.ref(words));
  const clicks = [
    ["click", { target: target("Mail") }],
    ["type", { text: "a@b" }],
    ["type", { target: "Town", text: "Ulm" }],
    ["click", { target: target("Join") }],
  ];
  const steps = {
    ref: [
      ["type", { target: target("Mail"), text: "a@b" }],
      ["type", { target: target("Town"), text: "Ulm", submit: true }],
    ],
    name: [
      [
        "fill_form",
        {
          fields: [
            { target: "Mail", value: "a@b" },
            { target: "Town", value: "Ulm" },
          ],
        },
      ],
      ["click", { target: "Join" }],
    ],
    click: clicks,
    "a click and a pause": clicks.toSpliced(1, 0, ["wait_for", { time: 3 }]),
  }[by];
  await agent.ok("browser_batch", { actions: steps.map(([name, input]) => ({ name, input })) });
  expect(site.hits(path).map(({ body }) => String(body))).toEqual(["mail=a%40b&town=Ulm"]);
});

/** Chrome answers like this when the debugger has come back while a menu was still loading. */
const barFrom = (domain, ms) =>
  chrome.evaluate(
    chrome.worker,
    `{
      const send = chrome.debugger.sendCommand;
      globalThis.refusals = 0;
      chrome.debugger.sendCommand = async (...args) => {
        if (!refusals && !args[1].startsWith("${domain}.")) return send(...args);
        if (!refusals++) setTimeout(() => (chrome.debugger.sendCommand = send), ${ms});
        throw new Error("Cannot access a chrome-extension:// URL of different extension");
      };
    }`,
  );

test("a click waits while a menu bars the debugger that is still attached, and lands once", async () => {
  const view = await show(`<button onclick="this.append('!')">Count</button>`);
  await barFrom("Runtime", 1500);
  expect(await agent.click(view.ref("Count"))).toMatchObject({ isError: false, outcome: "done" });
  expect((await agent.see()).page).toMatch(/Count![^!]/);
  expect(await chrome.evaluate(chrome.worker, "refusals")).toBeGreaterThan(2);
});

test("a press that a menu has barred is not sent later, when something else may lie there", async () => {
  const url = site.page(`<button onclick="this.append('!')">Keep</button>`);
  const view = await agent.go(url);
  await barFrom("Input", 2500);
  const clicking = agent.click(view.ref("Keep"));
  await until(() => chrome.evaluate(chrome.worker, "refusals"));
  await chrome.evaluate(
    await chrome.tabAt(url),
    `document.body.insertAdjacentHTML("afterbegin", "<button onclick=this.append('!')>Erase</button>")`,
  );
  const { outcome } = await clicking;
  expect([outcome, (await agent.see()).page]).toEqual(["uncertain", expect.not.stringContaining("!")]);
  expect((await agent.click(view.ref("Keep"))).page).toContain("Keep!");
});

test("a menu is closed though the debugger was back for a while before it had loaded", async () => {
  const view = await show(
    `<input aria-label=Mail><script>document.addEventListener("focusin", async () => {
      const root = document.body.appendChild(document.createElement("manager-menu")).attachShadow({mode: "closed"});
      for (const [html, ms] of [["${menu}", 50], ["", 1200], ["${menu}", 0]])
        await new Promise((resolve) => setTimeout(resolve, (root.innerHTML = html, ms)));
      document.body.append("Loaded");
    }, {once: true})</script>`,
  );
  await agent.click(view.ref("Mail"));
  await until(async () => (await agent.call("browser_snapshot")).page.includes("Loaded"));
  expect((await agent.ok("browser_type", { target: view.ref("Mail"), text: "a@b" })).page).toContain("a@b");
});

test("a tab comes back from a menu that opens twice in quick succession", async () => {
  const view = await show(
    `<p id=host></p><button onclick="flash()">Menu</button><script>const root = host.attachShadow({mode: "closed"});
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    async function flash() {
      for (const [html, ms] of [["${menu}", 400], ["", 1600], ["${menu}", 1500]]) await pause((root.innerHTML = html, ms));
      host.replaceWith("Closed");
    }</script>`,
  );
  await agent.click(view.ref("Menu"));
  await until(async () => (await agent.call("browser_snapshot")).page.includes("Closed"));
});

test("a tab comes back though Chrome refuses to guard it on its first returns", async () => {
  const view = await show(
    `<p id=host></p><button onclick="host.attachShadow({mode: 'closed'}).innerHTML = '${menu}'; setTimeout(() => host.replaceWith('Closed'), 1000)">Menu</button>`,
  );
  // Chrome answers like this, and leaves the debugger attached, when a menu arrives while a tab is being set up.
  await chrome.evaluate(
    chrome.worker,
    `{
      const send = chrome.debugger.sendCommand;
      globalThis.refusalsLeft = 4;
      chrome.debugger.sendCommand = async (...args) => {
        if (args[1] !== "Fetch.enable") return send(...args);
        if (!--refusalsLeft) chrome.debugger.sendCommand = send;
        throw new Error("Cannot access a chrome-extension:// URL of different extension");
      };
    }`,
  );
  await agent.click(view.ref("Menu"));
  await until(async () => (await agent.call("browser_snapshot")).page.includes("Closed"));
  expect(await chrome.evaluate(chrome.worker, "refusalsLeft")).toBe(0);
});

test("a certificate warning is named, and the agent can go on elsewhere", async () => {
  const [key, cert] = ["key", "cert"].map((name) => path.join(temporary(), name));
  await must(
    run("openssl", [
      ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x".split(" "),
      "-keyout",
      key,
      "-out",
      cert,
    ]),
  );
  const server = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (_, response) =>
    response.end("Behind"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  const url = `https://localhost:${server.address().port}/`;
  await bridge.owner("sites", "allow", url);

  expect(await agent.call("browser_navigate", { url })).toMatchObject({
    code: "chrome-warning",
    text: expect.stringContaining("CERT"),
  });
  expect((await agent.call("browser_snapshot")).code).toBe("chrome-warning");
  const view = await show(`<a href=${url}>Insecure</a>`);
  expect(await agent.click(view.ref("Insecure"))).toMatchObject({ code: "chrome-warning", outcome: "done" });
  expect((await show("Onwards")).page).toContain("Onwards");
  expect((await bridge.json("status")).tabs).toHaveLength(1);
});

test("an app that needs a service worker runs under allow, where the rules still hold", async () => {
  site.route(
    "/sw.js",
    script(`onactivate = (event) => event.waitUntil(clients.claim());
      onfetch = (event) => event.respondWith(event.request.url.endsWith("/made") ? new Response("Made by the worker") : fetch(event.request))`),
  );
  const app = `<script>
    const reach = (host, method) => fetch("http://" + host + "/through", {method, mode: "no-cors"}).then(() => "reached", () => "stopped");
    navigator.serviceWorker.oncontrollerchange = async () =>
      document.body.append([await (await fetch("/made")).text(), await reach("denied.test", "GET"), await reach("other.test", "GET"), await reach("bank.test", "POST")] + ".");
    navigator.serviceWorker.register("/sw.js").catch(() => document.body.append("Refused"))</script><body>`;
  await show(app, "app.test");
  await bridge.owner("approvals", "deny", (await bridge.approval()).id);
  await agent.ok("browser_wait_for", { text: "Made by the worker,stopped,reached,stopped." });
  expect(site.hits("/through").map(({ host }) => host)).toEqual(["other.test"]);
  await show(app, "bank.test");
  await agent.ok("browser_wait_for", { text: "Refused" });
});

test("an app that needs a shared worker runs", async () => {
  site.route("/shared.js", script(`let count = 0; onconnect = ({ports: [port]}) => port.postMessage(name + ++count)`));
  await show(
    `<body><script>for (const _ of [1, 2]) new SharedWorker("/shared.js", "n").port.onmessage = ({data}) => document.body.append(data)</script>`,
  );
  await agent.ok("browser_wait_for", { text: "n1n2" });
});

async function expectWorkToGoOn(interrupt) {
  const view = await show(
    `<title>Order</title><input aria-label=Note><button onclick="fetch('/pressed')">Send</button>`,
  );
  await agent.ok("browser_type", { target: view.ref("Note"), text: "half" });
  await interrupt();
  const pressed = await until(async () => {
    const result = await agent.call("browser_click", { target: 'button "Send"' });
    return result.code !== "desktop-offline" && result;
  });
  expect((await bridge.json("status")).paused).toBe(false);
  if (OWN_EXTENSION) {
    expect([pressed.outcome, site.requests.at(-1).path]).toEqual(["done", "/pressed"]);
    return expect((await agent.see()).page).toContain('"Note" = "half"');
  }
  expect(pressed).toMatchObject({
    code: "tab-gone",
    outcome: "not-sent",
    text: expect.stringContaining("opened again"),
  });
  expect([pressed.page.includes('textbox "Note"'), pressed.page.includes("half"), site.hits("/pressed")]).toEqual([
    true,
    false,
    [],
  ]);
}

test("sleep is not taken for the owner's Disconnect", () =>
  expectWorkToGoOn(async () => {
    // Chrome closes its sockets when the computer suspends, as it does when its network process ends.
    const { processInfo } = await chrome.send("SystemInfo.getProcessInfo");
    process.kill(processInfo.find(({ type }) => type.includes("Network")).id, "SIGKILL");
    await until(async () => !(await bridge.json("status")).browser.connected);
  }));

test("work goes on after a restart of the bridge", () =>
  expectWorkToGoOn(() => bridge.serving.stop().then(bridge.serve)));
