import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { BridgeError } from "../errors.ts";

/** What differs between machines, gathered so that tests can describe another one. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  isExecutable(file: string): boolean;
}

export function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

export function thisMachine(): Machine {
  return { platform: process.platform, home: os.homedir(), env: process.env, isExecutable };
}

const BRANDS = [
  {
    name: "Chrome",
    commands: ["google-chrome", "google-chrome-stable"],
    linux: { program: "/opt/google/chrome/chrome", data: "google-chrome" },
    mac: { app: "Google Chrome", data: "Google/Chrome" },
  },
  {
    name: "Chromium",
    commands: ["chromium", "chromium-browser"],
    linux: { program: "/snap/bin/chromium", data: "chromium" },
    mac: { app: "Chromium", data: "Chromium" },
  },
  {
    name: "Edge",
    commands: ["microsoft-edge", "microsoft-edge-stable"],
    linux: { program: "/opt/microsoft/msedge/msedge", data: "microsoft-edge" },
    mac: { app: "Microsoft Edge", data: "Microsoft Edge" },
  },
  {
    name: "Brave",
    commands: ["brave-browser", "brave"],
    linux: { program: "/opt/brave.com/brave/brave", data: "BraveSoftware/Brave-Browser" },
    mac: { app: "Brave Browser", data: "BraveSoftware/Brave-Browser" },
  },
];

export interface Installation {
  name: string;
  executable: string;
  userDataDir: string;
}

export function onPath(command: string, machine = thisMachine()): string | undefined {
  const folders = (machine.env.PATH ?? "").split(":").filter(path.isAbsolute);
  return folders.map((folder) => path.join(folder, command)).find(machine.isExecutable);
}

/** The browsers on this machine, Chrome first. */
export function findBrowsers(machine = thisMachine()): Installation[] {
  const { home, env, platform } = machine;
  return BRANDS.flatMap(({ name, commands, linux, mac }) => {
    const usual =
      platform === "darwin"
        ? ["/", home].map((base) => path.join(base, "Applications", `${mac.app}.app/Contents/MacOS`, mac.app))
        : [...commands.map((command) => `/usr/bin/${command}`), linux.program];
    const found = commands.flatMap((command) => onPath(command, machine) ?? []);
    const executable = [...found, ...usual].find(machine.isExecutable);
    if (!executable) return [];
    let userDataDir = path.join(env.XDG_CONFIG_HOME || path.join(home, ".config"), linux.data);
    if (platform === "darwin") userDataDir = path.join(home, "Library/Application Support", mac.data);
    else if (name === "Chromium" && machine.isExecutable(linux.program))
      userDataDir = path.join(home, "snap/chromium/common/chromium");
    return [{ name, executable, userDataDir }];
  });
}

/** The browsers to choose among: the one named, else all that are installed. Never empty. */
export function candidateBrowsers(browserPath?: string, machine = thisMachine()): [Installation, ...Installation[]] {
  const installed = findBrowsers(machine);
  if (browserPath === undefined) {
    const [first, ...others] = installed;
    if (first) return [first, ...others];
    const next = "Install one, or name yours with --browser-path FILE.";
    throw new BridgeError("no-browser", "No Chrome, Chromium, Edge or Brave was found.", next);
  }
  if (!machine.isExecutable(browserPath))
    throw new BridgeError("no-browser", `${browserPath} is not an executable file.`, "Give the browser's program.");
  const brand = /edge|brave|chromium|chrome/i.exec(path.basename(browserPath))?.[0].toLowerCase();
  const known = installed.find(({ name, executable }) => executable === browserPath || name.toLowerCase() === brand);
  return [{ name: known?.name ?? "Chrome", executable: browserPath, userDataDir: known?.userDataDir ?? "" }];
}

export function hasDisplay({ platform, env } = thisMachine()): boolean {
  return platform === "darwin" || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}
