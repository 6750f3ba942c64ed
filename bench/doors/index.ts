import { pathToFileURL } from "node:url";
import { must, REPO, temporary } from "../../test/support/processes.ts";
import { startRelay } from "../../test/support/relay.ts";
import { pairOverSsh, startSshd, tunnelUp } from "../../test/support/sshd.ts";
import { startWorld } from "../../test/support/world.ts";
import { table, timed } from "../support.ts";
import { timeCommands } from "./commands.ts";
import { inputsOf, SIZES } from "./pages.ts";
import { TRIES } from "./tools.ts";

const ENTRY = "browser-remote";
/** An agent that may run scripts cannot sign in, so each of those two sets is turned on for its own tool. */
const SETS = "upload,vision,debug";
const ROUND_TRIP_MS = 50;

/** The four ways to a tool. Each has `call` for what goes before, and may have `time` for the try itself. */
async function doorsOf(bridge) {
  const agent = await bridge.connect();
  const { connect } = await import(pathToFileURL(`${REPO}/dist/client.js`).href);
  const library = await connect({ instance: bridge.instance });
  const cli = async (tool, input) => {
    const { stdout } = await must(
      bridge.server(["call", ENTRY, tool, "-", "--json"], { input: JSON.stringify(input) }),
    );
    return JSON.parse(stdout)._meta.pikobot;
  };
  const throughLibrary = async (tool, input) => {
    const result = await library.call(tool, input);
    if (result.code) throw new Error(result.text);
    return result;
  };
  const asProgram = (tool, input) =>
    agent.ok("browser_run", { code: `return (await tool("${tool}", ${JSON.stringify(input)})).text || "done"` });
  return {
    MCP: { call: agent.ok },
    CLI: { call: cli },
    Library: { call: throughLibrary },
    Program: { call: agent.ok, time: asProgram, lacks: /^(mcp_|receipts|browser_(batch|run)$)/ },
  };
}

async function timeTools(bridge, doors, inputs, cells) {
  const only = process.env.BENCH_ONLY?.split(",");
  for (const [name, { call, time = call, lacks }] of Object.entries(doors)) {
    for (const [tool, { before = [], input = () => ({}), set }] of Object.entries(TRIES)) {
      if (only && !only.includes(tool)) continue;
      const own = ((cells[tool] ??= {})[name] ??= []);
      if (lacks?.test(tool)) continue;
      if (only || /navigate$|snapshot/.test(tool)) await call("browser_navigate", { url: inputs.url });
      if (set) await bridge.owner("agents", "tools", "default", `${SETS},${set}`);
      if (set) await call("mcp_status", {});
      let last;
      for (const prepare of before) last = await call(...prepare(inputs));
      const given = input(inputs, last);
      own.push((await timed(() => time(tool, given))).ms);
    }
    await call("browser_close", {});
  }
}

/** Every tool once through each door, and every command once, over a slow link. `BENCH_ONLY` names tools. */
export async function everyDoor() {
  const { bridge, site } = await startWorld({ own: true, pair: false });
  const sshd = await startSshd();
  const relay = await startRelay(sshd.port);
  await must(pairOverSsh(bridge, sshd.config({ through: relay.port }), "--tools", SETS));
  await tunnelUp(bridge);
  const folder = temporary();
  await must(bridge.server(["upload-folders", "add", folder]));
  const login = ["logins", "add", "http://konto.invalid", "--username", "ida", "--auto", "--password-stdin"];
  await must(bridge.tryOwner(login, { input: "made-up-for-a-benchmark" }));
  relay.slow(ROUND_TRIP_MS / 2);
  const [doors, cells] = [await doorsOf(bridge), {}];
  const early = process.env.BENCH_ONLY ? undefined : await timeCommands(bridge, site);
  for (const size of Object.values(SIZES)) await timeTools(bridge, doors, inputsOf(site, folder, size), cells);
  const pair = (times) => times.map((ms) => Math.round(ms).toLocaleString("en")).join(" / ");
  table(
    `Every tool over a link of ${ROUND_TRIP_MS} ms: small / large, ms`,
    ["Tool", ...Object.keys(doors)],
    Object.entries(cells).map(([tool, byDoor]) => [`\`${tool}\``, ...Object.values(byDoor).map(pair)]),
  );
  if (!early) return;
  const late = await timeCommands(bridge, site, { aged: true });
  table(
    "Every command: on a new root / after ten nights, ms",
    ["Command", "Time"],
    Object.keys(early).map((command) => [`\`${command}\``, pair([early[command], late[command]])]),
  );
}
