import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { afterEach, beforeAll, expect, test } from "vitest";
import { atEnd, sleep, until } from "./support/processes.ts";
import { startRelay } from "./support/relay.ts";
import { dedicatedBridge, startWorld } from "./support/world.ts";

let site, chrome, bridge, record, relay, agent;
beforeAll(async () => {
  ({ site, chrome, bridge } = await startWorld({ pair: false }));
  relay = await startRelay(bridge.port);
  record = await bridge.pair([], { url: relay.url });
  agent = await bridge.connect();
});
afterEach(() => {
  relay.slow(0);
  relay.refuse(false);
});

let counters = 0;
async function counter(who = agent, ms = 0) {
  const path = site.route(`/count-${++counters}`, () => sleep(ms).then(() => "ok"));
  const url = site.page(`<button onclick="fetch('${path}').then(() => this.append('!'))">Count</button>`);
  const view = await who.go(url);
  return { url, target: view.ref("Count"), landed: () => site.hits(path).length };
}
const post = (body, { bearer = record.bearer, link, signal } = {}) =>
  fetch(bridge.url, {
    method: "POST",
    signal,
    headers: {
      authorization: `Bearer ${bearer}`,
      "content-type": "application/json",
      ...(link && { "pikobot-link": "1" }),
    },
    body: JSON.stringify(body),
  });
const hello = (bearer) => post({ op: "hello" }, { bearer, link: true });

test("the trace holds commands and their times while it is on, and nothing of the page", async () => {
  const file = `${bridge.root}/trace.log`;
  const page = site.page('<title>Quince</title><input aria-label="Medlar"> Damson');
  await agent.go(page);
  expect(fs.existsSync(file)).toBe(false);

  await bridge.owner("config", "set", "trace", "true");
  await agent.ok("browser_type", { target: (await agent.go(page)).ref("Medlar"), text: "Sloe" });
  const trace = await until(
    () => fs.existsSync(file) && /.*browser_type.*\n/s.exec(fs.readFileSync(file, "utf8"))?.[0],
  );
  await bridge.owner("config", "set", "trace", "false");
  const entries = trace
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const timed = { time: expect.any(String), ms: expect.any(Number) };
  expect(entries).toContainEqual({ ...timed, kind: "call", name: "browser_type", result: "done" });
  expect(entries).toContainEqual(expect.objectContaining({ ...timed, kind: "command", name: "Page.navigate" }));
  expect(entries).toContainEqual(expect.objectContaining({ kind: "event", name: "Fetch.requestPaused" }));
  expect(trace).not.toMatch(/Quince|Medlar|Damson|Sloe|shop\.invalid/);
});

test("when the link drops mid-call, the agent still gets the real result", async () => {
  const { target, landed } = await counter(agent, 400);
  const clicking = agent.click(target);
  await until(landed);
  relay.cut();
  expect(await clicking).toMatchObject({ outcome: "done", page: expect.stringContaining("Count![") });
  expect(landed()).toBe(1);
});

test("a call that sat in a stale forward is not-sent, and is refused when it arrives", async () => {
  const { target, landed } = await counter();
  // On a link that froze any earlier, a heartbeat may hold the idle connection, and then the call never leaves.
  const frozen = relay.freezeAt(`"target":"${target}"`);
  const clicking = agent.click(target);
  const thaw = await frozen;
  thaw.bypass();
  expect(await clicking).toMatchObject({ code: "desktop-offline", outcome: "not-sent" });
  thaw();
  await agent.ok("browser_wait_for", { time: 0.3 });
  expect(landed()).toBe(0);
  expect([(await agent.click(target)).outcome, landed()]).toEqual(["done", 1]);
});

/** Fewer calls than may run at once. Twice as many are more than the bridge lets connect before they show a bearer. */
const BURST = 180;

test("a burst of calls after the link was down shares one greeting, and all of them run", async () => {
  const greetings = relay.count('"op":"hello"');
  relay.refuse(true);
  const late = await bridge.connect();
  expect((await late.call("mcp_status")).code).toBe("desktop-offline");
  relay.refuse(false);
  relay.slow(10);
  const results = await Promise.all(Array.from({ length: BURST }, () => late.call("mcp_status")));
  await late.client.close();
  expect(results.filter(({ isError }) => isError).map(({ text }) => text)).toEqual([]);
  // The heartbeat greets too, every two seconds.
  expect(greetings()).toBeLessThan(BURST / 4);
});

test("queued calls that two agents cancel all at once never run", async () => {
  await bridge.pair(["--name", "busy"], { entry: "busy", url: relay.url });
  const [cancellations, stops] = [relay.count('"op":"cancel"'), []];
  /** Queues clicks behind a wait. Returns the function that ends the wait and clicks once more. */
  async function queueClicks(who) {
    const { url, target, landed } = await counter(who);
    const waiting = who.call("browser_wait_for", { text: "Go on", time: 30 });
    for (let queued = 0; queued < BURST; queued++) {
      stops.push(new AbortController());
      who.call("browser_click", { target }, { signal: stops.at(-1).signal }).catch(() => {});
    }
    // Calls leave in order, so the clicks have reached the desktop when this one answers.
    await who.ok("mcp_status");
    return async () => {
      // This is as long on its way as the cancellations before it.
      await who.ok("mcp_status");
      await chrome.evaluate(await chrome.tabAt(url), 'document.body.append("Go on")');
      return [(await waiting).isError, (await who.click(target)).outcome, landed()];
    };
  }
  const busy = await bridge.connect("busy");
  const queues = await Promise.all([agent, busy].map(queueClicks));
  relay.slow(200);
  for (const stop of stops) stop.abort();
  await until(() => cancellations() === stops.length);
  expect(await Promise.all(queues.map((goOn) => goOn()))).toEqual(Array(2).fill([false, "done", 1]));
  await busy.client.close();
});

test("a lease that is old by either clock, or from an earlier run, lets nothing run", async () => {
  const { target, landed } = await counter();
  const [boot, seq, steady, wall] = (await hello()).headers.get("pikobot-lease").split(".");
  const send = async (lease, id) =>
    (
      await (
        await post(
          {
            op: "call",
            sourceId: `operation:leasetest000${id}`,
            lease: lease.join("."),
            tool: "browser_click",
            args: { target },
          },
          { link: true },
        )
      ).json()
    ).result._meta.pikobot.outcome;
  expect([
    await send([boot, seq, steady - 10_001, wall], 1),
    await send([boot, seq, steady, wall - 10_001], 2),
    await send(["other", seq, steady, wall], 3),
    landed(),
  ]).toEqual(["not-sent", "not-sent", "not-sent", 0]);
  expect([await send([boot, seq, steady, wall], 4), await send([boot, seq, steady, wall], 4), landed()]).toEqual([
    "done",
    "done",
    1,
  ]);
});

test("receipts show how a call ended whose connector died", async () => {
  const doomed = await bridge.connect();
  const { target, landed } = await counter(doomed, 300);
  doomed.click(target).catch(() => {});
  await until(landed);
  process.kill(doomed.pid, "SIGKILL");
  await until(async () => /browser_click done$/.test((await agent.ok("receipts_list")).text));
});

test("a direct client that lost an answer gets it once, and two deliberate clicks both run", async () => {
  const { target, landed } = await counter(agent, 300);
  await bridge.server(["call", "browser-remote", "browser_tabs", JSON.stringify({ action: "select", index: 0 })]);
  const click = (signal) =>
    post(
      { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "browser_click", arguments: { target } } },
      { signal },
    ).then((response) => response.text());
  const lost = new AbortController();
  click(lost.signal).catch(() => {});
  await until(landed);
  lost.abort();
  await agent.ok("browser_wait_for", { time: 0.1 });
  expect([await click(), landed()]).toEqual([expect.stringContaining("Count!"), 1]);
  await click();
  await click();
  expect(landed()).toBe(3);
});

test("whoever took the port, and another bridge, get no bearer", async () => {
  let heard = "";
  const thief = http
    .createServer((request, response) => response.end((heard += JSON.stringify(request.headers))))
    .listen(0, "127.0.0.1");
  await once(thief, "listening");
  atEnd(() => thief.close());
  const other = await dedicatedBridge();
  await other.serve();
  for (const url of [`http://127.0.0.1:${thief.address().port}/mcp`, other.url]) {
    await bridge.pair([], { entry: "misled", url });
    expect((await bridge.server(["call", "misled", "browser_snapshot"])).stdout).toMatch(
      /^error wrong-bridge:.*not the paired bridge/,
    );
  }
  expect(heard).toContain("challenge");
  expect(heard).not.toContain(record.bearer);
});

test("agents have their own tabs and receipts, and each process its own current tab", async () => {
  await bridge.pair(["--name", "second"], { entry: "second" });
  const [second, twin] = [await bridge.connect("second"), await bridge.connect()];
  const mine = await counter();
  await second.go(site.page("<title>Second's</title>"));
  await twin.go(site.page("<title>Twin's</title>"));
  expect((await second.click(mine.target)).code).toBe("stale-ref");
  expect((await second.ok("browser_tabs", { action: "list" })).page).toMatch(/^0 \(current\): Second's[^\n]*$/);
  expect((await second.ok("receipts_list")).text.split("\n")).toHaveLength(3);
  await second.ok("browser_close");
  expect((await agent.click(mine.target)).page).toContain("Count!");
  expect((await bridge.json("agents", "list")).find(({ name }) => name === "second").lastUse).toMatch(/^20/);
});

test("revoking takes effect at once, also for queued calls", async () => {
  const second = await bridge.connect("second");
  const { target, landed } = await counter(second);
  const calls = [second.call("browser_wait_for", { time: 20 }), second.click(target)];
  await bridge.owner("agents", "revoke", "second");
  expect([...(await Promise.all(calls)), await second.click(target)].map(({ code }) => code)).toEqual(
    Array(3).fill("unauthorized"),
  );
  expect(landed()).toBe(0);
});

test("pairing again keeps bearer and limits, a rotated bearer works until the new one is used, and a grant expires", async () => {
  const first = await bridge.pair(["--name", "third", "--tools", "vision", "--read-only"], { entry: "third" });
  expect(await bridge.pair(["--name", "third"], { entry: "third" })).toEqual(first);
  const rotated = await bridge.pair(["--name", "third", "--rotate"], { entry: "third" });
  const statuses = [];
  for (const { bearer } of [first, rotated, first]) statuses.push((await hello(bearer)).status);
  expect(statuses).toEqual([200, 200, 401]);
  expect((await bridge.json("agents", "list")).at(-1)).toMatchObject({ readOnly: true, tools: ["core", "vision"] });
  await bridge.pair(["--name", "third", "--expires", "1s"], { entry: "third" });
  await until(async () => (await hello(rotated.bearer)).status === 401);
});

test("a new tool set reaches a running agent, and calls are rate-limited", async () => {
  await bridge.owner("agents", "tools", "default", "debug");
  await until(async () =>
    (await agent.client.listTools()).tools.some(({ name }) => name === "browser_console_messages"),
  );
  await bridge.owner("config", "set", "callsPerMinute", "3");
  const codes = [];
  for (const _ of [1, 2, 3, 4]) codes.push((await agent.call("mcp_status")).code);
  expect(codes).toEqual([undefined, undefined, undefined, "rate-limited"]);
});
