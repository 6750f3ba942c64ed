import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { must, REPO, run, temporary } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { click, go, type } from "./support/steps.ts";
import { startWorld } from "./support/world.ts";

let site, bridge, agent, folder;
beforeAll(async () => {
  ({ site, bridge, agent } = await startWorld({ tools: "login" }));
  folder = temporary();
});

function runRoutine(routine, ...flags) {
  const input = typeof routine === "string" ? routine : JSON.stringify({ actions: routine });
  return bridge.server(["run", "browser-remote", "-", ...flags], { input });
}

test("a job that an agent did once is recorded by name, without its secret, and runs again for another month", async () => {
  site.route("/bill", (response, { query }) =>
    attachment(`for ${query.get("month")}`, `${query.get("month")}.csv`)(response),
  );
  const row = (month) => `<tr><td>${month}<td><a href="/bill?month=${month}">Download</a>`;
  const view = await agent.go(
    site.page(
      `<input aria-label=Code autocomplete=one-time-code><table>${["2031-01", "2031-02"].map(row).join("")}</table>`,
    ),
  );
  await agent.ok("browser_type", { target: view.ref("Code"), text: "739204" });
  await agent.click(view.ref("Download"));
  const { stdout } = await must(bridge.server(["record", "browser-remote", "--set", "MONTH=2031-01"]));
  expect(stdout).not.toMatch(/739204|"e\d+"|2031/);
  expect(await runRoutine(stdout, "--set", "MONTH=2031-02")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("SECRET_1"),
  });
  await must(runRoutine(stdout, "--set", "MONTH=2031-02", "--set", "SECRET_1=1", "--to", folder));
  expect(fs.readFileSync(`${folder}/2031-02.csv`, "utf8")).toBe("for 2031-02");
});

test("a routine may be longer than a batch, and a value is only ever data", async () => {
  const url = site.page(
    `<form action=/routine><input name=q aria-label=Query><select multiple name=s aria-label=Kinds><option>a<option>b<option>["a","b"]</select></form>`,
  );
  const value = '", "submit": true} {{LIST}} &x=1';
  const waits = Array(50).fill({ name: "browser_wait_for", input: { time: 0 } });
  const choose = { name: "browser_select_option", input: { target: "Kinds", values: "{{LIST}}" } };
  await must(
    runRoutine(
      [go(`${url}?from={{TEXT}}`), ...waits, choose, type("Query", "{{TEXT}}", { submit: true })],
      "--set",
      `TEXT=${value}`,
      "--set",
      'LIST=["a","b"]',
    ),
  );
  expect([...site.hits(new URL(url).pathname)[0].query]).toEqual([["from", value]]);
  expect(site.hits("/routine").map(({ query }) => [...query])).toEqual([
    [
      ["q", value],
      ["s", '["a","b"]'],
    ],
  ]);
});

test("a routine that meets another page, or a sign-in form, fails and names the step", async () => {
  const after = go(site.page("Too far"));
  const differs = await runRoutine([go(site.page("<button>Pay</button><button>Pay</button>")), click('"Pay"'), after]);
  expect(differs).toMatchObject({ code: 1, stderr: expect.stringMatching(/step 2 of 3.*not-sent.*ambiguous/s) });
  expect(site.hits(new URL(after.input.url).pathname)).toEqual([]);
  const signIn = await runRoutine([go(site.page("<input type=password aria-label=Password>"))]);
  expect(signIn).toMatchObject({ code: 1, stderr: expect.stringMatching(/step 1 of 1.*login-needed/s) });
});

test("a recorded value is a whole value, and the routine checks how the job ended", async () => {
  const url = site.page((_, { query }) =>
    query.get("n") === "1" || query.get("n") === "2"
      ? "<p>Commande enregistrée avec succès"
      : `<form>${query.has("n") ? "<p>Trop grand" : ""}<input name=n aria-label=Quantité><button>Valider</button></form>`,
  );
  await agent.go(`${url}?v=11`);
  await agent.ok("browser_batch", { actions: [type("Quantité", "1"), click("Valider")] });
  const { stdout } = await must(bridge.server(["record", "browser-remote", "--last", "3", "--set", "N=1"]));
  expect(stdout).toBe(
    `await goto("${url}?v=11");\nawait type("Quantité", values.N);\nawait click("Valider");\n// How the recorded run ended.\nawait expect({ text: "Commande enregistrée avec succès" });\n`,
  );
  const good = await runRoutine(stdout, "--set", "N=2");
  expect([good.code, good.stderr, /error/.test(good.stdout)]).toEqual([0, "", false]);
  const { code, stderr } = await runRoutine(stdout, "--set", "N=99");
  expect([code, stderr]).toEqual([1, expect.stringMatching(/step 4 \(expect, line 5\).*unexpected-page/s)]);
  const [, text, picture] = /in (\S+) and (\S+)/.exec(stderr);
  expect(fs.readFileSync(text, "utf8")).toContain("Trop grand");
  expect(fs.statSync(picture).size).toBeGreaterThan(1000);
});

test("a routine fails on a form that comes back marked, and presses nothing whose name only begins alike", async () => {
  const url = site.page(
    (_, { query }) =>
      `<form><input name=d aria-label=Date aria-invalid=${query.get("d") === "31/02"}><button>Garder</button></form><a href=/sent>Envoyer au client</a>`,
  );
  const saving = (date) => runRoutine([go(url), type("Date", date), click("Garder")]);
  expect(await saving("31/02")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/step 3 of 3.*form-rejected/s),
  });
  expect((await saving("28/02")).code).toBe(0);
  expect((await runRoutine(`await goto("${url}"); await click("Envoyer")`)).stderr).toContain("not-found");
  expect(site.hits("/sent")).toEqual([]);
  await agent.ok("browser_run", { code: `await goto("${url}"); await click("Envoyer")` });
  expect(site.hits("/sent")).toHaveLength(1);
});

test("--each goes on from a failure, and does no row twice", async () => {
  let refused = "Bö";
  site.route(
    "/person",
    (response, { body }) => void response.writeHead(String(body).startsWith(refused) ? 409 : 200).end(),
  );
  const url = site.page(
    `<input aria-label=Name id=n><input aria-label=Town id=t><button onclick="fetch('/person', {method: 'POST', body: n.value + '@' + t.value}).then(() => out.append(t.value === 'Void' ? '' : 'Stored'))">Add</button><p id=out>`,
  );
  const [routine, rows] = [`${folder}/add.js`, `${folder}/people.csv`];
  fs.writeFileSync(
    routine,
    `await goto("${url}"); await fill({ Name: values.name, Town: values["home town"] }); await click("Add"); await expect("Stored")`,
  );
  fs.writeFileSync(
    rows,
    '\ufeffGuests\r\n\r\nName;Home Town;Note\r\nAnn;"Ulm; Donau";\r\nBö;Köln;x\r\n;;\r\nCy;Void;\r\nDi;Bonn;\r\n',
  );
  const each = (...flags) => bridge.server(["run", "browser-remote", routine, "--each", rows, ...flags]);
  const posted = () => site.hits("/person").map(({ body }) => String(body));
  expect(await each()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("1 of 4 row(s) are done: 1."),
    stderr: expect.stringMatching(/row 2 \(line 5 of the file\).*write-failed.*goes on with row 2-4/s),
  });
  refused = "nobody";
  expect((await each()).stderr).toContain("Row 3 may be partly stored");
  expect(await each()).toMatchObject({ code: 1, stdout: expect.stringContaining("done: 1-2, 4.") });
  expect(await each("--skip", "3")).toMatchObject({ code: 0, stderr: "" });
  expect(posted()).toEqual(["Ann@Ulm; Donau", "Bö@Köln", "Bö@Köln", "Cy@Void", "Di@Bonn"]);
});

test("an expired session signs in by itself, and no write is repeated", async () => {
  let session = false;
  const guarded = (page) => (response) =>
    session ? page : void response.writeHead(302, { location: "/connexion" }).end();
  site.route("/connexion", (response, { method, body }) => {
    session = method === "POST" && String(body).includes("s3cret-words");
    if (session) return void response.writeHead(302, { location: "/accueil" }).end();
    return `<form method=post><input name=username autocomplete=username aria-label=Identifiant><input type=password name=password autocomplete=current-password aria-label="Mot de passe"><button>Connexion</button></form>`;
  });
  site.route("/accueil", "<h1>Bienvenue</h1><a href=/out>Déconnexion</a>");
  site.route("/noter", guarded(`<form method=post action=/note><button>Noter</button></form>`));
  site.route("/note", (response) => void response.writeHead(302, { location: "/liste" }).end());
  site.route("/liste", guarded(`<a href=/fiche>Fiche</a>`));
  site.route("/fiche", (response) =>
    guarded("<h1>La fiche</h1>")(response, (session &&= site.hits("/fiche").length > 1)),
  );
  await bridge.owner(
    "logins",
    "add",
    "http://app.test",
    "--username",
    "ann",
    "--password-command",
    "echo s3cret-words",
    "--auto",
  );
  const { stdout } = await must(
    runRoutine(`await goto("http://app.test/noter"); await click("Noter"); await click("Fiche"); return await text()`),
  );
  expect(stdout).toMatch(/# La fiche.*Step 1, 3: The session had expired/s);
  expect(site.hits("/note")).toHaveLength(1);
});

test("a program that imports the package is type-checked against the tools, and gets files", async () => {
  const home = temporary();
  fs.mkdirSync(`${home}/node_modules`);
  fs.symlinkSync(REPO, `${home}/node_modules/pikobot-browser-bridge`);
  fs.writeFileSync(
    `${home}/main.mts`,
    `import { connect, type Globals } from "pikobot-browser-bridge";
    const browser = await connect({ instance: ${JSON.stringify(bridge.instance)} });
    const result = await browser.call("browser_navigate", { url: "${site.page(attachment("x,y"))}" });
    const [file] = await browser.importFiles(result);
    // @ts-expect-error: a click needs a target
    const refused = await browser.call("browser_click", {});
    const { value } = await browser.call("browser_run", { code: "return [6 * 7]" });
    await browser.close();
    const typed = async ({ rows, click }: Globals) => click("Pay", { in: (await rows())[0] });
    console.log(JSON.stringify([result.outcome, refused.code, file?.path, value]));`,
  );
  await must(
    run(
      `${REPO}/node_modules/.bin/tsc`,
      ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "main.mts"],
      { cwd: home },
    ),
  );
  const [outcome, code, path, value] = JSON.parse((await must(run(process.execPath, [`${home}/main.mjs`]))).stdout);
  expect([outcome, code, fs.readFileSync(path, "utf8"), value]).toEqual(["done", "bad-arguments", "x,y", [42]]);
});
