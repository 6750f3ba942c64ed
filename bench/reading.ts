import { startWorld } from "../test/support/world.ts";
import { startGitea } from "./jobs/apps/gitea.ts";
import { median, ratio, table, timed, tokens } from "./support.ts";

const ROUNDS = 3;

const row = (n) =>
  `<tr><td><input type=checkbox><td><a href=/orders/${n}>Order ${n}</a><td>customer${n}@shop.example<td>${n % 97}.50<td><button>Delete</button>`;

/** Searching and aiming by name in a long table, against the time that Chrome takes to load and lay it out. */
export async function longPages() {
  const { site, agent, chrome } = await startWorld();
  const rows = [];
  for (const count of [5000, 50_000]) {
    const url = site.page(`<table>${Array.from({ length: count }, (_, n) => row(n)).join("")}</table>`);
    const runs = { load: [], rare: [], common: [], named: [] };
    for (let round = 0; round < ROUNDS; round++) {
      // In a tab of the owner's, so that nothing of the bridge adds to it.
      const tab = await chrome.open("about:blank");
      const loaded =
        "new Promise((done) => { const frame = document.createElement('iframe'); frame.style = 'width:1280px;height:750px'; const began = performance.now(); frame.onload = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began))); frame.src = URL; document.body.append(frame) })";
      runs.load.push(await chrome.evaluate(tab, loaded.replace("URL", JSON.stringify(url))));
      await chrome.close(tab);
      await agent.call("browser_navigate", { url });
      while ((await agent.call("browser_wait_for", { text: `Order ${count - 1}`, time: 30 })).isError);
      await agent.see();
      const mail = `customer${count - 7}@shop.example`;
      const steps = {
        rare: ["browser_find", { text: mail }, `Order ${count - 7}`],
        common: ["browser_find", { text: "Delete" }, "Order 0"],
        named: ["browser_get_text", { target: `button "Delete" in "${mail}"` }, "Delete"],
      };
      for (const [name, [tool, args, expected]] of Object.entries(steps)) {
        const { ms, value } = await timed(() => agent.ok(tool, args));
        if (!value.page.includes(expected)) throw new Error(value.text);
        runs[name].push(ms);
      }
    }
    const [load, rare, common, named] = Object.values(runs).map(median);
    rows.push([count, load, rare, common, named, ratio(Math.max(rare, common), load), "0.25"]);
  }
  const head = [
    "Rows",
    "Load, ms",
    "Find one row, ms",
    "Find every row, ms",
    "Target by name, ms",
    "Slower find, of the load",
    "Target",
  ];
  table("Long tables", head, rows);
  await extractions(site, agent);
}

/** All the rows of one page as a file, in as many calls as that takes. */
async function extractions(site, agent) {
  const runs = [];
  for (const count of [10_000, 100_000]) {
    const rows = Array.from({ length: count }, (_, n) => `<tr><td><a href=/orders/${n}>Order ${n}</a><td>${n % 97}.50`);
    await agent.call("browser_navigate", { url: site.page(`<table>${rows.join("")}</table><p>The end`) });
    while ((await agent.call("browser_wait_for", { text: "The end", time: 30 })).isError);
    const { ms, value } = await timed(async () => {
      for (;;) {
        const { text } = await agent.call("browser_extract", { maxRows: 100_000 });
        if (!text.includes("Call it again")) return text;
      }
    });
    if (!new RegExp(`${count} row|to ${count}`).test(value)) throw new Error(value);
    runs.push([count, ms, (ms * 1000) / count]);
  }
  table(
    "Extracting one page",
    ["Rows", "Time, ms", "For each row, µs", "Of that for 10,000", "Target"],
    runs.map((run, at) => [...run, ratio(run[2], runs[0][2]), at ? "1.3" : ""]),
  );
}

/** Run it with `BRIDGE_CLI` naming another build to get that build's figures. */
export async function issueList() {
  const [{ agent, bridge, chrome }, gitea] = [await startWorld(), await startGitea()];
  await bridge.owner("sites", "allow", "127.0.0.1");
  await gitea.signIn(chrome);
  await agent.go(gitea.url);
  const views = {
    "Reached from the repository's page": await agent.go(`${gitea.url}/issues`),
    "A snapshot": await agent.see(),
  };
  const figures = ({ text, page }) => [tokens(text), page.split("\n").length, new Set(page.match(/#\d+/g)).size];
  table(
    "Gitea's list of issues",
    ["View", "Tokens", "Lines", "Issues shown"],
    Object.entries(views).map(([name, view]) => [name, ...figures(view)]),
  );
}
