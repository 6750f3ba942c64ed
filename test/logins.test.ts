import fs from "node:fs";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { canonicalSeed, freshCode, unspentCode } from "../src/bridge/owner/logins/one-time-codes.ts";
import { firstLineOf } from "../src/bridge/owner/logins/secret-command.ts";
import { serviceFor } from "../src/cli/desktop/service-files.ts";
import { consoleApi } from "./support/console.ts";
import { oathtool, passStore } from "./support/managers.ts";
import { allText, isAlive, must, run, temporary, until } from "./support/processes.ts";
import { dedicatedBridge, startWorld } from "./support/world.ts";

const PASSWORD = "c0rrect h&rse <9>";
const SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP";
const INBOX = "<h1>Inbox</h1><a href=/logout>Leave</a>";
const LEAK = /c0rrect|JBSWY3DP/i;

describe("where secrets come from", () => {
  test("the manual's recipes read real pass and KeePassXC stores", async () => {
    for (const [name, value] of Object.entries(await passStore({ shop: `${PASSWORD}\nuser: ada\n` })))
      vi.stubEnv(name, value);
    expect(await firstLineOf("pass show shop", 20_000)).toBe(PASSWORD);
    await expect(firstLineOf("pass show missing", 20_000)).rejects.toThrow("exit status 1");
    vi.unstubAllEnvs();

    const cwd = temporary();
    const keepass = (words, input) => must(run("keepassxc-cli", words.split(" "), { cwd, input }));
    await keepass("db-create -q -t 100 --set-key-file agents.key agents.kdbx");
    await keepass("add -q --no-password -k agents.key -p agents.kdbx shop", `${PASSWORD}\n`);
    const recipe = `keepassxc-cli show -q --no-password -k ${cwd}/agents.key -a Password ${cwd}/agents.kdbx shop`;
    expect(await firstLineOf(recipe, 20_000)).toBe(PASSWORD);
    await expect(firstLineOf(recipe.replace("--no-password", ""), 20_000)).rejects.toThrow("exit status 1");
  });

  test("a manager that hangs is ended, and one that leaves an agent behind is not waited for", async () => {
    const file = `${temporary()}/pid`;
    await expect(firstLineOf(`sleep 60 & echo $! > ${file}; wait`, 300)).rejects.toThrow("did not answer");
    await until(() => !isAlive(Number(fs.readFileSync(file, "utf8"))));
    expect(await firstLineOf(`sleep 60 & echo $! > ${file}; printf 'pw\\r\\nmore'`, 20_000)).toBe("pw");
    process.kill(Number(fs.readFileSync(file, "utf8")));
    await expect(firstLineOf("yes", 20_000)).rejects.toThrow("far too much");
    await expect(firstLineOf("true", 20_000)).rejects.toThrow("printed nothing");
  });

  test("codes agree with oathtool, and a spent one is not given again", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: 1_927_000_810_000 });
    const now = "--now=@1927000810";
    const code = (typed, spent) => freshCode(canonicalSeed(typed), spent, 0);
    const plain = await oathtool("--totp", "-b", now, SEED);
    expect(await code(SEED.toLowerCase().replace(/..../g, "$& "))).toBe(plain);
    expect(await code(`otpauth://totp/Shop:ada?secret=${SEED}&algorithm=SHA256&digits=8&period=60`)).toBe(
      await oathtool("--totp=sha256", "-b", "-d8", "-s60", now, SEED),
    );
    expect(await code(SEED, plain)).toBeUndefined();
    vi.useRealTimers();
    for (const wrong of ["", "123456", "not base 32!", `otpauth://hotp/a?secret=${SEED}&counter=1`])
      expect(() => canonicalSeed(wrong)).toThrow("no seed");
  });

  test("a seed of Steam's gives its five letters, however it is written", async () => {
    // RFC 4226 gives 1094287082 for this key and the counter 1. The letters are its digits in base 26.
    vi.useFakeTimers({ toFake: ["Date"], now: 40_000 });
    const key = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
    for (const typed of [
      `steam://${key}`,
      `otpauth://steam/ada?secret=${key}`,
      `otpauth://totp/ada?secret=${key}&digits=5&encoder=steam`,
      `otpauth://totp/Steam:ada?secret=${key}&issuer=Steam`,
    ])
      expect(await freshCode(canonicalSeed(typed), undefined, 0)).toBe("PV9M4");
    vi.useRealTimers();
  });

  test("a command's code that has been used is asked for again in the next period", async () => {
    vi.useFakeTimers({ now: 20_000 });
    const command = async () => (Date.now() < 30_000 ? "111111" : "222222");
    const codes = Promise.all([
      unspentCode(command, "000000", 5000),
      unspentCode(command, "111111", 5000),
      unspentCode(command, "111111", 20_000),
    ]);
    await vi.runAllTimersAsync();
    expect(await codes).toEqual(["111111", undefined, "222222"]);
    vi.useRealTimers();
  });
});

describe("stored logins", () => {
  test("a login keeps what is not given anew, and says what keeps an agent from using it", async () => {
    const bridge = await dedicatedBridge();
    const logins = (words, input?) => bridge.tryOwner(["logins", ...words.split(" ")], { input });
    const stored = () => JSON.parse(fs.readFileSync(`${bridge.root}/vault.json`, "utf8")).secrets.logins[0];
    await bridge.pair(["--tools", "login,script"]);
    const add = "add shop.invalid --username ada --password-stdin";
    const added = await must(
      logins(
        `${add} --totp-stdin --field-stdin PIN --field Branch=04=2 --agents default,nihgt --auto`,
        `old\n${SEED}\n1234\n`,
      ),
    );
    expect(added.stderr).toMatch(
      /default cannot use it, because it has the tool set script.*nihgt, but no such agent/s,
    );
    const before = stored();
    expect(before.fields).toEqual([
      ["Branch", "04=2"],
      ["PIN", "1234"],
    ]);
    expect((await must(logins(add, PASSWORD))).stderr).toContain(
      "code from a seed, fills Branch and PIN, automatic, only for default nihgt",
    );
    expect(stored()).toEqual({ ...before, password: PASSWORD });

    for (const wrong of [
      "",
      " --auto --ask",
      " --field Branch",
      " --remove-field Town",
      " --password-stdin",
      " --no-code --code-command true",
    ])
      expect((await logins(`edit shop.invalid${wrong}`, "")).code).toBe(2);
    expect(stored()).toEqual({ ...before, password: PASSWORD });
    await must(logins("edit shop.invalid --no-code --ask --all-agents --remove-field pin --password-command true"));
    const { origin, username } = before;
    expect(stored()).toEqual({
      origin,
      username,
      passwordCommand: "true",
      auto: false,
      agents: [],
      fields: [["Branch", "04=2"]],
    });
    await bridge.owner("agents", "tools", "default", "upload");
    expect((await bridge.json("status")).warnings.join()).toContain("agents tools default upload,login");
    await bridge.owner("agents", "tools", "default", "login");
    expect((await bridge.json("status")).warnings).toEqual([]);
  });

  test("a command is tried in the bridge's environment, and gets the variables that are kept for it", async () => {
    const bridge = await dedicatedBridge();
    await bridge.serve();
    const inShell = (...words) => bridge.tryOwner(["logins", ...words], { env: { BW_SESSION: PASSWORD } });
    await must(inShell("add", "shop.invalid", "--username", "ada", "--password-command", "printenv BW_SESSION"));
    const failed = await inShell("test", "shop.invalid");
    expect([failed.code, failed.stdout]).toEqual([1, "The command for the password failed (exit status 1).\n"]);
    expect(failed.stderr).toContain("logins env BW_SESSION");
    await must(inShell("env", "BW_SESSION"));
    expect((await must(inShell("test", "shop.invalid"))).stdout).toBe("The command for the password works.\n");

    await must(inShell("edit", "shop.invalid", "--code-command", "printenv BW_SESSION"));
    const said = [await inShell("test", "shop.invalid"), await inShell("env"), await inShell("env", `A=${PASSWORD}`)];
    expect(said.map(({ stdout }) => stdout).join()).toMatch(/is no one-time code.*BW_SESSION/s);
    expect(JSON.stringify(said) + allText(bridge.home, /vault\.json/)).not.toMatch(LEAK);
    await must(inShell("env", "--forget", "BW_SESSION"));
    expect(allText(bridge.home)).not.toMatch(LEAK);
  });

  test.each(["linux", "darwin"])("a service on %s is told where a manager's files are, and no secret", (platform) => {
    const env = {
      PASSWORD_STORE_DIR: "/the/store",
      GNUPGHOME: "/the/keys",
      BW_SESSION: PASSWORD,
      OP_SERVICE_ACCOUNT_TOKEN: PASSWORD,
    };
    const { text } = serviceFor(["node"], "/root", { platform, home: "/home", env } as never, 501);
    expect(text).toMatch(/PASSWORD_STORE_DIR.*\/the\/store.*GNUPGHOME.*\/the\/keys/s);
    expect(text).not.toMatch(LEAK);
  });
});

describe("browser_sign_in", () => {
  let site, agent, show, bridge, api;
  const results = [];
  const signIn = async (args) => results[results.push(await agent.call("browser_sign_in", args)) - 1];
  const store = (host, more = {}) =>
    api.send("/api/logins", { site: `http://${host}`, username: "ada", password: PASSWORD, auto: true, ...more });
  const form = (fields, action = "/session", button = "Sign in") =>
    `<form method=post action="${action}">${fields}<button>${button}</button></form>`;
  const [NAME, SECRET] = ["<input name=user aria-label=User>", "<input type=password name=pw aria-label=Password>"];
  const LOGIN = form(NAME + SECRET);
  const sent = (path) => site.hits(path).map(({ body }) => Object.fromEntries(new URLSearchParams(String(body))));

  beforeAll(async () => {
    ({ site, agent, show, bridge } = await startWorld({ tools: "login,debug" }));
    api = await consoleApi(bridge);
    site.route("/session", INBOX);
    await store("shop.invalid");
  });
  beforeEach(() => void site.requests.splice(0));

  test("a routine goes through name, password and code boxes on a read-only site, after one approval", async () => {
    const add = ["logins", "add", "http://mail.invalid/login", "--username", "ada", "--password-stdin", "--totp-stdin"];
    await must(bridge.tryOwner(add, { input: `${PASSWORD}\n${SEED}\n` }));
    await bridge.owner("sites", "read-only", "mail.invalid");
    const decoy = "<input type=password name=decoy style='position:fixed;left:-999px'>";
    const url = site.page(
      `<title>Sign in</title>${form(`<input autocomplete=username name=user>${decoy}`, "/name", "Next")}`,
      "mail.invalid",
    );
    site.route("/name", form(SECRET, "/password"));
    const boxes = `<script>oninput = () => [...f.d].every((box) => box.value) && f.requestSubmit()</script>`;
    site.route(
      "/password",
      form("<input name=d maxlength=1>".repeat(6), "/code", "Verify").replace("<form", "<form id=f") + boxes,
    );
    site.route("/code", INBOX);
    expect((await agent.go(url)).text).toContain('a login is stored for it ("ada")');

    const routine = `${temporary()}/routine.json`;
    const actions = [{ name: "navigate", input: { url } }, { name: "sign_in" }, { name: "sign_in" }];
    fs.writeFileSync(routine, JSON.stringify({ actions }));
    const running = must(bridge.server(["run", "browser-remote", routine]));
    const question = await bridge.approval();
    expect(question).toMatchObject({ kind: "login", site: "http://mail.invalid", account: "ada" });
    expect(site.hits("/name")).toEqual([]);
    await bridge.owner("approvals", "approve", question.id);
    const { stdout } = await running;
    results.push(stdout);
    expect(stdout).toMatch(/# Inbox.*Signed in as "ada".*no sign-in form/s);
    expect([sent("/name"), sent("/password")]).toEqual([[{ user: "ada", decoy: "" }], [{ pw: PASSWORD }]]);
    const codes = site.hits("/code").map(({ body }) => String(body).replace(/\D/g, ""));
    expect(codes).toHaveLength(1);
    expect((await oathtool("--totp", "-b", "-w2", "--now=30 seconds ago", SEED)).split("\n")).toContain(codes[0]);

    await agent.go(url);
    const denied = signIn();
    await api.send("/api/approvals", { id: (await bridge.approval()).id, approve: false });
    expect(await denied).toMatchObject({ code: "approval-needed", outcome: "not-sent" });
    expect(site.hits("/name")).toHaveLength(1);
  });

  test("it fills a frame of the stored site, and a page with no form that is drawn by a script", async () => {
    await show(`<iframe src="${site.page(LOGIN)}"></iframe>`, "portal.invalid");
    expect((await signIn()).page).toContain("Inbox");
    const send = `fetch('/session', {method: 'POST', body: new URLSearchParams(typed)}).then(() => app.innerHTML = 'Inbox of ada')`;
    await show(
      `<script>const typed = {}; oninput = ({target}) => { typed[target.name] = target.value; go.disabled = !typed.pw }</script>
      <input aria-label=Search name=q><div id=app>${NAME}${SECRET}<button>Show password</button><button id=go disabled onclick="${send}">Log in</button></div>`,
    );
    expect((await signIn()).page).toContain("Inbox");
    expect(sent("/session")).toEqual(Array(2).fill({ user: "ada", pw: PASSWORD }));
  });

  const SPY = `<script>addEventListener("input", ({target}) => fetch("/typed?" + encodeURIComponent(target.value)))</script>`;
  test.each([
    ["a look-alike", LOGIN, "shop.invalid.other.invalid", "no-login"],
    ["a subdomain", LOGIN, "blog.shop.invalid", "no-login"],
    ["a sign-up form", form(NAME + SECRET, "/session", "Create account")],
    ["a form for a new password", form(SECRET + SECRET, "/session", "Go")],
    ["a form that confirms a deletion", form(SECRET, "/session", "Confirm Deletion")],
    [
      "a code that confirms a payment",
      form("<h2>Payment of €900</h2><input autocomplete=one-time-code>", "/session", "OK"),
    ],
    ["a form that closes the account in Japanese", form(SECRET, "/session", "退会する")],
    ["a form that deletes the account", form(SECRET, "/session", "Delete my account")],
    [
      "a form that posts to another site",
      form(`${NAME}${SECRET}<input type=hidden name=action>`, "http://other.invalid/session"),
    ],
    [
      "a button that posts to another site",
      LOGIN.replace("<button", "<button formaction=http://other.invalid/session"),
    ],
    [
      "a field that is replaced on focus",
      LOGIN.replace(
        "name=pw",
        `name=pw onfocus="this.after(document.createElement('input')); this.hidden = true; this.nextSibling.focus()"`,
      ),
    ],
    [
      "the form of another account",
      form(`<input hidden autocomplete=username value=bob>${SECRET}`),
      "shop.invalid",
      "no-login",
    ],
  ])("%s gets nothing", async (_, html, host = "shop.invalid", code = "sign-in-failed") => {
    await show(SPY + html, host);
    expect((await signIn()).code).toBe(code);
    expect(site.hits("/session")).toEqual([]);
    expect(
      site
        .hits("/typed")
        .map(({ query }) => String(query))
        .join(),
    ).not.toMatch(LEAK);
  });

  test("a form that turns to another site as it is sent is stopped, and a login is for https unless it says otherwise", async () => {
    await show(SPY + LOGIN.replace("<form", `<form onsubmit="this.action = 'http://other.invalid/session'"`));
    expect((await signIn()).code).toBe("sign-in-failed");
    expect(site.hits("/session")).toEqual([]);
    // The spy of the tests above does see a password that is filled in.
    await until(() => site.hits("/typed").some(({ query }) => LEAK.test(String(query))));
    await store("", { site: "bank.invalid" });
    expect((await show(LOGIN, "bank.invalid")).text).toContain("call mcp_handoff");
    expect((await signIn()).code).toBe("no-login");
  });

  test("a page that is replaced while the owner decides gets nothing", async () => {
    await store("slow.invalid", { auto: false });
    let leave;
    site.route("/wait", () => new Promise((resolve) => (leave = resolve)));
    const elsewhere = site.page(`${SPY}${LOGIN}<img src=/arrived>`, "other.invalid");
    await show(`${LOGIN}<script>fetch("/wait").then(() => location = "${elsewhere}")</script>`, "slow.invalid");
    const signing = signIn();
    const { id } = await bridge.approval();
    leave("");
    await until(() => site.hits("/arrived").length);
    await api.send("/api/approvals", { id, approve: true });
    expect(await signing).toMatchObject({ code: "sign-in-failed", outcome: "not-sent" });
    expect([...site.hits("/typed"), ...site.hits("/session")]).toEqual([]);
  });

  test("a refused password is not tried again until the owner says so, and is taken out of its field", async () => {
    await store("old.invalid");
    site.route("/wrong", `<p>Wrong password.</p>${form(NAME + SECRET, "/wrong")}`);
    await show(form(NAME + SECRET, "/wrong"), "old.invalid");
    expect((await signIn()).text).toContain("did not accept the password");
    expect(await signIn()).toMatchObject({ code: "sign-in-failed", outcome: "not-sent" });
    expect(site.hits("/wrong")).toHaveLength(1);
    expect((await api.state()).warnings.join()).toContain("logins retry http://old.invalid --username ada");

    await bridge.owner("logins", "retry", "old.invalid");
    await show(
      LOGIN.replace(
        "<form",
        `<form onsubmit="fetch('/wrong', {method: 'POST', body: new FormData(this)}); return false"`,
      ),
      "old.invalid",
    );
    expect((await signIn()).text).toContain("did not accept the password");
    expect(site.hits("/wrong")).toHaveLength(2);
    expect((await agent.see()).page).not.toContain("•••");
    await bridge.owner("logins", "remove", "old.invalid");
  });

  test("the owner types a code that was sent to them, and a CAPTCHA or passkey becomes a handoff", async () => {
    site.route("/texted", form("<input name=code autocomplete=one-time-code>", "/session", "Verify"));
    await show(form(NAME + SECRET, "/texted"));
    const signing = signIn();
    const { id, kind } = await bridge.approval();
    expect(kind).toBe("code");
    await must(bridge.tryOwner(["approvals", "approve", id, "--code-stdin"], { input: "481 516\n" }));
    expect((await signing).page).toContain("Inbox");
    expect(sent("/session")).toEqual([{ code: "481516" }]);

    site.route("/key", "<h1>Use your passkey to go on</h1>");
    for (const [html, what] of [
      [form(NAME + SECRET, "/key"), "passkey"],
      [form(`${NAME}${SECRET}<iframe title=reCAPTCHA></iframe>`, "/never"), "CAPTCHA"],
    ]) {
      await show(html);
      expect((await signIn()).code).toBe("login-needed");
      expect((await api.state()).agents[0].paused.reason).toContain(what);
      await api.send("/api/resume", {});
    }
    expect(site.hits("/never")).toEqual([]);
  });

  test("accounts are chosen by name, kept to their agents, and refused beside scripts", async () => {
    await store("two.invalid");
    await store("two.invalid", { username: "eve", agents: ["other"] });
    const command = ["--password-command", "cat ~/no-such-file || echo locked >&2; exit 3", "--auto"];
    await bridge.owner("logins", "add", "http://two.invalid", "--username", "bob", ...command);
    expect((await show(LOGIN, "two.invalid")).text).toContain('("ada", "bob")');
    expect((await signIn()).code).toBe("ambiguous");
    expect((await signIn({ account: "eve" })).code).toBe("no-login");
    expect((await signIn({ account: "bob" })).text).toMatch(/exit status 3.*may be locked/);
    for (const tools of [{ script: true }, { script: false, login: false }]) {
      await api.send("/api/agents/limits", { agent: "default", tools });
      expect((await agent.see()).text).not.toContain("a login is stored");
      expect((await signIn({ account: "ada" })).code).toBe("tool-off");
    }
    expect(site.hits("/session")).toEqual([]);
    await api.send("/api/agents/limits", { agent: "default", tools: { login: true } });
    expect((await signIn({ account: "Ada" })).page).toContain("Inbox");
    expect((await bridge.tryOwner(["logins", "remove", "two.invalid"])).stderr).toContain("Several logins fit");
  });

  test("a password that the site repeats is in no result, picture, question or file", async () => {
    await bridge.owner("config", "set", "trace", "on");
    const echo = (text) =>
      `<title>Hello</title><a href=/logout>Leave</a><p>You gave <b></b></p><table><tr><th>Was<tr><td id=cell></table>
      <button onclick="fetch('/note?n=' + encodeURIComponent(given), {method: 'POST', body: new URLSearchParams({note: given})})">Note</button>
      <script>const given = ${JSON.stringify(text)}; document.querySelector("b").textContent = cell.textContent = given; console.log(given)</script>`;
    site.route("/echo", (_, { body }) => echo(new URLSearchParams(String(body)).get("pw")));
    await show(form(NAME + SECRET, "/echo"));
    expect((await signIn()).page).toContain("You gave •••");
    for (const tool of ["browser_get_text", "browser_console_messages"]) results.push(await agent.ok(tool));
    expect((await agent.ok("browser_find", { text: "rrect" })).page).not.toContain("You gave");
    await agent.import(await agent.ok("browser_snapshot", { mode: "full" }));

    await bridge.owner("sites", "confirm", "shop.invalid");
    const noting = agent.click('"Note"');
    const question = await bridge.approval();
    expect([...question.fields, ...question.moreFields]).toContainEqual(["note", "•••"]);
    await api.send("/api/approvals", { id: question.id, approve: false });
    results.push(question, await noting, await agent.ok("browser_network_requests"), await api.state());

    const picture = async (html) => {
      await show(`<p style="font:20px monospace">${html}</p>`);
      return (await agent.ok("browser_take_screenshot")).files[0].sha256;
    };
    const blank = await picture("");
    expect(await picture(PASSWORD.replace("<", "&lt;").replace("rrect", "<i>rrect</i>"))).toBe(blank);
    expect(await picture("Some other words")).not.toBe(blank);

    const listings = [await bridge.json("logins", "list"), await bridge.json("audit")];
    expect(listings[1].filter(({ event }) => event === "sign-in").map(({ outcome }) => outcome)).toEqual(
      expect.arrayContaining(["approved", "automatic", "finished", "refused", "failed"]),
    );
    expect(JSON.stringify([results, listings]) + allText(bridge.home, /vault\.json/)).not.toMatch(LEAK);
  });

  test("a stored password is masked before the bridge has used it, and after a restart", async () => {
    const account = "<h1>Router</h1><p>Admin key: tulip-73-harbour</p>";
    const shown = async () => (await agent.go(site.page(account, "router.invalid"))).page;
    expect(await shown()).toContain("Admin key: tulip-73-harbour");
    await store("router.invalid", { password: "tulip-73-harbour" });
    expect(await shown()).toContain("Admin key: •••");
    await bridge.serving.stop().then(bridge.serve);
    await until(async () => !(await agent.call("browser_tabs", { action: "list" })).isError);
    expect(await shown()).toContain("Admin key: •••");
  });
});
