// `npm run job:away`: a nightly routine meets an expired session on Gitea with two-factor on, and its owner approves the
// sign-in through a real ntfy server.
import assert from "node:assert/strict";
import fs from "node:fs";
import { oathtool, passStore } from "../test/support/managers.ts";
import { tap } from "../test/support/ntfy.ts";
import { allText, cleanUp, freePort, must, run, sleep, start, temporary, until } from "../test/support/processes.ts";
import { pairOverSsh, startSshd, tunnelUp } from "../test/support/sshd.ts";
import { startWorld } from "../test/support/world.ts";
import { PASSWORD } from "./jobs/apps/common.ts";
import { startEmptyGitea } from "./jobs/apps/gitea.ts";
import { fromCondaForge } from "./support.ts";

/** Makes a private repository, then turns two-factor on as its owner would. Returns the seed. */
async function prepareAccount(origin) {
  const made = await fetch(`${origin}/api/v1/user/repos`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`owner:${PASSWORD}`)}`, "content-type": "application/json" },
    body: JSON.stringify({ name: "notes", private: true, auto_init: true }),
  });
  assert.equal(made.status, 201);
  const cookies = new Map();
  const visit = async (path, fields) => {
    const response = await fetch(origin + path, {
      redirect: "manual",
      headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
      ...(fields && { method: "POST", body: new URLSearchParams({ _csrf: cookies.get("_csrf") ?? "", ...fields }) }),
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(.../([^=]+)=([^;]*)/.exec(cookie).slice(1));
    return response;
  };
  await visit("/user/login", { user_name: "owner", password: PASSWORD });
  const enrol = "/user/settings/security/two_factor/enroll";
  const [seed] = /\b[A-Z2-7]{32,64}\b/.exec((await (await visit(enrol)).text()).replace(/src="data:[^"]*"/g, ""));
  assert.equal((await visit(enrol, { passcode: await oathtool("--totp", "-b", seed) })).status, 303);
  return seed;
}

async function startNtfy() {
  const [home, port, bin] = [temporary(), await freePort(), await fromCondaForge("ntfy")];
  const url = `http://127.0.0.1:${port}`;
  const serve = async () => {
    const server = start(`${bin}/ntfy`, [
      "serve",
      "--listen-http",
      `127.0.0.1:${port}`,
      "--cache-file",
      `${home}/cache.db`,
    ]);
    await until(() => fetch(`${url}/v1/health`).catch(() => {}));
    return server;
  };
  return { url, home, serve };
}

try {
  const [origin, ntfy, { bridge }, sshd, work] = [
    await startEmptyGitea(),
    await startNtfy(),
    await startWorld({ pair: false }),
    await startSshd(),
    temporary(),
  ];
  const seed = await prepareAccount(origin);
  const store = Object.entries(await passStore({ gitea: `${PASSWORD}\n` })).map((pair) => pair.join("="));
  const login = ["--username", "owner", "--password-command", `${store.join(" ")} pass show gitea`, "--totp-stdin"];
  await must(bridge.tryOwner(["logins", "add", origin, ...login], { input: seed }));
  await bridge.owner("sites", "read-only", origin);
  await must(pairOverSsh(bridge, sshd.config(), "--tools", "login"));
  await tunnelUp(bridge);

  const server = await ntfy.serve();
  const topicUrl = (await bridge.owner("phone", "add", ntfy.url)).stdout.trim();
  await bridge.owner("phone", "test");
  await server.stop();
  await until(async () => (await bridge.json("status")).phone.problem);

  const actions = [
    { name: "browser_navigate", input: { url: `${origin}/user/login` } },
    { name: "browser_sign_in" },
    { name: "browser_navigate", input: { url: `${origin}/owner/notes/archive/main.zip` } },
  ];
  fs.writeFileSync(`${work}/nightly.json`, JSON.stringify({ actions }));
  const routine = () => must(bridge.server(["run", "browser-remote", `${work}/nightly.json`, "--to", `${work}/files`]));
  const running = routine();

  // The question is asked while ntfy is down, and answered only after the call that asked it has run out of time.
  await bridge.approval();
  await ntfy.serve();
  const pushes = async () =>
    (await (await fetch(`${topicUrl}/json?poll=1`)).text())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  await sleep(30_000);
  const push = (await pushes()).find(({ actions }) => actions);
  assert.equal(push.message, `default wants to sign in to ${origin}.`);
  await tap(push, "Deny", "forged");
  await tap(push, "Approve");
  await tap(push, "Deny");
  const first = await running;
  assert.match(first.stdout, /Signed in as "owner"/);
  assert(
    (await pushes()).some(({ message }) => message.includes("Your tap did nothing")),
    "the late tap was not answered",
  );
  const [archive] = fs.readdirSync(`${work}/files`).filter((name) => name.endsWith(".zip"));
  assert.match((await must(run("python3", ["-m", "zipfile", "-l", `${work}/files/${archive}`]))).stdout, /README\.md/);

  const second = await routine();
  assert.match(second.stdout, /no sign-in form/);
  const signIns = (await bridge.json("audit")).filter(({ event }) => event === "sign-in");
  assert.deepEqual(
    signIns.map(({ outcome, detail }) => `${outcome} ${detail}`),
    ["approved password of owner", "approved code of owner", "finished code of owner"],
  );

  const said = JSON.stringify([first, second, await pushes(), bridge.serving.stderr]);
  const serverSide = allText(bridge.instance) + allText(work) + first.stdout + first.stderr;
  const everywhere = said + serverSide + allText(ntfy.home) + allText(bridge.home, /vault\.json/);
  const vault = fs.readFileSync(`${bridge.root}/vault.json`, "utf8");
  assert(!everywhere.includes(PASSWORD) && !vault.includes(PASSWORD), "the password was written down");
  assert(!everywhere.includes(seed) && vault.includes(seed), "the seed is not in the vault alone");
  assert(!serverSide.includes(topicUrl.split("/").at(-1)), "the server has learnt the topic");
  console.log(`Signed in after one approval from the phone, and imported ${archive}.`);
  console.log("The password is in no file or result of either machine, and the seed is only in the desktop's vault.");
} finally {
  await cleanUp();
}
process.exit();
