import fs from "node:fs";
import { startChrome } from "../../test/support/chrome.ts";
import { atEnd, freePort, run, temporary } from "../../test/support/processes.ts";
import { startSite } from "../../test/support/site.ts";
import { startWorld } from "../../test/support/world.ts";
import { installed, playwrightMcp, timed, tokens } from "../support.ts";

/** The three ways to a browser. Each has a Chromium of its own, with `more` flags, and a `call` that answers with `text` and `isError`. */
export const SIDES = {
  async bridge(more) {
    const { agent, bridge, chrome } = await startWorld({ own: true, more, carrying: true });
    await bridge.owner("sites", "allow", "127.0.0.1");
    await agent.go("about:blank");
    return { ...agent, chrome };
  },
  async playwright(more) {
    const peer = await playwrightMcp(await startSite(), { more });
    await peer.go("about:blank");
    return peer;
  },
  /** Its one tool here is `batch`, which takes a list of commands. */
  async "agent-browser"(more) {
    const program = `${await installed("agent-browser", "0.41")}/bin/agent-browser-linux-${process.arch}`;
    fs.chmodSync(program, 0o755);
    const [port, env] = [await freePort(), { HOME: temporary() }];
    const chrome = await startChrome((await startSite()).port, { more: [...more, `--remote-debugging-port=${port}`] });
    const command = async (words, input) => {
      const { code, stdout, stderr } = await run(program, ["--cdp", String(port), ...words], { env, input });
      return { text: stdout + stderr, isError: code !== 0 };
    };
    atEnd(() => command(["close"]));
    await command(["open", "about:blank"]);
    return { chrome, call: (_, commands) => command(["batch", "--bail"], JSON.stringify(commands)) };
  },
};

/** Makes a call, and adds it to `used`: the tokens that a model would write and read for it, and its time. */
export async function counted(side, used, tool, input) {
  const { ms, value } = await timed(() => side.call(tool, input));
  used.calls++;
  used.tokens += tokens(tool + JSON.stringify(input ?? {})) + tokens(value.text);
  used.ms += ms;
  return value;
}

export const nothingUsed = () => ({ calls: 0, tokens: 0, ms: 0 });
