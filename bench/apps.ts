import fs from "node:fs";
import { refIn } from "../test/support/agent.ts";
import { freePort, must, run, start, temporary, until } from "../test/support/processes.ts";
import { startWorld } from "../test/support/world.ts";
import { installed, mount, PYTHON_DOCS, playwrightMcp, table, timed, tokens } from "./support.ts";

/** Debian's DokuWiki with a configuration and data of its own. */
async function startWiki() {
  const [home, port] = [temporary(), await freePort()];
  await must(run("cp", ["-rL", "/usr/share/dokuwiki", `${home}/wiki`]));
  await must(run("cp", ["-rL", "/etc/dokuwiki", `${home}/conf`]));
  await must(run("cp", ["-rL", "/var/lib/dokuwiki/data", `${home}/data`]));
  fs.writeFileSync(`${home}/wiki/inc/preload.php`, `<?php define('DOKU_CONF', '${home}/conf/');`);
  fs.writeFileSync(
    `${home}/conf/local.php`,
    `<?php $conf['savedir'] = '${home}/data'; $conf['useacl'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;`,
  );
  fs.writeFileSync(`${home}/conf/acl.auth.php`, "* @ALL 1\n* @user 8\n");
  fs.writeFileSync(
    `${home}/conf/users.auth.php`,
    "editor:5ebe2294ecd0e0f08eab7690d2a6ee69:Editor:editor@example.invalid:user\n",
  );
  const php = start("php", ["-S", `127.0.0.1:${port}`, "-t", `${home}/wiki`], { env: { PHP_CLI_SERVER_WORKERS: "1" } });
  await until(() => php.stderr.includes("started"));
  return `http://127.0.0.1:${port}/doku.php`;
}

async function startApps(site) {
  const todo = mount(site, "todo", `${await installed("todomvc", "0.1.1")}/examples/vanillajs`);
  const swagger = mount(site, "swagger", await installed("swagger-ui-dist", "5"));
  const operation = {
    summary: "Find a pet",
    parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
    responses: { 200: { description: "The pet" } },
  };
  const spec = { openapi: "3.0.0", info: { title: "Pets", version: "1" }, paths: { "/pets/{id}": { get: operation } } };
  site.route(
    "/swagger/pets",
    `<link rel=stylesheet href=swagger-ui.css><div id=ui></div><script src=swagger-ui-bundle.js></script><script>SwaggerUIBundle({dom_id: "#ui", validatorUrl: null, spec: ${JSON.stringify(spec)}})</script>`,
  );
  site.route(
    "/pets/7",
    (response) => void response.setHeader("content-type", "application/json").end('{"name":"Biscuit"}'),
  );
  return { wiki: await startWiki(), todo: `${todo}/index.html`, swagger: `${swagger}/pets` };
}

/** Each step names what it wants. The driver must find that in what its results have shown. */
const TASKS = {
  async "DokuWiki: sign in, edit, save, search"({ go, click, type, expect }, { wiki }, word) {
    await go(`${wiki}?id=${word}`);
    await click("Log In");
    await type("Username", "editor");
    await type("Password", "secret", true);
    await click("Create this page");
    await type(/textbox(?! "(Search|\[F|Edit summary))/, `Notes on the ${word}bird`);
    await click('"Save"');
    await type(/(text|search)box "(Search|\[F)/, `${word}bird`, true);
    await expect("1 Hits");
  },
  async "TodoMVC: add three, finish one, filter"({ go, click, type, expect }, { todo }) {
    await go(todo);
    for (const item of ["Milk", "Bread", "Tea"]) await type("What needs to be done", item, true);
    await click(/checkbox(?! "Mark all| "\(toggle-all)/);
    await click("Active");
    await expect("Clear completed");
  },
  async "Swagger UI: try an operation"({ go, click, type, expect }, { swagger }) {
    await go(swagger);
    await click(/button.*Find a pet/);
    await click("Try it out");
    await type('textbox "id"', "7");
    await click('"Execute"');
    await expect("Biscuit");
  },
};

function driver(agent, refOn, lookFurther) {
  const used = { calls: 0, tokens: 0 };
  let seen = "";
  const call = async (tool, args) => {
    const { text } = await agent.ok(tool, args);
    used.calls++;
    used.tokens += tokens(text);
    seen = / · http|Page URL/.test(text) ? text : `${text.replace(/^- .*/gm, "")}\n${seen}`;
  };
  const lineWith = async (wanted, needsRef) => {
    const find = () =>
      seen
        .split("\n")
        .find((line) => (wanted.test?.(line) ?? line.includes(wanted)) && (!needsRef || refOn(line, wanted)));
    for (const tool of lookFurther) if (!find()) await call(tool);
    if (!find()) throw new Error(`${wanted} is not in:\n${seen}`);
    return find();
  };
  const target = async (wanted) => refOn(await lineWith(wanted, true), wanted);
  return {
    used,
    go: (url) => call("browser_navigate", { url }),
    click: async (wanted) => call("browser_click", { target: await target(wanted) }),
    type: async (wanted, text, submit) => call("browser_type", { target: await target(wanted), text, submit }),
    expect: (wanted) => lineWith(wanted),
  };
}

/** The share of the controls on screen, by Chrome's own accessibility tree, that a view gives a ref to. */
async function coverage({ agent, chrome }, url) {
  const ROLES =
    /^(link|button|textbox|searchbox|checkbox|radio|combobox|listbox|slider|spinbutton|switch|tab|menuitem|DisclosureTriangle)$/;
  await agent.go(url);
  const count = { controls: 0, offered: 0 };
  for (const _ of [1, 2, 3]) {
    const refs = new Set([...(await agent.see()).page.matchAll(/\[(e\d+)\]/g)].map((found) => found[1]));
    for (const target of refs)
      await agent.ok("browser_evaluate", {
        target,
        function: "(element) => { (element.control ?? element).offered = true }",
      });
    await chrome.inTab(await chrome.tabAt(url), async (tab) => {
      const { nodes } = await tab("Accessibility.getFullAXTree");
      const functionDeclaration = `function () { const [box] = this.getClientRects?.() ?? []; const hit = box && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return this.contains(hit) && getComputedStyle(this).visibility === "visible" ? this.offered ?? this.outerHTML.slice(0, 120) : null }`;
      const check = async ({ backendDOMNodeId: backendNodeId }) => {
        const { object } = await tab("DOM.resolveNode", { backendNodeId });
        return (await tab("Runtime.callFunctionOn", { objectId: object.objectId, functionDeclaration })).result.value;
      };
      const found = (
        await Promise.all(nodes.filter((node) => !node.ignored && ROLES.test(node.role?.value)).map(check))
      ).filter(Boolean);
      count.controls += found.length;
      count.offered += found.filter((one) => one === true).length;
      for (const missed of found.filter((one) => one !== true)) console.error(`Not offered: ${missed}`);
    });
    if ((await agent.ok("browser_scroll")).text.includes("any further")) break;
  }
  return count;
}

export async function realApps() {
  const world = await startWorld({ tools: "script" });
  const { site, agent, bridge } = world;
  await bridge.owner("sites", "allow", "127.0.0.1");
  await bridge.owner("config", "set", "typePasswords", "true");
  await agent.go("about:blank");
  const [apps, peer] = [await startApps(site), await playwrightMcp(site)];
  // The wiki compiles its styles and scripts on the first visit.
  for (const one of [agent, peer]) await one.go(apps.wiki);
  const ourRef = (line, wanted) =>
    /\[e\d+\]/.test(line)
      ? wanted.test || !line.slice(line.indexOf(wanted)).includes("[e")
        ? /\[(e\d+)\]/.exec(line)[1]
        : refIn(line, wanted)
      : undefined;
  const rows = [];
  for (const [name, task] of Object.entries(TASKS)) {
    const drivers = {
      heron: driver(agent, ourRef, ["browser_scroll", "browser_scroll"]),
      stork: driver(
        peer,
        (line) => (/^\s*- '?(link|button|textbox|searchbox|checkbox)/.test(line) ? peer.refOn(line, "") : undefined),
        ["browser_snapshot"],
      ),
    };
    rows.push([name]);
    for (const [word, one] of Object.entries(drivers)) {
      const { ms } = await timed(() => task(one, apps, word));
      rows.at(-1).push(one.used.calls, one.used.tokens, ms);
    }
  }
  table("Tasks on real apps", ["Task", "Our calls", "Tokens", "ms", "Playwright MCP's calls", "Tokens", "ms"], rows);

  const [python, postgres, debian] = [
    ["python", PYTHON_DOCS],
    ["postgres", "/usr/share/doc/postgresql-doc-15/html"],
    ["debian", "/usr/share/debian-reference"],
  ].map((one) => mount(site, ...one));
  const pages = [
    `${python}/library/os.html`,
    `${python}/index.html`,
    `${postgres}/sql-select.html`,
    `${postgres}/index.html`,
    `${debian}/ch02.en.html`,
    `${apps.wiki}?id=wiki:syntax`,
    `${apps.wiki}?id=draft&do=edit`,
    apps.todo,
    apps.swagger,
  ];
  const counts = [];
  for (const url of pages) counts.push(await coverage(world, url));
  const [controls, offered] = ["controls", "offered"].map((key) => counts.reduce((sum, count) => sum + count[key], 0));
  table(
    "Controls that a view offers",
    ["Pages", "Controls on screen", "Offered", "Share", "Target"],
    [[pages.length, controls, offered, `${((offered / controls) * 100).toFixed(1)}%`, "99%"]],
  );
}
