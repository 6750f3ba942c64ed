import { createHash } from "node:crypto";
import fs from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { beforeAll, expect, test } from "vitest";
import { connectAgent, readable } from "./support/agent.ts";
import { allText, atEnd, must, PIKOBOT, run, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

let site, chrome, bridge, agent, bearer;
beforeAll(async () => {
  ({ site, chrome, bridge } = await startWorld({ pair: false }));
  site.route(
    "/login",
    (response) => response.setHeader("set-cookie", "session=owner; HttpOnly; Max-Age=9999") && "Welcome",
  );
  site.route("/account", (_, { headers }) =>
    headers.cookie === "session=owner"
      ? `<h1>Signed in</h1><form action=/export><input name=month aria-label=Month><button>Export</button></form>`
      : "Signed out",
  );
});

test("an agent uses the owner's login, downloads a file and imports it", async () => {
  const csv = "item,price\ntea,3\n";
  site.route("/export", attachment(csv));
  await chrome.open("http://shop.invalid/login");
  await until(() => site.hits("/login").length);
  const cli = `'${process.execPath}' '${PIKOBOT}'`;
  await must(
    run("sh", [
      "-c",
      `${cli} browser-bridge pair ${bridge.url} --bridge-root ${bridge.root} | ${cli} --instance ${bridge.instance} mcp browser-remote -`,
    ]),
  );
  ({ bearer } = JSON.parse((await bridge.owner("pair", bridge.url)).stdout));
  agent = await connectAgent(bridge.instance, "browser-remote", {
    HTTP_PROXY: "http://127.0.0.1:9",
    http_proxy: "http://127.0.0.1:9",
    NODE_USE_ENV_PROXY: "1",
  });

  const view = await agent.go("http://shop.invalid/account");
  expect(view.page).toContain("# Signed in");
  await agent.ok("browser_type", { target: view.ref("Month"), text: "typed-words" });
  expect((await agent.ok("browser_take_screenshot")).raw.content[1]).toMatchObject({
    type: "image",
    mimeType: "image/png",
  });
  const result = await agent.click(view.ref("Export"));
  expect(result.files).toMatchObject([
    { name: "report.csv", mime: "text/csv", bytes: csv.length, sha256: createHash("sha256").update(csv).digest("hex") },
  ]);
  const imported = await agent.import(result);
  expect(fs.readFileSync(imported.path, "utf8")).toBe(csv);
  expect(site.hits("/export")).toHaveLength(1);
  expect((await agent.ok("receipts_list")).text).toContain(`${result.sourceId} `);
  const read = await must(
    bridge.server(["artifact", "browser-remote"], {
      input: JSON.stringify({ sourceId: result.sourceId, file: imported.file }),
    }),
  );
  expect(JSON.parse(read.stdout)).toEqual({ text: csv, nextOffset: null });
});

test("no credential reaches a result, a log or the spare tab, and no typed text is recorded", async () => {
  const echoed = await agent.go(site.page(`${bearer} ${chrome.token}`));
  const everything = [
    echoed.text,
    (await agent.ok("browser_tabs", { action: "list" })).text,
    JSON.stringify(await chrome.tabs()),
    bridge.serving.stderr,
    allText(bridge.root, /vault\.json|pairing\.txt/),
    allText(bridge.instance, /entries/),
  ].join();
  for (const secret of [bearer, chrome.token]) expect(everything).not.toContain(secret);
  expect(allText(bridge.root) + allText(bridge.instance)).not.toContain("typed-words");
});

test("only the table's tools exist, with only their own arguments", async () => {
  expect((await agent.call("browser_run_code", { code: "1" })).code).toBe("unknown-tool");
  expect((await agent.call("browser_evaluate", { function: "() => 1" })).code).toBe("tool-off");
  for (const args of [{ filename: "/tmp/x.png" }, { _meta: { cwd: "/" } }])
    expect((await agent.call("browser_take_screenshot", args)).code).toBe("bad-arguments");
});

test.each([
  ["2025", () => [new OldClient({ name: "old", version: "1" }), OldTransport]],
  [
    "2026-07-28",
    () => [
      new Client({ name: "new", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
      StreamableHTTPClientTransport,
    ],
  ],
])("a direct client of the %s revision gets all tools but the connector's own", async (_, make) => {
  const [client, Transport] = make();
  await client.connect(
    new Transport(new URL(bridge.url), { requestInit: { headers: { authorization: `Bearer ${bearer}` } } }),
  );
  atEnd(() => client.close());
  const names = (await agent.client.listTools()).tools.map(({ name }) => name);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
    names.filter((name) => name !== "mcp_import" && name !== "browser_run"),
  );
  expect(
    readable(await client.callTool({ name: "browser_navigate", arguments: { url: "http://shop.invalid/account" } }))
      .page,
  ).toContain("Signed in");
});

test("a shell can call, turn the entry off and on, and see its state", async () => {
  expect((await must(bridge.server(["call", "browser-remote", "browser_snapshot"]))).stdout).toContain("Signed in");
  await must(bridge.server(["disconnect", "browser-remote"]));
  expect((await agent.call("browser_snapshot")).code).toBe("disconnected");
  expect(await bridge.server(["call", "browser-remote", "browser_snapshot"])).toMatchObject({ code: 1 });
  await must(bridge.server(["connect", "browser-remote"]));
  expect(JSON.parse((await bridge.server(["status", "--json"])).stdout)).toMatchObject([
    { name: "browser-remote", state: "connected" },
  ]);
  expect((await bridge.server(["catalog", "browser-remote"])).stdout).toContain("{fields: [{target, value}], tab?}");
  expect(await bridge.server(["call", "browser-remote", "browser_type"])).toMatchObject({
    stdout: expect.stringContaining("browser_type takes {target?, text, replace?, submit?, slowly?, tab?}"),
    stderr: expect.stringContaining("as JSON after the tool's name"),
  });
});

test("a Chrome that is closed is reported, not started, and is no pause", async () => {
  await agent.go("about:blank");
  await chrome.process.stop();
  await until(async () => (await agent.call("browser_snapshot")).code === "browser-closed");
  expect((await bridge.json("status")).paused).toBe(false);
});
