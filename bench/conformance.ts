// `npm run conformance`: outside clients against /mcp. Needs Node 22 or later.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { atEnd, cleanUp, PIKOBOT, run, temporary } from "../test/support/processes.ts";
import { dedicatedBridge } from "../test/support/world.ts";
import { installed, table } from "./support.ts";

/** The scenarios that hold for any server. The others need tools, prompts or resources made for the suite. */
const SCENARIOS = {
  "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
  "2026-07-28": ["tools-list", "dns-rebinding-protection", "http-header-validation", "caching", "server-stateless"],
};

/** Checks within those scenarios that cannot hold here, and why. */
const EXCEPTED = [
  [/localhost-host-valid-accepted/, "the gate refuses every Origin, localhost too"],
  [/(prompts|resources)(-templates)?-list-caching-hints/, "there are no prompts or resources"],
  [/missing-capability|undeclared-capability/, "they need a tool made for the suite"],
];

async function program(name, version) {
  const directory = await installed(name, version);
  return `${directory}/${Object.values(JSON.parse(fs.readFileSync(`${directory}/package.json`, "utf8")).bin)[0]}`;
}

const rows = [];
try {
  const bridge = await dedicatedBridge();
  const { bearer } = await bridge.pair();
  await bridge.serve();
  // The suite cannot send a header, so this adds the bearer and nothing else.
  const proxy = http.createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${bearer}` };
    request.pipe(
      http
        .request(bridge.url, { method: request.method, headers }, (answer) =>
          answer.on("error", () => {}).pipe(response.writeHead(answer.statusCode, answer.headers)),
        )
        .on("error", () => response.destroy()),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  atEnd(() => proxy.close().closeAllConnections());
  const suite = await program("@modelcontextprotocol/conformance", "0.2.0-alpha.12");
  for (const [revision, scenarios] of Object.entries(SCENARIOS))
    for (const scenario of scenarios) {
      const { code, stdout, stderr } = await run(
        process.execPath,
        [
          suite,
          "server",
          "--url",
          `http://127.0.0.1:${proxy.address().port}/mcp`,
          "--scenario",
          scenario,
          "--spec-version",
          revision,
        ],
        { cwd: temporary() },
      );
      const failures = stdout.split("\n").filter((line) => /\d\dT\d\d.*FAILURE/.test(line));
      const reasons = new Set(failures.map((line) => EXCEPTED.find(([check]) => check.test(line))?.[1]));
      const failed = reasons.has(undefined) || (code !== 0 && !failures.length);
      if (failed) console.error(stdout, stderr);
      rows.push([
        `${scenario}, ${revision}`,
        /Passed: \d+\/\d+/.exec(stdout)?.[0] ?? "",
        failed ? "FAILED" : reasons.size ? `the rest cannot hold: ${[...reasons]}` : "ok",
      ]);
    }
  const inspector = await program("@modelcontextprotocol/inspector", "2.12");
  const config = `${temporary()}/servers.json`;
  fs.writeFileSync(
    config,
    JSON.stringify({
      mcpServers: {
        bridge: {
          command: process.execPath,
          args: [PIKOBOT, "--instance", bridge.instance, "mcp", "stdio", "browser-remote"],
        },
      },
    }),
  );
  const ways = {
    stdio: ["--config", config, "--server", "bridge"],
    HTTP: [bridge.url, "--transport", "http", "--header", `Authorization: Bearer ${bearer}`],
  };
  for (const [way, target] of Object.entries(ways))
    for (const [words, expected] of [
      ["tools/list", "browser_click"],
      ["tools/call --tool-name browser_navigate --tool-arg url=about:blank", "about:blank"],
    ]) {
      const { stdout, stderr } = await run(
        process.execPath,
        [inspector, "--cli", ...target, "--method", ...words.split(" ")],
        { env: { HOME: temporary() } },
      );
      if (!stdout.includes(expected)) console.error(stdout, stderr);
      rows.push([`Inspector, ${words.split(" ")[0]} by ${way}`, "", stdout.includes(expected) ? "ok" : "FAILED"]);
    }
} finally {
  await cleanUp();
}
table("Outside clients", ["Check", "Detail", "Result"], rows);
process.exit(rows.some((row) => row.includes("FAILED")) ? 1 : 0);
