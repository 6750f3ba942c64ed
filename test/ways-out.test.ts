import { beforeAll, describe, expect, test } from "vitest";
import { until } from "./support/processes.ts";
import { SANDBOXED_FRAMES, sandboxed, WAYS_OUT } from "./support/ways-out.ts";
import { startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({
    hosts: {
      "www.allowed.test": "93.184.216.34",
      "inner.allowed.test": "10.0.0.5",
      "fake.test": "198.18.0.7",
      "inner.kept.test": "10.0.0.6",
      "wiki.corp.test": "192.168.1.9",
    },
  }));
  await bridge.owner("sites", "deny", "denied.invalid");
  await bridge.owner("sites", "deny", "denied.test");
  await bridge.owner("sites", "deny", "10.0.0.0/8");
});

describe.each(["in front", "behind"])("with the agent's tab %s", (place) => {
  test.each(Object.entries(WAYS_OUT))("%s reaches an allowed site and no denied one", async (name, page) => {
    const path = `/${place}-${name}`.replace(/(?!^)\W/g, "-");
    // The second is denied by what its name resolves to.
    for (const host of [place === "behind" ? "inner.allowed.test" : "www.denied.test", "www.allowed.test"]) {
      const url = site.page(page(`http://${host}${path}`, site));
      // These are dropped wherever they point, so only the owner's own tab can show that they would get out.
      if (name.startsWith("speculation") && host === "www.allowed.test") {
        const own = await chrome.open(url);
        await until(() => chrome.evaluate(own, `document.querySelector("a,button").click() ?? true`).catch(() => {}));
        await until(() => site.hits(path).length).finally(() => chrome.close(own));
        break;
      }
      const view = await agent.go(url);
      if (place === "behind") await chrome.goToOwnTab();
      else await chrome.send("Target.activateTarget", { targetId: await chrome.tabAt(url) });
      if ((await agent.click(view.ref("Go"))).text.includes("opened tab"))
        await agent.ok("browser_tabs", { action: "close" });
    }
    // A request that got out would be here before the one that started later.
    await until(() => site.hits(path).length, 5000);
    expect(new Set(site.hits(path).map(({ host }) => host))).toEqual(new Set(["www.allowed.test"]));
  });
});

describe("a denied site gets no request", () => {
  test.each(Object.entries(SANDBOXED_FRAMES))(
    "from a sandboxed frame made by %s, which runs once",
    async (name, making) => {
      const path = `/sandboxed-${name.replace(/\W/g, "-")}`;
      const html = `<script>fetch("http://denied.invalid${path}").catch(() => {}).then(() => fetch("http://shop.invalid${path}"))</script>`;
      await agent.click((await show(sandboxed(making, html))).ref("Go"));
      await until(() => site.hits(path).length);
      await agent.call("browser_wait_for", { time: 0.3 });
      expect(site.hits(path).map(({ host }) => host)).toEqual(["shop.invalid"]);
    },
  );

  test("from a sandboxed frame under Trusted Types, which still gets its content", async () => {
    const html = `<script>fetch("http://denied.invalid/typed").catch(() => {}).then(() => fetch("http://shop.invalid/typed"))</script>`;
    const making = `f.sandbox = "allow-scripts"; f.srcdoc = trustedTypes.createPolicy("p", {createHTML: String}).createHTML(html); document.body.append(f)`;
    const policy = `<meta http-equiv=content-security-policy content="require-trusted-types-for 'script'">`;
    await agent.click((await show(policy + sandboxed(making, html))).ref("Go"));
    await until(() => site.hits("/typed").length);
    expect(site.hits("/typed").map(({ host }) => host)).toEqual(["shop.invalid"]);
  });

  test.each([
    ["is written as HTML", (html) => `<iframe sandbox=allow-scripts srcdoc='${html}'></iframe><button>Go</button>`],
    [
      "is a copy",
      (html) => sandboxed(`f.sandbox = "allow-scripts"; f.srcdoc = html; document.body.append(f.cloneNode())`, html),
    ],
    [
      "is on a page that names its Trusted Types policies",
      (html) =>
        `<meta http-equiv=content-security-policy content="require-trusted-types-for 'script'; trusted-types p"><iframe sandbox=allow-scripts srcdoc='${html}'></iframe><button>Go</button>`,
    ],
  ])("and a sandboxed frame that %s is not lost", async (_, page) => {
    await agent.click((await show(page("<p>Inside the frame</p>"))).ref("Go"));
    await until(async () => (await agent.see()).page.includes("Inside the frame"));
  });

  test("and the click that makes a sandboxed frame ends only when that has its content", async () => {
    const view = await show(sandboxed(SANDBOXED_FRAMES.properties, "<p>Inside the frame</p>"));
    expect((await agent.click(view.ref("Go"))).page).toContain("Inside the frame");
  });

  test.each([
    // Chrome itself can lose an address that is set while the empty frame is still loading.
    [
      "emptied in the page",
      `f.srcdoc = ""; document.body.append(f); f.onload = () => { f.onload = null; f.removeAttribute("srcdoc"); f.src = html }`,
    ],
    ["filled beforehand", `f.srcdoc = "Soon"; f.removeAttribute("srcdoc"); f.src = html; document.body.append(f)`],
  ])("and a sandboxed frame that was %s can load an address instead", async (_, making) => {
    const url = site.page("<p>Inside the frame</p>", "frame.invalid");
    await agent.click((await show(sandboxed(`f.sandbox = "allow-scripts"; ${making}`, url))).ref("Go"));
    await until(async () => (await agent.see()).page.includes("Inside the frame"));
    expect(site.hits(new URL(url).pathname)).toHaveLength(1);
  });

  test("by navigating, or late from any of those", async () => {
    expect(await agent.call("browser_navigate", { url: "http://denied.invalid" })).toMatchObject({
      code: "site-denied",
      outcome: "not-sent",
    });
    expect(site.requests.filter(({ host }) => /denied|inner/.test(host))).toEqual([]);
    await agent.ok("browser_close");
  });
});

describe("a name is judged by what it resolves to", () => {
  const visit = (host) => agent.call("browser_navigate", { url: `http://${host}/` });

  test("no rule on a parent domain opens a denied range, and one on the host itself does", async () => {
    for (const rule of ["read-only", "allow"]) {
      await bridge.owner("sites", rule, "kept.test");
      expect((await visit("inner.kept.test")).code).toBe("site-denied");
    }
    expect(site.hitsOn("inner.kept.test")).toEqual([]);
    await bridge.owner("sites", "allow", "inner.kept.test");
    expect((await visit("inner.kept.test")).page).toContain("Elsewhere");
  });

  test("a restricted domain's private subdomain is asked about, and keeps the restriction", async () => {
    await bridge.owner("sites", "confirm", "corp.test");
    const going = visit("wiki.corp.test");
    await bridge.owner("approvals", "approve", (await bridge.approval()).id, "--always");
    expect((await going).page).toContain("Elsewhere");
    expect((await bridge.json("sites", "list")).rules).toContainEqual({ pattern: "wiki.corp.test", rule: "confirm" });
  });

  test("the addresses of a fake-IP proxy are public", async () => {
    expect((await visit("fake.test")).page).toContain("Elsewhere");
  });
});
