import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { PROTOCOL_VERSION } from "../src/protocol/extension.ts";
import { extensionId, startChrome } from "./support/chrome.ts";
import { REPO, temporary, until } from "./support/processes.ts";
import { startSite } from "./support/site.ts";
import { makeBridge } from "./support/world.ts";

test("a copy from a store works in another build, and one of another protocol says what to update", async () => {
  const [site, bridge, folder] = [await startSite(), await makeBridge(["--extension"]), temporary()];
  const files = unzipSync(fs.readFileSync(path.join(REPO, "dist/extension.zip")));
  const { version_name: build } = JSON.parse(Buffer.from(files["manifest.json"]));
  const publish = (protocol) => {
    for (const [name, bytes] of Object.entries(files)) {
      const text = Buffer.from(bytes).toString("latin1").replaceAll(build, "another build");
      const changed = text.replace(/PROTOCOL_VERSION = \d+/, `PROTOCOL_VERSION = ${protocol}`);
      fs.writeFileSync(path.join(folder, name), changed, "latin1");
    }
  };
  publish(PROTOCOL_VERSION + 1);
  await bridge.serve();
  await bridge.pair();
  const [agent, chrome] = await Promise.all([bridge.connect(), startChrome(site.port, { otherExtension: folder })]);
  const openPopup = async (words) => {
    const popup = await chrome.open(`chrome-extension://${extensionId(folder)}/toolbar.html`);
    await until(async () =>
      (await chrome.evaluate(popup, "document.body?.innerText").catch(() => ""))?.includes(words),
    );
    return popup;
  };
  const pairing = fs.readFileSync(path.join(bridge.root, "extension/pairing.txt"), "utf8");
  await chrome.evaluate(
    await openPopup("pairing.txt"),
    `Object.assign(document.querySelector("input"), {value: ${JSON.stringify(pairing)}}).dispatchEvent(new Event("change"))`,
  );
  const popup = await openPopup("too new for the bridge");
  const visit = () => agent.call("browser_navigate", { url: site.page("Reached") });
  expect((await visit()).text).toMatch(/too new for this bridge. The owner must upgrade pikobot-browser-bridge/);

  publish(PROTOCOL_VERSION);
  await chrome.evaluate(popup, "void setTimeout(() => chrome.runtime.reload(), 50)");
  await expect.poll(async () => (await visit()).page, { timeout: 60_000 }).toContain("Reached");
});
