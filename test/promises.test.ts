import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import Ajv from "ajv";
import { encode } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { references } from "../scripts/references.ts";
import { settingsSchema } from "../src/protocol/settings.ts";
import { catalog } from "../src/tools/catalog.ts";
import { TOOL_SETS } from "../src/tools/table.ts";
import { must, pikobot, REPO, run, temporary } from "./support/processes.ts";

test("each set's tools are the ones that were promised", () => {
  expect(
    TOOL_SETS.map((set) =>
      catalog([set])
        .map(({ name }) => name.replace("browser_", ""))
        .join(" "),
    ),
  ).toEqual([
    "run navigate navigate_back snapshot scroll find get_text extract click type fill_form select_option press_key hover drag batch wait_for handle_dialog tabs take_screenshot pdf_save close mcp_handoff mcp_status mcp_artifact_read mcp_import receipts_list",
    "file_upload",
    "mouse_click_xy mouse_drag_xy",
    "console_messages network_requests",
    "evaluate",
    "sign_in",
  ]);
});

test("every schema is flat and compiles under draft-07, and the core list is small", () => {
  for (const { inputSchema } of catalog(TOOL_SETS)) {
    expect(JSON.stringify(inputSchema)).not.toMatch(/\$schema|\$ref|anyOf|oneOf/);
    expect(new Ajv().compile(inputSchema)("text")).toBe(false);
  }
  expect(encode(JSON.stringify(catalog(["core"]))).length).toBeLessThanOrEqual(2000);
});

test("the defaults are the ones that were promised", () => {
  expect(settingsSchema.parse({})).toMatchObject({
    viewTokens: 3000,
    maxFileBytes: 268_435_456,
    maxCacheBytes: 1_073_741_824,
    maxArtifacts: 256,
    maxFilesPerResult: 16,
    maxTransfers: 16,
    stallSeconds: 30,
    idleMinutes: 10,
    releaseChromeWhenIdle: false,
    typePasswords: false,
    remoteResume: true,
    confirmSeconds: 120,
    driverGoneSeconds: 120,
  });
});

test.each(Object.entries(references()))("%s matches the code (npm run docs)", (file, text) =>
  expect(fs.readFileSync(path.join(REPO, file), "utf8")).toBe(text),
);

test("each heading of the troubleshooting page is an error that the product gives", () => {
  const source = fs
    .readdirSync(`${REPO}/src`, { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => fs.readFileSync(`${REPO}/src/${file}`, "utf8"))
    .join();
  const headings = [...fs.readFileSync(`${REPO}/docs/troubleshooting.md`, "utf8").matchAll(/^### (.*)/gm)].flatMap(
    ([, text]) => text.split("…"),
  );
  expect(headings.length).toBeGreaterThan(15);
  expect(headings.filter((text) => !source.includes(text.trim()))).toEqual([]);
});

test("a root and an instance of format 1 open whole", async () => {
  const home = temporary();
  fs.cpSync(`${REPO}/test/fixtures/format-1`, home, { recursive: true });
  await must(run("chmod", ["-R", "go-rwx", home]));
  const json = async (...args) => JSON.parse((await must(pikobot([...args, "--json"]))).stdout);
  const owner = (...args) => json("browser-bridge", ...args, "--bridge-root", `${home}/root`);
  const server = (...args) => json("--instance", `${home}/server`, "mcp", ...args);
  expect(await owner("status")).toMatchObject({
    agents: [
      { name: "default", state: "active", paused: { reason: "Please sign in" } },
      { name: "reader", state: "active", readOnly: true, sites: ["shop.example"] },
    ],
    tunnels: [{ host: "me@server.invalid" }],
    sites: { default: "ask", rules: [{ pattern: "bank.example", rule: "deny" }] },
  });
  expect(await owner("config", "get", "viewTokens")).toBe(2000);
  expect(await owner("audit", "--verify")).toMatchObject({ intact: true });
  expect(await server("status")).toMatchObject([{ name: "browser-remote", state: "off" }]);
  expect((await server("receipts")).map(({ tool, forgotten }) => forgotten ?? tool)).toEqual([
    "browser_navigate",
    true,
    "mcp_handoff",
  ]);
  const [{ path: file, sha256 }] = await server("imports");
  expect(createHash("sha256").update(fs.readFileSync(file)).digest("hex")).toBe(sha256);
});
