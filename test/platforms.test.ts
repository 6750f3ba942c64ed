import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { notifierCommand } from "../src/bridge/owner/desktop-notification.ts";
import { candidateBrowsers, findBrowsers, hasDisplay } from "../src/browser/locations.ts";
import { serviceFor } from "../src/cli/desktop/service-files.ts";
import { nodePath } from "../src/node-path.ts";
import { publicInNetstat, publicInProc } from "../src/pair/listeners.ts";
import { diagnose } from "../src/pair/remote.ts";
import { defaultBridgeRoot, socketDirectory } from "../src/vault/places.ts";
import { connectAgent } from "./support/agent.ts";
import { browserWrapper, startChrome } from "./support/chrome.ts";
import { managedChromium, pretend, standIns } from "./support/desktops.ts";
import {
  atEnd,
  atTerminal,
  isAlive,
  must,
  PIKOBOT,
  pikobot,
  REPO,
  run,
  sleep,
  start,
  temporary,
  until,
} from "./support/processes.ts";
import { startSite } from "./support/site.ts";
import { dedicatedBridge, makeBridge, startWorld } from "./support/world.ts";

const machine = (platform, programs, env = {}) => ({
  platform,
  home: "/Users/ann",
  env,
  isExecutable: (file) => programs.includes(file),
});

test("browsers are found in the usual places of macOS and Linux", () => {
  const mac = machine("darwin", [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Users/ann/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
  ]);
  expect(findBrowsers(mac).map(({ userDataDir }) => userDataDir)).toEqual([
    "/Users/ann/Library/Application Support/Google/Chrome",
    "/Users/ann/Library/Application Support/BraveSoftware/Brave-Browser",
  ]);
  expect(findBrowsers(machine("linux", ["/odd/microsoft-edge"], { PATH: "/odd", XDG_CONFIG_HOME: "/c" }))).toEqual([
    { name: "Edge", executable: "/odd/microsoft-edge", userDataDir: "/c/microsoft-edge" },
  ]);
  expect([hasDisplay(mac), hasDisplay(machine("linux", []))]).toEqual([true, false]);
});

test("the launchd agent is a valid property list with its words intact", async () => {
  const command = ["/opt/node", "/A & B/<pikobot>.js", "serve"];
  const { text, file, program } = serviceFor(
    command,
    defaultBridgeRoot(),
    machine("darwin", [], { PATH: "/bin", SSH_AUTH_SOCK: "/private/tmp/com.apple.launchd.x/Listeners" }),
    501,
  );
  const { stdout } = await must(
    run("python3", ["-c", "import sys,json,plistlib; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))"], {
      input: text,
    }),
  );
  expect(JSON.parse(stdout)).toMatchObject({
    Label: "pikobot-browser-bridge",
    ProgramArguments: command,
    RunAtLoad: true,
  });
  expect(JSON.parse(stdout).EnvironmentVariables).toEqual({ PATH: "/bin" });
  expect(file).toBe("/Users/ann/Library/LaunchAgents/pikobot-browser-bridge.plist");
  expect(program(text)).toEqual(command.slice(0, 2));
});

test("a notification's words are arguments, never script or markup", () => {
  const words = `" & do shell script "x" <b>`;
  expect(notifierCommand(machine("darwin", []), "Title", words).words.filter((part) => part.includes("shell"))).toEqual(
    [words],
  );
  expect(notifierCommand(machine("linux", []), "Title", words).words.at(-1)).toBe(`" &amp; do shell script "x" &lt;b>`);
});

test("a socket's path fits macOS however deep the directory", () => {
  const directory = socketDirectory(`${temporary()}/${"deep".repeat(30)}`, 62);
  atEnd(() => fs.rmdirSync(directory));
  expect(directory.length + 62).toBeLessThanOrEqual(103);
});

test("a public listener is recognised in both systems' tables", () => {
  expect(
    ["*.8931", "127.0.0.1.8931", "::1.8931", "*.18931"].map((local) =>
      publicInNetstat(`tcp4 0 0 ${local} *.* LISTEN`, 8931),
    ),
  ).toEqual([true, false, false, false]);
  expect(
    ["00000000", "0100007F", "0".repeat(32), `${"0".repeat(24)}01000000`].map((local) =>
      publicInProc(`0: ${local}:22E3 00000000:0000 0A`, 8931),
    ),
  ).toEqual([true, false, true, false]);
});

test("snap and Flatpak browsers are found beside native ones, each with its own data", () => {
  const ubuntu = machine(
    "linux",
    [
      "/usr/bin/chromium-browser",
      "/snap/bin/chromium",
      "/usr/bin/google-chrome",
      "/var/lib/flatpak/exports/bin/com.google.Chrome",
    ],
    { PATH: "/usr/bin:/snap/bin" },
  );
  expect(findBrowsers(ubuntu).map(({ name, executable, userDataDir }) => [name, executable, userDataDir])).toEqual([
    ["Chrome", "/usr/bin/google-chrome", "/Users/ann/.config/google-chrome"],
    [
      "Chrome (Flatpak)",
      "/var/lib/flatpak/exports/bin/com.google.Chrome",
      "/Users/ann/.var/app/com.google.Chrome/config/google-chrome",
    ],
    ["Chromium (snap)", "/snap/bin/chromium", "/Users/ann/snap/chromium/common/chromium"],
  ]);
  expect(candidateBrowsers("/usr/bin/chromium-browser", ubuntu)[0].executable).toBe("/snap/bin/chromium");
});

test("a Flatpak's profile is found, and it counts as running by what flatpak says", async () => {
  const HOME = temporary();
  standIns({ "com.google.Chrome": "" }, `${HOME}/.local/share/flatpak/exports/bin`);
  const data = `${HOME}/.var/app/com.google.Chrome/config/google-chrome`;
  fs.mkdirSync(`${data}/Default/Extensions/mmlmfjhmonkocbjadbfplnigmagldckm`, { recursive: true });
  // Process 1 exists out here too, whether the browser runs or not.
  fs.symlinkSync("host-1", `${data}/SingletonLock`);
  const programs = standIns({ flatpak: "echo org.other.App" });
  const env = { HOME, XDG_DATA_HOME: "", PATH: programs.PATH };
  const bridge = await makeBridge(["--profile", `${data}/Default`, "--token-stdin"], { env, input: "t".repeat(43) });
  expect((await bridge.json("status")).browser).toMatchObject({
    description: 'profile "Default" of com.google.Chrome',
    problem: expect.stringContaining("not running"),
  });
  programs.write("flatpak", "echo com.google.Chrome");
  expect((await bridge.json("status")).browser.problem).toBeUndefined();
});

test("Node.js is named by the link that outlasts an upgrade, where there is one", () => {
  const prefix = temporary();
  const running = `${standIns({ node: "" }, `${prefix}/Cellar/node@22/22.1.0/bin`).folder}/node`;
  expect(nodePath(running)).toBe(running);
  fs.mkdirSync(`${prefix}/opt`);
  fs.symlinkSync("../Cellar/node@22/22.1.0", `${prefix}/opt/node@22`);
  expect(nodePath(running)).toBe(`${prefix}/opt/node@22/bin/node`);
});

test("no route to a host points at the Local Network permission, on a Mac only", () => {
  const said = "ssh: connect to host box port 22: No route to host";
  expect(
    ["darwin", "linux"].map((platform) => /Local Network/.test(diagnose("box", said, 255, platform).message)),
  ).toEqual([true, false]);
});

describe("on an imitated Mac", () => {
  test("with Chrome's data folder closed, init finishes, chords edit, and one report says how it all went", async () => {
    const site = await startSite();
    const chrome = await startChrome(site.port);
    const programs = standIns({ osascript: "", sw_vers: "echo 27.0" });
    fs.symlinkSync(chrome.executable, `${programs.folder}/google-chrome`);
    fs.mkdirSync(`${chrome.env.HOME}/Library/Application Support/Google`, { recursive: true });
    const closed = `${chrome.env.HOME}/Library/Application Support/Google/Chrome`;
    fs.symlinkSync(chrome.userDataDir, closed);
    // Only this name can be seen of the extension here. Chrome sweeps it away if it is an empty folder, but not if it is a file.
    const installed = `${chrome.userDataDir}/Default/Extensions/mmlmfjhmonkocbjadbfplnigmagldckm`;
    fs.rmSync(installed, { recursive: true, force: true });
    fs.writeFileSync(installed, "");
    const env = { ...chrome.env, PATH: programs.PATH, ...pretend({ platform: "darwin", closed }) };
    await expect(makeBridge(["--profile", "Work", "--token-stdin"], { env })).rejects.toThrow(
      /chrome:\/\/version.*Google\/Chrome\/Default/s,
    );
    const bridge = await makeBridge(
      ["--profile", "~/Library/Application Support/Google/Chrome/Default", "--token-stdin"],
      { env, input: chrome.token },
    );
    await bridge.serve();
    await bridge.pair();

    const agent = await bridge.connect();
    await agent.go(site.page("<textarea aria-label=Note></textarea>"));
    // Linux gives the Mac's chords no meaning of its own, so each edit here comes from the event's commands.
    for (const [keys, left] of [
      ["Alt+Backspace x", "one two x"],
      ["Alt+ArrowLeft Meta+Backspace", "three"],
      ["Meta+ArrowLeft Alt+Shift+ArrowRight x", "x two three"],
      ["Meta+ArrowUp Alt+Delete Meta+z Meta+Shift+z x", "x two three"],
    ]) {
      await agent.ok("browser_type", { target: "Note", text: "one two three" });
      const actions = keys.split(" ").map((key) => ({ name: "press_key", input: { key } }));
      await agent.ok("browser_batch", { actions });
      expect((await agent.see()).page, keys).toContain(`"${left}"`);
    }

    const { stdout } = await bridge.owner("doctor", "--report");
    expect(stdout).toMatch(/system: macOS 27\.0.*Chrome: .* running; .*stat ok, list EPERM, read EPERM/s);
    expect(stdout).toMatch(/ok +click and download.*ok +editing keys.*macOS does not say whether it was shown/s);
    expect([stdout.includes(chrome.token), stdout.includes(chrome.env.HOME)]).toEqual([false, false]);
    expect(programs.seen("osascript")).toContain("display notification");

    const doctor = atTerminal(["browser-bridge", "doctor", "--bridge-root", bridge.root], { env });
    await until(() => /Did a notification|BROKEN/.test(doctor.stdout));
    expect(doctor.stdout).toContain("Did a notification");
    doctor.child.stdin.write("n");
    await until(() => /warn +notification.*notifyByDialog.*ok +endpoint/s.test(doctor.stdout));
    await bridge.owner("config", "set", "notifyByDialog", "true");
    await agent.ok("mcp_handoff", { reason: "Sign in" });
    await until(() => /display alert.*Sign in/s.test(programs.seen("osascript")));
  });

  test("the launchd agent can be installed again, and its status tells running from loaded", async () => {
    const bridge = await dedicatedBridge();
    const { folder: HOME, PATH } = standIns({ launchctl: `exec '${REPO}/test/support/launchctl.py' "$@"` });
    const env = { HOME, PATH, ...pretend({ platform: "darwin" }) };
    const service = async (...words) => (await must(bridge.tryOwner(["service", ...words], { env }))).stdout;
    atEnd(() => bridge.tryOwner(["stop"]));
    await service("install");
    const first = await bridge.json("status");
    await service("install");
    const { pid } = await bridge.json("status");
    expect([first.serving, pid === first.pid, await service("status")]).toEqual([
      true,
      false,
      expect.stringMatching(/^Running: \S+plist\n$/),
    ]);
    process.kill(pid, "SIGKILL");
    await until(() => !isAlive(pid));
    expect(await service("status")).toMatch(/not running.*It last said: Watch and.*Its log: \S+service\.log/s);
    const { file } = JSON.parse(await service("status", "--json"));
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(nodePath(), "/gone/node"));
    expect(await service("status")).toContain("It starts /gone/node, which is gone");
    await service("uninstall");
    expect(await service("status")).toBe("Not installed.\n");
  });
});

test("a managed Chrome's refusal is named to the agent and by doctor", async () => {
  const { bridge, agent } = await startWorld({
    PATH: managedChromium({ DisableScreenshots: true }),
    more: ["--enable-features=ExtensionDebuggerStrictPolicyRestrictions"],
  });
  expect(await agent.call("browser_snapshot")).toMatchObject({ code: "managed", outcome: "not-sent" });
  expect((await bridge.tryOwner(["doctor"])).stdout).toMatch(/BROKEN policy: .*DisableScreenshots/);
});

test("a systemd service is accepted by systemd, follows each login's display, and keeps a snap's profile in its reach", async () => {
  const HOME = temporary();
  const programs = standIns({ systemctl: "", "notify-send": "" });
  const snap = standIns({ chromium: "exit 1" }, `${HOME}/snap/bin`);
  const session = (variables) => programs.write("systemctl", `[ "$2" != is-active ] && printf '${variables}\\n'`);
  const env = {
    HOME,
    XDG_CONFIG_HOME: HOME,
    XDG_RUNTIME_DIR: HOME,
    PATH: programs.PATH,
    DISPLAY: ":7",
    WAYLAND_DISPLAY: "wayland-7",
    SSH_AUTH_SOCK: "/run/100% agent",
  };
  const bridge = await makeBridge(["--dedicated", "--browser-path", `${snap.folder}/chromium`], { env });
  await bridge.pair();
  session("LANG=C");
  const serve = [process.execPath, PIKOBOT, "browser-bridge", "serve", "--bridge-root", bridge.root];
  start("sh", ["-c", 'SYSTEMD_EXEC_PID=$$ exec "$@"', "sh", ...serve], { env });
  await bridge.owner("service", "install");
  const { file } = await bridge.json("service", "status");
  expect(fs.readFileSync(file, "utf8")).toMatch(/"DISPLAY=:7".*"SSH_AUTH_SOCK=\/run\/100%% agent"/s);
  expect(await run("systemd-analyze", ["--user", "verify", file], { env })).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining(path.basename(file)),
  });

  const agent = await bridge.connect();
  await agent.call("browser_snapshot");
  expect(snap.seen("chromium")).toMatch(
    new RegExp(`^--user-data-dir=${HOME}/snap/chromium/common/.*^DISPLAY=:7$`, "ms"),
  );
  session("DISPLAY=:9\\nXAUTHORITY=/run/auth.new\\nSSH_AUTH_SOCK=/run/agent.new");
  await agent.call("browser_snapshot");
  const given = snap.seen("chromium").split("\n");
  expect(given.filter((line) => /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY)=/.test(line)).sort()).toEqual([
    "DISPLAY=:9",
    "XAUTHORITY=/run/auth.new",
  ]);
  await agent.ok("mcp_handoff", { reason: "Sign in" });
  await until(() => programs.seen("notify-send").includes("SSH_AUTH_SOCK=/run/agent.new"));
  await bridge.owner("service", "uninstall");
  expect([fs.existsSync(file), programs.seen("systemctl")]).toEqual([
    false,
    expect.stringMatching(/^enable$.*^restart$.*^disable\n--now$/ms),
  ]);
});

test("under WSL the console and notifications go to Windows, with their words outside the script", async () => {
  const programs = standIns({ "powershell.exe": "" });
  const env = { PATH: programs.PATH, WSL_DISTRO_NAME: "Ubuntu", DISPLAY: "", WAYLAND_DISPLAY: "" };
  const bridge = await makeBridge(["--dedicated", "--headless", "--browser-path", browserWrapper(9)], { env });
  await bridge.serve();
  await bridge.pair();
  expect(await bridge.owner("console")).toMatchObject({ stdout: "", stderr: expect.stringContaining("Opened") });
  const opened = programs.seen("powershell.exe");
  expect(opened).toMatch(/^WSLENV=PIKOBOT_URL$/m);
  expect((await fetch(/^PIKOBOT_URL=(.*)$/m.exec(opened)[1])).ok).toBe(true);

  const reason = `'; Remove-Item $HOME; ’ “café”`;
  programs.write("powershell.exe", "exit 1");
  await (await bridge.connect()).ok("mcp_handoff", { reason });
  await until(async () => (await bridge.json("status")).warnings.join().includes("Allow them for Windows PowerShell"));
  const lines = programs.seen("powershell.exe").split("\n");
  expect(lines.filter((line) => line.includes("Remove-Item"))).toEqual([`PIKOBOT_BODY=${reason}`]);
  expect(lines).toContain("WSLENV=PIKOBOT_TITLE:PIKOBOT_BODY");
  expect((await bridge.owner("console")).stdout).toMatch(/^http:\/\//);
});

test("a bridge that an agent started lasts while it is used, ends when idle, and tells a sandbox from sleep", async () => {
  const instance = temporary();
  const server = (args, env) => pikobot(["--instance", instance, "mcp", ...args], { env });
  const owner = (...args) => must(pikobot(["browser-bridge", ...args, "--bridge-root", `${instance}/browser-mcp`]));
  const status = async () => JSON.parse((await owner("status", "--json")).stdout);
  await must(server(["browser", "--headless", "--browser-path", browserWrapper(9)]));
  atEnd(() => owner("stop"));
  const agent = await connectAgent(instance, "browser");
  // The bridge announces this on a stderr that nobody reads any more.
  await agent.ok("mcp_handoff", { reason: "Sign in" });
  const { pid } = await status();
  const { tools } = await agent.client.listTools();
  expect(
    tools
      .filter(({ name, annotations }) => !/^browser_/.test(name) && annotations?.readOnlyHint)
      .map(({ name }) => name),
  ).toEqual(["mcp_status", "mcp_artifact_read", "receipts_list"]);
  const refused = await server(["call", "browser", "mcp_status"], pretend({ sandboxed: true }));
  expect(refused.stdout + refused.stderr).toMatch(/not-permitted.*sandbox/);

  await owner("config", "set", "localBridgeMinutes", "0.005");
  await sleep(900);
  expect(isAlive(pid)).toBe(true);
  await agent.client.close();
  await until(() => !isAlive(pid));
  await owner("config", "unset", "localBridgeMinutes");
  expect((await owner("console", "--print")).stdout).toMatch(/^http:\/\//);
});
