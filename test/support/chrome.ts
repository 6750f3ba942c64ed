import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { atEnd, must, REPO, run, sleep, start, temporary, until } from "./processes.ts";

const OFFICIAL_ID = "mmlmfjhmonkocbjadbfplnigmagldckm";
export const EXTENSION = path.resolve(process.env.BRIDGE_EXTENSION_DIR ?? path.join(REPO, "test/extension"));

/** Chrome derives an extension's id from its key, or else from its path. */
export function extensionId(directory) {
  const { key } = JSON.parse(fs.readFileSync(path.join(directory, "manifest.json"), "utf8"));
  const digest = createHash("sha256")
    .update(key ? Buffer.from(key, "base64") : fs.realpathSync(directory))
    .digest("hex");
  return [...digest.slice(0, 32)].map((digit) => String.fromCharCode(97 + Number.parseInt(digit, 16))).join("");
}

/** A script that runs Chromium with the test flags, under which it can reach nothing but loopback. */
export function browserWrapper(
  sitePort,
  { directory = temporary(), more = [], sandbox = process.getuid() !== 0 } = {},
) {
  const flags = [
    ...(sandbox ? [] : ["--no-sandbox"]),
    ...[
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
    ...["--no-default-browser-check", "--password-store=basic", "--disable-dev-shm-usage"],
    ...(more.some((flag) => flag.startsWith("--proxy-server")) ? [] : ["--no-proxy-server"]),
    "--unsafely-treat-insecure-origin-as-secure=*.allowed.test,*.denied.test,http://app.test,http://bank.test",
    `--host-resolver-rules=MAP rebound.invalid 127.0.0.1, MAP *.invalid 127.0.0.1:${sitePort}, MAP *.test 127.0.0.1:${sitePort}, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1`,
    ...more,
  ];
  const file = path.join(directory, "chromium");
  const swap = `"\${@/${OFFICIAL_ID}/${extensionId(EXTENSION)}}"`;
  fs.writeFileSync(file, `#!/bin/bash\nexec chromium ${flags.map((flag) => `'${flag}'`).join(" ")} ${swap}\n`, {
    mode: 0o755,
  });
  return file;
}

export async function startDisplay() {
  const xvfb = start("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]);
  return `:${await until(() => xvfb.stdout.trim())}`;
}

/** The DevTools protocol over Chromium's pipe: the test's own hands on the owner's browser. */
function devtools(child) {
  const waiting = new Map();
  let buffer = "";
  child.stdio[3].on("error", () => {});
  child.stdio[4]
    .on("error", () => {})
    .setEncoding("utf8")
    .on("data", (chunk) => {
      const messages = (buffer + chunk).split("\0");
      buffer = messages.pop();
      for (const { id, result, error, method, params } of messages.map((text) => JSON.parse(text))) {
        waiting.get(id)?.settle(result, error);
        // Chrome never answers what a tab was asked just before it closed.
        if (method === "Target.detachedFromTarget")
          for (const { sessionId, settle } of waiting.values())
            if (sessionId === params.sessionId) settle(undefined, { message: "The tab has closed." });
      }
    });
  return (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      const id = waiting.size + 1;
      const settle = (result, error) => (error ? reject(new Error(error.message)) : resolve(result));
      waiting.set(id, { sessionId, settle });
      child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
}

/** A headed Chromium with a throwaway profile and the extension, as its owner has it open. */
export async function startChrome(
  sitePort,
  {
    extension = EXTENSION,
    otherExtension,
    PATH = globalThis.process.env.PATH,
    more = [],
    windowManager = false,
    home = temporary(),
  } = {},
) {
  const display = await startDisplay();
  const [userDataDir, downloads] = [path.join(home, "data"), path.join(home, "Downloads")];
  fs.mkdirSync(path.join(userDataDir, "Default"), { recursive: true });
  // Chrome sweeps an empty Extensions/ID folder away after half a minute. This entry makes it count as installed too.
  const preferences = {
    extensions: { settings: { [OFFICIAL_ID]: { path: EXTENSION } }, ui: { developer_mode: true } },
    download: { default_directory: downloads },
    profile: { default_content_setting_values: { automatic_downloads: 1 } },
  };
  const preferencesFile = path.join(userDataDir, "Default/Preferences");
  if (!fs.existsSync(preferencesFile)) fs.writeFileSync(preferencesFile, JSON.stringify(preferences));
  const executable = browserWrapper(sitePort, { directory: home, more });
  const env = { DISPLAY: display, HOME: home, XDG_CONFIG_HOME: path.join(home, "config") };
  if (windowManager) {
    const openbox = start("openbox", ["--sm-disable", "--startup", "echo ready"], { env });
    await until(() => openbox.stdout.includes("ready"));
  }
  const args = [
    `--user-data-dir=${userDataDir}`,
    `--load-extension=${[extension, otherExtension].filter(Boolean)}`,
    "--remote-debugging-pipe",
    "--window-size=1280,900",
    "--window-position=0,0",
  ];
  const process = start(executable, [...args, "about:blank"], {
    env: { ...env, PATH },
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const send = devtools(process.child);
  // Its helper processes write to the profile until the browser has been shut down in order.
  atEnd(() =>
    Promise.race([
      send("Browser.close").then(
        () => process.exited,
        () => {},
      ),
      process.exited,
      sleep(5000),
    ]).then(() => sleep(200)),
  );
  const tabs = async () => (await send("Target.getTargets")).targetInfos.filter(({ type }) => type === "page");
  const inTab = async (targetId, use) => {
    const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
    return use((method, params) => send(method, params, sessionId)).finally(() =>
      send("Target.detachFromTarget", { sessionId }).catch(() => {}),
    );
  };
  const evaluate = (targetId, expression) =>
    inTab(
      targetId,
      async (tab) =>
        (await tab("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true, userGesture: true }))
          .result.value,
    );
  const open = async (url) => (await send("Target.createTarget", { url })).targetId;
  const close = (targetId) => send("Target.closeTarget", { targetId });
  const tabAt = (url) => until(async () => (await tabs()).findLast((tab) => tab.url.startsWith(url))?.targetId);

  const ownersTab = await tabAt("about:blank");
  const id = extensionId(extension);
  const worker = await until(
    async () =>
      (await send("Target.getTargets")).targetInfos.find(
        ({ type, url }) => type === "service_worker" && url.includes(id),
      ),
    60_000,
  );
  const statusPage = `chrome-extension://${id}/status.html`;
  const readToken = async () => {
    const status = await open(statusPage);
    return until(() => evaluate(status, `localStorage["auth-token"]`).catch(() => {})).finally(() => close(status));
  };
  // Our own extension's secret is the key in its folder.
  const token =
    extension === EXTENSION
      ? await readToken()
      : fs.readFileSync(`${extension}/pairing.txt`, "utf8").trim().split(".")[1];
  fs.mkdirSync(path.join(userDataDir, "Default/Extensions", OFFICIAL_ID), { recursive: true });

  /** Presses Disconnect on the extension's status page. */
  const disconnect = async () => {
    const page = await open(statusPage);
    await until(() =>
      evaluate(
        page,
        `[...document.querySelectorAll("button")].filter((one) => /Disconnect/.test(one.textContent)).map((one) => one.click()).length`,
      ).catch(() => {}),
    );
    return page;
  };
  /** Clicks with the real mouse, once the tab is in front. A window manager would raise the window that got an earlier click. */
  const clickAtDesk = async (targetId) => {
    const xdotool = (...words) => run("xdotool", words, { env });
    const isInFront = async () => {
      const { title } = (await send("Target.getTargetInfo", { targetId })).targetInfo;
      return (await xdotool("getactivewindow", "getwindowname")).stdout.startsWith(`${title} - `);
    };
    if (windowManager) await until(isInFront);
    await must(xdotool("mousemove", "600", "600", "click", "1"));
  };
  const activeTab = () => evaluate(worker.targetId, "chrome.tabs.query({active: true}).then(([tab]) => tab.url)");
  return {
    process,
    env,
    executable,
    userDataDir,
    downloads,
    token,
    extensionId: id,
    send,
    tabs,
    inTab,
    evaluate,
    open,
    close,
    tabAt,
    disconnect,
    activeTab,
    clickAtDesk,
    /** Goes to the tab that the owner had open before any agent came. */
    goToOwnTab: () => send("Target.activateTarget", { targetId: ownersTab }),
    worker: worker.targetId,
  };
}
