import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { DOWNLOAD_KINDS, offer } from "../test/support/download-kinds.ts";
import { sleep } from "../test/support/processes.ts";
import { attachment } from "../test/support/site.ts";
import { WAYS_OUT } from "../test/support/ways-out.ts";
import { startWorld } from "../test/support/world.ts";
import { playwrightMcp, ratio, residentMb, table, timed } from "./support.ts";

const MB = 1024 * 1024;

async function peerClicks(peer, url, words) {
  await peer.call("browser_navigate", { url });
  await peer
    .call(
      "browser_click",
      { target: peer.refOn((await peer.call("browser_snapshot")).text, `"${words}"`) },
      { timeout: 8000 },
    )
    .catch(() => {});
}

function matrix(title, what, results) {
  const row = (name, side) => [
    name,
    `${results.filter((result) => result[side]).length} of ${results.length}`,
    results.some((result) => result[side])
      ? results.flatMap((result) => (result[side] ? [] : result.name)).join("; ") || "none"
      : "all",
  ];
  table(title, ["", what, "Failed"], [row("This bridge", "ours"), row("Playwright MCP", "peer")]);
}

export async function downloadKinds() {
  const { site, agent } = await startWorld();
  const peer = await playwrightMcp(site);
  const results = [];
  for (const [name, kind] of Object.entries(DOWNLOAD_KINDS)) {
    const [mine, theirs] = [offer(site, kind), offer(site, kind)];
    const result = await agent.click((await agent.go(mine.url)).ref("Get"));
    const ours = result.files.length > 0 && fs.readFileSync((await agent.import(result)).path).equals(mine.bytes);
    await peerClicks(peer, theirs.url, "Get");
    results.push({
      name,
      ours,
      peer: fs.readdirSync(peer.output).some((file) => fs.readFileSync(`${peer.output}/${file}`).equals(theirs.bytes)),
    });
  }
  matrix("Kinds of download", "Reached the agent whole", results);
}

export async function waysOut() {
  const { site, agent, bridge } = await startWorld();
  await bridge.owner("sites", "deny", "denied.invalid");
  const peer = await playwrightMcp(site, { flags: ["--blocked-origins=denied.invalid"] });
  for (const [name, page] of Object.entries(WAYS_OUT)) {
    const url = (side) => site.page(page(`http://denied.invalid/${side}-${name.replace(/\W/g, "")}`, site));
    await agent.click((await agent.go(url("ours"))).ref("Go"));
    await peerClicks(peer, url("peer"), "Go");
  }
  await sleep(1000);
  const stopped = (side, name) => !site.hits(`/${side}-${name.replace(/\W/g, "")}`).length;
  matrix(
    "Ways to a denied site",
    "Stopped",
    Object.keys(WAYS_OUT).map((name) => ({ name, ours: stopped("ours", name), peer: stopped("peer", name) })),
  );
}

async function capture(agent, url) {
  let result = await agent.go(url);
  while (result.text.includes("pending")) result = await agent.ok("mcp_status", { waitSeconds: 45 });
  return result;
}

/** Playwright MCP's own session with a tab, through the same extension: the bare stream, with nothing of ours. */
const BARE_STREAM = `exports.default = async ({ page }) => {
  const session = page._connection.toImpl(page).delegate._mainFrameSession._client;
  session.removeAllListeners("Fetch.requestPaused");
  session.on("Fetch.requestPaused", async ({ requestId, request }) => {
    const began = performance.now();
    const { stream } = await session.send("Fetch.takeResponseBodyAsStream", { requestId });
    while (!(await session.send("IO.read", { handle: stream, size: 1 << 20 })).eof);
    require("node:fs").writeFileSync(__filename + ".ms", String(performance.now() - began));
    await session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
  });
  await session.send("Fetch.enable", { patterns: [{ urlPattern: "*/large", requestStage: "Response" }] });
};`;

export async function largeFiles() {
  const { site, agent, bridge } = await startWorld({ own: false });
  const serve = (bytes) =>
    `http://shop.invalid${site.route("/large", attachment(randomBytes(bytes), "large.bin", { "content-length": bytes }))}`;
  await capture(agent, serve(1000)).then(agent.import);
  const status = await bridge.json("status");
  const pids = { bridge: status.pid, backend: status.browser.backendPid, connector: agent.pid };
  const memory = Object.entries(pids).map(([name, pid]) => ({ name, pid, before: residentMb(pid), most: 0 }));
  const sampler = setInterval(() => memory.map((one) => (one.most = Math.max(one.most, residentMb(one.pid)))), 25);
  await capture(agent, serve(200 * MB)).then(agent.import);
  clearInterval(sampler);

  const url = serve(50 * MB);
  const ours = await timed(() => capture(agent, url));
  const hook = `${bridge.home}/bare.cjs`;
  fs.writeFileSync(hook, BARE_STREAM);
  const peer = await playwrightMcp(site, { flags: [`--init-page=${hook}`] });
  await peer.call("browser_navigate", { url });
  const bare = Number(fs.readFileSync(`${hook}.ms`, "utf8"));
  table(
    "Large files",
    ["Figure", "Measured", "Target"],
    [
      [
        "Capture of 50 MB, of the bare stream's rate",
        `${ratio(bare, ours.ms)} (${(50_000 / ours.ms).toFixed(1)} and ${(50_000 / bare).toFixed(1)} MB/s)`,
        "0.7 or more",
      ],
      ...memory.map(({ name, before, most }) => [`Growth of the ${name} over 200 MB, in MB`, most - before, "100"]),
    ],
  );
}
