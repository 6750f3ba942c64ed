// `npm run endurance`: 5,000 mixed calls from three agents on request-heavy pages.
import fs from "node:fs";
import { cleanUp, must, run } from "../test/support/processes.ts";
import { attachment } from "../test/support/site.ts";
import { startWorld } from "../test/support/world.ts";
import { median, residentMb, table, timed } from "./support.ts";

const CALLS = Number(process.argv[2] ?? 5000);
const { site, bridge } = await startWorld({ pair: false });
site.route("/export", attachment("a,b\n".repeat(200)));
const url =
  site.page(`${Array.from({ length: 25 }, (_, n) => `<img src=/image?${n}>`).join("")}<input aria-label=Note><a href=/export>Export</a>
  <button onclick="Promise.all([1, 2, 3, 4, 5].map((n) => fetch('/api?' + n))).then(() => console.log(this.title = Date.now()))">Load</button>`);
const agents = [];
for (const name of ["one", "two", "three"])
  agents.push(await bridge.pair(["--name", name], { entry: name }).then(() => bridge.connect(name)));
await bridge.owner("config", "set", "maxArtifacts", "64");

const samples = [];
let made = 0;
async function sample() {
  const status = await bridge.json("status");
  const figures = {};
  for (const [name, pid] of Object.entries({
    bridge: status.pid,
    backend: status.browser.backendPid,
    connector: agents[0].pid,
  })) {
    // With our own extension there is no backend.
    if (!pid) continue;
    figures[`${name} memory, MB`] = residentMb(pid);
    figures[`${name} descriptors`] = fs.readdirSync(`/proc/${pid}/fd`).length;
  }
  for (const [name, directory] of Object.entries({
    "cache and backend": `${bridge.root}/scratch`,
    receipts: `${bridge.instance}/browser-bridge/receipts`,
  }))
    figures[`${name} on disk, KB`] = Number.parseInt((await run("du", ["-sk", directory])).stdout, 10);
  samples.push({ made, figures });
}

async function work(agent) {
  const call = async (tool, args) => {
    if (++made % (CALLS / 50) === 0) await sample();
    site.requests.length = 0;
    return agent.ok(tool, args);
  };
  while (made < CALLS) {
    const view = await call("browser_navigate", { url });
    for (const text of ["a", "b", "c", "d"]) {
      await call("browser_click", { target: view.ref("Load") });
      await call("browser_type", { target: view.ref("Note"), text });
      await call("browser_snapshot");
      await call("browser_find", { text: "export" });
    }
    await call("browser_take_screenshot");
    await call("browser_click", { target: view.ref("Export") });
    await call("browser_tabs", { action: made % 5 ? "list" : "close" });
  }
}

try {
  await Promise.all(agents.map(work));
  const around = (share, name) =>
    median(samples.filter((one) => Math.abs(one.made / CALLS - share) <= 0.05).map(({ figures }) => figures[name]));
  const rows = Object.keys(samples[0].figures).map((name) => [
    name,
    around(0.5, name),
    around(0.95, name),
    `${((around(0.95, name) / around(0.5, name) - 1) * 100).toFixed(1)}%`,
  ]);
  const warnings = fs.readFileSync(`${bridge.root}/bridge.log`, "utf8").match(/MaxListeners/g)?.length ?? 0;
  table(
    "Endurance",
    ["Figure", "Half-way", "At the end", "Growth (target 10%)"],
    [...rows, ["Node's warnings of leaked listeners", "", warnings, ""]],
  );

  // Ten times the receipts that are kept, and an audit log at its bound.
  const receipts = `${bridge.instance}/browser-bridge/receipts`;
  const [model] = fs.readdirSync(receipts);
  for (let n = 0; n < 18_000; n++)
    fs.copyFileSync(`${receipts}/${model}`, `${receipts}/${String(n).padStart(19, "0")}.json`);
  const log = fs.readFileSync(`${bridge.root}/audit.log`);
  for (let age = 1; age <= 7; age++)
    fs.writeFileSync(`${bridge.root}/audit.log.${age}`, Buffer.concat(Array(Math.ceil(4e6 / log.length)).fill(log)), {
      mode: 0o600,
    });
  const commands = {
    "mcp receipts": () => must(bridge.server(["receipts"])),
    "mcp call": () => must(bridge.server(["call", "one", "mcp_status"])),
    audit: () => bridge.owner("audit"),
    "audit --site, with no match": () => bridge.owner("audit", "--site", "none.example"),
  };
  const times = [];
  for (const [name, command] of Object.entries(commands)) times.push([`\`${name}\``, (await timed(command)).ms]);
  table("Commands with 20,000 receipts and a full audit log", ["Command", "ms"], times);
} finally {
  await cleanUp();
}
process.exit();
