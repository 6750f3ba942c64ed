import { sleep, until } from "./processes.ts";
import { startRelay } from "./relay.ts";
import { pairOverSsh, startSshd, tunnelUp } from "./sshd.ts";
import { startWorld } from "./world.ts";

export const LINK_FAULTS = ["cut", "stall", "delay", "kill ssh"];
export const PROCESS_FAULTS = ["kill connector", "kill backend", "kill bridge"];

function generator(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/**
 * Clicks a counter through a real tunnel while faults strike. Each click is on a button of its own, and the site counts
 * what landed, so every outcome can be held against the truth. The faults of a kind meet, in turn, one click, a batch of three and a
 * program of three.
 */
export async function startChaos(seed) {
  const random = generator(seed);
  const { site, bridge } = await startWorld({ pair: false, own: false });
  const sshd = await startSshd();
  const relay = await startRelay(sshd.port);
  await pairOverSsh(bridge, sshd.config({ through: relay.port }));
  let agent, view, status;
  let [number, first] = [0, 0];
  const struck = {};

  const faults = {
    cut: () => relay.cut(),
    stall: () => ((thaw) => sleep(500 + random() * 4000).then(thaw))(relay.freeze()),
    delay: async () => {
      relay.slow(20 + random() * 200);
      await sleep(1000);
      relay.slow(0);
    },
    freeze: () => relay.freeze().bypass(),
    "kill ssh": () => process.kill(status.tunnels[0].pid, "SIGKILL"),
    "kill connector": () => process.kill(agent.pid, "SIGKILL"),
    "kill backend": () => process.kill(status.browser.backendPid, "SIGKILL"),
    "kill bridge": () => bridge.serving.stop("SIGKILL").then(bridge.serve),
  };

  async function newPage() {
    first = number;
    const buttons = Array.from(
      { length: 100 },
      (_, n) => `<button onclick="fetch('/count?n=${first + n}')">N${first + n}.</button>`,
    ).join("");
    view = await until(() => agent.go(site.page(buttons)).catch(() => {}), 60_000);
  }

  async function click(fault) {
    if (fault) struck[fault] = (struck[fault] ?? 0) + 1;
    const form = fault
      ? ["program", "click", "batch"][(struck[fault] + Object.keys(faults).indexOf(fault)) % 3]
      : "click";
    const count = form === "click" ? 1 : 3;
    if (number + count - first > 100) await newPage();
    if (fault) status = await tunnelUp(bridge).then(() => bridge.json("status"));
    const numbers = Array.from({ length: count }, () => number++);
    const actions = numbers.map((n) => ({ name: "browser_click", input: { target: view.ref(`N${n}.`) } }));
    const code = actions.map(({ input }) => `await click("${input.target}");`).join("");
    const { name, input } = {
      click: actions[0],
      batch: { name: "browser_batch", input: { actions } },
      program: { name: "browser_run", input: { code } },
    }[form];
    const clicking = agent.call(name, input).catch(() => ({}));
    let struckAt;
    if (fault) {
      await sleep(random() * 60 * count);
      struckAt = performance.now();
      await faults[fault]();
    }
    let answer = await clicking;
    while (answer.code === "still-running") answer = await agent.call("browser_run", { resume: answer.run });
    let { outcome, steps } = answer;
    if (fault === "kill connector") {
      agent = await bridge.connect();
      // The agent never got an answer. What it learns is in the receipt, if the call got as far as having one.
      const settled = async () => (await agent.ok("receipts_list")).text.split("\n").at(-1);
      await agent.call("browser_wait_for", { time: 0.3 }).catch(() => {});
      const receipts = JSON.parse((await bridge.server(["receipts", "--json", "--limit", "3"])).stdout);
      const sent =
        (await settled()) && receipts.find(({ tool, time }) => tool === name && Date.parse(time) >= startedAt);
      if (!outcome) ({ outcome, steps } = sent || { outcome: "not-sent" });
    }
    if (fault) await until(async () => !/offline|uncertain/.test((await agent.call("mcp_status")).code ?? ""), 60_000);
    const recoveryMs = fault && performance.now() - struckAt;
    // A new connector starts without a current tab, and a new backend without the old refs.
    if (PROCESS_FAULTS.includes(fault)) await newPage();
    startedAt = Date.now();
    return numbers.map((n, at) => ({
      n,
      fault,
      form,
      // A program lists only the steps that it began.
      outcome: steps ? (steps[at]?.outcome ?? "not-sent") : outcome,
      recoveryMs,
    }));
  }

  let startedAt = Date.now();
  await tunnelUp(bridge);
  agent = await bridge.connect();
  await newPage();

  /** Makes `clicks` calls, of which every `every`th meets one of these faults. */
  return async (clicks, every, kinds) => {
    const calls = [];
    for (let count = 0; count < clicks; count++)
      calls.push(
        ...(await click(count % every === every - 1 ? kinds[Math.floor(count / every) % kinds.length] : undefined)),
      );
    await agent.ok("browser_wait_for", { time: 0.5 });
    return calls.map((call) => ({
      ...call,
      landed: site.hits("/count").filter(({ query }) => query.get("n") === String(call.n)).length,
    }));
  };
}

/** The clicks that break the promise. */
export const broken = (calls) =>
  calls.filter(
    ({ outcome, landed }) => landed > 1 || (outcome === "done" && !landed) || (outcome === "not-sent" && landed),
  );
