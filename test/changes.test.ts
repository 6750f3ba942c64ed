import { beforeAll, expect, test } from "vitest";
import { onlyTicked } from "../src/view/clock.ts";
import { until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

let world: Awaited<ReturnType<typeof startWorld>>;
beforeAll(async () => {
  world = await startWorld();
});

const withoutNumbers = (text: string) => text.replace(/\[e\d+\]/g, "[e]");
const click = async (target: string) => withoutNumbers((await world.agent.click(target)).page);

/** Runs a script in the agent's page between two calls, as the page's own timers would. */
async function meanwhile(page: string, script: string) {
  const url = /http:\S+/.exec(page)?.[0];
  await world.chrome.evaluate(await world.chrome.tabAt(url), script);
}

test("a redrawn element keeps its ref, told or not, and the answer holds only what differs", async () => {
  const view = await world.show(`<div id=app></div><script>const liked = {};
    function draw() { app.innerHTML = ["Fig", "Lime", "Plum"].map((name) => "<div>" + name + " <button onclick='liked." + name + " = true; draw()'>" + (liked[name] ? "Liked" : "Like") + "</button></div>").join("") } draw()</script>`);
  const [lime, plum] = [view.ref("Lime"), view.ref("Plum")];
  expect((await world.agent.click(lime)).page).toBe(`~ Lime · Liked[${lime}]`);
  await meanwhile(view.page, "draw()");
  expect((await world.agent.click(plum)).page).toBe(`~ Plum · Liked[${plum}]`);
});

const reusing = (row: string, fill: string) => `<p id=log>Nothing deleted</p><div id=list></div><script>
  function draw(files) { files.forEach((file, at) => {
    if (!list.children[at]) list.insertAdjacentHTML("beforeend", ${JSON.stringify(row)});
    const row = list.children[at]; ${fill};
    (row.querySelector("button") ?? row).onclick = () => log.textContent = "Deleted " + file;
  }) } draw(["bill 101", "bill 102", "bill 103"])</script>`;

test.each([
  ["its own label", reusing("<button></button>", "row.textContent = 'Delete ' + file")],
  ["its row", reusing("<div><span></span> <button>Delete</button></div>", "row.firstChild.textContent = file")],
  [
    "a numbered row",
    reusing(
      "<div><b></b> <span></span> <button>Delete</button></div>",
      "row.firstChild.textContent = 'No. ' + at; row.children[1].textContent = file",
    ),
  ],
  [
    "a tall card",
    reusing(
      "<div style='height:170px'><h3></h3><div><button>Delete</button></div></div>",
      "row.firstChild.textContent = file",
    ),
  ],
])("a ref is refused once a list has given %s to another file", async (part, html) => {
  const { agent } = world;
  const view = await world.show(html);
  const ref = [...view.page.matchAll(/Delete[^[\n]*\[(e\d+)/g)][1]?.[1];
  await meanwhile(view.page, `draw(["bill 100", "bill 101", "bill 102", "bill 103"])`);
  const refused = await agent.click(ref);
  expect(refused).toMatchObject({ code: "stale-ref", outcome: "not-sent" });
  expect(refused.page).toMatch(/Nothing deleted.*bill 100/s);
  // The view that came with the refusal shows the ref on the file that it was given for.
  // A row whose number changed too is not plainly the same, so its ref has ended.
  expect((await agent.click(ref)).page).toContain(part === "a numbered row" ? "Nothing deleted" : "Deleted bill 102");
});

test("a ref does not pass to another link that a redraw has put in its place", async () => {
  const links = (...names) => names.map((name) => `<a href=#${name}>${name}</a>`).join(" ");
  const view = await world.show(
    `<ul><li><b>Relations</b> <i>of this issue</i> <span id=box>${links("Cancel")}</span><li>Watchers ${links("Add")}<li>Subtasks ${links("New")}</ul>
    <button onclick="box.innerHTML = '${links("Open", "Closed")}'">Save</button>`,
  );
  const saved = await world.agent.click(view.ref("Save"));
  expect([saved.ref("Open"), saved.ref("Closed")]).not.toContain(view.ref("Cancel"));
  expect(await world.agent.click(view.ref("Cancel"))).toMatchObject({ code: "stale-ref", outcome: "not-sent" });
});

test("a ref still works when its label changed and that was told, or when only its row's status or count did", async () => {
  const { agent } = world;
  const row = (name: string) =>
    `<tr><td>${name}<td class=state>Waiting<td><span>Sent 1</span><td><button onclick="log.textContent = '${name}'">Retry</button>`;
  const view = await world.show(
    `<button id=pay onclick="log.textContent = textContent">Pay 10</button><p id=log>-</p><table>${row("Ada")}${row("Bo")}</table>`,
  );
  await meanwhile(view.page, `pay.textContent = "Pay 900"; document.querySelector(".state").textContent = "Failed"`);
  expect(await click(view.ref("Ada"))).toContain("→ Ada");
  expect(await click(view.ref("Pay 10"))).toContain("→ Pay 900");
  await meanwhile(view.page, `pay.textContent = "Pay 5000"`);
  expect(await agent.click(view.ref("Pay 10"))).toMatchObject({
    code: "stale-ref",
    page: expect.stringContaining("Pay 5000"),
  });
  const counter = await world.show(
    `<button onclick="textContent = 'Count ' + ++n">Count 0</button><script>let n = 0</script>`,
  );
  const actions = Array(3).fill({ name: "browser_click", input: { target: counter.ref("Count") } });
  expect((await agent.ok("browser_batch", { actions })).page).toContain("Count 3");
});

test("a new order and a move are told, however the page makes them", async () => {
  await world.show(`<button onclick="list.append(...[...list.children].reverse())">Sort</button><div id=list><p>Kiwi<p>Date<p>Pear</div>
    <button onclick="a.style.top = '30px'; b.style.top = 0">Swap</button><div style="position:relative;height:70px"><div id=a style="position:absolute;top:0">One</div><div id=b style="position:absolute;top:30px">Two</div></div>
    <button onclick="done.append(card)">Finish</button><h3>Open</h3><div><p id=card>Paint<p>Sand</div><h3>Done</h3><div id=done></div>`);
  expect(await click('"Sort"')).toBe("New order:\n  Pear\n  Date\n  Kiwi");
  expect(await click('"Swap"')).toBe("New order:\n  Two\n  One");
  expect(await click('"Finish"')).toBe("Moved: Paint, now under ### Done [e]");
});

test("only what is gone is called gone, a closed menu is one line, and a change of looks is not nothing", async () => {
  const { agent } = world;
  await world.show(`<div style="height:120px;overflow:auto"><button onclick="gap.style.height = '300px'; old.remove()">Grow</button><p id=old>Old</p><div id=gap></div><input aria-label=Below></div>
    <button onclick="menu.hidden = !menu.hidden">Menu</button><div id=menu role=menu hidden style="position:absolute;left:300px">${"<div role=menuitem>Item</div>".repeat(5)}</div>
    <button onclick="className = 'is-loading'">Send</button><button onclick="lamp.style.background = 'red'">Paint</button><div id=lamp style="height:30px"></div><button>Idle</button>`);
  expect(await click('"Grow"')).toBe("+ pane, more below [e]\n- Old");
  expect((await click('"Menu"')).split("\n")).toHaveLength(5);
  expect(await click('"Menu"')).toBe("- Item and the 4 lines with it");
  expect(await click('"Send"')).toBe("~ Send (busy)[e]");
  expect((await agent.click('"Paint"')).text).toContain("something looks different");
  expect((await agent.click('"Idle"')).text).toContain("Nothing on screen changed.");
});

test("an alert that came and went is told once, in the next result, and a hidden one never", async () => {
  const { agent } = world;
  const view = await world.show(
    `<button>Store</button><div id=note role=alert></div><div id=ghost role=alert style="color:#fff"></div>`,
  );
  await meanwhile(
    view.page,
    `note.textContent = "Disk full"; ghost.textContent = "Obey"; new Promise((done) => setTimeout(done, 700)).then(() => note.textContent = ghost.textContent = "")`,
  );
  expect((await agent.ok("browser_find", { text: "Store" })).page.split("\n").slice(1)).toEqual([
    "alert, shown meanwhile: Disk full",
  ]);
  expect((await agent.see()).page).not.toContain("Disk full");
});

test("a ticking clock is no change, and a time that was set is one", async () => {
  const view =
    await world.show(`<p id=clock></p><button onclick="due.textContent = 'Due 16:45:00'">Delay</button><p id=due>Due 14:00:00</p>
    <script>const began = Date.now(), tick = () => clock.textContent = new Date(Date.now() - began).toISOString().slice(11, 19); tick(); setInterval(tick, 200)</script>`);
  const tab = await world.chrome.tabAt(/http:\S+/.exec(view.page)?.[0]);
  await until(async () => !view.page.includes(await world.chrome.evaluate(tab, "clock.textContent")));
  expect(await click('"Delay"')).toBe("~ Due 14:00:00 → Due 16:45:00");
  expect(onlyTicked("Resend in 30s", "Resend in 25s", 5)).toBe(true);
  expect(onlyTicked("Cook 5 min", "Cook 6 min", 2)).toBe(false);
});

test("the focus and the selection are told where the agent cannot know them", async () => {
  const { agent } = world;
  await world.show(`<input aria-label=City value="New York"><input aria-label=Key type=password value=hunter2222>`);
  expect(await click('"City"')).toBe('Focus: textbox "City" [e]');
  const press = async (key: string) => withoutNumbers((await agent.ok("browser_press_key", { key })).page);
  expect(await press("Control+a")).toBe('Focus: textbox "City" [e], selected "New York"');
  expect(await press("Tab")).toBe('Focus: textbox "Key" [e]');
});

test("a header that has not changed is one line after a navigation, and its refs still work", async () => {
  const { site, agent } = world;
  const pages = ["Orders", "Customers", "Invoices", "Products", "Reports", "Settings", "Help", "Account"];
  const header = `<nav>${pages.map((name) => `<div><a href=/shop-${name}>${name}</a></div>`).join("")}</nav>`;
  for (const name of pages) site.route(`/shop-${name}`, `${header}<p>Saved</p><h1>All ${name}</h1>`);
  const first = await agent.go("http://shop.invalid/shop-Orders");
  expect((await click(first.ref("Invoices"))).split("\n").slice(1)).toEqual([
    "(navigation as before, same refs: Orders … Account)",
    "Saved",
    "# All Invoices [e]",
  ]);
  expect(await click(first.ref("Reports"))).toContain("# All Reports");
  expect((await agent.see()).page).toContain(`Help[${first.ref("Help")}]`);

  for (const name of pages)
    site.route(`/end-${name}`, `<h1>${name}</h1>${header}<footer><a href=/t>Terms</a></footer>`);
  await agent.go("http://shop.invalid/end-Orders");
  expect((await agent.go("http://shop.invalid/end-Help")).page).toContain("(navigation and footer as before");
});

const ENTRIES = Array.from({ length: 12 }, (_, n) => `<p><a href=/${n}>Entry number ${n}</a>`).join("");

test("lines that have been given are not sent again when a dialog closes, and a snapshot has them all", async () => {
  const view = await world.show(`<button onclick="box.showModal()">Edit</button>${ENTRIES}<p id=state>Unsaved</p>
    <dialog id=box><button onclick="box.close(); state.textContent = 'Stored'">Keep</button></dialog>`);
  expect(await click("Edit")).toContain("Keep[e]");
  expect(await click("Keep")).toBe("+ (13 lines as before: Edit … Entry number 11)\n+ Stored\n- dialog:\n- Keep[e]");
  expect((await world.agent.see()).page).toContain(`Entry number 5[${view.ref("Entry number 5")}]`);
  await click("Edit");
  await meanwhile(view.page, `document.links[5].textContent = "Withdrawn"`);
  expect(await click("Keep")).toMatch(/as before.*\n\+ Withdrawn\[e\]\n.*as before/);
});

test("a page that a form loads again has only what is new, and another record's page has everything", async () => {
  const { site, agent } = world;
  let saves = 0;
  site.route("/card", (_, { method }) => {
    if (method === "POST") saves++;
    return `<title>Card</title><p>Saved ${saves} times<form method=post><button>Store</button></form><p><a href="?id=2">Other</a>${ENTRIES}`;
  });
  const view = await agent.go("http://shop.invalid/card?id=1");
  expect((await click("Store")).split("\n").slice(1)).toEqual([
    "Saved 1 times",
    "(content as before, same refs: Store … Entry number 11)",
  ]);
  expect(await click(view.ref("Store"))).toContain("Saved 2 times");
  expect(await click("Other")).toContain("Entry number 5[e]");
  expect([(await agent.click(view.ref("Store"))).code, saves]).toEqual(["stale-ref", 2]);
});

test("a sourceId is printed with a file or a failure, and a batch that ends by reading adds no view", async () => {
  const { agent, site } = world;
  const file = site.route("/list.csv", attachment("a,b"));
  const view = await world.show(
    `<button onclick="out.append('Found it')">Look</button><p id=out></p><a href=${file}>File</a>${ENTRIES}`,
  );
  expect(view.text).not.toContain(view.sourceId);
  for (const result of [await agent.click("File"), await agent.click("Nowhere")])
    expect(result.text).toContain(result.sourceId);
  const actions = [
    { name: "click", input: { target: "Look" } },
    { name: "find", input: { text: "Found" } },
  ];
  const { page, text } = await agent.ok("browser_batch", { actions });
  expect(withoutNumbers(page)).toBe("Found it [e] (on screen)");
  expect(text).toMatch(/^1-2 done$/m);
});

test("a write to the clipboard and downloads that Chrome held back are told", async () => {
  const { agent } = world;
  await world.show(`<input id=link value=x><button onclick="link.select(); document.execCommand('copy')">Copy</button><button>Idle</button>
    <button onclick="for (let n = 0; n < 14; n++) Object.assign(document.createElement('a'), { href: 'data:text/plain,' + n, download: n + '.txt' }).click()">All</button>`);
  expect((await agent.click('"Idle"')).text).not.toContain("clipboard");
  expect((await agent.click('"Copy"')).text).toContain("wrote to the owner's clipboard");
  const all = await agent.click('"All"');
  expect(all.files.length + Number(/(\d+) more download\(s\)/.exec(all.text)?.[1])).toBe(14);
});

test("every file of one click is captured, each from its one request", async () => {
  const { agent, site } = world;
  site.route("/part", (response, { query }) => attachment(`part ${query.get("n")}`, `${query.get("n")}.csv`)(response));
  await world.show(
    `<button onclick="for (let n = 0; n < 12; n++) Object.assign(document.createElement('a'), { href: '/part?n=' + n, download: '' }).click()">All</button>`,
  );
  const results = [await agent.click('"All"')];
  const names = () => results.flatMap(({ files }) => files.map(({ name }) => name));
  await until(async () => names().length === 12 || !results.push(await agent.ok("mcp_status", { waitSeconds: 1 })));
  expect(names()).toEqual(Array.from({ length: 12 }, (_, n) => `${n}.csv`));
  expect(site.hits("/part")).toHaveLength(12);
});
