import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { connectAgent } from "./support/agent.ts";
import { EXTENSION, extensionId, startChrome } from "./support/chrome.ts";
import { startViewer } from "./support/console.ts";
import { startNtfy } from "./support/ntfy.ts";
import { freePort, must, pikobot, temporary, until } from "./support/processes.ts";
import { loadUnpacked, newDesktop, openInProfile } from "./support/profiles.ts";
import { startSite } from "./support/site.ts";
import { startSshd, tunnelUp } from "./support/sshd.ts";

// One Chromium with two profiles, in each of which the shop knows another customer.
const FOLDERS = { personal: "Default", work: "Profile 1" };
const OFFICIAL_ID = "mmlmfjhmonkocbjadbfplnigmagldckm";
const WHO = "http://shop.invalid/who";
const instance = path.join(temporary(), "server");
const server = (args, options) => pikobot(["--instance", instance, "mcp", ...args], options);
let desktop, personal, work, site, chrome, atHome, atWork;

beforeAll(async () => {
  desktop = newDesktop();
  [personal, work] = ["personal", "work"].map(desktop.profile);
  site = await startSite();
  site.route("/enter", (response, { query }) => response.setHeader("set-cookie", `as=${query.get("as")}`) && "In");
  site.route(
    "/who",
    (_, { headers }) => `Signed in ${headers.cookie}<form method=post action=/buy><button>Buy</button>`,
  );
  const sshd = await startSshd({ more: "AllowStreamLocalForwarding no" });
  const pair = ["pair", "--ssh", "box", "--ssh-config", sshd.config(), "--instance", instance];

  // The first is made and paired as if it were to stay alone.
  await desktop.owner("init", "--extension", "--port", await freePort());
  await desktop.owner(...pair);
  await desktop.owner("init", "--extension", "--name", "work");
  await desktop.owner("profiles", "rename", "personal", "--profile", "default");
  expect((await personal.owner(...pair)).stderr).toContain("mcp connect browser-remote");
  expect((await work.owner(...pair)).stderr).toContain("mcp connect browser-work");

  const home = temporary();
  for (const profile of [personal, work]) {
    await profile.serve();
    loadUnpacked(home, FOLDERS[profile.name], [await profile.folder()], { [OFFICIAL_ID]: { path: EXTENSION } });
  }
  chrome = await startChrome(site.port, { home });
  for (const [name, folder] of Object.entries(FOLDERS))
    await openInProfile(chrome, folder, `http://shop.invalid/enter?as=${name}`);
  await until(() => site.hits("/enter").length === 2);
  await Promise.all([personal, work].map((profile) => tunnelUp(profile)));
  [atHome, atWork] = await Promise.all(["browser-remote", "browser-work"].map((name) => connectAgent(instance, name)));
});

test("each entry of one server reaches its own Chrome profile, and its agent is told which", async () => {
  for (const [agent, name] of [
    [atHome, "personal"],
    [atWork, "work"],
  ]) {
    expect((await agent.go(WHO)).page).toContain(`Signed in as=${name}`);
    expect(agent.client.getInstructions()).toMatch(new RegExp(`^These tools reach only the owner's "${name}" Chrome`));
    expect((await agent.ok("mcp_status")).text).toContain(`"${name}" profile`);
  }
  expect(JSON.parse((await server(["status", "--json"])).stdout)).toMatchObject([
    { name: "browser-remote", profile: "personal", state: "connected" },
    { name: "browser-work", profile: "work", state: "connected" },
  ]);
});

test("a credential of one is refused by the other, and so is the port at which its tunnel ends", async () => {
  const [own, other] = ["browser-work", "browser-remote"].map(
    (name) => JSON.parse(fs.readFileSync(`${instance}/browser-bridge/entries/${name}.json`, "utf8")).pairing,
  );
  const tryWith = async (pairing) => {
    const input = JSON.stringify({ version: 1, ...pairing });
    await must(server(["browser-remote", "-", "--as", "mixed", "--replace"], { input }));
    return JSON.parse((await server(["call", "mixed", "mcp_status", "--json"])).stdout)._meta.pikobot.code;
  };
  for (const [one, two] of [
    [own, other],
    [other, own],
  ]) {
    expect(await tryWith(one)).toBeUndefined();
    expect(await tryWith({ ...one, bearer: two.bearer })).toBe("unauthorized");
    expect(await tryWith({ ...one, url: two.url })).toBe("wrong-bridge");
  }
  const { port } = new URL(other.url);
  const taken = await work.tryOwner(["pair", "--ssh", "box", "--remote-port", port]);
  expect(taken.stderr).toContain(`The tunnel of the profile "personal" ends at port ${port}`);
});

test("an agent that may use this computer's own ports is kept from the other's console", async () => {
  for (const [profile, agent, other] of [
    [personal, atHome, work],
    [work, atWork, personal],
  ]) {
    await profile.owner("sites", "allow", "127.0.0.1");
    expect((await agent.go(`http://127.0.0.1:${site.port}/`)).page).toContain("Elsewhere");
    const { console: url } = await other.json("status");
    expect((await agent.call("browser_navigate", { url })).code).toBe("site-denied");
  }
});

test("a rule holds in one profile, and the command that the agent is told of names it", async () => {
  await personal.owner("sites", "default", "deny");
  const url = "http://news.invalid/";
  expect((await atWork.go(url)).page).toContain("Elsewhere");
  const { text } = await atHome.call("browser_navigate", { url });
  expect(text).toContain("browser-bridge --profile personal sites allow news.invalid");
  await personal.owner("sites", "default", "allow");
});

test("a question says whose it is on the phone, the console, the toolbar and the terminal", async () => {
  const ntfy = await startNtfy();
  await work.owner("phone", "add", ntfy.url);
  await work.owner("sites", "confirm", "shop.invalid");
  await atWork.go(WHO);
  const buying = atWork.click("Buy");
  expect((await until(() => ntfy.messages[0])).title).toBe("Pikobot (work): default needs you");
  expect((await work.owner("approvals", "list")).stdout).toContain('default in "work" asks to');
  expect(await personal.json("approvals", "list")).toEqual([]);

  const toolbar = `chrome-extension://${extensionId(await work.folder())}/`;
  const { targetInfos } = await chrome.send("Target.getTargets");
  const worker = targetInfos.find(({ url }) => url === `${toolbar}worker.js`).targetId;
  await chrome.evaluate(worker, `chrome.tabs.create({url: "toolbar.html"})`);
  const popup = await chrome.tabAt(`${toolbar}toolbar.html`);
  await expect
    .poll(() => chrome.evaluate(popup, "document.body?.innerText"), { timeout: 30_000 })
    .toMatch(/^Pikobot \(work\).*wants to/s);
  expect(await chrome.evaluate(worker, "chrome.runtime.getManifest().name")).toBe("Pikobot (work)");

  const page = await (await startViewer())((await work.owner("console", "--print")).stdout);
  expect(await page.locator(".ask .profile").innerText()).toBe("work");
  expect(await page.locator("h1").innerText()).toBe("work");
  if (process.env.BRIDGE_PICTURES) await page.screenshot({ path: `${process.env.BRIDGE_PICTURES}/profile.png` });
  await page.getByRole("button", { name: "Approve" }).click();
  await buying;
  expect((await until(() => site.hits("/buy")[0])).headers.cookie).toBe("as=work");
});

test("pause stops both, and resume has to be told which", async () => {
  const codes = () => Promise.all([atHome, atWork].map(async (one) => (await one.call("browser_snapshot")).code));
  expect((await desktop.owner("pause")).stderr).toMatch(/--profile personal resume\n.*--profile work resume\n$/);
  expect((await desktop.attempt(["resume"])).code).toBe(2);
  expect(await codes()).toEqual(["paused", "paused"]);
  await work.owner("resume");
  expect(await codes()).toEqual(["paused", undefined]);
});

test("with the Playwright extension too, each reaches its own, and the other's token opens nothing", async () => {
  const second = newDesktop(chrome.env);
  const tokens = { personal: chrome.token };
  await openInProfile(chrome, FOLDERS.work, `chrome-extension://${OFFICIAL_ID}/status.html?work`);
  const status = await chrome.tabAt(`chrome-extension://${extensionId(EXTENSION)}/status.html?work`);
  tokens.work = await until(() => chrome.evaluate(status, `localStorage["auth-token"]`).catch(() => {}));
  const flags = ["--user-data-dir", chrome.userDataDir, "--browser-path", chrome.executable, "--token-stdin"];
  const init = (name, folder) =>
    second.attempt(["init", "--name", name, "--profile", folder, ...flags], { input: tokens.work });
  const [far, withSockets] = [temporary(), await startSshd()];
  const visit = async (name) =>
    (await pikobot(["--instance", far, "mcp", "call", `browser-${name}`, "browser_navigate", `{"url":"${WHO}"}`]))
      .stdout;
  for (const [name, folder] of Object.entries(FOLDERS)) {
    await must(init(name, folder));
    const profile = second.profile(name);
    await profile.serve();
    await profile.owner("pair", "--ssh", "box", "--ssh-config", withSockets.config(), "--instance", far);
    expect((await tunnelUp(profile)).farEnd).toContain("a socket");
  }
  expect((await init("third", FOLDERS.work)).stderr).toContain('The profile "work" has that Chrome profile already');
  expect(await visit("personal")).toContain("error bad-token");
  await must(second.profile("personal").tryOwner(["token", "set", "--token-stdin"], { input: tokens.personal }));
  for (const name of Object.keys(FOLDERS)) expect(await visit(name)).toContain(`Signed in as=${name}`);
});

test("our extension, loaded where the other profile has Playwright's, serves nothing while Chrome has yet to note it", async () => {
  const [slip, home] = [newDesktop(), temporary()];
  loadUnpacked(home, "Default", [], { [OFFICIAL_ID]: { path: EXTENSION } });
  await must(
    slip.attempt(["init", "--name", "theirs", "--profile", `${home}/data/Default`, "--token-stdin"], {
      input: chrome.token,
    }),
  );
  await slip.owner("init", "--extension", "--name", "ours");
  const ours = slip.profile("ours");
  await ours.serve();
  await startChrome(site.port, { home, otherExtension: await ours.folder() });
  const findings = [];
  await until(
    async () =>
      findings.push((await ours.tryOwner(["doctor"])).stdout) && findings.at(-1).includes("another bridge uses"),
    90_000,
  );
  for (const found of findings) expect(found).toContain("BROKEN extension");
});

describe("two copies of our extension that were loaded into one Chrome profile", () => {
  test("serve no agent, until one is taken out", async () => {
    const slip = newDesktop();
    const [one, two] = ["one", "two"].map(slip.profile);
    for (const { name } of [one, two]) await slip.owner("init", "--extension", "--name", name);
    const [extension, otherExtension] = await Promise.all([one.folder(), two.folder()]);
    const shared = await startChrome(site.port, { extension, otherExtension });
    for (const profile of [one, two]) await profile.serve();
    const strayWorker = () =>
      until(async () => {
        const { targetInfos } = await shared.send("Target.getTargets");
        return targetInfos.find(({ url }) => url.includes(extensionId(otherExtension)))?.targetId;
      });
    await until(async () => (await shared.evaluate(shared.worker, "chrome.storage.local.get()")).twins);
    // One whose worker Chrome has ended is still there.
    await shared.close(await strayWorker());
    for (const { stdout } of await Promise.all([one, two].map((profile) => profile.tryOwner(["doctor"]))))
      expect(stdout).toMatch(/BROKEN extension: .* a Chrome profile that another bridge uses/);
    await shared.evaluate(await strayWorker(), "void setTimeout(() => chrome.management.uninstallSelf(), 50)");
    expect((await one.tryOwner(["doctor"])).stdout).toContain("ok     click and download");
  });
});
