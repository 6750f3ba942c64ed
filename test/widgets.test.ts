import fs from "node:fs";
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { consoleApi } from "./support/console.ts";
import { CORPUS } from "./support/corpus.ts";
import { libraryPage } from "./support/libraries.ts";
import { startWorld } from "./support/world.ts";

let site, bridge, agent, show;
beforeAll(async () => {
  ({ site, bridge, agent, show } = await startWorld());
});

const type = (target, text, more) => agent.call("browser_type", { target, text, ...more });
const fill = (values) =>
  agent.call("browser_fill_form", { fields: Object.entries(values).map(([target, value]) => ({ target, value })) });
const choose = (target, ...values) => agent.call("browser_select_option", { target, values });

/** Opens a page that runs `script` with one of the corpus's libraries. */
const withLibrary = async (library, script, html = "") =>
  agent.go(await libraryPage(site, `<body>${html}`, `import "./test/corpus/libraries/${library}.js"; ${script}`));

function corpusPage(name) {
  const source = fs.readFileSync(path.join(CORPUS, "widgets", `${name}.html`), "utf8");
  const [, html, library, script] = /<body>(.*?)<script src=\/libraries\/(.*?)\.js>.*?<script>(.*)<\/script>/s.exec(
    source,
  );
  return withLibrary(library, script, html);
}

test.each([
  ["mui-select", "Status", "Overdue"],
  ["mui-autocomplete", "Fruit", "Quince"],
  ["antd-select", "Owner", "Chiara"],
  ["radix-select", "Plan", "Yearly"],
  ["react-select", "Flavour", "Mint"],
  ["select2", "Client", "Brio SARL"],
])("%s is filled by its label, and says what it lacks", async (page, name, value) => {
  await corpusPage(page);
  expect((await choose(name, "Nothing")).code).toBe("not-found");
  const { text, isError } = await fill({ [name]: value });
  expect([isError, text]).toEqual([false, expect.not.stringContaining("does not show")]);
  expect((await agent.see()).page).toContain(`combobox "${name}" = "${value}"`);
});

test("a long list of Ant Design's is scrolled, and a choice that is made already stays", async () => {
  await withLibrary(
    "antd",
    `const options = Array.from({ length: 60 }, (_, n) => ({ value: "Room " + n }));
    show(() => h(Select, { "aria-label": "Room", options, style: { width: 200 } }));
    show(() => h(Select, { "aria-label": "Free", mode: "multiple", defaultValue: ["Room 1"], options, style: { width: 400 }, onChange: (rooms) => (document.title = rooms) }))`,
  );
  expect((await choose("Room", "Room 47")).page).toContain('"Room" = "Room 47"');
  await agent.ok("browser_select_option", { target: "Free", values: ["Room 1", "Room 3"] });
  await agent.ok("browser_type", { target: "Free", text: "" });
  expect((await agent.see()).page).toMatch(/^Room 1,Room 3 · /);
});

test.each([
  ["antd-form", "Budget", 437],
  ["radix-form", "Bass", 2],
  ["mui-form", "Volume", 85],
])("the slider of %s is moved to a value", async (page, name, value) => {
  await corpusPage(page);
  expect((await fill({ [name]: value })).page).toContain(`slider "${name}" = "${value}"`);
  expect(await fill({ [name]: 9000 })).toMatchObject({ code: "bad-arguments", outcome: "not-sent" });
});

test("a spin button and a mixed box succeed only where they have moved", async () => {
  const stepper = (name, step) =>
    `<p role=spinbutton tabindex=0 aria-label=${name} aria-valuenow=0 onkeydown="ariaValueNow = +ariaValueNow + ${step} * ({ ArrowUp: 1, ArrowDown: -1 }[event.key] ?? 0)">.`;
  const box = (name, click) => `<p role=checkbox tabindex=0 aria-checked=mixed onclick="${click}">${name}`;
  await show(
    stepper("Ones", 1) +
      stepper("Fives", 5) +
      stepper("Stuck", 0) +
      box("Days", "ariaChecked = ariaChecked !== 'true'") +
      box("Toppings", "ariaChecked = { mixed: 'true', true: 'false', false: 'mixed' }[ariaChecked]") +
      box("Fixed", ""),
  );
  expect((await fill({ Ones: -3, Fives: 35, Days: false })).page).toMatch(
    /"Ones".* = "-3".*"Fives".* = "35".*"Days" unchecked/s,
  );
  await fill({ Toppings: false });
  expect((await fill({ Toppings: true })).page).toContain('"Toppings" checked');
  expect((await fill({ Fives: 12 })).text).toMatch(/^error not-applied: It stands at 10,/);
  expect((await fill({ Stuck: 4 })).code).toBe("not-applied");
  expect((await fill({ Fixed: false })).text).toMatch(/^error not-applied.*still mixed/);
});

test("a switch that is drawn anew as it moves, or that has only a class, is no failure", async () => {
  await show(`<style>i{display:inline-block;width:40px;height:20px;background:grey;cursor:pointer}</style><div id=box></div>
    <p>Backups <i onclick="classList.toggle('is-on')"></i></p>
    <script>const draw = (on) => box.innerHTML = "<button role=switch aria-checked=" + on + " onclick='draw(" + !on + ")'>Sync</button>"; draw(false)</script>`);
  const { page, isError } = await fill({ Sync: true, Backups: true });
  expect([isError, page]).toEqual([false, expect.stringMatching(/"Sync" checked.*Backups \(on\)/s)]);
});

test("an amount that a field makes another number of is never sent", async () => {
  await withLibrary(
    "react-select",
    `show(() => h("form", { action: "/transfer" }, h(NumericFormat, { "aria-label": "Betrag", decimalSeparator: ",", thousandSeparator: ".", suffix: " €" })))`,
  );
  expect((await type("Betrag", "12.50", { submit: true })).code).toBe("not-applied");
  expect(site.hits("/transfer")).toEqual([]);
  await show(`<form action=/paid><input name=sum aria-label=Betrag oninput="value = value.replace(/[^\\d,]/g, '').replace(/\\B(?=(\\d{3})+(,|$))/g, '.')"></form>
    <input type=number aria-label=Weight>`);
  expect(await type("Betrag", "99.95", { submit: true })).toMatchObject({
    code: "not-applied",
    page: expect.stringContaining('holds "9.995"'),
  });
  expect((await type("Weight", "1,5")).code).toBe("not-applied");
  expect(site.hits("/paid")).toEqual([]);
  await agent.ok("browser_type", { target: "Betrag", text: "1299,95", submit: true });
  expect(site.hits("/paid")[0].query.get("sum")).toBe("1.299,95");
});

test("typing nothing empties a field, and takes nothing from one that is empty", async () => {
  await show(
    `<b id=chip>Kim</b><input aria-label=To value=Le onkeydown="if (event.key === 'Backspace' && !value) chip.remove()">`,
  );
  expect((await type("To", "")).page).toMatch(/^~ textbox "To" \[/);
  await type("To", "");
  expect((await agent.see()).page).toContain("Kim");
});

test("a field that follows keys and not its text gets them all", async () => {
  await show(`<input id=box role=combobox aria-label=River aria-controls=list><ul id=list role=listbox onclick="document.title = event.target.textContent"></ul>
    <script>let keys = ""; box.onkeyup = ({ key }) => { keys = key.length > 1 ? box.value : keys + key;
      list.innerHTML = ["Loire", "Elbe"].filter((name) => name.toLowerCase().startsWith(keys.toLowerCase())).map((name) => "<li role=option>" + name).join("") }</script>`);
  await agent.ok("browser_fill_form", { fields: [{ target: "River", value: "Loire" }] });
  expect((await agent.see()).page).toMatch(/^Loire · /);
});

test("the large frame of a frameset without a doctype scrolls", async () => {
  const lines = Array.from({ length: 150 }, (_, n) => `<p>Clause ${n}`).join("");
  const bare = (html) => site.page((response) => void response.setHeader("content-type", "text/html").end(html));
  await agent.go(bare(`<frameset cols="150,*"><frame src="${bare("Index")}"><frame src="${bare(lines)}"></frameset>`));
  const { text } = await agent.ok("browser_scroll");
  expect(text).toContain("Clause 30");
  expect(text).not.toContain("any further");
});

test("a permission, a place on the disk and a frame that prints are each told as what they are", async () => {
  await bridge.owner("sites", "allow", "127.0.0.1");
  const page = site.route(
    "/prompts",
    `<button onclick="showSaveFilePicker().catch(() => {})">Export</button><button onclick="frames[0].print()">Print</button>
    <button onclick="navigator.geolocation.getCurrentPosition(() => {})">Locate</button><iframe hidden srcdoc=Receipt></iframe>`,
  );
  await agent.go(`http://127.0.0.1:${site.port}${page}`);
  const { text } = await agent.click("Export");
  expect(text).toMatch(/owner's disk.*mcp_handoff/);
  expect(text).not.toContain("browser_file_upload");
  expect((await agent.click("Print")).text).toContain("gives only the page around it");
  expect((await agent.click("Locate")).text).toContain("waiting for a permission");
});

test("the owner's box names all that is in it, and a pin on a header nothing that is behind it", async () => {
  const button = (name, left, top) =>
    `<button style="position:absolute;left:${left}px;top:${top}px;width:80px;height:30px">${name}</button>`;
  await show(`${button("Hidden", 0, 0)}${button("Yes", 100, 100)}${button("No", 200, 100)}${button("Outside", 400, 100)}
    <header style="position:fixed;inset:0 0 auto;height:20px;background:#eee"></header>`);
  const marks = [
    { x: 90, y: 90, width: 220, height: 50 },
    { x: 40, y: 10 },
    { x: 40, y: 25 },
  ];
  await (await consoleApi(bridge)).send("/api/annotate", { note: "These", marks, image: "/9j/AAAA" });
  const lines = (await agent.ok("mcp_status")).text.match(/^mark .*/gm);
  expect(lines.map((line) => line.replace(/.*?: | \[e\d+\]/g, ""))).toEqual([
    'button "Yes", button "No"',
    "nothing that can be named",
    'button "Hidden"',
  ]);
});
