import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { aimedAt } from "../src/protocol/profile.ts";
import { standIns } from "./support/desktops.ts";
import { pikobot, REPO, temporary } from "./support/processes.ts";
import { loadUnpacked, newDesktop } from "./support/profiles.ts";

const refusal = (code, words) => ({ code, stderr: expect.stringContaining(words) });

test("a stored root needs no name while it is alone, and keeps its grants when it gets one", async () => {
  const { env, owner, json, attempt, profile } = newDesktop();
  const root = path.join(env.XDG_DATA_HOME, "pikobot-browser-bridge");
  fs.cpSync(path.join(REPO, "test/fixtures/format-1/root"), root, { recursive: true });
  for (const name of ["", ...fs.readdirSync(root)]) fs.chmodSync(path.join(root, name), name ? 0o600 : 0o700);
  const before = await json("status");
  expect(before.profile).toBeUndefined();
  expect((await owner("status")).stdout).not.toMatch(/^profile|--profile/m);

  expect((await owner("init", "--extension", "--name", " Work ")).stderr).toContain('now the profile "default"');
  expect(await attempt(["sites", "deny", "x.example"])).toMatchObject(
    refusal(2, "--profile default or --profile work"),
  );
  expect(await profile("default").json("status")).toMatchObject({ agents: before.agents, sites: before.sites });
  expect((await owner("status")).stdout).toMatch(/^profile +default\n.*^profile +work\n/ms);
});

test("two profiles share no name, port, folder or service, and a damaged one does not keep the other from pausing", async () => {
  const { PATH } = standIns({ systemctl: "exit 1" });
  const { owner, json, attempt, profile } = newDesktop({ PATH });
  const [home, work] = ["home", "work"].map(profile);
  await owner("init", "--extension", "--name", "home");
  const { endpoint } = await json("status");
  await owner("init", "--extension", "--name", "work", "--bridge-root", path.join(temporary(), "elsewhere"));
  const [folder, { port }, chrome] = [await home.folder(), new URL(endpoint), temporary()];
  loadUnpacked(chrome, "Default", [folder], { mmlmfjhmonkocbjadbfplnigmagldckm: { path: chrome } });
  const cases = [
    [["init", "--extension"], 2, "add --name NAME"],
    [["init", "--extension", "--profile", "new"], 2, "--name"],
    [["init", "--extension", "--name", "../up"], 2, "cannot be a profile's name"],
    [["init", "--extension", "--name", "HOME"], 1, 'called "home" already'],
    [["init", "--extension", "--name", "new", "--port", Number(port) + 10_000], 1, 'belongs to the profile "home"'],
    [["init", "--name", "new", "--profile", `${chrome}/data/Default`], 1, '"home" has that Chrome profile'],
    [["config", "set", "port", port, "--profile", "work"], 1, 'belongs to the profile "home"'],
    [["extension", "install", "--dir", folder, "--profile", "work"], 1, 'the extension of the profile "home"'],
    [["profiles", "rename", "home", "--profile", "work"], 1, 'called "home" already'],
    [["pause", "--profile", "wrok"], 2, "Give --profile home or --profile work"],
  ];
  for (const [args, code, words] of cases) expect(await attempt(args)).toMatchObject(refusal(code, words));
  const lone = ["--bridge-root", path.join(temporary(), "lone")];
  await owner("init", "--extension", "--port", port, ...lone);
  expect(await attempt(["profiles", "rename", "lone", ...lone])).toMatchObject(refusal(1, "config set port N"));
  const instance = ["--instance", temporary()];
  for (const one of [home, work]) {
    const input = (await one.owner("pair", endpoint)).stdout;
    expect((await pikobot(["mcp", "browser-remote", "-", ...instance], { input })).stderr).toContain(
      `"browser-${one.name}"`,
    );
  }
  const services = await Promise.all([home, work].map((one) => one.json("service", "status")));
  expect(services[0].file).not.toBe(services[1].file);

  const rows = await json("profiles", "list");
  expect(rows.map(({ name }) => name)).toEqual(["home", "work"]);
  expect(rows[1].endpoint).not.toBe(endpoint);
  fs.writeFileSync(path.join(rows[0].root, "config.json"), "{");
  expect(await attempt(["pause"])).toMatchObject(refusal(1, 'Paused "work"'));
  expect((await work.json("status")).paused).toBe(true);
});

test("a suggested command names the profile once, and other words stay as they are", () => {
  const aimed = aimedAt("work", "See: browser-bridge agents list, or browser-bridge stop.");
  expect(aimed).toBe("See: browser-bridge --profile work agents list, or browser-bridge --profile work stop.");
  for (const words of [
    aimed,
    "Upgrade pikobot-browser-bridge here.",
    "browser-bridge init",
    "browser-bridge serve --bridge-root /x",
  ])
    expect(aimedAt("work", words)).toBe(words);
});
