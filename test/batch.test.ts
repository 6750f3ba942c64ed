import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { sleep, until } from "./support/processes.ts";
import { startRelay } from "./support/relay.ts";
import { attachment } from "./support/site.ts";
import { click, ended, getText, go, type, wait } from "./support/steps.ts";
import { startWorld } from "./support/world.ts";

let site, bridge, relay, agent;
beforeAll(async () => {
  ({ site, bridge } = await startWorld({ pair: false }));
  relay = await startRelay(bridge.port);
  await bridge.pair([], { url: relay.url });
  agent = await bridge.connect();
});

const batch = (...actions) => agent.call("browser_batch", { actions });

let pages = 0;
/** Three buttons whose presses the site counts. It answers each once `answer` has. */
async function counters({ host, method = "GET", answer = () => {} } = {}) {
  const path = site.route(`/count-${++pages}`, async (_, { query }) => (await answer(query.get("n"))) ?? "ok");
  const button = (n) =>
    `<button onclick="fetch('${path}?n=${n}', {method: '${method}'}).then(() => out.append('${n} pressed. '))">${n}</button>`;
  const view = await agent.go(site.page(`${["A", "B", "C"].map(button).join("")}<p id=out></p>`, host));
  const [a, b, c] = ["A", "B", "C"].map((name) => click(view.ref(name)));
  const landed = () => site.hits(path).map(({ query }) => query.get("n"));
  return { a, b, c, landed };
}

test("a batch answers with one line for the steps that worked, what was read, and the changes once", async () => {
  const { a, b, c, landed } = await counters();
  const result = await batch(a, b, getText(), c);
  expect(landed()).toEqual(["A", "B", "C"]);
  expect(result).toMatchObject({ isError: false, outcome: "done" });
  expect(ended(result)).toEqual(["done", "done", "done", "done"]);
  expect(result.text).toMatch(/^1-2 done\n3 get_text done.*\n4 done$/m);
  expect(result.page).toMatch(/\(step 3\)\n.*A pressed. B pressed.\n\(step 4\)\n.*A pressed. B pressed. C pressed./s);
});

test("a long answer loses its middle, and comes whole as a file", async () => {
  const chapter = (n) => site.page(Array.from({ length: 300 }, (_, at) => `<p>Kapitel ${n}, Absatz ${at}.`).join(""));
  const read = (count) => batch(...Array.from({ length: count }, (_, n) => [go(chapter(n)), getText()]).flat());
  expect((await read(2)).files).toEqual([]);
  const long = await read(8);
  expect(long.text.length).toBeLessThan(31_000);
  expect([0, 4, 7].map((n) => long.page.includes(`Kapitel ${n}, Absatz 299.`))).toEqual([true, false, true]);
  const whole = fs.readFileSync((await agent.import(long)).path, "utf8");
  expect(new Set(whole.match(/Kapitel \d, Absatz \d+/g)).size).toBe(8 * 300);
});

test("the first failure stops the rest, and the files of the steps before it still arrive", async () => {
  const { a, c, landed } = await counters();
  const result = await batch(a, go(site.page(attachment("a,b"))), click("e999999"), c);
  expect(ended(result)).toEqual(["done", "done", "not-sent stale-ref", "not-sent"]);
  expect(result).toMatchObject({ outcome: "done", text: expect.stringMatching(/^error stale-ref: Step 3 of 4/) });
  expect(landed()).toEqual(["A"]);
  expect(fs.readFileSync((await agent.import(result)).path, "utf8")).toBe("a,b");
});

test("a batch that stops at a stale ref shows the page once, and does not say that nothing changed", async () => {
  const view = await agent.go(
    site.page(`<button onclick="old.replaceWith('Opened')">Open</button><button id=old>Old</button>`),
  );
  const { code, text } = await batch(click(view.ref("Open")), click(view.ref("Old")));
  expect([code, text.match(/Opened/g), text.includes("Nothing on screen")]).toEqual(["stale-ref", ["Opened"], false]);
});

test("a batch with a slip in it runs no step, and it cannot nest or pass 50 steps", async () => {
  const { a, landed } = await counters();
  const slips = [
    [{ name: "browser_batch", input: { actions: [a] } }, /Step 2 of 2: A batch cannot hold a batch/],
    [{ name: "browser_clik" }, /Step 2 of 2: There is no tool/],
    [{ name: "mcp_handoff", input: { reason: "x" } }, /mcp_handoff cannot be a step/],
    [type("e1"), /Step 2 of 2: text:.*browser_type takes/],
  ];
  for (const [slip, message] of slips) {
    const result = await batch(a, slip);
    expect(result).toMatchObject({ outcome: "not-sent", text: expect.stringMatching(message) });
    expect(result.steps.map(({ outcome }) => outcome)).toEqual(["not-sent", "not-sent"]);
  }
  expect((await batch(...Array(51).fill(a))).text).toMatch(/^error bad-arguments.*50/);
  expect(landed()).toEqual([]);
  expect(ended(await batch({ ...a, name: "click" }))).toEqual(["done"]);
});

test("a dialog stops the rest, unless the next step answers it", async () => {
  const view = await agent.go(
    site.page(`<button onclick="this.append(confirm('Sure?') ? ' yes' : ' no')">Ask</button>`),
  );
  const [ask, accept] = [click(view.ref("Ask")), { name: "browser_handle_dialog", input: { accept: true } }];
  const stopped = await batch(ask, ask);
  expect(ended(stopped)).toEqual(["done dialog-open", "not-sent"]);
  expect(stopped.page).toContain("confirm: Sure?");
  expect((await batch(accept, ask, accept)).page).toContain("Ask yes yes");
});

test("each step meets the tool sets, the site rules and the audit", async () => {
  const { a, b, landed } = await counters();
  const script = { name: "browser_evaluate", input: { function: "() => 6 * 7" } };
  expect(ended(await batch(a, script, b))).toEqual(["done", "not-sent tool-off", "not-sent"]);
  await bridge.owner("agents", "tools", "default", "script");
  const allowed = await batch(script, b);
  expect([allowed.page, landed()]).toEqual([expect.stringContaining("42"), ["A", "B"]]);

  await bridge.owner("sites", "deny", "bank.invalid");
  const denied = await batch(a, go("http://bank.invalid/"), b);
  expect(ended(denied)).toEqual(["done", "not-sent site-denied", "not-sent"]);
  expect(site.hitsOn("bank.invalid")).toEqual([]);
  const lines = (await bridge.json("audit")).filter(({ sourceId }) => sourceId === denied.sourceId);
  expect(lines.map(({ event, tool }) => `${event} ${tool}`)).toEqual([
    "call browser_batch",
    "call browser_click",
    "result browser_click",
    "call browser_navigate",
    "refusal browser_navigate",
    "refusal browser_batch",
  ]);
});

test("confirmTools asks about each step, and a step waits for its held write", async () => {
  const { a, b, c, landed } = await counters();
  await bridge.owner("config", "set", "confirmTools", "browser_click");
  const asking = batch(a, b, c);
  await bridge.owner("approvals", "approve", (await bridge.approval()).id);
  await bridge.owner("approvals", "deny", (await bridge.approval()).id);
  expect([ended(await asking), landed()]).toEqual([["done", "not-sent approval-needed", "not-sent"], ["A"]]);
  await bridge.owner("config", "unset", "confirmTools");

  await bridge.owner("sites", "confirm", "mail.invalid");
  const mail = await counters({ host: "mail.invalid", method: "POST" });
  const writing = batch(mail.a, mail.b);
  for (const before of [[], ["A"]]) {
    const { id } = await bridge.approval();
    expect(mail.landed()).toEqual(before);
    await bridge.owner("approvals", "approve", id);
  }
  expect([ended(await writing), mail.landed()]).toEqual([
    ["done", "done"],
    ["A", "B"],
  ]);
});

test("a pause or a cancellation ends a batch after its current step", async () => {
  const { a, b, landed } = await counters();
  const pausing = batch(a, wait({ time: 20 }), b);
  await until(() => landed().length);
  await bridge.owner("pause");
  expect(ended(await pausing).at(-1)).toMatch(/^not-sent/);
  await bridge.owner("resume");

  const again = await counters();
  const stop = new AbortController();
  const actions = [again.a, wait({ time: 2 }), again.b];
  agent.call("browser_batch", { actions }, { signal: stop.signal }).catch(() => {});
  await until(() => again.landed().length);
  stop.abort();
  await agent.see();
  expect([landed(), again.landed()]).toEqual([["A"], ["A"]]);
});

test("a step that would pass the time limit is not begun", async () => {
  const { a, b, landed } = await counters();
  const result = await batch(a, wait({ time: 7.1 }), wait({ time: 30, text: "never" }), b);
  expect(ended(result)).toEqual(["done", "done", "not-sent out-of-time", "not-sent"]);
  expect([result.text, landed()]).toEqual([expect.stringMatching(/Step 3 of 4.*Send the rest/), ["A"]]);
});

test("a call that comes during a batch runs after it", async () => {
  const { a, b, c, landed } = await counters({ answer: () => sleep(100) });
  await Promise.all([batch(a, b), agent.call(c.name, c.input)]);
  expect(landed()).toEqual(["A", "B", "C"]);
});

test("every step's outcome is true after the link drops, and after the bridge is killed", async () => {
  const cut = await counters({ answer: (n) => void (n === "B" && relay.cut()) });
  expect([ended(await batch(cut.a, cut.b, cut.c)), cut.landed()]).toEqual([
    ["done", "done", "done"],
    ["A", "B", "C"],
  ]);

  let restarted;
  const kill = () => (restarted = bridge.serving.stop("SIGKILL").then(bridge.serve)).then(() => {});
  const { a, b, c, landed } = await counters({ answer: (n) => (n === "B" ? kill() : undefined) });
  const result = await batch(a, b, c);
  await restarted;
  expect([result.outcome, ended(result), landed()]).toEqual([
    "uncertain",
    ["done", "uncertain", "not-sent"],
    ["A", "B"],
  ]);
  expect((await agent.ok("receipts_list")).text).toContain("(steps 1 done, 2 uncertain, 3 not-sent)");
});

test("each step counts towards the rate", async () => {
  const { a, b, c, landed } = await counters();
  await bridge.owner("config", "set", "callsPerMinute", "2");
  expect([ended(await batch(a, b, c)), landed()]).toEqual([
    ["done", "done", "not-sent rate-limited"],
    ["A", "B"],
  ]);
});
