import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { OWN_EXTENSION, startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ tools: "vision" }));
  await bridge.owner("sites", "deny", "denied.invalid");
  await bridge.owner("sites", "confirm", "bank.invalid");
  await bridge.owner("sites", "read-only", "mail.invalid");
});
afterEach(() => show("Next"));

const questions = () => bridge.json("approvals", "list");
const answer = async (verb, ...flags) => {
  const question = await bridge.approval();
  await bridge.owner("approvals", verb, question.id, ...flags);
  return question;
};
const refusals = async (path) =>
  (await bridge.json("audit", "--limit", "2000")).filter(
    ({ event, url }) => event === "refusal" && url?.endsWith(path),
  );
/** A page whose button runs a script, and shows how that ended. */
const running = (code, host = "bank.invalid", more = "") =>
  show(
    `<button id=go aria-expanded=false>Go</button><p id=out></p>${more}<script>go.onclick = () => (async () => ${code})().then((r) => "ok " + (r?.status ?? r), () => "failed").then((word) => out.append(word + "."))</script>`,
    host,
  );
const tabOf = (view) => chrome.tabAt(view.page.split("\n")[0].split(" · ").at(-1));
const json = (url, body, more = "") =>
  `fetch("${url}", {method: "POST", headers: {"content-type": "application/json"}, body: ${JSON.stringify(typeof body === "string" ? body : JSON.stringify(body))}, ${more}})`;

describe("closing a tab", () => {
  const leaving = (url) =>
    `<script>onpagehide = () => { navigator.sendBeacon("${url}"); fetch("${url}", {method: "POST", keepalive: true, mode: "no-cors"}) }</script>`;

  test.each([
    ["shop.invalid", "denied.invalid", 0],
    ["mail.invalid", "mail.invalid", 0],
    ["bank.invalid", "bank.invalid", 0],
    ["bank.invalid", "shop.invalid", 0],
    ["shop.invalid", "shop.invalid", 2],
  ])("on %s, its last requests to %s number %d", async (page, target, count) => {
    const path = `/last-${page}-${target}`;
    const frame = `<iframe src=${site.page(leaving(`http://${target}${path}-framed`), "frame.invalid")}></iframe>`;
    await agent.ok("browser_tabs", { action: "new", url: site.page(leaving(`http://${target}${path}`) + frame, page) });
    const closed = await agent.ok("browser_tabs", { action: "close" });
    await until(async () => (count ? site.hits(path).length === count : (await refusals(path)).length));
    expect([site.hits(path).length, site.hits(`${path}-framed`).length]).toEqual([count, count]);
    expect(closed.text.includes("was stopped")).toBe(!count);
    expect(await questions()).toEqual([]);
  });

  test("fails a held keepalive payment, and gets past beforeunload", async () => {
    const view = await running(
      `{ onbeforeunload = (event) => event.preventDefault(); setTimeout(() => fetch("/kept", {method: "POST", keepalive: true}), 2000) }`,
    );
    await agent.click(view.ref("Go"));
    await bridge.approval();
    expect((await agent.ok("browser_close")).text).toContain("not sent");
    await show("After");
    expect([site.hits("/kept"), await questions()]).toEqual([[], []]);
  });
});

describe("a held write", () => {
  const multipart = `const x = new XMLHttpRequest(), form = new FormData(); form.append("f", new Blob(["x".repeat(3e6)])); x.open("POST", URL)`;
  const KINDS = {
    fetch: `fetch(URL, {method: "POST", body: "one"})`,
    keepalive: `fetch(URL, {method: "POST", body: "one", keepalive: true})`,
    "cross-origin JSON": `fetch("http://api.bank.invalid" + URL, {method: "PUT", credentials: "include", headers: {"content-type": "application/json"}, body: "[1]"})`,
    "multipart XHR": `new Promise((done) => { ${multipart}; x.onload = () => done(x); x.send(form) })`,
    worker: `new Promise((done) => new Worker(window.URL.createObjectURL(new Blob(["fetch('" + origin + URL + "', {method: 'POST', body: 'one'}).then((r) => postMessage(r.status))"]))).onmessage = ({data}) => done(data))`,
    form: `document.body.appendChild(Object.assign(document.createElement("form"), {method: "post", action: URL, innerHTML: "<input name=a value=one>"})).submit()`,
  };
  const sending = (code, path) => `((URL) => ${code})("${path}")`;
  const shared = (response) =>
    void response
      .writeHead(200, {
        "content-type": "text/html",
        "access-control-allow-origin": "http://bank.invalid",
        "access-control-allow-credentials": "true",
        "access-control-allow-methods": "PUT",
        "access-control-allow-headers": "content-type",
      })
      .end("ok 200.");
  const writes = (path) => site.hits(path).filter(({ method }) => method !== "OPTIONS");

  test.each([
    ...Object.entries(KINDS),
    ["fetch that refuses redirects", `fetch(URL, {method: "POST", body: "one", redirect: "error"})`],
  ])("by %s arrives once and whole when approved", async (kind, code) => {
    const path = site.route(`/sent-${kind.replace(/\W/g, "")}`, shared);
    const cookie = `<script>document.cookie = "strict=1; SameSite=Strict; domain=bank.invalid"</script>`;
    const clicking = agent.click((await running(sending(code, path), "bank.invalid", cookie)).ref("Go"));
    const question = await bridge.approval();
    expect(question).toMatchObject({ action: "Click · Go", mayEscape: kind.includes("refuses") });
    expect(writes(path)).toEqual([]);
    await answer("approve");
    const { text } = await clicking;
    expect(text + (await agent.ok("browser_wait_for", { text: "ok 200." })).text).toContain("it was sent");
    expect(writes(path)).toMatchObject([{ headers: { cookie: "strict=1", origin: "http://bank.invalid" } }]);
    expect(writes(path)[0].body.length).toBeGreaterThan(kind.includes("XHR") ? 3e6 : 2);
  });

  // test/extension.test.ts kills the bridge under our own extension, with one kind of write held.
  test.skipIf(OWN_EXTENSION)("dies with the debugger, but for the kind whose card says otherwise", async () => {
    const { form, ...others } = KINDS;
    const path = (at) => site.route(`/detached-${at}`, shared);
    // It goes first and alone. Behind a large body its report comes late, and then it is held in the safer way.
    const first = sending(`fetch(URL, {method: "POST", redirect: "manual"})`, path(5));
    const rest = Object.values(others).map((code, at) => sending(code, path(at)));
    const view = await running(
      `{ ${first}; setTimeout(() => { ${rest.join(";")}; setTimeout(() => ${sending(form, path(6))}, 1000) }, 500) }`,
    );
    const clicking = agent.click(view.ref("Go"));
    await until(async () => (await questions()).length === 7);
    const escaping = (await questions()).filter(({ mayEscape }) => mayEscape);
    expect(escaping.map(({ url }) => new URL(url).pathname)).toEqual(["/detached-5"]);
    process.kill((await bridge.json("status")).browser.backendPid, "SIGKILL");
    expect(await clicking).toMatchObject({ outcome: "uncertain", text: expect.stringContaining("may have been sent") });
    await until(() => writes("/detached-5").length);
    await show("After");
    const arrived = site.requests.filter(({ path, method }) => /detached|held/.test(path) && method !== "OPTIONS");
    expect(arrived.map(({ path }) => path)).toEqual(["/detached-5"]);
    const { paused, warnings } = await bridge.json("status");
    // Whether a notification can be shown depends on the machine.
    expect([paused, warnings.filter((warning) => !warning.startsWith("A desktop notification"))]).toEqual([
      false,
      [expect.stringContaining("bank.invalid")],
    ]);
  });

  test("is asked about also where the grant does not name its site", async () => {
    await bridge.owner("sites", "confirm", "api.store.invalid");
    await bridge.pair(["--name", "narrow", "--site", "www.store.invalid"], { entry: "narrow" });
    const narrow = await bridge.connect("narrow");
    const page = `<button onclick="fetch('http://api.store.invalid/order', {method: 'POST'})">Buy</button>`;
    const buying = narrow.click((await narrow.go(site.page(page, "www.store.invalid"))).ref("Buy"));
    expect(await answer("deny")).toMatchObject({ site: "api.store.invalid", from: "www.store.invalid" });
    await buying;
    expect(site.hits("/order")).toEqual([]);
  });

  test("is not let out by a pause when the page tries again", async () => {
    const view = await running(
      `{ const pay = () => fetch("/retried", {method: "POST"}).catch(() => fetch("/again").then(pay)); pay() }`,
    );
    const clicking = agent.click(view.ref("Go"));
    await bridge.approval();
    await bridge.owner("pause");
    await clicking;
    const tried = site.hits("/again").length;
    await until(() => site.hits("/again").length > tried + 10);
    expect(site.hits("/retried")).toEqual([]);
    const tab = await tabOf(view);
    await chrome.send("Target.activateTarget", { targetId: tab });
    await until(async () => {
      await chrome.clickAtDesk(tab);
      return site.hits("/retried").length;
    });

    const helper = `http://127.0.0.1:${site.port}/helper`;
    const calling = chrome.evaluate(tab, `fetch("${helper}", {mode: "no-cors"}).then(() => "reached")`);
    expect(await answer("approve")).toMatchObject({ kind: "site", private: true });
    expect(await calling).toBe("reached");
    await bridge.owner("resume");
    await bridge.owner("sites", "forget", `127.0.0.1:${site.port}`);
  });
});

test("a body too large for the extension's connection is judged like any other", async () => {
  const upload = (host) =>
    `fetch("http://${host}/large", {method: "POST", mode: "no-cors", body: new Blob([new Uint8Array(16e6).fill(1)])})`;
  await agent.click(
    (await running(`${upload("denied.invalid")}.catch(() => ${upload("shop.invalid")})`, "shop.invalid")).ref("Go"),
  );
  await until(() => site.hits("/large").length, 80_000);
  expect(site.hits("/large").map(({ host, body }) => [host, body.length])).toEqual([["shop.invalid", 16e6]]);
  expect((await bridge.json("status")).paused).toBe(false);
});

describe("confirm asks about what matters", () => {
  const graphql = (query) => json("/graphql", { query });

  test("on a page with GraphQL reads, an autosave and analytics", async () => {
    site.route("/graphql", "{}");
    const view = await show(
      `<p id=out></p><button onclick="this.append('!')">Fold</button><button id=pay>Pay</button><script>
        Promise.all([${["{ me }", "query A { a }", "query B($x: ID) { b(x: $x) }"].map(graphql)}]).then(() => out.append("Loaded"));
        setInterval(() => ${graphql("mutation Save { save }")}.catch(() => fetch("/tick")), 250);
        setInterval(() => fetch("http://stats.invalid/collect", {method: "POST", mode: "no-cors", body: "e"}), 150);
        pay.onclick = () => ${graphql("mutation Pay { pay }")}.then(() => out.append("Paid"))</script>`,
      "bank.invalid",
    );
    await agent.ok("browser_wait_for", { text: "Loaded" });
    await until(() => site.hits("/tick").length > 2);
    const folded = await agent.click(view.ref("Fold"));
    expect(folded.page).toContain("Fold!");
    expect(folded.text).not.toMatch(/waiting for the owner|Still loading/);
    const paying = agent.click(view.ref("Pay"));
    await until(async () => (await questions()).length > 1);
    expect((await questions()).map(({ action, like }) => [action, like.operation])).toEqual([
      ["Click · Pay", "Pay {pay}"],
      [undefined, "Save {save}"],
    ]);
    await answer("approve");
    expect((await paying).page).toContain("Paid");
    const sent = (word) => site.hits("/graphql").filter(({ body }) => body.includes(word)).length;
    expect([sent("Pay"), sent("Save"), site.hitsOn("stats.invalid").length]).toEqual([1, 0, 0]);
    expect(await refusals("/collect")).toHaveLength(1);

    await answer("approve", "--always");
    await until(() => sent("Save") > 2);
    const [remembered] = (await bridge.json("sites", "list")).answers;
    await bridge.owner("approvals", "forget", remembered.id);
    await answer("deny", "--always");
    const ticks = site.hits("/tick").length;
    await until(() => site.hits("/tick").length > ticks + 2);
    expect(await questions()).toEqual([]);
  });

  test("an autosave after typing is one question, which holds up no call and ends with its page", async () => {
    const view = await show(
      `<input aria-label=Draft oninput="setTimeout(() => fetch('/draft/' + Date.now(), {method: 'PUT'}), 20)">`,
      "bank.invalid",
    );
    for (const text of ["one", "two", "three"]) await agent.ok("browser_type", { target: view.ref("Draft"), text });
    expect(await questions()).toMatchObject([{ action: "Type · Draft", like: { path: "/draft/*" } }]);
    await show("Elsewhere");
    expect(await questions()).toEqual([]);
  });

  test("a question shows exactly what is sent, with what the agent typed first", async () => {
    const hidden = Object.fromEntries(Array.from({ length: 70 }, (_, at) => [`h${at}`, "x"]));
    const body = JSON.stringify({
      ...hidden,
      id: 0,
      tags: [],
      state: "closed",
      key: "PROJ-142",
      token: "s3cr3t",
      iban: "DE89370400440532013000",
    });
    const view = await running(
      json("/exact", body.replace('"id":0', '"id":12345678901234567891')),
      "bank.invalid",
      "<input aria-label=IBAN>",
    );
    await agent.ok("browser_type", { target: view.ref("IBAN"), text: "DE89 3704 0044 0532 0130 00" });
    const clicking = agent.click(view.ref("Go"));
    const { fields, moreFields } = await answer("deny");
    await clicking;
    expect(fields[0]).toEqual(["iban", "DE89370400440532013000"]);
    expect(Object.fromEntries([...fields, ...moreFields])).toEqual({
      ...JSON.parse(body),
      id: "12345678901234567891",
      tags: "[]",
      token: "•••",
    });
  });
});

describe("every held write has a true story", () => {
  const posting = (url, body = "") => `fetch("${url}", {method: "POST", body: new URLSearchParams("${body}")})`;
  const buttons = (actions, script = "", host = "bank.invalid") =>
    show(
      `${Object.keys(actions)
        .map((name) => `<button id=${name}>${name}</button>`)
        .join("")}<script>${script};
      ${Object.entries(actions)
        .map(([name, code]) => `${name}.onclick = () => { ${code} }`)
        .join(";")}</script>`,
      host,
    );

  test("always on a poll covers that poll, and no action", async () => {
    const refresh = posting("/one?_action=refresh");
    const view = await buttons(
      { Refresh: refresh, Delete: posting("/one?_action=delete") },
      `setInterval(() => ${refresh}, 300)`,
    );
    const { id } = await bridge.approval();
    expect((await bridge.owner("approvals", "show", id)).stdout).toContain(
      "?_action=refresh, when the page sends it by itself",
    );
    await answer("approve", "--always");
    await until(() => site.hits("/one").length > 2);
    for (const name of ["Delete", "Refresh"]) {
      const clicking = agent.click(view.ref(name));
      expect((await answer("deny")).action).toBe(`Click · ${name}`);
      await clicking;
    }
    expect(site.hits("/one").filter(({ query }) => query.get("_action") === "delete")).toEqual([]);
  });

  test("a persisted query can be marked as a read under read-only, and no other is", async () => {
    const query = (id) => `return !${posting("/stored", `doc_id=${id}&variables={}`)}`;
    const view = await show(
      `<a href=/x id=a>List</a> <a href=/x id=b>Wipe</a><script>a.onclick = () => { ${query(1)} }; b.onclick = () => { ${query(2)} }</script>`,
      "mail.invalid",
    );
    for (const [name, ...reply] of [
      ["List", "approve", "--read"],
      ["Wipe", "deny"],
    ]) {
      const clicking = agent.click(view.ref(name));
      await answer(...reply);
      await clicking;
    }
    await agent.click(view.ref("List"));
    expect(site.hits("/stored").map(({ body }) => String(body).slice(0, 8))).toEqual(["doc_id=1", "doc_id=1"]);
  });

  test("two like writes are two questions and are told as two, however late they come", async () => {
    const view = await buttons({ Pay: `setTimeout(() => { ${posting("/twice")}; ${posting("/twice")} }, 5500)` });
    await agent.click(view.ref("Pay"));
    await until(async () => (await questions()).length === 2);
    for (const { id } of await questions()) await bridge.owner("approvals", "approve", id);
    await until(() => site.hits("/twice").length === 2);
    expect((await agent.see()).text).toContain("that an earlier call set off, and it was sent. That happened 2 times.");
  });

  test("an autosave that is dropped behind one like it is told and recorded", async () => {
    const view = await show(
      `<input aria-label=Draft oninput="setTimeout(() => fetch('/behind', {method: 'PUT'}), 20)">`,
      "bank.invalid",
    );
    await agent.ok("browser_type", { target: view.ref("Draft"), text: "one" });
    await bridge.approval();
    const { text } = await agent.ok("browser_type", { target: view.ref("Draft"), text: "two" });
    await until(async () => (await refusals("/behind")).length);
    expect(text + (await agent.see()).text).toMatch(/one like it already, so a PUT request .* was not sent/);
  });

  test("the page's own request is told as its own, while it is held and once it is sent", async () => {
    site.route("/poll", () => new Promise(() => {}));
    const view = await buttons({ Move: "" }, posting("/poll"));
    await bridge.approval();
    expect((await agent.click(view.ref("Move"))).text).toContain("made by itself is held until the owner answers");
    await answer("approve");
    await until(() => site.hits("/poll").length);
    expect((await agent.click(view.ref("Move"))).text).toMatch(
      /made by itself, and it was sent.*This call itself sent no write/s,
    );
  });

  test("a pause that drops a write is an error of the click", async () => {
    const clicking = agent.click((await buttons({ Pay: posting("/dropped") })).ref("Pay"));
    await bridge.approval();
    await bridge.owner("pause");
    const result = await clicking;
    await bridge.owner("resume");
    expect(result).toMatchObject({
      code: "approval-needed",
      outcome: "done",
      text: expect.stringMatching(/paused.*not sent/),
    });
    expect(site.hits("/dropped")).toEqual([]);
  });

  test("a card masks a password by its field, and shows typed text in the form's charset", async () => {
    const form = `<form method=post action=/card accept-charset=windows-1252><input type=password name=pw value=hunter22>
      <input name=ort aria-label=Ort><input name=code aria-label=Gutschein><button>Pay</button></form>`;
    const view = await show(form, "bank.invalid");
    await agent.ok("browser_fill_form", {
      fields: [
        { target: "Ort", value: "Köln" },
        { target: "Gutschein", value: "X7Q2P9" },
      ],
    });
    const clicking = agent.click(view.ref("Pay"));
    const question = await answer("deny");
    await clicking;
    expect(question.fields).toEqual([
      ["ort", "Köln"],
      ["code", "X7Q2P9"],
      ["pw", "•••"],
    ]);
    expect(JSON.stringify(question)).not.toContain("hunter22");
  });
});

describe("sockets", () => {
  const socket = (path, host = "location.host") =>
    `new Promise((done, fail) => { const s = window.s = new (class extends WebSocket {})("ws://" + ${host} + "${path}"); s.binaryType = "arraybuffer"; s.onopen = () => s.send(new Uint8Array(3)); s.onerror = fail; s.addEventListener("message", ({data, target}) => done([data.byteLength, target === s, s instanceof WebSocket, s.readyState])) })`;
  const ECHOED = "ok 3,true,true,1.";

  test("one works under allow, and passes no more messages once its site is denied", async () => {
    const view = await running(socket("/open", `"chat.invalid"`), "shop.invalid");
    await agent.click(view.ref("Go"));
    await agent.ok("browser_wait_for", { text: ECHOED });
    await bridge.owner("sites", "deny", "chat.invalid");
    await agent.see();
    await chrome.evaluate(await tabOf(view), `s.send("late"); fetch("/later").then(() => {})`);
    expect(site.hits("/open").map(({ method }) => method)).toEqual(["UPGRADE", "MESSAGE"]);
  });

  test.each(["bank.invalid", "mail.invalid"])("on %s one opens only when the owner says so", async (host) => {
    const path = `/socket-${host}`;
    for (const [verb, outcome, hits] of [
      ["deny", "failed.", 0],
      ["approve", ECHOED, 2],
    ]) {
      await agent.click((await running(socket(path), host)).ref("Go"));
      expect(await bridge.approval()).toMatchObject({ kind: "socket", site: host });
      expect(site.hits(path)).toEqual([]);
      await answer(verb);
      await agent.ok("browser_wait_for", { text: outcome });
      expect(site.hits(path)).toHaveLength(hits);
    }
  });

  test("a page that goes round our script gets no socket, and learns no rule", async () => {
    const spying = `<script>
      window.seen = new Set();
      const { apply, construct } = Reflect, stringify = JSON.stringify, add = seen.add.bind(seen);
      const note = (value) => { try { add(stringify(value)) } catch {} };
      for (const [owner, name] of [[Object, "assign"], [RegExp.prototype, "exec"], [String.prototype, "endsWith"], [Array.prototype, Symbol.iterator], [URL, "parse"]])
        owner[name] = new Proxy(owner[name], { apply: (native, self, args) => (note(self), note(args), apply(native, self, args)) });
      Reflect.construct = (native) => (window.Native = native, {});
      new WebSocket("no:address");
      Reflect.construct = construct</script>`;
    const view = await running(
      `new Promise((done, fail) => { new WebSocket("ws://shop.invalid/spied"); Object.assign(new Native("ws://denied.invalid/round"), {onopen: done, onerror: fail}) })`,
      "shop.invalid",
      spying,
    );
    await bridge.owner("sites", "deny", "intranet.invalid");
    await agent.click(view.ref("Go"));
    await agent.ok("browser_wait_for", { text: "failed." });
    await until(async () => site.hits("/spied").length && (await refusals("/round")).length);
    const seen = await chrome.evaluate(await tabOf(view), "[...seen].join()");
    expect(seen).toContain("/spied");
    expect(seen).not.toMatch(/bank|mail|intranet/);
    expect(site.hits("/round")).toEqual([]);
  });
});

describe("read-only", () => {
  test("lets the agent use what only reveals or fetches, and stops every write", async () => {
    site.route("/letter", attachment("x"));
    const marked = `onclick="this.append('!')"`;
    const view = await show(
      `<details><summary>Terms</summary>Small print</details><button role=tab ${marked}>Sent</button><button aria-expanded=false ${marked}>Read more</button><div role=link tabindex=0 ${marked}>Row</div>
       <form action=/letter><button>Export</button></form><a href=/read onclick="fetch('/write', {method: 'POST'}); return false">Sneaky</a><form><input name=q aria-label=Search></form>`,
      "mail.invalid",
    );
    expect((await agent.click(view.ref("Terms"))).page).toContain("Small print");
    for (const name of ["Sent", "Read more", "Row"])
      expect((await agent.click(view.ref(name))).page).toContain(`${name}!`);
    expect((await agent.click(view.ref("Export"))).files).toHaveLength(1);
    expect((await agent.click(view.ref("Sneaky"))).text).toMatch(/was stopped. read-only/);
    expect([site.hits("/write"), await questions()]).toEqual([[], []]);
    expect((await agent.call("browser_mouse_click_xy", { x: 9, y: 9 })).code).toBe("read-only");
    expect((await agent.ok("browser_type", { target: view.ref("Search"), text: "tea", submit: true })).page).toContain(
      "?q=tea",
    );
    expect((await agent.call("browser_press_key", { key: "e" })).code).toBe("read-only");
  });

  test("asks about any other control, which the owner can allow once or for good", async () => {
    const view = await show(
      `<form onsubmit="return false"><input name=reply aria-label=Reply><button onclick="this.append('!'); fetch('/write', {method: 'POST'})">Reject all</button></form>`,
      "mail.invalid",
    );
    const typing = agent.call("browser_type", { target: view.ref("Reply"), text: "x" });
    expect(await answer("deny")).toMatchObject({ kind: "control", control: 'textbox "Reply"' });
    expect(await typing).toMatchObject({ code: "read-only", outcome: "not-sent" });

    const other = await show(
      `<button onclick="out.append('!'); fetch('/write', {method: 'POST'})">Reject all</button><p id=out>Done`,
      "mail.invalid",
    );
    for (const flags of [[], ["--always"]]) {
      const clicking = agent.click(other.ref("Reject all"));
      await answer("approve", ...flags);
      expect((await clicking).outcome).toBe("done");
    }
    expect((await agent.click(other.ref("Reject all"))).page).toContain("Done!!!");
    expect(site.hits("/write")).toEqual([]);
  });
});
