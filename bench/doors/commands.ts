import fs from "node:fs";
import path from "node:path";
import { Audit } from "../../src/bridge/state/audit.ts";
import { night } from "../../test/support/night.ts";
import { freePort, must, pikobot, temporary } from "../../test/support/processes.ts";
import { attachment } from "../../test/support/site.ts";
import { tunnelUp } from "../../test/support/sshd.ts";
import { timed } from "../support.ts";

const ENTRY = "browser-remote";
/** A usual night has a tenth of these steps. */
const AGED_STEPS = 50_000;

/** What the owner types, in an order in which each works. */
const ON_THE_DESKTOP = `status; doctor; report; audit; audit --site wiki.example.com; audit --verify; files list; files save --to FOLDER;
  agents list; pair URL --name spare; agents tools spare core; agents revoke spare; tunnel list; extension path; pause; resume;
  sites list; sites deny example.org; sites forget example.org; sites default allow; approvals list; logins list;
  logins add example.org --username ida --password-command pwd; logins test example.org; logins remove example.org;
  config get; config set cursor true; config unset cursor; console --print`;
const ON_THE_SERVER = `status; catalog ENTRY; config claude ENTRY; disconnect ENTRY; connect ENTRY; run ENTRY ROUTINE; record ENTRY;
  artifact ENTRY; import ENTRY; receipts; imports; forget SOURCE; upload-folders list`;

async function age(bridge) {
  await bridge.serving.stop();
  const audit = new Audit(bridge.root);
  const first = audit.lastSeq;
  for (const line of night(AGED_STEPS, (at) => first + at)) audit.write(line);
  audit.close();
  await bridge.serve();
  await tunnelUp(bridge);
}

/** Times the commands that end by themselves, and that need no terminal, phone or service manager. */
export async function timeCommands(bridge, site, { aged = false } = {}) {
  if (aged) await age(bridge);
  const [folder, times] = [temporary(), {}];
  const page = site.page(
    `<a href=${site.route("/statement", attachment("1,2\n".repeat(aged ? 2_500_000 : 25_000)))}>Auszug</a>`,
  );
  const routine = path.join(folder, "routine.js");
  fs.writeFileSync(routine, `await goto("${page}"); await click("Auszug");`);
  const agent = await bridge.connect();
  await agent.go(page);
  const { sourceId, files } = await agent.click("Auszug");
  const input = JSON.stringify({ sourceId, file: files[0].file });
  const values = { ENTRY, FOLDER: folder, ROUTINE: routine, SOURCE: sourceId, URL: bridge.url };
  const time = async (name, work) => (times[name] = (await timed(() => must(work()))).ms);
  for (const [prefix, list, run] of [
    ["browser-bridge", ON_THE_DESKTOP, bridge.tryOwner],
    ["mcp", ON_THE_SERVER, bridge.server],
  ])
    for (const words of list.split(";").map((command) => command.trim().split(" "))) {
      const shown = words
        .filter((word) => !(word in values))
        .join(" ")
        .replace(/ (--to|--name|--username|example\.|spare|wiki|cursor).*/, "");
      await time(`${prefix} ${shown}`, () =>
        run(
          words.map((word) => values[word] ?? word),
          { input },
        ),
      );
    }
  const [root, port] = [path.join(folder, "root"), await freePort()];
  await time("browser-bridge init", () =>
    pikobot(["browser-bridge", "init", "--extension", "--port", port, "--bridge-root", root]),
  );
  await time("browser-bridge stop", () => bridge.tryOwner(["stop"]));
  times["browser-bridge serve"] = (await timed(bridge.serve)).ms;
  await tunnelUp(bridge);
  return times;
}
