import fs from "node:fs";
import { unzipSync } from "fflate";
import { beforeAll, describe, expect, test } from "vitest";
import { lastRuns } from "../src/bridge/report/runs.ts";
import { summarize } from "../src/bridge/report/summary.ts";
import { matcher } from "../src/bridge/state/audit-lines.ts";
import { reportText } from "../src/cli/desktop/report.ts";
import { sitesFrom } from "../src/policy/pattern.ts";
import { consoleApi } from "./support/console.ts";
import { night } from "./support/night.ts";
import { startNtfy } from "./support/ntfy.ts";
import { allText, must, temporary, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

const numbered = (lines) =>
  lines.map((line, at) => ({ seq: at + 1, time: "2031-01-28T02:00:00.000Z", hash: "", ...line }));

describe("from the audit's lines", () => {
  test("a night of 5,000 steps fits a screen, and its counts add up", () => {
    const entries = numbered(night(5000, (at) => at));
    const report = { ...summarize(entries, [], 100), until: "", lastSeq: 0 };
    const lines = reportText(report).split("\n");
    expect(lines.length).toBeLessThanOrEqual(40);
    expect(lines.filter((line) => line.length > 120)).toEqual([]);
    expect(report.steps).toBe(5000);
    expect(report.headline).toContain("2,500 changes");
    expect([...new Set(report.needs.map(({ kind }) => kind))]).toEqual(["uncertain", "refused", "routine", "visit"]);
    expect(lastRuns(entries).reduce((sum, { steps }) => sum + steps, 0)).toBe(5000);
  });

  test("an old log's write is put down to its step, and the owner's own is left out", () => {
    const call = { agent: "a", sourceId: "s", tool: "browser_click" };
    const write = { event: "write", agent: "a", sourceId: "s", url: "http://mail.example/", detail: "POST" };
    const lines = [{ ...call, event: "call" }, write, write, { ...call, event: "result", action: "Click · Send" }];
    const { sites, needs } = summarize(numbered([...lines, { ...write, sourceId: undefined, by: "owner" }]), [], 9);
    expect(sites.flatMap(({ changes }) => changes)).toMatchObject([{ what: "Click · Send", count: 1 }]);
    expect(needs).toEqual([]);
  });

  test("a search takes hosts whole, finds the words on screen, and tells a slip from a refusal", () => {
    const step = { event: "refusal", agent: "a", tool: "browser_snapshot" };
    const entries = numbered([
      { ...step, url: "http://www.app.example/", detail: "paused" },
      { ...step, url: "http://myapp.example/", detail: "not-found" },
      { event: "rule", by: "owner", detail: "app.example.org deny" },
    ]);
    const found = (filter) => entries.filter(matcher(filter)).map(({ seq }) => seq);
    expect(found({ words: "app.example" })).toEqual([1]);
    expect(found({ words: "look failed:" })).toEqual([2]);
    expect(found({ events: ["refusal"] })).toEqual([1]);
    expect(found({ by: "owner" })).toEqual([3]);
  });

  test("any is no host", () => {
    expect([sitesFrom(["Any"]), sitesFrom(["any", "site"]), sitesFrom(["nas"])]).toEqual([[], [], ["nas"]]);
    expect(() => sitesFrom(["any", "shop.example"])).toThrow("is not a site");
  });
});

describe("after real work", () => {
  let site, bridge, agent, show;
  beforeAll(async () => {
    ({ site, bridge, agent, show } = await startWorld());
  });

  test("the report names each change with its record and the site's answer, once", async () => {
    site.route("/broken", (response) => void response.writeHead(500).end());
    const row = (name, path) => `<tr><td>${name}<td><button onclick="fetch('${path}',{method:'POST'})">Delete</button>`;
    const rows = `<table>${row("Sencha", "/gone")}${row("Assam", "/gone")}${row("Oolong", "/broken")}</table>`;
    site.route("/gone", (response) => void response.end("ok"));
    await show(
      `${rows}<input aria-label=Why><a href=http://away.invalid/gone>Away</a><script>setInterval(() => fetch("/gone?poll", {method:"POST"}), 700)</script>`,
      "mail.invalid",
    );
    await agent.ok("browser_type", { target: '"Why"', text: "typed words" });
    for (const name of ["Sencha", "Assam", "Oolong"])
      await agent.call("browser_click", { target: `button "Delete" in "${name}"` });
    await agent.call("browser_click", { target: '"Nothing such"' });
    await bridge.owner("sites", "read-only", "mail.invalid");
    const refused = agent.call("browser_click", { target: 'button "Delete" in "Assam"' });
    await bridge.owner("approvals", "deny", (await bridge.approval()).id);
    await refused;
    await bridge.owner("pause");
    await agent.call("browser_click", { target: '"Away"' });
    await bridge.owner("resume");
    await agent.ok("browser_click", { target: '"Away"' });

    const { sites, needs } = await bridge.json("report");
    expect(sites).toMatchObject([
      {
        site: "mail.invalid",
        changes: [{ what: "Click · Delete", records: ["Sencha", "Assam", "Oolong"], answers: { 200: 2, 500: 1 } }],
      },
    ]);
    expect(needs.filter(({ kind }) => kind !== "visit" && kind !== "carried")).toMatchObject([
      { kind: "uncertain", records: ["Oolong"] },
      { kind: "refused", records: ["Assam"] },
    ]);
    const steps = (await bridge.json("audit", "--site", "mail.invalid")).filter(({ tool }) => tool === "browser_click");
    expect(
      steps.filter(({ action }) => /Away|Nothing/.test(action)).map((one) => `${one.event} ${one.action}`),
    ).toEqual(["failure Click · Nothing such", "refusal Click · Away", "result Click · Away"]);
    expect((await bridge.owner("report")).stdout).toContain(
      "3  Click · Delete: Sencha, Assam, Oolong  -> 200 (2), 500 (1)",
    );
    expect((await bridge.owner("report")).stdout).toContain("The agents did nothing.");
    expect((await bridge.owner("report", "--since", "1h", "--steps")).stdout).toMatch(/in "Oolong" \S+broken 500/);
    expect(allText(bridge.root)).not.toContain("typed words");
  });

  test("a posted form's record is its page's title, unless that repeats a search", async () => {
    const form = (title) =>
      site.page(
        `<title>${title}</title><form method=post action=/gone><button>Enregistrer</button></form>`,
        "crm.invalid",
      );
    for (const url of [`${form("Ida Berg")}?id=7`, `${form("Résultats pour Eva")}?q=Eva`]) {
      await agent.go(url);
      await agent.ok("browser_click", { target: "Enregistrer" });
    }
    expect((await bridge.owner("report")).stdout).toContain("2  Click · Enregistrer: Ida Berg  -> 200");
  });

  test("a write that was held has the site's answer, and the headline is pushed when it is quiet", async () => {
    const ntfy = await startNtfy();
    await must(bridge.tryOwner(["phone", "add", ntfy.url]));
    await bridge.owner("sites", "confirm", "bank.invalid");
    site.route("/pay", (response) => void response.writeHead(303, { location: "/gone" }).end());
    const paying = agent.click(
      (await show("<form method=post action=/pay><button>Pay</button></form>", "bank.invalid")).ref("Pay"),
    );
    const { id } = await bridge.approval();
    expect((await bridge.json("report")).needs[0]).toMatchObject({ kind: "question", site: "bank.invalid" });
    await bridge.owner("approvals", "approve", id);
    await paying;
    expect((await bridge.json("report")).sites[0].changes).toMatchObject([
      { what: "Click · Pay", answers: { 303: 1 } },
    ]);
    await bridge.owner("config", "set", "pushReportMinutes", "0.02");
    await until(() => JSON.stringify(ntfy.messages).includes("1 change and 0 files"));
    await bridge.owner("config", "set", "pushReportMinutes", "0");
  });

  test("a program's changes have their rows too", async () => {
    const card = (name) => `<li><b>${name}</b> <button onclick="fetch('/gone',{method:'PUT'})">Archive</button>`;
    await show(`<ul>${["Rent", "Power", "Water"].map(card).join("")}</ul>`, "bills.invalid");
    await agent.ok("browser_run", {
      code: `for (const row of await rows()) await click('button "Archive"', { in: row });`,
    });
    expect((await bridge.json("report")).sites.find(({ site }) => site === "bills.invalid").changes).toMatchObject([
      { what: "Click · Archive", records: ["Rent", "Power", "Water"], answers: { 200: 3 } },
    ]);
  });

  test("files of one name are all kept, by the owner and by an import, and a batch says which step gave which", async () => {
    await show("<h1>Invoice 77</h1>");
    const pdf = fs.readFileSync((await agent.import(await agent.ok("browser_pdf_save"))).path);
    const urls = [pdf, "two", "two"].map((body) => site.page(attachment(body, "Rechnung.pdf")));
    const batch = await agent.ok("browser_batch", {
      actions: [
        ...urls.map((url) => ({ name: "browser_navigate", input: { url } })),
        { name: "browser_snapshot", input: {} },
      ],
    });
    expect(batch.page).toMatch(/\(step 1, its PDF\)\n.*\nInvoice 77/);
    expect(batch.page).toContain(`(step 2, ${batch.files[1].file})`);
    const names = ["Rechnung (2).pdf", "Rechnung (3).pdf", "Rechnung.pdf"];
    const invoices = (all) => all.filter((name) => name.startsWith("Rechnung")).sort();
    const [imported, saved] = [temporary(), temporary()];
    const input = JSON.stringify({ sourceId: batch.sourceId });
    await must(bridge.server(["import", "browser-remote", "--to", imported], { input }));
    expect(invoices(fs.readdirSync(imported))).toEqual(names);

    expect((await bridge.json("files", "list")).at(-1)).toMatchObject({ name: "Rechnung.pdf", site: "shop.invalid" });
    const api = await consoleApi(bridge);
    const zip = unzipSync(new Uint8Array(await (await api.send("/api/files/all")).arrayBuffer()));
    expect(invoices(Object.keys(zip))).toEqual(names);
    expect((await (await consoleApi(bridge, "--watch-only")).send("/api/files/all")).status).toBe(403);
    await api.send("/api/files/drop", { file: (await bridge.json("files", "list"))[0].file });
    expect((await bridge.json("audit")).at(-1)).toMatchObject({
      by: "owner",
      detail: expect.stringMatching(/^deleted/),
    });
    await bridge.owner("files", "save", "--to", saved);
    await bridge.serving.stop();
    await bridge.owner("files", "save", "--to", saved);
    expect(fs.readdirSync(saved).sort()).toEqual(names);
    expect(fs.readFileSync(`${saved}/Rechnung.pdf`)).toEqual(pdf);
  });
});
