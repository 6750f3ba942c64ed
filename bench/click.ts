import fs from "node:fs";
import { connectTo, refIn } from "../test/support/agent.ts";
import { startChrome } from "../test/support/chrome.ts";
import { atEnd, freePort, run, sleep, temporary } from "../test/support/processes.ts";
import { startWorld } from "../test/support/world.ts";
import { installed, median, mount, PYTHON_DOCS, playwrightMcp, ratio, table, timed, tokens } from "./support.ts";

const [WARM_UP, ROUNDS] = [3, 15];
const COUNT = `<button onclick="out.textContent = 'Result ' + (window.n = (window.n ?? 0) + 1)">Press</button><p id=out></p>`;

function pages(site) {
  const docs = mount(site, "python", PYTHON_DOCS);
  const long = (times) =>
    fs
      .readFileSync(`${PYTHON_DOCS}/library/os.html`, "utf8")
      .replace(/(<section id="module-os">.*<\/section>)/s, (section) => COUNT + section.repeat(times));
  site.route("/wait", () => sleep(200).then(() => "ok"));
  site.route("/python/library/os-1.html", long(1));
  site.route("/python/library/os-10.html", long(10));
  return {
    small: site.page(`<h1>Small</h1>${COUNT}`),
    fetch: site.page(COUNT.replace(/onclick="(.*?)"/, `onclick="fetch('/wait').then(() => $1)"`)),
    long: `${docs}/library/os-1.html`,
    tenfold: `${docs}/library/os-10.html`,
  };
}

/** Each peer as two steps: open a page and find the button; click it and see the result, by the cheapest look that it has. */
async function peers(site) {
  const withChrome = async () => {
    const port = await freePort();
    await startChrome(site.port, { more: [`--remote-debugging-port=${port}`] });
    return port;
  };
  return {
    async "Playwright MCP"() {
      const peer = await playwrightMcp(site);
      return {
        tools: (await peer.client.listTools()).tools,
        open: async (url) => peer.refOn((await peer.go(url).then(peer.see)).text, '"Press"'),
        click: async (target) =>
          (await peer.click(target)).text +
          (await peer.ok("browser_find", { regex: "Result \\d", maxResults: 1 })).text,
      };
    },
    async "chrome-devtools-mcp"() {
      const directory = await installed("chrome-devtools-mcp", "1.13");
      const { bin } = JSON.parse(fs.readFileSync(`${directory}/package.json`, "utf8"));
      const args = [
        `${directory}/${bin["chrome-devtools-mcp"]}`,
        `--browserUrl=http://127.0.0.1:${await withChrome()}`,
        "--no-usage-statistics",
        "--no-performance-crux",
      ];
      const peer = await connectTo(process.execPath, args, {
        CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1",
        CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1",
      });
      const { tools } = await peer.client.listTools();
      const page = tools.find(({ name }) => name === "click").inputSchema.properties.pageId
        ? { pageId: Number(/^(\d+):/m.exec((await peer.ok("list_pages")).text)[1]) }
        : {};
      return {
        tools,
        open: async (url) =>
          /uid=(\S+) button "Press"/.exec(
            (await peer.ok("navigate_page", { ...page, url }).then(() => peer.ok("take_snapshot", page))).text,
          )[1],
        click: async (uid) =>
          (await peer.ok("click", { ...page, uid })).text +
          (await peer.ok("evaluate_script", { ...page, function: "() => out.textContent" })).text,
      };
    },
    async "agent-browser"() {
      const program = `${await installed("agent-browser", "0.41")}/bin/agent-browser-linux-${process.arch}`;
      fs.chmodSync(program, 0o755);
      const [port, env] = [await withChrome(), { HOME: temporary() }];
      const command = async (...args) => (await run(program, ["--cdp", String(port), ...args], { env })).stdout;
      atEnd(() => command("close"));
      return {
        open: async (url) =>
          /button "Press" \[ref=(\w+)/.exec(await command("open", url).then(() => command("snapshot")))[1],
        click: (ref, round) => command("batch", `click @${ref}`, `wait --fn "window.n > ${round}"`, "get text #out"),
      };
    },
  };
}

/** The drivers take turns in every round, so that a slow moment of the machine falls on all of them. */
async function measure(drivers, page) {
  const runners = [];
  for (const driver of drivers) runners.push({ driver, target: await driver.open(driver.urls[page]), runs: [] });
  await sleep(3000);
  for (let round = 0; round < WARM_UP + ROUNDS; round++)
    for (const { driver, target, runs } of runners) {
      await sleep(250);
      const { ms, value } = await timed(() => driver.click(target, round));
      if (round >= WARM_UP) runs.push({ ms, value, seen: value.includes(`Result ${round + 1}`) });
    }
  for (const { driver, runs } of runners)
    driver[page] = {
      ms: median(runs.map(({ ms }) => ms)),
      tokens: tokens(runs[0].value),
      seen: `${runs.filter(({ seen }) => seen).length} of ${ROUNDS}`,
    };
}

async function bridgeDriver({ agent, site }) {
  return {
    urls: pages(site),
    tools: (await agent.client.listTools()).tools,
    open: async (url) => refIn((await agent.go(url)).text, "Press"),
    click: async (target) => (await agent.click(target)).text,
  };
}

export async function clickAndSee() {
  const world = await startWorld({ own: true });
  const ours = await bridgeDriver(world);
  const others = {};
  for (const [name, start] of Object.entries(await peers(world.site)))
    others[name] = { ...(await start()), urls: ours.urls };
  const all = {
    "This bridge": ours,
    "This bridge, Playwright extension": await bridgeDriver(await startWorld({ own: false })),
    ...others,
  };
  for (const page of ["small", "fetch", "long"]) await measure(Object.values(all), page);
  await measure([ours], "tenfold");
  const firstView = tokens((await world.agent.go("http://docs.invalid/python/library/os.html")).text);
  const listTokens = ({ tools }) => (tools ? tokens(JSON.stringify(tools)) : "none");
  const rows = Object.entries(all).map(([name, one]) => [
    name,
    one.small.ms,
    one.fetch.ms,
    one.fetch.seen,
    one.long.ms,
    one.long.tokens,
    listTokens(one),
  ]);
  table(
    "Click and see",
    ["", "Small page, ms", "200 ms fetch, ms", "Its result seen", "`os.html`, ms", "Tokens for that", "Tool list"],
    rows,
  );
  table(
    "Against the targets",
    ["Figure", "Measured", "Target"],
    [
      ["Small page, of Playwright MCP's time", ratio(ours.small.ms, others["Playwright MCP"]?.small.ms), "0.2"],
      ["Small page, of chrome-devtools-mcp's time", ratio(ours.small.ms, others["chrome-devtools-mcp"]?.small.ms), "1"],
      ["Small page, of agent-browser's time", ratio(ours.small.ms, others["agent-browser"]?.small.ms), "1.3"],
      ["Fetching button, of the fetch", ratio(ours.fetch.ms, 200), "1.5"],
      ["`os.html`, of our time on the small page", ratio(ours.long.ms, ours.small.ms), "1.3"],
      ["Ten times that page, of our time on `os.html`", ratio(ours.tenfold.ms, ours.long.ms), "3"],
      ["Tokens in the first view of `os.html`", firstView, "1,500"],
      ["Tokens in a simple change", ours.long.tokens, "150"],
      ["Tokens in the `core` tool list", listTokens(ours), "2,000"],
    ],
  );
}
