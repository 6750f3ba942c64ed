import { beforeAll, expect, test } from "vitest";
import { parseTarget } from "../src/protocol/target.ts";
import { startWorld } from "./support/world.ts";

let world: Awaited<ReturnType<typeof startWorld>>;
beforeAll(async () => {
  world = await startWorld();
});

/** Each click on something with `data-k` is logged at the top of the page. */
const logged = (html: string) =>
  world.show(`<p id=log style="position:fixed;right:0;top:0">log</p>${html}<script>addEventListener("click", (event) => {
    event.preventDefault();
    log.textContent = "hit " + (event.target.closest("[data-k]")?.dataset.k ?? event.target.textContent) + " " + Math.random().toString(36).slice(2, 6);
  })</script>`);

async function hit(target: string): Promise<string> {
  const result = await world.agent.click(target);
  if (result.isError) expect(result.outcome).toBe("not-sent");
  return result.code ?? /.*hit (\S+)/s.exec(result.page)?.[1];
}

test.each([
  ["@e4", 4],
  ["Save[e4]", 4],
  ["Save (disabled)[e4]", 4],
  ['"e4 engine"', { name: "e4 engine" }],
  ['checkbox "Agree" checked', { role: "checkbox", name: "Agree" }],
  ['textbox "Mail" = "x"', { role: "textbox", name: "Mail" }],
  ['button "Say \\"hi\\"" in "a in b"', { role: "button", name: 'Say "hi"', within: "a in b" }],
  ["checkbox in 'Sencha'", { role: "checkbox", within: "Sencha" }],
  ["## Plans", { role: "heading", name: "Plans" }],
  ["Sign in", { name: "Sign in" }],
])("the target %s is understood", (typed, parsed) => {
  expect(parseTarget(typed)).toEqual(parsed);
});

test("a name finds its element, and never guesses or reaches what is hidden", async () => {
  await logged(`<h1>Save</h1><button data-k=draft>Save draft</button><button data-k=save>Save</button>
    <button data-k=one>Twin</button><button data-k=two>Twin</button><button hidden>Secret</button><p style="color:#fff">Ghost</p>
    <table><tr><td>Plan<td data-k=cell>Beta</table><div style="height:3000px"></div><a href=/x data-k=far>Café terms</a>`);
  expect(await hit('button "Save"')).toBe("save");
  expect(await hit('"Save"')).toBe("save");
  expect(await hit('"draft"')).toBe("not-found");
  expect(await hit('"Beta"')).toBe("cell");
  expect(await hit('link "cafe terms"')).toBe("far");
  for (const target of ['"Secret"', '"Ghost"', "#log", "button[data-k=save]"])
    expect(await hit(target)).toBe("not-found");
  expect((await world.agent.click('button "Safe"')).page).toMatch(/^button "Save".*\[e\d+\]/);
  const twins = await world.agent.click('button "Twin"');
  expect(twins).toMatchObject({ code: "ambiguous", outcome: "not-sent" });
  expect(await hit(twins.page.split("\n")[1])).toBe("two");
});

const NAMES = ["Invoice 1", "Invoice 10", "Invoice 2", "old Invoice 2"];
test.each([
  ["a table", "<table>", (name: string, button: string) => `<tr><td>${name}<td>${button}`],
  ["a list", "<ul>", (name: string, button: string) => `<li>${name} ${button}`],
  [
    "flex rows",
    "<div>",
    (name: string, button: string) => `<div style="display:flex"><div>${name}</div><div>${button}</div></div>`,
  ],
  [
    "cards",
    "<div>",
    (name: string, button: string) =>
      `<div class=card style="height:190px"><div>${name}</div><div>${button}</div></div>`,
  ],
  ["sections", "<div>", (name: string, button: string) => `<h2>${name}</h2><p>Text</p><div>${button}</div>`],
])("`in` chooses among %s, and never falls to a neighbour", async (_, start, row) => {
  const page = (has: (at: number) => boolean) =>
    logged(start + NAMES.map((name, at) => row(name, has(at) ? `<button data-k=${at}>Delete</button>` : "")).join(""));
  await page(() => true);
  for (const [at, name] of NAMES.entries()) expect(await hit(`button "Delete" in "${name}"`)).toBe(String(at));
  const equals = await world.agent.click('button "Delete"');
  expect(equals.page.split("\n")).toHaveLength(4);
  await page((at) => at === 1);
  expect(await hit('button "Delete" in "Invoice 1"')).toBe("not-found");
});

test("a dialog's button wins over the page's, a field over a button, and frames are searched", async () => {
  const inner = world.site.page(`<input aria-label=Search><button>Search</button>`, "other.invalid");
  await world.show(`<iframe src="${inner}"></iframe>`);
  expect((await world.agent.ok("browser_type", { target: '"Search"', text: "tea" })).page).toContain('= "tea"');
  await logged(
    `<button data-k=page>OK</button><dialog id=d>Sure? <button data-k=dialog>OK</button></dialog><script>d.showModal(); d.append(log)</script>`,
  );
  expect(await hit('button "OK"')).toBe("dialog");
});

test("a step of a batch waits for its element, and a single call does not", async () => {
  await world.show(
    `<button onclick="setTimeout(() => late.hidden = false, 1800)">Start</button><button id=late hidden onclick="this.append(' done')">Late</button>`,
  );
  expect(await hit('button "Late"')).toBe("not-found");
  const actions = ['"Start"', 'button "Late"'].map((target) => ({ name: "browser_click", input: { target } }));
  expect((await world.agent.ok("browser_batch", { actions })).page).toContain("Late done");
});

test("twins are told apart by a heading of their own column, and not by a sidebar's", async () => {
  await world.show(
    `<h1>Garden</h1><div style="float:right;width:200px"><h3>Menu</h3><p><button>Edit</button><h3>Watchers</h3></div>
    <div style="margin-right:220px"><p><button>Edit</button></div>`,
  );
  const { code, page } = await world.agent.click('button "Edit"');
  expect([code, page.match(/ in "\w+"/g)]).toEqual(["ambiguous", [' in "Menu"', ' in "Garden"']]);
});
