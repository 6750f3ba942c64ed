import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { startChrome } from "./support/chrome.ts";
import { oathtool } from "./support/managers.ts";
import { freePort, must, PIKOBOT, pikobot, REPO, run, start, temporary, until } from "./support/processes.ts";
import { startSite } from "./support/site.ts";

// The fixture is what the first release stored as it signed in, was answered for good, and recorded a routine.
let home: string;
const owner = (...args) => must(pikobot(["browser-bridge", ...args, "--bridge-root", `${home}/root`]));
const server = (args, options?) => must(pikobot(["--instance", `${home}/server`, "mcp", ...args], options));
const json = async (...args) => JSON.parse((await owner(...args, "--json")).stdout);

beforeAll(async () => {
  home = temporary();
  fs.cpSync(`${REPO}/test/fixtures/release-1`, home, { recursive: true });
  await must(run("chmod", ["-R", "go-rwx", home]));
});

test("its logins, answers, grants, audit and imports open whole", async () => {
  expect(await json("logins", "list")).toMatchObject([
    { origin: "http://shop.invalid", passwordFrom: "vault", codeFrom: "seed", auto: true, agents: ["default"] },
    { origin: "https://git.invalid", passwordFrom: "command", codeFrom: "command", auto: false },
    { origin: "http://old.invalid", username: "bob", blocked: { why: "password" } },
  ]);
  expect(await json("status")).toMatchObject({
    agents: [
      { name: "default", state: "active" },
      { name: "reader", state: "active", readOnly: true, sites: ["shop.invalid"] },
    ],
    sites: {
      answers: [
        { path: "/seen", answer: "allow" },
        { path: "/wipe", answer: "drop" },
      ],
    },
  });
  expect(await json("audit", "--verify")).toMatchObject({ intact: true });
  const [{ path }] = JSON.parse((await server(["imports", "--json"])).stdout);
  expect(fs.readFileSync(path, "utf8")).toBe("month\n2031-01\n");
});

test("its routine signs in with its login, and its answers still stand", async () => {
  const site = await startSite();
  const form = (action, inside) => `<form method=post action=${action}>${inside}</form>`;
  const post = (path, words) => `<button onclick="fetch('${path}', {method: 'POST'})">${words}</button>`;
  site.route("/login", form("/session", "<input name=user><input type=password name=pw><button>Sign in</button>"));
  site.route("/session", form("/code", "<input name=code autocomplete=one-time-code><button>Verify</button>"));
  site.route(
    "/code",
    `<a href=/logout>Sign out</a>${post("/seen", "Mark seen")}${post("/wipe", "Wipe")}
    <form action=/invoice><input name=month aria-label=Month><button>Export</button></form>`,
  );
  for (const path of ["/seen", "/wipe"]) site.route(path, "ok");
  site.route("/invoice", (response, { query }) => {
    response.setHeader("content-disposition", "attachment; filename=invoice.csv");
    response.end(query.get("month"));
  });

  const port = await freePort();
  await owner("config", "set", "port", port);
  await owner("extension", "install");
  await startChrome(site.port, { extension: (await owner("extension", "path")).stdout.trim() });
  const serving = start(process.execPath, [PIKOBOT, "browser-bridge", "serve", "--bridge-root", `${home}/root`]);
  await until(() => serving.stderr.includes("Watch and"), 30_000);
  const { stdout: record } = await owner("pair", `http://127.0.0.1:${port}/mcp`);
  expect(fs.readFileSync(`${home}/server/browser-bridge/entries/browser-remote.json`, "utf8")).toContain(
    JSON.parse(record).bearer,
  );
  await server(["browser-remote", "-", "--replace"], { input: record });

  await server(["run", "browser-remote", `${home}/invoice.json`, "--set", "MONTH=2031-02", "--to", `${home}/out`]);
  expect(fs.readFileSync(`${home}/out/invoice.csv`, "utf8")).toBe("2031-02");
  expect(String(site.hits("/session")[0].body)).toBe("user=ada&pw=made-up+password");
  const codes = await oathtool("--totp", "-b", "-w3", "--now=60 seconds ago", "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP");
  expect(codes.split("\n")).toContain(String(site.hits("/code")[0].body).replace("code=", ""));

  site.route("/more", post("/wipe", "Wipe"));
  const call = (tool, input) => ["--instance", `${home}/server`, "mcp", "call", "browser-remote", tool, input];
  await must(pikobot(call("browser_navigate", '{"url":"http://shop.invalid/more"}')));
  const { stdout } = await pikobot(call("browser_click", '{"target":"Wipe"}'));
  expect(stdout).toContain("has chosen to drop such requests");
  expect([site.hits("/seen").length, site.hits("/wipe").length, await json("approvals", "list")]).toEqual([1, 0, []]);
});
