import { beforeAll, expect, test } from "vitest";
import { maskCards, namesSecretField } from "../src/redact/mask.ts";
import { until } from "./support/processes.ts";
import { startWorld } from "./support/world.ts";

let world: Awaited<ReturnType<typeof startWorld>>;
beforeAll(async () => {
  world = await startWorld();
});

const withoutNumbers = (text: string) => text.replace(/\[e\d+\]/g, "[e]");
const view = async (html: string) => withoutNumbers((await world.show(html)).page.replace(/.*\n?/, ""));
const find = async (text: string) => withoutNumbers((await world.agent.ok("browser_find", { text })).page);
const getText = async (args = {}) => (await world.agent.ok("browser_get_text", args)).page;
const repeat = (count: number, part: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => part(n)).join("");

test("a closed shadow root is read and used, and its secrets are masked", async () => {
  const { agent } = world;
  const page = await view(`<div id=host><b>Send</b></div><script>const root = host.attachShadow({ mode: "closed" });
    root.innerHTML = "<button><slot></slot></button><input type=password aria-label=Key value=open-sesame><p>open-sesame</p>";
    root.firstChild.onclick = () => root.lastChild.append(" sent " + root.childNodes.length)</script>`);
  expect(page).toBe('Send[e]\ntextbox "Key" = "•••" password [e]\n•••');
  expect((await agent.click('button "Send"')).page).toContain("sent 3");
});

test("so is one that is written in the markup, which no script is handed", async () => {
  const root = (name: string) =>
    `<template shadowrootmode=closed><button onclick="textContent = 'Done'">${name}</button></template>`;
  expect(await view(`<consent-bar>${root("Refuse")}</consent-bar><div>${root("Later")}</div>`)).toBe(
    "Refuse[e]\nLater[e]",
  );
  expect((await world.agent.click("Refuse")).page).toContain("Refuse → Done");
});

test("indentation and empty lines survive, and an editor with a hidden input is a textbox", async () => {
  const code = "if a:\n    b()\n\n\tc()";
  const lines = (tag: string) =>
    code
      .split("\n")
      .map((line) => `<${tag} class=l style="min-height:16px">${line.replaceAll(" ", "&nbsp;")}</${tag}>`)
      .join("");
  const page = await view(`<pre>${code}</pre><textarea aria-label=Plain>${code}</textarea>
    <div style="position:relative;white-space:pre"><textarea aria-label=Drawn style="position:absolute;opacity:0;width:1px;height:1px"></textarea><div class=gutter><div>1</div></div><div>${lines("div")}</div></div>`);
  expect(page).toBe(`${code}\ntextbox "Plain" = ${JSON.stringify(code)} [e]\ntextbox "Drawn" [e]\n${code}`);
  for (const target of ['"Plain"', '"Drawn"']) expect(await getText({ target })).toBe(code);
});

test("clipped and folded words are found and marked, with distances for their pane, and hidden ones stay out", async () => {
  const { agent } = world;
  const page =
    await view(`<div style="height:100px;overflow:hidden">${repeat(12, (n) => `<div style="height:50px"><a href=#${n} onclick="this.append(' opened')">Track ${n}</a></div>`)}</div>
    <details><summary>Returns</summary>Within thirty days <span hidden>ghost</span><span style="color:#fff">ghost</span></details>
    <div style="height:0;overflow:hidden">ghost</div><pre>${"line\n".repeat(200)}needle</pre>`);
  expect(page).toMatch(
    /^pane, more below \(clipped\) \[e\]\nTrack 0\[e\]\nTrack 1\[e\]\nReturns \(collapsed\)\[e\]\nline/,
  );
  expect(await find("Track 9")).toBe("Track 9[e] (clipped, 4 below in pane [e])");
  expect(await find("thirty")).toBe("Within thirty days (folded: open [e] first)");
  expect(await find("needle")).toMatch(/^needle \[e\] \([34] below\)$/);
  expect(await find("ghost")).toBe("");
  expect(await getText()).toMatch(/Track 1\n\(clipped:\) Track 2\n.*\(folded:\) Within thirty days\nline/s);
  expect((await agent.call("browser_wait_for", { text: "thirty", time: 0 })).code).toBe("timeout");
  expect((await agent.click('"Track 9"')).page).toContain("Track 9 opened");
});

test("get_text gives 10,000 characters a call or fewer, and addresses on request", async () => {
  await view(
    `<a href="/bills/7?token=abcdef123456">Bill</a>${repeat(900, (n) => `<p>Payment number ${n} was booked`)}`,
  );
  for (const maxChars of [undefined, 50_000]) expect(Math.ceil((await getText({ maxChars })).length / 100)).toBe(100);
  expect(await getText({ maxChars: 4 })).toBe("Bill");
  expect(await getText({ target: '"Bill"', links: true })).toBe("Bill (http://shop.invalid/bills/7?token=•••)");
});

test("a long table is searched by its rows", async () => {
  const { agent } = world;
  await view(
    `<table>${repeat(1500, (n) => `<tr><td>Ünit ${n}<td><input aria-label=Note value="v${n}x"><td><button onclick="this.append(${n})">Drop</button>`)}</table>`,
  );
  expect(await find("unit 1499")).toMatch(
    /^\| Ünit 1499 \[e\] \| textbox "Note" = "v1499x" \[e\] \| Drop\[e\] \(\d+ below\)$/,
  );
  expect(await find("v777x")).toContain("Ünit 777");
  expect((await agent.ok("browser_find", { text: "Drop" })).text).toContain("Over 100 match(es)");
  expect((await agent.click('button "Drop" in "Ünit 149"')).page).toContain("Drop149[");
});

test("secrets are masked, and ordinary values that resemble them are not", async () => {
  for (const name of ["Boarding pass", "Sig", "Email signature", "PIN code (postal)", "Token name", "Bypass road"])
    expect(namesSecretField([name]), name).toBe(false);
  for (const name of ["pass", "PIN", "Card PIN", "api_key", "Access token", "Security code"])
    expect(namesSecretField([name]), name).toBe(true);
  expect(namesSecretField(["pass", "Boarding pass"])).toBe(false);
  expect(maskCards("490154203237518 352099001761481")).toBe("490154203237518 352099001761481");
  expect(maskCards("378282246310005, 3530 1113 3330 0000")).toBe("•••0005, •••0000");
  const boxes = repeat(4, (n) => `<input maxlength=1 aria-label="Box ${n}" value=${n + 1}>`);
  const page = await view(
    `<form><p><label>Initial <input maxlength=1 value=J></label></form><form><div>${boxes}</div></form>`,
  );
  expect(page.match(/= ".*?"/g)).toEqual(['= "J"', ...Array(4).fill('= "•••"')]);
});

test("a field is named by its row and column, and never by another field's label", async () => {
  const row = (name: string) => `<tr><td><input type=checkbox><td><a href=/e>Edit</a><td>${name}<td>text<td><input>`;
  expect(
    await view(`<table><tr><th><th><th>Column<th>Type<th>Value${["name", "city"].map(row).join("")}</table>`),
  ).toContain('checkbox "city" unchecked [e] | Edit[e] | city | text | textbox "city, Value" [e]');
  const form = await view(`<div><div><label>To</label> <input></div></div><div><textarea></textarea></div>
    <div><input type=checkbox id=all><label for=all>Check all</label> <select><option>With selected:<option>Drop</select></div>`);
  expect([form.match(/"To"/g), form.match(/"Check all"/g)]).toEqual([['"To"'], ['"Check all"']]);
  const chosen = await world.agent.ok("browser_select_option", { target: "With selected:", values: ["Drop"] });
  expect(chosen.page).toContain('= "Drop"');
});

test("a guessed name is never a shared cell, a sample value or a label that has its value", async () => {
  const rows = ["High Gate", "Low Pond", "High Shed"].map((row) =>
    row.replace(/(.*) (.*)/, "<tr><td><input type=checkbox><td>$1<td><a href=/i>$2</a>"),
  );
  expect(await view(`<table>${rows.join("")}</table>`)).toContain('checkbox "Gate" unchecked');
  expect(await view(`<table><tr><td><input type=checkbox><td>Bug<td><a href=/i>Bird bath</a></table>`)).toContain(
    'checkbox "Bird bath"',
  );
  expect(await view(`<p>Per page <input placeholder=133>`)).toContain('textbox "Per page"');
  expect(await view(`<div><b>to:</b> <span>Kim</span></div><div><textarea id=body></textarea></div>`)).toContain(
    'textbox "(body)"',
  );
});

test("a row's box is named by its link, a lone field by its legend, and a link without a ref keeps to itself", async () => {
  const rows = ["High Gate", "Low Pond"].map((row) =>
    row.replace(/(.*) (.*)/, "<tr><td><input type=checkbox><td>$1<td><a href=/$2>$2</a>"),
  );
  expect(await view(`<table>${rows.join("")}</table>`)).toContain('checkbox "Gate" unchecked');
  const notes = (more = "") =>
    view(`<fieldset><legend>Notes</legend><p><button>Bold</button></p><textarea id=text></textarea>${more}</fieldset>`);
  expect(await notes()).toContain('textbox "Notes"');
  expect(await notes("<input id=other>")).toContain('textbox "(text)"');
  const row = (n: number) => `<li><a href=/${n}>Note ${n}</a> <a href=/${n}>#${n}</a> <a href=/${n}>permalink</a>`;
  expect(await view(`<ul>${repeat(3, row)}</ul>`)).toContain("Note 1[e] #1 · permalink[e]");
});

test("what a page draws on load, and an icon that has to arrive first, are in the same answer", async () => {
  const slowly = (response) =>
    void setTimeout(
      () =>
        response
          .setHeader("content-type", "image/svg+xml")
          .end('<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>'),
      60,
    );
  for (const path of ["/first.svg", "/send.svg"]) world.site.route(path, slowly);
  const page =
    await world.show(`<img src=/first.svg><body onload="open1.hidden = false"><button id=open1 hidden onclick="send.hidden = false">Open</button>
    <span id=send hidden style="content:url(/send.svg);cursor:pointer" onclick=0></span>`);
  expect((await world.agent.click(page.ref("Open"))).page).toContain("(send)[");
});

test("a page that is 5,000 elements deep is read", async () => {
  const { agent } = world;
  const deep = `<body><script>let inner = document.body; for (let n = 0; n < 5000; n++) inner = inner.appendChild(document.createElement("span")); inner.innerHTML = "<button>Deepest</button>"</script>`;
  // Chrome's own work grows with the square of the depth, and can outlast a call on a busy machine. In a new tab it at least
  // has no resting pointer, for which it would tell each of the elements that it was entered.
  await agent.call("browser_tabs", { action: "new", url: world.site.page(deep) });
  await until(async () => /\nDeepest\[e\d+\]$/.test((await agent.call("browser_snapshot")).page), 150_000);
  expect(await find("deepest")).toBe("Deepest[e] (on screen)");
});
