// `npm run job`: a real job against Gitea, through a real SSH tunnel and only by the tools.
import assert from "node:assert/strict";
import fs from "node:fs";
import { consoleApi } from "../test/support/console.ts";
import { allText, cleanUp, must, run, temporary, until } from "../test/support/processes.ts";
import { pairOverSsh, startSshd, tunnelUp } from "../test/support/sshd.ts";
import { startWorld } from "../test/support/world.ts";
import { PASSWORD } from "./jobs/apps/common.ts";
import { startEmptyGitea } from "./jobs/apps/gitea.ts";

try {
  const [host, { bridge }, sshd, outbox] = [
    new URL(await startEmptyGitea()).host,
    await startWorld({ pair: false }),
    await startSshd(),
    temporary(),
  ];
  await bridge.owner("sites", "allow", host);
  await must(pairOverSsh(bridge, sshd.config(), "--tools", "upload"));
  await tunnelUp(bridge);
  fs.writeFileSync(`${outbox}/trace.txt`, "The trace");
  await must(bridge.server(["upload-folders", "add", outbox]));
  const agent = await bridge.connect();
  let calls = 0;
  const call = async (tool, args) => {
    const result = await agent.ok(tool, args);
    console.error(`${++calls}. ${tool}\n${result.text}\n`);
    return result;
  };
  const click = (target) => call("browser_click", { target });

  assert.match((await call("browser_navigate", { url: `${host}/repo/create` })).text, /sign-in form/);
  await call("mcp_handoff", { reason: "Please sign in to Gitea" });
  const owner = await consoleApi(bridge);
  await owner.send("/api/control", {});
  for (const input of [{ text: "owner" }, { key: "Tab" }, { text: PASSWORD }, { key: "Enter" }])
    await owner.send("/api/screen/input", { type: input.key ? "key" : "text", ...input });
  await until(async () => !(await owner.state()).tabs[0].url.includes("login"));
  await owner.send("/api/control/return", { note: "Signed in" });
  await call("mcp_status", { waitSeconds: 30 });

  await call("browser_navigate", { url: `${host}/repo/create` });
  await call("browser_fill_form", {
    fields: [
      { target: "Repository Name", value: "notes" },
      { target: "Initialize Repository", value: "true" },
    ],
  });
  await click("Create Repository");
  await call("browser_navigate", { url: `${host}/owner/notes/issues/new` });
  await call("browser_type", { target: "Title", text: "It broke" });
  await call("browser_file_upload", { target: "Drop files or click here to upload.", files: ["trace.txt"] });
  await click("Create Issue");
  assert.match((await click("trace.txt")).page, /The trace/);

  await call("browser_navigate", { url: `${host}/owner/notes` });
  await click('button "Code"');
  const archive = await click("Download ZIP");
  const { path, name } = await agent.import(archive);
  assert.match((await must(run("python3", ["-m", "zipfile", "-l", path]))).stdout, /README\.md/);
  assert(!allText(bridge.home).includes(PASSWORD));
  console.log(`The job is done in ${calls} calls: a repository, an issue with its attachment, and ${name} imported.`);
} finally {
  await cleanUp();
}
process.exit();
