import fs from "node:fs";
import path from "node:path";
import { extensionId } from "./chrome.ts";
import { must, PIKOBOT, pikobot, run, start, temporary, until } from "./processes.ts";

/** A desktop with a home of its own, on which commands are typed as its owner types them. */
export function newDesktop(more = {}) {
  const home = temporary();
  const env = {
    HOME: home,
    XDG_DATA_HOME: path.join(home, "data"),
    XDG_CONFIG_HOME: path.join(home, "config"),
    ...more,
  };
  const attempt = (args, options) => pikobot(["browser-bridge", ...args], { env, ...options });
  const owner = (...args) => must(attempt(args));
  const json = async (...args) => JSON.parse((await owner(...args, "--json")).stdout);
  const profile = (name) => ({
    name,
    tryOwner: (args, options) => attempt([...args, "--profile", name], options),
    owner: (...args) => owner(...args, "--profile", name),
    json: (...args) => json(...args, "--profile", name),
    folder: async () => (await owner("extension", "path", "--profile", name)).stdout.trim(),
    async serve() {
      const serving = start(process.execPath, [PIKOBOT, "browser-bridge", "serve", "--profile", name], { env });
      await until(() => serving.stderr.includes("Watch and") || serving.child.exitCode !== null);
      if (serving.child.exitCode !== null) throw new Error(serving.stderr);
      return serving;
    },
  });
  return { home, env, attempt, owner, json, profile };
}

/** Prepares a Chrome profile as "Load unpacked" leaves it, for `startChrome` with this `home`. */
export function loadUnpacked(home, directory, folders, more = {}) {
  const loaded = folders.map((folder) => [extensionId(folder), { path: folder, location: 4 }]);
  const extensions = { settings: { ...more, ...Object.fromEntries(loaded) }, ui: { developer_mode: true } };
  fs.mkdirSync(path.join(home, "data", directory), { recursive: true });
  fs.writeFileSync(path.join(home, "data", directory, "Preferences"), JSON.stringify({ extensions }));
}

/** Opens an address in one profile of a running Chromium, as a click on a link in another program does. */
export const openInProfile = ({ executable, userDataDir, env }, directory, url) =>
  must(run(executable, [`--user-data-dir=${userDataDir}`, `--profile-directory=${directory}`, url], { env }));
