import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { sleep } from "./support/processes.ts";
import { startWorld } from "./support/world.ts";

let site, chrome, bridge, agent, show;
beforeAll(async () => {
  ({ site, chrome, bridge, agent, show } = await startWorld());
});

async function extract(args = {}) {
  const result = await agent.call("browser_extract", args);
  const csv = result.files?.length ? fs.readFileSync((await agent.import(result)).path, "utf8") : "";
  return { ...result, csv, lines: csv.trimEnd().split("\n") };
}
const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => from + n);

test("a table has its spans filled in and its links kept, with no formula, secret or hidden text", async () => {
  await show(`<nav><ul>${"<li><a href=/x>Somewhere else to go</a>".repeat(12)}</ul></nav>
    <h2>Other</h2><table><tr><th>Key<tr><td>Lone</table>
    <h2>Bills</h2><table><thead><tr><th rowspan=2>Who<th colspan=2>Sum<tr><th>Net<th>Note</thead>
    <tr><td rowspan=2><a href="/who?id=7&token=s3cr3tvalue123456">Ann, "A"</a><td>-5.00<td>=HYPERLINK(1)<span style="opacity:0">unseen</span>
    <tr><td><input value=12><td>4111 1111 1111 1111<span style="color:#fff">unseen</span><tr hidden><td>unseen<tr><td>Bo<td><td>-2+3</table>`);
  const { lines, text } = await extract();
  const link = expect.stringMatching(/^"Ann, ""A""",http:\/\/shop.invalid\/who\?id=7&token=•+,/);
  expect(lines).toEqual(["Who,Who link,Sum / Net,Sum / Note", link, link, "Bo,,,'-2+3"]);
  expect(lines[1]).toMatch(/,-5.00,'=HYPERLINK\(1\)$/);
  expect(lines[2]).toMatch(/,12,•+ ?1111$/);
  expect(text).toMatch(/Bo,,,.*3 row\(s\)\./s);
  expect((await extract({ target: 'heading "Other"' })).lines).toEqual(["Key", "Lone"]);
  await show("<p>Only words.");
  expect(await extract()).toMatchObject({ code: "not-found", outcome: "not-sent" });
});

test("cards on several pages are read in one call on a read-only site, and it can go on after maxRows", async () => {
  const card = (n) =>
    `<div class="card ${n % 2 ? "odd" : ""}"><h3><a href=/item/${n}>${n === 7 ? "Next steps" : `Item ${n}`}</a></h3><div class=tags>${"<span class=tag>red</span>".repeat(n % 3)}</div><p class=price>${n} €</p></div>`;
  const url = site.page((_, { query }) => {
    const page = Number(query.get("page") ?? 1);
    const pager = page < 3 ? `<p><a href="?page=${page + 1}">Next</a></p>` : "";
    return `${pager}<main>${numbers(page * 3 - 2, Math.min(7, page * 3))
      .map(card)
      .join("")}</main>${pager}`;
  }, "readonly.invalid");
  await bridge.owner("sites", "read-only", "readonly.invalid");
  await agent.go(url);
  const all = await extract({ next: '"Next"' });
  expect(all.text).toMatch(/7 row\(s\) from 3 pages.*last page/s);
  expect(all.lines.slice(0, 4)).toEqual([
    "title,title link,tag,price",
    "Item 1,http://readonly.invalid/item/1,red,1 €",
    "Item 2,http://readonly.invalid/item/2,red; red,2 €",
    "Item 3,http://readonly.invalid/item/3,,3 €",
  ]);
  const args = { next: (await agent.go(url)).ref("Next"), maxRows: 4 };
  const [first, rest] = [await extract(args), await extract(args)];
  expect(first.text).toContain("stopped at maxRows");
  expect(rest.text).toContain("Rows 5 to 7");
  expect([...first.lines, ...rest.lines.slice(1)]).toEqual(all.lines);
  expect(site.hits("/item/7")).toEqual([]);
});

test("a button turns pages or loads more, equal rows are all kept, and the owner's limits on clicks hold", async () => {
  const html = (
    draw,
  ) => `<table><thead><tr><th>Fee</thead><tbody id=body></table><button onclick="page++; draw()">More</button>
    <script>page = 1; function draw() { const rows = "<tr><td>Same<tr><td>Of " + Math.min(page, 3) + "<tr><td>Same"; ${draw} } draw()</script>`;
  const expected = ["Fee", ...[1, 2, 3].flatMap((n) => ["Same", `Of ${n}`, "Same"])];
  const turning = html("body.innerHTML = rows; document.querySelector('button').disabled = page === 3");
  await show(turning);
  expect((await extract({ next: "More" })).lines).toEqual(expected);
  await show(html("if (page < 4) body.insertAdjacentHTML('beforeend', rows)"));
  expect(await extract({ next: "More" })).toMatchObject({
    lines: expected,
    text: expect.stringContaining("no new rows"),
  });
  await show(turning, "readonly.invalid");
  expect(await agent.call("browser_extract", { next: "More" })).toMatchObject({
    code: "read-only",
    page: "Fee\nSame\nOf 1\nSame",
  });
  await show(turning);
  await bridge.owner("config", "set", "confirmTools", "browser_click");
  const asking = agent.call("browser_extract", { next: "More" });
  await bridge.owner("approvals", "deny", (await bridge.approval()).id);
  expect(await asking).toMatchObject({ code: "approval-needed", outcome: "not-sent" });
  await bridge.owner("config", "unset", "confirmTools");
});

test("next presses no button by a part of its name, and follows a count or a link whose words change", async () => {
  const loading = (names) => `<ul id=list><li>Row 1<li>Row 2</ul><button id=more></button>
    <script>const names = ${JSON.stringify(names)}; more.textContent = names.shift();
    more.onclick = () => { list.insertAdjacentHTML("beforeend", "<li>Row " + (list.childElementCount + 1)); names.length ? more.textContent = names.shift() : more.remove() }</script>`;
  await show(loading(["Next: cancel these orders"]));
  expect((await extract({ next: "Next" })).text).toMatch(/"Next: cancel these orders".*2 row.*Nothing matches next/s);
  const counted = ["Load more (25 left)", "Load more (1 left)"];
  await show(loading(counted));
  expect((await extract({ next: "Load more" })).text).toMatch(/4 row.*last page/s);
  const view = await show(loading(["Show 9 more replies", "Show 1 more reply", "Delete all replies"]));
  expect((await extract({ next: view.ref("Show 9 more replies") })).text).toMatch(/4 row.*now has another name/s);

  const months = ["May", "June", "July"];
  const url = site.page((_, { query }) => {
    const at = Number(query.get("at"));
    const link = (to, kind) => (months[to] ? `<a class=${kind} href="?at=${to}">${months[to]}</a>` : "");
    return `<ul><li>Rent ${at}<li>Water ${at}</ul><p>${link(at - 1, "earlier")} ${link(at + 1, "later")}`;
  });
  expect((await extract({ next: (await agent.go(url)).ref("June") })).text).toMatch(/6 row.*3 pages.*last page/s);
});

test("virtual, wheel-driven and endless lists lose and repeat no row", async () => {
  const label = (n) => `Entry ${n - (n % 2)}`;
  await show(`<div id=pane style="height:300px;overflow:auto"><div id=list style="height:6000px;position:relative">${'<div class=row style="position:absolute;height:30px"><span></span></div>'.repeat(14)}</div></div>
    <script>(pane.onscroll = () => { const first = Math.min(186, Math.floor(pane.scrollTop / 30)); for (let n = first; n < first + 14; n++) { const row = list.children[n % 14]; row.style.top = n * 30 + "px"; row.firstChild.textContent = (${label})(n) } })(); pane.scrollTop = 900</script>`);
  expect((await extract()).lines.slice(1)).toEqual(numbers(0, 199).map(label));

  await show(`<ul id=list style="height:300px;overflow:hidden;margin:0"></ul><script>let y = 0; (list.onwheel = (event) => { y = Math.max(0, Math.min(900, y + (event?.deltaY ?? 0)));
    list.innerHTML = Array.from({length: 10}, (_, n) => "<li style='height:30px'>Line " + (Math.floor(y / 30) + n)).join("") })()</script>`);
  expect((await extract()).lines.slice(1)).toEqual(numbers(0, 39).map((n) => `Line ${n}`));

  site.route("/feed", (_, { query }) =>
    sleep(100).then(() =>
      numbers(1, query.get("from") < 60 ? 20 : 0)
        .map((n) => `<li style="height:60px">Post ${Number(query.get("from")) + n}`)
        .join(""),
    ),
  );
  await show(
    `<ul id=list></ul><p id=foot>Foot</p><script>new IntersectionObserver(([seen]) => seen.isIntersecting && fetch("/feed?from=" + list.children.length).then((answer) => answer.text()).then((html) => list.insertAdjacentHTML("beforeend", html.slice(15)))).observe(foot)</script>`,
  );
  await agent.ok("browser_wait_for", { text: "Post 1" });
  const feed = await extract();
  expect(feed.lines.slice(1)).toEqual(numbers(1, 60).map((n) => `Post ${n}`));
});

test("an ARIA grid and a long table are read whole, and the answer stays small", async () => {
  await show(`<div role=grid aria-rowcount=3><div role=row><b role=columnheader>A</b> <b role=columnheader>B</b></div><div role=rowgroup>
    <div role=row><i role=gridcell aria-colindex=2>b1</i></div><div style="display:flex"><div role=row aria-rowindex=3><i role=gridcell aria-colindex=2>b2</i></div><div role=row aria-rowindex=3><i role=gridcell>a2</i></div></div></div></div>`);
  expect((await extract()).lines).toEqual(["A,B", ",b1", "a2,b2"]);
  await show(
    `<table><tr><th>N<th>Half${numbers(1, 4500)
      .map((n) => `<tr><td>${n}<td>${n / 2}`)
      .join("")}</table>`,
  );
  const long = await extract();
  expect(long.lines.slice(1)).toEqual(numbers(1, 4500).map((n) => `${n},${n / 2}`));
  expect(long.text.length).toBeLessThan(500);
});

/** The size of a result's picture, and its colour at each of these shares of its width and height. */
async function pixels({ raw }, ...places) {
  const { data, mimeType } = raw.content.find(({ type }) => type === "image");
  return chrome.evaluate(
    chrome.worker,
    `createImageBitmap(new Blob([Uint8Array.from(atob("${data}"), (c) => c.charCodeAt())], {type: "${mimeType}"})).then((picture) => { const {width, height} = picture; const canvas = new OffscreenCanvas(width, height).getContext("2d"); canvas.drawImage(picture, 0, 0);
      return {width, height, colours: ${JSON.stringify(places)}.map(([x, y]) => [...canvas.getImageData(x * width, y * height, 1, 1).data].slice(0, 3).map((part) => Math.round(part / 255)).join(""))} })`,
  );
}

test("a labelled picture shows refs that can be acted on, and leaves nothing behind", async () => {
  const url = site.page(`<button style="margin:50px">Go</button>`);
  const first = Number((await agent.go(url)).ref("Go").slice(1));
  const picture = async (labels) => (await agent.ok("browser_take_screenshot", { labels })).raw.content[1].data;
  const [plain, labelled] = [await picture(false), await picture(true)];
  expect(labelled).not.toBe(plain);
  expect(await picture(false)).toBe(plain);
  // This button is never in a view, so only a picture can give it a ref.
  await chrome.evaluate(
    await chrome.tabAt(url),
    `document.body.insertAdjacentHTML("beforeend", "<button onclick='this.append(1)'>New</button>")`,
  );
  await picture(true);
  expect((await agent.click(`e${first + 1}`)).page).toContain("New1");
});

test("pictures of a site that the owner has zoomed show the whole screen, and the right element", async () => {
  const url = site.page(
    `<button style="position:fixed;right:0;bottom:0;width:100px;height:60px;border:0;background:#00f;color:#00f" aria-label=Edge></button>`,
    "zoomed.invalid",
  );
  await agent.go(url);
  await chrome.evaluate(
    chrome.worker,
    `chrome.tabs.query({}).then((all) => chrome.tabs.setZoom(all.find((tab) => tab.url === "${url}").id, 1.25))`,
  );
  const width = await chrome.evaluate(
    await chrome.tabAt(url),
    "new Promise((resolve) => setTimeout(() => resolve(devicePixelRatio === 1.25 && innerWidth), 200))",
  );
  for (const fullPage of [false, true]) {
    const screen = await pixels(await agent.ok("browser_take_screenshot", { fullPage }), [0.98, 0.98], [0.8, 0.8]);
    expect(screen.colours).toEqual(["001", "111"]);
    expect(Math.abs(screen.width - width)).toBeLessThan(2);
  }
  expect(
    await pixels(await agent.ok("browser_take_screenshot", { target: '"Edge"' }), [0.05, 0.05], [0.95, 0.95]),
  ).toEqual({ width: 100, height: 60, colours: ["001", "001"] });
});
