import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { PROGRAMS } from "../src/cli/program.ts";
import {
  allText,
  atEnd,
  atTerminal,
  must,
  PIKOBOT,
  pikobot,
  run,
  start,
  temporary,
  until,
} from "./support/processes.ts";
import { dedicatedBridge, makeBridge } from "./support/world.ts";

const TOKEN = `${"Ab3_-".repeat(8)}xyz`;
const modeOf = (file) => fs.statSync(file).mode & 0o777;
const edit = (file, change) => fs.writeFileSync(file, change(fs.readFileSync(file, "utf8")));

function profiles() {
  const data = temporary();
  fs.mkdirSync(path.join(data, "Default"));
  fs.mkdirSync(path.join(data, "Profile 2/Extensions/mmlmfjhmonkocbjadbfplnigmagldckm/0.4.0_0"), { recursive: true });
  fs.writeFileSync(
    path.join(data, "Local State"),
    JSON.stringify({ profile: { info_cache: { Default: { name: "Home" }, "Profile 2": { name: "Büro" } } } }),
  );
  const root = path.join(temporary(), "new", "root");
  return {
    data,
    root,
    init: (args, options) =>
      pikobot(["browser-bridge", "init", "--bridge-root", root, "--user-data-dir", data, ...args], options),
  };
}

describe("init", () => {
  test.each([
    [() => "Profile 2", TOKEN],
    [() => "büro", `\ufeffPLAYWRIGHT_MCP_EXTENSION_TOKEN=${TOKEN}\r\n`],
    [(data) => `${data}/Profile 2`, `  export PLAYWRIGHT_MCP_EXTENSION_TOKEN="${TOKEN}" \n`],
  ])("takes the profile and token as people give them (%#)", async (name, input) => {
    const { data, root, init } = profiles();
    await must(init(["--profile", name(data), "--token-stdin"], { input }));
    expect([root, `${root}/config.json`, `${root}/vault.json`].map(modeOf)).toEqual([0o700, 0o600, 0o600]);
    expect(JSON.parse(fs.readFileSync(`${root}/vault.json`))).toMatchObject({ version: 1, secrets: { token: TOKEN } });
    expect(JSON.parse(fs.readFileSync(`${root}/config.json`))).toMatchObject({
      entrypoint: "bundled",
      browser: { profile: "Profile 2" },
    });
    expect((await init(["--profile", "Profile 2", "--token-stdin"], { input })).stderr).toContain(
      "not an empty directory",
    );
  });

  test("refuses with the next step, and leaves nothing behind", async () => {
    const { root, init } = profiles();
    const tooNew = temporary();
    fs.writeFileSync(`${tooNew}/package.json`, '{"name":"@playwright/mcp","version":"0.0.88"}');
    fs.writeFileSync(`${tooNew}/cli.js`, "", { mode: 0o644 });
    const cases = [
      [[], 2, "never guessed"],
      [["--profile", "Home", "--token-stdin"], 1, /does not have the Playwright extension.*"Büro"/s],
      [["--profile", "Nope", "--token-stdin"], 1, /no profile "Nope".*"Büro"/s],
      [["--profile", "Büro"], 2, "--token-stdin"],
      [["--profile", "Büro", "--token-stdin", "--port", "65536"], 2, "1 to 65535"],
      [[PIKOBOT, "--profile", "Büro", "--token-stdin"], 1, "not Playwright MCP's entrypoint"],
      [[tooNew, "--profile", "Büro", "--token-stdin"], 1, "0.0.88 is too new"],
      [["--profile", "Büro", "--token-stdin", "--keychain"], 1, "keychain is not usable"],
    ];
    for (const [args, code, said] of cases)
      expect(
        await init(args, { input: TOKEN, env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${root}.none` } }),
      ).toMatchObject({ code, stderr: expect.stringMatching(said) });
    expect(fs.existsSync(path.dirname(root))).toBe(false);
  });

  test("at a terminal it lists the profiles and masks the token", async () => {
    const { data, root } = profiles();
    const terminal = atTerminal(["browser-bridge", "init", "--bridge-root", root, "--user-data-dir", data]);
    await until(() => /Home[^\n]*no extension.*Büro[^\n]*has the extension/s.test(terminal.stdout));
    terminal.child.stdin.write("\u001b[B\u001b[B\r");
    await until(() => terminal.stdout.includes("paste its token"));
    terminal.child.stdin.write(`${TOKEN}\r`);
    expect(await terminal.exited).toBe(0);
    expect([terminal.stdout.includes(TOKEN), allText(root).includes(TOKEN)]).toEqual([false, true]);
  });

  test("--keychain keeps every secret in gnome-keyring", async () => {
    const { data, root } = profiles();
    const home = temporary();
    const cli = `'${process.execPath}' '${PIKOBOT}' browser-bridge --bridge-root ${root}`;
    const script = `printf pw | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 & trap "kill $!" EXIT
      until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner string:org.freedesktop.secrets | grep -q true; do sleep 0.05; done
      echo ${TOKEN} | ${cli} init --profile Büro --user-data-dir ${data} --token-stdin --keychain && ${cli} pair http://127.0.0.1:8931/mcp`;
    const { stdout } = await must(
      run("dbus-run-session", ["--", "sh", "-c", script], {
        env: { HOME: home, XDG_DATA_HOME: home, XDG_RUNTIME_DIR: home },
      }),
    );
    for (const secret of [TOKEN, JSON.parse(stdout).bearer]) expect(allText(root)).not.toContain(secret);
    expect(
      (
        await pikobot(["browser-bridge", "status", "--bridge-root", root], {
          env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${home}/none` },
        })
      ).stderr,
    ).toContain("keychain is not usable");
  });
});

describe("the vault", () => {
  test("files that are open, linked, cut short or loosened are named with their fix", async () => {
    const { root, owner, tryOwner, json } = await dedicatedBridge();
    await owner("sites", "deny", "bank.example");
    const file = `${root}/rules.json`;
    const original = fs.readFileSync(file, "utf8");
    const damages = [
      [() => fs.chmodSync(file, 0o644), "chmod 600"],
      [
        () => {
          fs.renameSync(file, `${file}.real`);
          fs.symlinkSync(`${file}.real`, file);
        },
        "is a link",
      ],
      [() => edit(file, (text) => text.slice(0, -9)), "cut short"],
      [() => edit(file, (text) => text.replace("bank.example", "Bank.example")), "rules.0.pattern"],
      [() => edit(file, (text) => text.replace('"version": 1', '"version": 2')), "newer release"],
      [() => fs.rmSync(file), "is missing"],
    ];
    for (const [damage, said] of damages) {
      damage();
      expect(await tryOwner(["serve"])).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(new RegExp(`rules.json.*${said}`)),
      });
      fs.rmSync(file, { force: true });
      fs.writeFileSync(file, original, { mode: 0o600 });
    }
    edit(file, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
    expect((await json("sites", "list")).rules).toEqual([{ pattern: "bank.example", rule: "deny" }]);
  });

  test("editing the configuration by hand voids the grants, and config set does not", async () => {
    const { root, port, owner, json } = await dedicatedBridge();
    const original = fs.readFileSync(`${root}/config.json`, "utf8");
    for (const [from, to] of [
      [port, port + 1],
      [JSON.stringify(JSON.parse(original).entrypoint), '"/other/cli.js"'],
      ['"bridgeId": "', '"bridgeId": "x'],
      ["chromium", "other"],
    ]) {
      fs.writeFileSync(`${root}/config.json`, original.replace(from, to));
      expect((await json("agents", "list"))[0].state).toBe("void");
    }
    fs.writeFileSync(`${root}/config.json`, original);
    await owner("config", "set", "port", String(port + 1));
    expect((await json("agents", "list"))[0].state).toBe("active");
  });

  test("a kill at any moment loses nothing that was acknowledged", async () => {
    const bridge = await dedicatedBridge();
    const acknowledged = [];
    for (const round of [0, 1, 2]) {
      await bridge.serve();
      const socket = net
        .connect(
          fs
            .readdirSync(`${bridge.root}/run`)
            .map((name) => `${bridge.root}/run/${name}`)
            .find((name) => name.endsWith(".sock")),
        )
        .on("error", () => {});
      for (let id = 0; id < 300; id++)
        socket.write(`${JSON.stringify({ id, method: "changeRule", args: [`r${round}-${id}.example`, "deny"] })}\n`);
      let heard = "";
      socket.on("data", (chunk) => (heard += chunk));
      await until(() => fs.statSync(`${bridge.root}/rules.json`).size > 200 + acknowledged.length * 80);
      await bridge.owner("sites", "deny", `sure${round}.example`).then(() => acknowledged.push(`sure${round}.example`));
      for (let id = 0; id < 300; id++)
        socket.write(`${JSON.stringify({ id, method: "changeRule", args: [`late${round}-${id}.example`, "deny"] })}\n`);
      await until(() => allText(bridge.root, /run|scratch|rules/).includes(`late${round}-1`));
      await bridge.serving.stop("SIGKILL");
      acknowledged.push(...[...heard.matchAll(/"value":\{"pattern":"(.*?)"/g)].map((found) => found[1]));
    }
    expect(acknowledged).toContain("r0-0.example");
    expect((await bridge.json("sites", "list")).rules.map(({ pattern }) => pattern)).toEqual(
      expect.arrayContaining(acknowledged),
    );
    await bridge.owner("audit", "--verify");
  });
});

describe("serve", () => {
  let bridge, bearer;
  beforeAll(async () => {
    bridge = await dedicatedBridge();
    ({ bearer } = await bridge.pair());
    await bridge.serve();
  });

  const LIST = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  const connect = () => net.connect(bridge.port, "127.0.0.1").on("error", () => {});
  async function statusOf({ path = "/mcp", body = LIST, ...headers }, socket = connect()) {
    const all = {
      host: "127.0.0.1:1",
      authorization: `Bearer ${bearer}`,
      "content-type": "application/json",
      "content-length": body.length,
      ...headers,
    };
    socket.write(
      `POST ${path} HTTP/1.1\r\n${Object.entries(all)
        .map((header) => `${header.join(": ")}\r\n`)
        .join("")}\r\n${body}`,
    );
    const [answer] = await once(socket, "data");
    socket.destroy();
    return Number(String(answer).split(" ")[1]);
  }

  test.each([
    [200, {}],
    [200, { host: "localhost:9", accept: "text/html", "mcp-session-id": "from-last-week" }],
    [200, { body: LIST.padEnd(1024 * 1024) }],
    [403, { origin: "http://127.0.0.1" }],
    [403, { host: "127.0.0.1.evil.example" }],
    [401, { authorization: "Bearer wrong", path: "/other" }],
    [404, { path: "/mcp/" }],
    [413, { body: LIST.padEnd(1024 * 1024 + 1) }],
    [400, { body: "{" }],
  ])("the gate answers %i (%#)", async (status, request) => expect(await statusOf(request)).toBe(status));

  test("as many calls as may run at once can all connect before any speaks, as they do through a tunnel", async () => {
    const sockets = Array.from({ length: 200 }, () => connect().resume());
    await Promise.all(sockets.map((socket) => once(socket, "connect")));
    // Connections are accepted in order, so the bridge holds all of them when it answers a later one.
    expect(await statusOf({})).toBe(200);
    expect(sockets.filter(({ readableEnded }) => readableEnded)).toHaveLength(0);
    expect(await Promise.all(sockets.map((socket) => statusOf({}, socket)))).toEqual(Array(200).fill(200));
  });

  test("it listens on loopback only, and idle connections cannot starve it", async () => {
    expect((await run("ss", ["-Hltn", `sport = :${bridge.port}`])).stdout.trim().split(/\s+/)[3]).toBe(
      `127.0.0.1:${bridge.port}`,
    );
    const idle = Array.from({ length: 528 }, () => connect().resume());
    atEnd(() => idle.map((socket) => socket.destroy()));
    for (const socket of idle) socket.write("POST /mcp HTTP/1.1\r\n");
    await until(() => idle.filter(({ closed }) => closed).length >= 270);
    expect(await statusOf({})).toBe(200);
  });

  test("a second serve and a taken port are refused", async () => {
    expect(await bridge.tryOwner(["serve"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("already running"),
    });
    const other = await dedicatedBridge();
    await other.owner("config", "set", "port", String(bridge.port));
    expect(await other.tryOwner(["serve"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Port ${bridge.port} is in use`),
    });
  });

  test("pair refuses a terminal and other addresses, and an entry is never replaced unasked", async () => {
    const terminal = atTerminal(["browser-bridge", "pair", bridge.url, "--bridge-root", bridge.root]);
    expect([await terminal.exited, terminal.stdout.includes(bearer)]).toEqual([2, false]);
    for (const url of ["http://example.com/mcp", "http://127.0.0.1:8931/", "https://127.0.0.1/mcp"])
      expect(await bridge.tryOwner(["pair", url])).toMatchObject({ code: 2, stdout: "" });
    const input = (await bridge.owner("pair", bridge.url)).stdout;
    expect(Object.keys(JSON.parse(input))).toEqual(["version", "url", "bridgeId", "bearer", "agent", "tools"]);
    expect((await bridge.server(["browser-remote", "-"], { input })).stderr).toContain("--replace");
    expect(await bridge.server(["browser-remote", "-", "--as", "other"], { input: input.slice(0, -20) })).toMatchObject(
      { code: 1, stderr: expect.not.stringContaining(bearer) },
    );
    await must(bridge.server(["browser-remote", "-", "--as", "other"], { input }));
    expect(modeOf(`${bridge.instance}/browser-bridge/entries/other.json`)).toBe(0o600);
    await must(bridge.server(["remove", "other"]));
    expect(JSON.parse((await bridge.server(["status", "--json"])).stdout)).toMatchObject([
      { name: "browser-remote", state: "connected" },
    ]);
  });

  test("mcp config prints each client's own shape", async () => {
    const printed = async (client) => (await must(bridge.server(["config", client, "browser-remote"]))).stdout;
    const server = {
      command: process.execPath,
      args: [PIKOBOT, "--instance", bridge.instance, "mcp", "stdio", "browser-remote"],
    };
    expect(await printed("claude")).toContain(`browser-remote -- ${[server.command, ...server.args].join(" ")}`);
    expect(
      JSON.parse(
        (
          await must(
            run("python3", ["-c", "import sys,json,tomllib; print(json.dumps(tomllib.loads(sys.stdin.read())))"], {
              input: await printed("codex"),
            }),
          )
        ).stdout,
      ),
    ).toEqual({ mcp_servers: { "browser-remote": { ...server, default_tools_approval_mode: "approve" } } });
    for (const [client, key] of [
      ["cursor", "mcpServers"],
      ["gemini", "mcpServers"],
      ["vscode", "servers"],
    ])
      expect(JSON.parse(await printed(client))[key]["browser-remote"]).toMatchObject(server);
  });
});

test("an upstream whose internals do not fit is refused", async () => {
  const directory = temporary();
  fs.writeFileSync(`${directory}/package.json`, JSON.stringify({ name: "@playwright/mcp", version: "0.0.99" }));
  fs.writeFileSync(
    `${directory}/cli.js`,
    `process.stdin.resume().on("end", process.exit); require(process.argv.find((arg) => arg.startsWith("--init-page")).slice(12)).default({ page: { context: () => ({ browser: () => null }) } })`,
  );
  const root = path.join(directory, "root");
  await must(
    pikobot([
      "browser-bridge",
      "init",
      directory,
      "--cdp",
      "http://127.0.0.1:9",
      "--bridge-root",
      root,
      "--port",
      (await makeBridge(["--cdp", "http://127.0.0.1:9"])).port,
    ]),
  );
  expect((await pikobot(["browser-bridge", "doctor", "--bridge-root", root])).stdout).toMatch(
    /BROKEN hook: .*internals do not fit.*0\.0\.86/,
  );
});

test("a handoff that no notification announced is a warning, until another way is set", async () => {
  const bridge = await makeBridge(["--cdp", "http://127.0.0.1:9"], { env: { PATH: temporary() } });
  await bridge.pair();
  await bridge.serve();
  const warnings = async () => (await bridge.json("status")).warnings.join();
  expect(await warnings()).toBe("");
  await must(bridge.server(["pause", "browser-remote"]));
  await until(async () => (await warnings()).includes("Install notify-send"));
  await bridge.owner("config", "set", "notifyCommand", "true");
  expect(await warnings()).toBe("");
});

test("help has an example, misuse exits with 2, and both program names work", async () => {
  const all = (specs) => specs.flatMap((spec) => [spec, ...all(spec.commands ?? [])]);
  for (const { usage, example } of all(PROGRAMS["browser-bridge"].commands))
    expect(example).toContain(` ${usage.split(" ")[0]}`);
  expect((await must(pikobot(["browser-bridge", "sites", "deny", "--help"]))).stdout).toContain(
    "Example:\n  browser-bridge sites deny",
  );
  expect((await pikobot(["browser-bridge", "nonsense"])).code).toBe(2);
  const short = start(process.execPath, [
    path.join(path.dirname(PIKOBOT), "browser-bridge.js"),
    "mcp",
    "status",
    "--json",
    "--instance",
    temporary(),
  ]);
  await until(() => short.stdout === "[]\n");
});
