import { startWorld } from "../test/support/world.ts";
import { median, playwrightMcp, ratio, table, timed } from "./support.ts";

const [WARM_UP, ROUNDS, ITEMS] = [1, 7, 20];
const FORM = `<h1>Stock</h1><label>Item <input id=item></label>
  <button onclick="list.append(Object.assign(document.createElement('li'), { textContent: item.value })); item.value = ''">Add</button>
  <ul id=list></ul>`;
const items = Array.from({ length: ITEMS }, (_, at) => `Part ${at + 1}`);

/** Forty steps of typing and clicking in one call. The drivers take turns, and each must end with the last item in sight. */
export async function manySteps() {
  const { site, agent } = await startWorld({ own: true });
  const peer = await playwrightMcp(site);
  const url = site.page(FORM);
  const each = (body) => `for (const item of ${JSON.stringify(items)}) { ${body} }`;
  const steps = items.flatMap((text) => [
    { name: "browser_type", input: { target: "Item", text } },
    { name: "browser_click", input: { target: "Add" } },
  ]);
  const program = each(`await type("Item", item); await click("Add");`);
  const theirs = each(
    `await page.getByLabel("Item").fill(item); await page.getByRole("button", { name: "Add" }).click();`,
  );
  const drivers = [
    ["This bridge, as a batch", agent, "browser_batch", { actions: steps }],
    ["This bridge, as a program", agent, "browser_run", { code: program }],
    [
      "Playwright MCP running code",
      peer,
      "browser_run_code_unsafe",
      { code: `async (page) => { ${theirs} return page.locator("#list").innerText(); }` },
    ],
  ].map(([name, client, tool, args]) => ({ name, client, tool, args, times: [] }));
  for (let round = 0; round < WARM_UP + ROUNDS; round++)
    for (const { name, client, tool, args, times } of drivers) {
      await client.go(url);
      const { ms, value } = await timed(() => client.ok(tool, args));
      if (!value.text.includes(items.at(-1))) throw new Error(`${name} did not add the last item: ${value.text}`);
      if (round >= WARM_UP) times.push(ms);
    }
  const peerMs = median(drivers.at(-1).times);
  const rows = drivers.map(({ name, times }) => [name, median(times), ratio(median(times), peerMs)]);
  table("Forty steps in one call", ["", "Time, ms", "Of Playwright MCP's (target 0.5)"], rows);
}
