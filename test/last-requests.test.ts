import { beforeAll, expect, test } from "vitest";
import { sleep, until } from "./support/processes.ts";
import { OWN_EXTENSION, startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld());
  await bridge.owner("sites", "deny", "denied.invalid");
  await bridge.owner("sites", "confirm", "bank.invalid");
  await bridge.owner("sites", "read-only", "mail.invalid");
});

const posting = (url) =>
  `navigator.sendBeacon("${url}"); fetch("${url}", {method: "POST", keepalive: true, mode: "no-cors"}).catch(() => {});`;
const BUSY = "for (const end = Date.now() + 1000; Date.now() < end; );";
let count = 0;

/** Removes a frame that runs `code` as it goes, while a sibling keeps its process alive. Returns who heard from it. */
async function lastWords({ page = "shop", frame = "frame", code, going = "first.remove()", sandbox = "" }) {
  const path = `/last-${++count}`;
  const last = `${code(path)}; new Image().src = "http://frame.invalid${path}-over"`;
  const frames = [`<script>onpagehide = () => { ${last} }</script>In`, "Beside"].map((html) =>
    site.page(html, `${frame}.invalid`),
  );
  const view = await show(
    `<iframe id=first ${sandbox} src=${frames[0]}></iframe><iframe ${sandbox} src=${frames[1]}></iframe><a href=/x onclick="${going}; return false">Go</a>`,
    `${page}.invalid`,
  );
  await until(async () => /In[\s\S]*Beside/.test((await agent.see()).page));
  await agent.click(view.ref("Go"));
  await sleep(code(path).includes(BUSY) ? 1800 : 500);
  return site.hits(path).map(({ host }) => host.replace(".invalid", ""));
}

const to =
  (...hosts) =>
  (path) =>
    hosts.map((host) => posting(`http://${host}.invalid${path}`)).join("");

test.each([
  ["a frame under confirm", { frame: "bank" }],
  ["a frame under read-only", { frame: "mail" }],
  ["a frame in a page under confirm", { page: "bank" }],
  ["a sandboxed frame under confirm", { frame: "bank", sandbox: "sandbox=allow-scripts" }],
  ["a frame under confirm whose page is left", { frame: "bank", going: "location = '/next'" }],
])("%s writes nothing as it goes", async (_, where) => {
  expect(await lastWords({ ...where, code: to("bank", "mail", "frame", "free") })).toEqual([]);
});

test.each([
  ["at once", {}, ""],
  ["after a second", {}, BUSY],
  ["from a sandbox", { sandbox: "sandbox=allow-scripts" }, BUSY],
])("a frame that is free to write reaches only free sites as it goes, %s", async (_, where, first) => {
  const code = (path) => first + to("denied", "bank", "mail", "free")(path);
  expect(await lastWords({ ...where, code })).toEqual(["free", "free"]);
});

test.runIf(OWN_EXTENSION)("Chrome stops a late redirect to a denied site, when the frame has long gone", async () => {
  const code = (path) =>
    ["denied", "free"]
      .map(
        (host) => (response) =>
          void setTimeout(() => response.writeHead(307, { location: `http://${host}.invalid${path}` }).end(), 600),
      )
      .map((route) => `navigator.sendBeacon("${site.page(route, "frame.invalid")}");`)
      .join(BUSY);
  await lastWords({ code });
  await until(() => site.hits(`/last-${count}`).length);
  await sleep(300);
  expect(site.hits(`/last-${count}`).map(({ host }) => host)).toEqual(["free.invalid"]);
});

test.each([
  ["bank", "the page", []],
  ["shop", "the page", ["free.invalid", "free.invalid"]],
  ["bank", "the owner", []],
  ["shop", "the owner", ["free.invalid", "free.invalid"]],
])("a tab on %s that %s closes keeps to the rules", async (host, who, expected) => {
  const path = `/closing-${++count}`;
  const url = site.page(
    `<script>onpagehide = () => { ${to("denied", "bank", "free")(path)} }</script>Popup`,
    `${host}.invalid`,
  );
  await agent.click((await show(`<button onclick="window.open('${url}')">Open</button>`)).ref("Open"));
  const tab = await chrome.tabAt(url);
  await until(() => chrome.evaluate(tab, "Boolean(onpagehide)").catch(() => {}));
  await (who === "the page" ? chrome.evaluate(tab, "void setTimeout(close)") : chrome.close(tab));
  await sleep(800);
  await agent.call("browser_close");
  expect(site.hits(path).map(({ host }) => host)).toEqual(expected);
});

test("a page that declares built-ins of its own still opens tabs and sockets", async () => {
  const view = await show(`<script>var URL = "/statement", Request = 0, MessageEvent = 0, Blob = 0</script>
    <button onclick="const s = new WebSocket('/own'); s.onopen = () => s.send('Echo'); s.onmessage = ({data}) => fetch('/x').then(() => this.append(data))">Talk</button>
    <button onclick="window.open(window.URL)">Statement</button>`);
  await agent.click(view.ref("Talk"));
  await agent.ok("browser_wait_for", { text: "TalkEcho" });
  await agent.click(view.ref("Statement"));
  await until(() => site.hits("/statement").length);
  await agent.ok("browser_close");
});

test("a Chrome that is too old for the guard gets no tab", async () => {
  const old = await startWorld({ more: ["--user-agent=Mozilla/5.0 Chrome/148.0.0.0"] });
  const result = await old.agent.call("browser_navigate", { url: "http://shop.invalid/old" });
  expect([result.code, result.text.includes("149"), old.site.hits("/old")]).toEqual(["old-chrome", true, []]);
});
