import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { sleep, temporary, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ tools: "upload" }));
  site.route("/late", async (response, { query }) => {
    await sleep(Number(query.get("ms") ?? 2000));
    response.writeHead(Number(query.get("status") ?? 200), { "access-control-allow-origin": "*" }).end("ok");
  });
  site.route("/never", () => {});
});

const step = (name, input) => ({ name, input });
const click = (target) => step("click", { target });
const batch = (...actions) => agent.call("browser_batch", { actions });
const say = (words) => `out.textContent = ${words}`;
const out = "<p id=out></p>";

describe("a step is over when what it set off is over", () => {
  const inbox = (
    search,
  ) => `<input aria-label=Recherche id=q><button id=drop>Tout supprimer</button><ul id=list></ul>${out}
    <script>const all = ["Facture", "Pub", "Contrat"]; const draw = (rows) => list.innerHTML = rows.map((row) => "<li>" + row).join("");
    draw(all); const filter = () => draw(all.filter((row) => row.includes(q.value))); let timer;
    drop.onclick = () => ${say(`"Supprimé : " + [...list.children].map((row) => row.textContent)`)}; q.oninput = () => { ${search} }</script>`;

  test.each([
    ["a request", `fetch("/late").then(filter)`],
    ["an XMLHttpRequest", `const x = new XMLHttpRequest(); x.open("GET", "/late"); x.onload = filter; x.send()`],
    [
      "a debounce of a second",
      `clearTimeout(timer); timer = setTimeout(() => fetch("/late?ms=800").then(filter), 1000)`,
    ],
    [
      "an interval that the input starts",
      `timer = setInterval(() => { clearInterval(timer); fetch("/late").then(filter) }, 300)`,
    ],
    [
      "a chain with a pause in it",
      `fetch("/late?ms=900").then((r) => r.text()).then(() => setTimeout(() => fetch("/late?ms=900&b").then(filter), 300))`,
    ],
    ["a frame", `requestAnimationFrame(() => fetch("/late?ms=300").then(filter))`],
    ["an observer", `new ResizeObserver(() => fetch("/late?ms=300").then(filter)).observe(list)`],
    [
      "a scroll",
      `list.style.cssText = "height: 1em; overflow: auto"; list.onscroll = () => fetch("/late?ms=300").then(filter); list.scrollTop = 9`,
    ],
    ["another site's API", `fetch("http://api.elsewhere.invalid/late").then(filter)`],
    [
      "a part that is marked as busy",
      `list.ariaBusy = true; new Worker(URL.createObjectURL(new Blob(["setTimeout(() => postMessage(0), 2000)"]))).onmessage = () => { filter(); list.ariaBusy = false }`,
    ],
  ])("such as %s", async (_, search) => {
    await show(inbox(search));
    const result = await batch(step("type", { target: "Recherche", text: "Pub" }), click("Tout supprimer"));
    expect([result.code, /Supprimé : (.*)/.exec(result.page)?.[1]]).toEqual([undefined, "Pub"]);
  });

  test("such as the answer to a message on a socket, which may come in parts", async () => {
    await show(`${inbox(`socket.send("wait 900"); socket.send("wait 1200")`)}<script>
      const socket = new WebSocket("/socket"); socket.onopen = () => socket.send("hello");
      socket.onmessage = ({ data }) => data === "hello" ? document.body.append("Connecté") : data === "wait 1200" && filter()</script>`);
    await agent.ok("browser_wait_for", { text: "Connecté" });
    const result = await batch(step("type", { target: "Recherche", text: "Pub" }), click("Tout supprimer"));
    expect([result.code, /Supprimé : (.*)/.exec(result.page)?.[1]]).toEqual([undefined, "Pub"]);
  });

  test("such as a change of route", async () => {
    await show(`<a href=?2 onclick="history.pushState(0, '', href); this.className = 'on'; setTimeout(() => who.textContent = 'Ida', 2000); return false">Next client</a>
      <h1 id=who>Eva</h1><button onclick="${say("'Stored for ' + who.textContent")}">Store</button>${out}`);
    expect((await batch(click("Next client"), click("Store"))).page).toContain("Stored for Ida");
  });

  test("such as a step back through the history", async () => {
    const store = (where) => `<button onclick="${say(`'Stored in ${where}'`)}">Store</button>${out}`;
    await show(store("the list"));
    await show(`<button onclick="this.append('!'); history.back()">Zurück</button>${store("the form")}`);
    expect((await batch(click("Zurück"), click("Store"))).page).toContain("Stored in the list");
  });

  test("such as a page's script that is later than a read may be", async () => {
    site.route("/app.js", (response) => sleep(11_000).then(() => void response.end(say('"Bereit"'))));
    const { code, page } = await batch(step("navigate", { url: site.page(`${out}<script src=/app.js></script>`) }));
    expect([code, page.includes("Bereit")]).toEqual([undefined, true]);
  });

  test("such as a read that the page has made before a slow write, but not reads without end", async () => {
    const read = `await fetch("/late?ms=300&at=" + Date.now())`;
    await show(`<button id=start>Start</button><button id=spin>Spin</button>${out}<script>
      start.onclick = async () => { ${read}; ${read}; await fetch("/late?ms=10000", {method: "POST"}); ${read}; ${say('"Ready"')} };
      spin.onclick = async () => { for (let n = 0; ; n++) await fetch("/late?ms=300&page=" + n) }</script>`);
    const started = await agent.click('"Start"');
    expect([started.page.includes("Ready"), started.text.includes("Still loading")]).toEqual([true, false]);
    expect(await batch(click('"Spin"'), click('"Start"'))).toMatchObject({ code: "timeout" });
  });

  test("such as an upload", async () => {
    const folder = temporary();
    fs.writeFileSync(path.join(folder, "a.txt"), "a");
    await bridge.server(["upload-folders", "add", folder]);
    await show(`<input type=file aria-label=Pièce onchange="fetch('/late', {method: 'POST', body: files[0]}).then(() => window.sent = 1)">
      <button onclick="${say("(window.sent ?? 0) + ' attached'")}">Envoyer</button>${out}`);
    const upload = step("file_upload", { target: "Pièce", files: [path.join(folder, "a.txt")] });
    expect((await batch(upload, click("Envoyer"))).text).toContain("1 attached");
  });

  test("such as a file that a new tab's frame fetches", async () => {
    site.route("/invoice", (response) => sleep(2000).then(() => attachment("1,2", "invoice.csv")(response)));
    const viewer = site.page(`Loading<iframe id=f></iframe><script>onload = () => f.src = "/invoice"</script>`);
    await show(`<a href=${viewer} target=_blank>Invoice</a>`);
    const { files, code } = await batch(click("Invoice"), step("tabs", { action: "close" }));
    expect([code, files.map(({ name }) => name)]).toEqual([undefined, ["invoice.csv"]]);
  });

  test.each([
    ["select_option", { target: "都市", values: ["京都"] }],
    ["fill_form", { fields: [{ target: "都市", value: "京都" }] }],
  ])("such as the suggestions for %s", async (tool, input) => {
    await show(`<input id=city role=combobox aria-label=都市 aria-autocomplete=list aria-controls=list aria-expanded=false><ul id=list role=listbox></ul>${out}<script>let timer;
      city.oninput = () => { city.ariaExpanded = true; list.textContent = "なし"; clearTimeout(timer); timer = setTimeout(() => fetch("/late?ms=2800").then(() => list.innerHTML = "<li role=option>京都"), 300) };
      list.onclick = ({target}) => { ${say('"Chosen " + target.textContent')}; city.value = target.textContent; list.textContent = ""; city.ariaExpanded = false }</script>`);
    expect((await agent.ok(`browser_${tool}`, input)).page).toContain("Chosen 京都");
  });

  test("and a batch stops where the page does not answer, but a long poll costs only that one wait", async () => {
    await show(
      `<button onclick="fetch('/never?poll'); out.append('x')">Watch</button><button onclick="fetch('/acted')">Act</button>${out}`,
    );
    const stopped = await batch(click("Watch"), click("Act"));
    expect([stopped.code, stopped.steps, site.hits("/acted")]).toEqual([
      "timeout",
      [{ outcome: "done", code: "timeout" }, { outcome: "not-sent" }],
      [],
    ]);
    expect(stopped.text).toContain("Still loading: 1 request(s), such as a GET request to shop.invalid");
    expect((await batch(click("Watch"), click("Watch"), click("Act"))).code).toBeUndefined();
    expect(site.hits("/acted")).toHaveLength(1);
  });

  test("and so does one that every page of a site starts, but not a page's own slow content", async () => {
    const open = (path) => {
      const url = site.page(`<button>Act</button><script>fetch("${path}&at=" + Date.now())</script>`, "news.invalid");
      return batch(step("navigate", { url }), click("Act")).then(({ code }) => code);
    };
    const codes = [await open("/never?id=1"), await open("/never?id=2"), await open("/never?id=2")];
    expect(codes).toEqual(["timeout", "timeout", undefined]);
  });
});

// Each of these would stop the batch if it were waited for, since none is ever answered.
test.each([
  ["an event stream", "", `new EventSource("/never")`],
  ["a body that is read as it comes", "", `fetch("/trickle").then((r) => r.body.getReader().read())`],
  ["a beacon", "", `navigator.sendBeacon("/never", "e")`],
  ["analytics whose answer nobody reads", "", `fetch("http://stats.invalid/never", {method: "POST"}).catch(() => {})`],
  [
    "polling by an interval",
    `setInterval(() => out.textContent && !window.once && (window.once = fetch("/never?i")), 60)`,
    `setTimeout(() => {}, 300)`,
  ],
  [
    "polling by timeouts",
    `(function poll() { setTimeout(() => fetch(out.textContent ? "/never?t" : "/late?ms=0").then(poll), 150) })()`,
    `setTimeout(() => {}, 400)`,
  ],
  [
    "a form that the page keeps from leaving",
    `navigation.onnavigate = (event) => event.preventDefault()`,
    `document.body.appendChild(document.createElement("form")).submit()`,
  ],
  ["polling that the click starts", "", `(function poll() { fetch("/twice").then(poll) })()`],
])("%s holds nothing up", async (_, atLoad, onClick) => {
  site.route(
    "/trickle",
    (response) => void response.writeHead(200, { "content-type": "text/plain" }).write("x".repeat(2000)),
  );
  site.route("/twice", () => (site.hits("/twice").length < 2 ? "news" : undefined));
  await show(
    `<button id=go>Go</button>${out}<script>${atLoad}; go.onclick = () => { ${say('"Went"')}; ${onClick} }</script>`,
    "polls.invalid",
  );
  const { code, text } = await batch(click("Go"), step("get_text", {}));
  expect([code, /Still loading/.test(text), /Went/.test(text)]).toEqual([undefined, false, true]);
});

test("a dialog is answered although its click has a request open", async () => {
  await show(`<button onclick="fetch('/late?ms=500'); ${say("confirm('Sure?')")}">Ask</button>${out}`);
  expect((await batch(click("Ask"), step("handle_dialog", { accept: true }))).page).toContain("true");
});

test("a name is waited for behind the last step's timer, and by a routine also on a page at rest", async () => {
  const add = `document.body.insertAdjacentHTML('beforeend', '<button>Later</button>')`;
  await show(`<button onclick="this.append('!'); setTimeout(() => ${add}, 2500)">Start</button>`);
  expect((await batch(click("Start"), click("Later"))).code).toBeUndefined();

  const url = site.page(`<p>Soon<script>let ticks = 0; setInterval(() => ++ticks === 4 && ${add}, 1000)</script>`);
  const actions = [step("navigate", { url }), click("Later")];
  expect((await batch(...actions)).code).toBe("not-found");
  expect((await bridge.server(["run", "browser-remote", "-"], { input: JSON.stringify({ actions }) })).code).toBe(0);
});

describe("what the site said", () => {
  const saving = (code) =>
    show(
      `<button onclick="this.append('!'); ${code}">Speichern</button><button onclick="fetch('/next')">Weiter</button>`,
    );

  test.each([
    [`fetch('/late?ms=1800&status=409', {method: 'POST'})`, "write-failed", "status 409"],
    [`fetch('/cut', {method: 'PUT'})`, "write-failed", "ERR_EMPTY_RESPONSE"],
    [`setTimeout(() => fetch('/late?ms=0&status=500', {method: 'POST'}), 800)`, "write-failed", "status 500"],
    [
      `document.body.appendChild(Object.assign(document.createElement('form'), {method: 'post', action: '/late?ms=0&status=422'})).submit()`,
      "write-failed",
      "status 422",
    ],
    [`fetch('/late?ms=0&status=503')`, "read-failed", "status 503"],
  ])("to %s stops a batch", async (script, code, words) => {
    site.route("/cut", (response) => void response.destroy());
    await saving(script);
    const result = await batch(click("Speichern"), click("Weiter"));
    expect([result.code, result.outcome, result.steps[0], site.hits("/next")]).toEqual([
      code,
      "done",
      { outcome: "done", code },
      [],
    ]);
    expect(result.text).toContain(words);
  });

  test("is no error where the page tries again and succeeds, or where it is another site's", async () => {
    site.route("/flaky", (response) => void response.writeHead(site.hits("/flaky").length > 1 ? 200 : 401).end());
    await saving(
      `fetch('http://other.invalid/late?ms=0&status=500', {method: 'POST'}).then(() => 0); const send = () => fetch('/flaky', {method: 'POST'}); send().then(send)`,
    );
    const { code, text } = await batch(click("Speichern"), click("Weiter"));
    expect([code, site.hits("/next").length, site.hits("/flaky").length]).toEqual([undefined, 1, 2]);
    expect(text).toContain("other.invalid with status 500");
  });

  test("an alert of a page that the agent has left is not put down to the next", async () => {
    const url = site.page("<p role=alert id=out></p>");
    await agent.go(url);
    const alert = `out.textContent = "Au revoir"; new Promise((resolve) => setTimeout(resolve, 1500))`;
    await chrome.evaluate(await chrome.tabAt(url), alert);
    expect((await show("Boîte de réception")).page).toContain("alert, shown on the page before: Au revoir");
  });

  test("a step that changed nothing says so", async () => {
    await show(`<button>Dead</button><button onclick="out.append('!')">Live</button>${out}`);
    const { text } = await batch(click("Live"), click("Dead"), click("Live"));
    expect(text.match(/^.*Nothing changed.*$/gm)).toEqual([expect.stringMatching(/^2 /)]);
  });

  test("a step whose script only ticks boxes or fills a field is not said to have changed nothing", async () => {
    await show(
      `<input type=checkbox id=box aria-label=Box><input id=note aria-label=Note><button onclick="box.checked = true">All</button><button onclick="note.value = 'x'">Fill</button>`,
    );
    const code = `for (const name of ["All", "Fill", "All"]) await click(name); return 1`;
    expect((await agent.ok("browser_run", { code })).text.match(/^.*nothing changed.*$/gm)).toEqual([
      "Step 3: nothing changed.",
    ]);
  });

  test("an extraction that meets a sign-in says that its file lacks rows", async () => {
    const form = site.page(
      `<form><input aria-label=Nom><input type=password aria-label="Mot de passe"><button>Sign in</button></form>`,
    );
    await show(
      `<table><tr><th>No<th>Article<tr><td>1<td>Thé<tr><td>2<td>Sel<tr><td>3<td>Riz</table><a href=${form}>Suivant</a>`,
    );
    const { code, text, files } = await batch(step("extract", { next: "Suivant" }));
    expect([code, files.length]).toEqual(["login-needed", 1]);
    expect(text).toContain("the file lacks rows");
  });

  test("a click whose tab closes before its write is answered is uncertain", async () => {
    const popup = site.page(`<button onclick="fetch('/never?w', {method: 'POST'}); window.close()">Confirm</button>`);
    await show(`<button onclick="window.open('${popup}')">Open</button>`);
    await agent.click("Open");
    expect(await agent.click("Confirm")).toMatchObject({ code: "uncertain", outcome: "uncertain" });
  });

  test("a question and the audit name the click that set a late write off", async () => {
    await bridge.owner("sites", "confirm", "bank.invalid");
    await show(
      `<button onclick="this.append('!'); setTimeout(() => fetch('/paid', {method: 'POST'}), 2500)">Pay</button><button onclick="this.append('!')">Fold</button>`,
      "bank.invalid",
    );
    const { sourceId } = await agent.click("Pay");
    await agent.click("Fold");
    const { id, action } = await bridge.approval();
    await bridge.owner("approvals", "approve", id);
    await until(() => site.hits("/paid").length);
    const line = (await bridge.json("audit")).find(({ event, url }) => event === "write" && url.endsWith("/paid"));
    expect([action, line.sourceId]).toEqual(["Click · Pay", sourceId]);
  });
});

describe("a tab for each subagent", () => {
  const form = (name) =>
    site.page(
      `<input aria-label=Nom id=n value="${name}"><button onclick="${say("'Stored ' + n.value")}">Enregistrer</button>${out}`,
    );
  const open = (url) => agent.ok("browser_tabs", { action: "new", url });

  test("a call acts in the tab that it names, or in which its ref was seen", async () => {
    await agent.ok("browser_close");
    const [a, b] = [await open(form("")), await open(form("Alpha"))];
    expect(a.text).toContain(`pass tab: "${a.tab}"`);
    const typed = await agent.ok("browser_type", { tab: a.tab, target: "Nom", text: "Beta" });
    expect([typed.tab, typed.text.includes(`tab ${a.tab}`)]).toEqual([a.tab, true]);
    expect(await agent.click("Enregistrer")).toMatchObject({
      tab: b.tab,
      page: expect.stringContaining("Stored Alpha"),
    });
    expect(await agent.click(a.ref("Enregistrer"))).toMatchObject({
      tab: a.tab,
      page: expect.stringContaining("Stored Beta"),
    });
    expect((await agent.call("browser_click", { tab: b.tab, target: a.ref("Enregistrer") })).code).toBe("stale-ref");
    await agent.ok("browser_close", { tab: a.tab });
    expect(await agent.call("browser_click", { tab: a.tab, target: "Enregistrer" })).toMatchObject({
      code: "tab-gone",
      outcome: "not-sent",
    });
    expect((await agent.see()).tab).toBe(b.tab);
  });

  test("calls in different tabs run side by side, and each keeps its own files and its place", async () => {
    let release;
    site.route("/gate", () => new Promise((resolve) => (release = resolve)));
    site.route("/mine", attachment("a", "mine.csv"));
    const { tab } = await show(
      `<a href=/mine>File</a><button onclick="fetch('/gate').then(() => out.append('Opened'))">Knock</button>${out}`,
    );
    const first = batch(click("File"), click("Knock"), step("get_text", {}));
    await until(() => release);
    const second = await batch(step("tabs", { action: "new", url: form("Zed") }), click("Enregistrer"));
    expect([second.page.includes("Stored Zed"), second.files]).toEqual([true, []]);
    const queued = agent.ok("browser_get_text", { tab });
    release("ok");
    expect(await first).toMatchObject({ tab, page: expect.stringContaining("Opened"), files: [{ name: "mine.csv" }] });
    expect((await queued).page).toContain("Opened");
    expect((await agent.see()).tab).toBe(second.tab);
  });

  test("mcp run works in a tab of its own, and failed runs leave one tab between them", async () => {
    await agent.ok("browser_close");
    await bridge.server(["call", "browser-remote", "browser_navigate", JSON.stringify({ url: form("Kept") })]);
    const run = (last) =>
      bridge.server(["run", "browser-remote", "-"], {
        input: JSON.stringify({ actions: [step("navigate", { url: form("Run") }), last] }),
      });
    const tabs = async () => (await agent.ok("browser_tabs", { action: "list" })).page.split("\n").length;
    expect([(await run(click("Enregistrer"))).code, await tabs()]).toEqual([0, 1]);
    for (const _ of [1, 2]) expect([(await run(click("e99999"))).code, await tabs()]).toEqual([1, 2]);
    expect((await bridge.server(["call", "browser-remote", "browser_snapshot"])).stdout).toContain("Kept");
  });
});

test("the bridge goes on answering when Chrome is killed while a click waits", async () => {
  await show(`<button onclick="fetch('/never?killed')">Wait</button>`);
  let result;
  agent.click("Wait").then((answer) => (result = answer));
  await until(() => site.hits("/never").some(({ query }) => query.has("killed")));
  chrome.process.child.kill("SIGKILL");
  // A bridge that spun would answer this only after the call's 42 s, and so not at all.
  await until(() => result, 20_000);
  await bridge.owner("pause");
  expect([result.outcome, (await bridge.json("status")).paused]).toEqual(["uncertain", true]);
});
