import fs from "node:fs";
import { freePort } from "../../bridge/profiles/ports.ts";
import { Root } from "../../bridge/state/root.ts";
import { candidateBrowsers, hasDisplay } from "../../browser/locations.ts";
import type { Instance } from "../../connector/instance.ts";
import { BridgeError } from "../../errors.ts";
import { absolute } from "../../vault/places.ts";
import { asOwner } from "../desktop/as-owner.ts";
import { storedEntrypoint } from "../desktop/init.ts";
import { desktopCommand } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { say } from "../terminal.ts";
import { instanceOf } from "./open.ts";

interface Choices {
  entrypoint?: string;
  headless?: boolean;
  browserPath?: string;
}

/** Makes the instance's own bridge, unless it has one with logins to keep, and saves the entry that leads to it. */
export async function makeLocal(
  instance: Instance,
  { entrypoint, headless = false, browserPath }: Choices,
): Promise<boolean> {
  const root = new Root(instance.localRoot);
  const isNew = !fs.existsSync(root.config.path);
  if (isNew) {
    const { executable } = candidateBrowsers(browserPath && absolute(browserPath))[0];
    await root.create({
      entrypoint: storedEntrypoint(entrypoint),
      port: await freePort([20_000, 30_000]),
      browser: { mode: "dedicated", executable, headless },
    });
  }
  await asOwner({ bridgeRoot: root.directory }, async (owner) => {
    const { grant, bridgeId, port } = await owner.draftGrant({ name: "default", limits: {} });
    await owner.commitGrant(grant);
    instance.save({
      name: "browser",
      on: true,
      local: true,
      pairing: {
        url: `http://127.0.0.1:${port}/mcp`,
        bridgeId,
        bearer: grant.bearer,
        agent: grant.name,
        tools: grant.tools,
      },
    });
  });
  return isNew;
}

export async function saveLocal({ args: [entrypoint], options }: Invocation<Choices>): Promise<void> {
  const instance = instanceOf(options);
  if (instance.find("browser"))
    throw new BridgeError(
      "entry-exists",
      'An entry "browser" exists already.',
      "Use it, or remove it first: pikobot mcp remove browser",
    );
  const isNew = await makeLocal(instance, { ...options, entrypoint });
  if (!isNew) say(`Kept the profile and the set-up that are in ${instance.localRoot}.`);
  if (!options.headless && !hasDisplay()) say("There is no display, so the browser runs headless.");
  say(
    `Saved "browser". It starts on first use. To sign in to a site: ${desktopCommand("console", instance.localRoot)}`,
  );
}
