import { beforeAll, beforeEach, expect, test } from "vitest";
import { consoleApi, PHONE, startViewer } from "./support/console.ts";
import { oathtool } from "./support/managers.ts";
import { startNtfy } from "./support/ntfy.ts";
import { sleep, until } from "./support/processes.ts";
import { startWorld } from "./support/world.ts";

const PASSWORD = "c0rrect h&rse";
const SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP";
const [NAME, SECRET] = ["<input name=user aria-label=User>", "<input type=password name=pw aria-label=Password>"];
const INBOX = "<h1>Inbox</h1><a href=/logout>Leave</a>";
const form = (fields, action = "/session", button = "Sign in") =>
  `<form method=post action="${action}">${fields}<button>${button}</button></form>`;
const scripted = (script, fields = NAME + SECRET) =>
  form(fields).replace(
    "<form",
    `<form onsubmit="event.preventDefault(); const body = new URLSearchParams(new FormData(this)); ${script}"`,
  );

let site, agent, bridge, api, host;
let hosts = 0;
const show = (html) => agent.go(site.page(html, host));
const signIn = () => agent.call("browser_sign_in");
const change = (edit) => api.send("/api/logins/change", { site: `http://${host}`, username: "ada", ...edit });
const login = async () => (await api.state()).logins.find(({ origin }) => origin.endsWith(`/${host}`));
const sent = (path) => site.hits(path).map(({ body }) => Object.fromEntries(new URLSearchParams(String(body))));
const answer = async (approve) => {
  const question = await bridge.approval();
  await api.send("/api/approvals", { id: question.id, approve });
  return question;
};

beforeAll(async () => {
  ({ site, agent, bridge } = await startWorld({ tools: "login" }));
  api = await consoleApi(bridge);
  site.route("/session", INBOX);
});
beforeEach(async () => {
  host = `site${++hosts}.invalid`;
  await api.send("/api/logins", { site: `http://${host}`, username: "ada", password: PASSWORD, auto: true });
  site.requests.splice(0);
});

test("a form in doubt is shown to the owner, and the answer is remembered with the login", async () => {
  const ntfy = await startNtfy();
  await api.send("/api/phone", { url: ntfy.url });
  const [gate, closing] = [
    `<h1>Sango</h1>${form(SECRET, site.route("/sango", INBOX), "Ngena")}`,
    form(SECRET, "/close", "Susa"),
  ];
  expect((await show(gate)).text).not.toContain("browser_sign_in");
  const first = signIn();
  const push = await until(() => ntfy.messages[0]);
  expect([push.actions, /Sango|Ngena/.test(push.message)]).toEqual([[], false]);
  expect(site.hits("/sango")).toEqual([]);
  expect((await answer(true)).fields).toEqual([
    ["Heading", "Sango"],
    ["Field for the password", "Password"],
    ["Button", "Ngena"],
  ]);
  expect((await first).text).toContain('Signed in as "ada"');
  await api.send("/api/phone/remove", {});
  expect((await show(gate)).text).toContain("browser_sign_in");
  expect((await signIn()).text).toContain("Signed in");

  await show(closing);
  const second = signIn();
  await answer(false);
  expect(await second).toMatchObject({ code: "approval-needed", outcome: "not-sent" });
  expect((await signIn()).text).toContain("this form gets no stored login");
  expect((await login()).forms.map(({ allowed }) => allowed)).toEqual([true, false]);

  await change({ forgetForms: true });
  const third = signIn();
  await bridge.approval();
  await api.send("/api/logins/remove", { site: `http://${host}`, username: "ada" });
  expect((await third).code).toBe("no-login");
  expect([(await api.state()).approvals, site.hits("/close")]).toEqual([[], []]);
});

test("the view advises nothing on a sign-up", async () => {
  expect((await show(form(NAME + SECRET, "/session", "Crear cuenta"))).text).not.toMatch(/sign_in|handoff/);
  expect((await show(form(NAME + SECRET, "/session", "Iniciar sesión"))).text).toContain("call browser_sign_in");
});

test("only the sign-in's own request passes a read-only site's rule", async () => {
  await bridge.owner("sites", "read-only", host);
  site.route("/landing", `${INBOX}<script>fetch("/after", {method: "POST", body: "user=ada"})</script>`);
  const post = (path, body) => `fetch('${path}', {method: 'POST', body: ${body}})`;
  await show(
    scripted(
      `${post("/beside", "'canada'")}.catch(Object); ${post("/session", "body")}.then(() => location = '/landing')`,
    ),
  );
  expect((await signIn()).text).toContain("Signed in");
  await show(
    scripted(
      `${post("/session", "'user=ada&hash=1'")}.then(() => ${post("/after", "'ada'")}).finally(() => location = '/landing')`,
    ),
  );
  expect((await signIn()).text).toContain("Signed in");
  expect(sent("/session")).toEqual([
    { user: "ada", pw: PASSWORD },
    { user: "ada", hash: "1" },
  ]);
  expect([...site.hits("/beside"), ...site.hits("/after")]).toEqual([]);

  await show(scripted(post("/sealed", "'x'")));
  expect((await signIn()).text).toContain("not sent");
  expect([site.hits("/sealed"), (await login()).blocked]).toEqual([[], undefined]);
});

test("a sign-in has worked although a write of the next page waits for the owner", async () => {
  await bridge.owner("sites", "confirm", host);
  const saves = `document.body.innerHTML = '${INBOX}'; fetch('/settings', {method: 'POST', body: 'dark'})`;
  await show(scripted(`fetch('/session', {method: 'POST', body}).then(() => { ${saves} })`));
  expect((await signIn()).text).toMatch(/Signed in.*waiting for the owner/s);
  await answer(false);
  expect([(await login()).blocked, site.hits("/settings")]).toEqual([undefined, []]);
});

test("the form's real button is pressed, with the mouse unless it is covered", async () => {
  const drawn = `<form>${NAME}${SECRET}<div style="cursor:pointer" onmouseup="fetch('/session?' + event.isTrusted, {method: 'POST', body: pw.value})
    .then(() => document.body.innerHTML = '${INBOX}')">Kirjaudu</div></form><script>const { pw } = document.forms[0]</script>`;
  for (const cover of ["", "<div style='position:fixed;inset:0;background:#0008'>Cookies?</div>"]) {
    await show(drawn + cover);
    expect((await signIn()).text).toContain("Signed in");
  }
  expect(site.hits("/session").map(({ query, body }) => `${query}${body}`)).toEqual([
    `true=${PASSWORD}`,
    `false=${PASSWORD}`,
  ]);
});

test.each([
  ["its button does nothing", `<form>${NAME}${SECRET}<button type=button>Log in</button></form>`, "sent nothing"],
  ["a field does not take its value", form(NAME.replace("<input", "<input type=email") + SECRET), "does not take"],
  ["its button stays disabled", form(NAME + SECRET).replace("<button", "<button disabled"), "stays disabled"],
  ["it would go into the address", form(NAME + SECRET).replace("method=post", ""), "in the page's address"],
  [
    "a script would put it there",
    `<form action=/session>${NAME}${SECRET}<a href=# onclick="parentNode.submit(); return false">Log in</a></form>`,
    "in the page's address",
  ],
])("a form is not sent where %s, and the login stays usable", async (_, html, why) => {
  await show(html);
  expect(await signIn()).toMatchObject({ code: "sign-in-failed", text: expect.stringContaining(why) });
  expect([site.hits("/session"), (await login()).blocked]).toEqual([[], undefined]);
  expect((await agent.see()).page).not.toContain("•••");
});

test("further fields come from the login, and a code beside the password is filled with it", async () => {
  const realm = "<label>Realm <select name=realm required><option><option value=2>Staff</select></label>";
  await show(
    form(`<label>Branch: * <input name=b></label>${NAME}${SECRET}${realm}<input name=otp aria-label="2FA code">`),
  );
  const unsent = await signIn();
  expect([unsent.outcome, unsent.page]).toEqual(["not-sent", expect.stringMatching(/Branch.*Realm.*2FA code/s)]);
  await change({
    totp: SEED,
    fields: [
      ["branch", "042"],
      ["realm", "staff"],
    ],
  });
  expect((await signIn()).text).toContain("Signed in");
  const [{ otp, ...rest }] = sent("/session");
  expect(rest).toEqual({ b: "042", user: "ada", pw: PASSWORD, realm: "2" });
  expect((await oathtool("--totp", "-b", "-w2", "--now=30 seconds ago", SEED)).split("\n")).toContain(otp);
});

test("an attempt that shows nothing is repeated only on the owner's word", async () => {
  let status = 503;
  site.route(
    "/plain",
    (response) =>
      void response.writeHead(status, status === 200 ? { "set-cookie": "s=1; HttpOnly" } : {}).end("Welcome"),
  );
  await show(form(NAME + SECRET, "/plain"));
  expect((await signIn()).text).toMatch(/cannot be told.*status 503/);
  status = 200;
  await show(form(NAME + SECRET, "/plain"));
  const again = signIn();
  const { concerns } = await bridge.approval();
  expect([concerns.join(), site.hits("/plain").length]).toEqual([expect.stringContaining("nothing showed"), 1]);
  await answer(true);
  expect((await again).text).toContain("Signed in");
  expect((await login()).blocked).toBeUndefined();
});

test("in a language that no list has, a session shows in what the site denies to a stranger", async () => {
  const LOGIN = form(NAME + SECRET, "/ngena");
  const MENU = "<a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a> <a href=/d>D</a>";
  const isIn = ({ cookie = "" }) => cookie.includes("s=1");
  const redirect = (response, location, more = {}) => void response.writeHead(303, { location, ...more }).end();
  site.route("/ngena", (response, { body }) =>
    String(body).includes("c0rrect")
      ? redirect(response, "/ikhaya", { "set-cookie": "s=1; HttpOnly" })
      : redirect(response, "/cha", { "set-cookie": "tries=1" }),
  );
  site.route("/cha", `${MENU} Akulungile, ada`);
  site.route("/isango", LOGIN);
  site.route("/ikhaya", (response, { headers }) => (isIn(headers) ? "Sawubona" : redirect(response, "/isango")));
  await change({ password: "wrong" });
  await agent.go(`http://${host}/isango`);
  expect((await signIn()).text).toContain("cannot be told");
  expect((await login()).blocked.why).toBe("unclear");
  await change({ password: PASSWORD });
  await agent.go(`http://${host}/isango`);
  expect((await signIn()).text).toContain("Signed in");

  site.route("/posted", (response) => response.setHeader("set-cookie", "s=2") && "Sawubona");
  const leaves = (response, { headers }) =>
    headers.cookie?.includes("s=2") ? redirect(response, "/cha") : form(NAME + SECRET, "/posted");
  await agent.go(`http://${host}${site.route("/leaves", leaves)}`);
  expect((await signIn()).text).toContain("Signed in");

  site.route("/token", "t");
  site.route("/data", (response, { headers }) => void response.writeHead(headers.authorization ? 200 : 401).end("{}"));
  site.route("/words", "{}");
  const app = (path) =>
    scripted(`fetch('/token', {method: 'POST', body}).then(() => fetch('${path}', {headers: {authorization: 'Bearer t'}}))
      .then(() => { localStorage['${path}'] = 1; document.body.innerHTML = 'Sawubona' })`);
  await show(app("/data"));
  const signedIn = await signIn();
  expect([signedIn.text, signedIn.text.includes("401")]).toEqual([expect.stringContaining("Signed in"), false]);
  expect((await agent.see()).text).not.toContain("401");
  await show(app("/words"));
  expect((await signIn()).text).toContain("cannot be told");
});

test("a step that asks only for a further field gets the stored one, or is named", async () => {
  const asks = (words, action) =>
    `<h1>Hlola</h1>${form(`<p>${words}</p><label>Impendulo <input name=a></label>`, action, "OK")}`;
  const PET = "Ubani igama lenja yakho?";
  site.route("/first", form(SECRET.replace("Password", "PIN"), "/second", "OK"));
  site.route("/second", asks(PET, "/third"));
  site.route("/third", (_, { body }) => (String(body) === "a=Bhubesi" ? INBOX : asks(PET, "/third")));
  await change({ fields: [["PIN", "4711"]] });
  await show(form(NAME + SECRET, "/first"));
  const stopped = await signIn();
  expect([stopped.text, stopped.page]).toEqual([
    expect.stringContaining("not to be finished"),
    expect.stringContaining(`No value for: ${PET}`),
  ]);
  expect([sent("/second"), sent("/third")]).toEqual([[{ pw: "4711" }], []]);

  await change({ fields: [[PET, "Ikati"]] });
  expect((await signIn()).text).toContain("did not accept the further field");
  expect([(await signIn()).outcome, (await login()).blocked.why]).toEqual(["not-sent", "field"]);
  await change({ fields: [[PET, "Bhubesi"]] });
  await show(form(NAME + SECRET, "/first"));
  expect((await signIn()).text).toContain("Signed in");
  expect(sent("/third")).toEqual([{ a: "Ikati" }, { a: "Bhubesi" }]);
});

test("a field that went with the password is not filled again on the page that follows", async () => {
  await change({ fields: [["Branch", "042"]] });
  const BRANCH = "<label>Branch <input name=b></label>";
  const menu = "<a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a> <a href=/d>D</a>";
  site.route("/home", `<h1>Welcome, ada</h1>${menu}${form(BRANCH, "/stock", "OK")}`);
  await show(form(BRANCH + NAME + SECRET, "/home"));
  expect((await signIn()).text).toContain("Signed in");
  expect([sent("/home"), sent("/stock")]).toEqual([[{ b: "042", user: "ada", pw: PASSWORD }], []]);
});

test("a further field that comes first is filled on the owner's word, and the sign-in goes on", async () => {
  await change({ fields: [["Workspace", "acme"]] });
  site.route("/workspace", form(NAME + SECRET));
  await show(form("<label>Workspace <input name=w></label>", "/workspace", "Next"));
  const signing = signIn();
  expect((await answer(true)).concerns.join()).toContain("a further field alone");
  expect((await signing).text).toContain("Signed in");
  expect([sent("/workspace"), sent("/session")]).toEqual([[{ w: "acme" }], [{ user: "ada", pw: PASSWORD }]]);
});

test("a refusal in French blocks the login until it has a new password", async () => {
  site.route("/non", "<h1>Erreur</h1>Mot de passe incorrect.");
  for (const outcome of ["done", "not-sent"]) {
    await show(form(NAME + SECRET, "/non", "Se connecter"));
    expect(await signIn()).toMatchObject({ code: "sign-in-failed", outcome });
  }
  expect(site.hits("/non")).toHaveLength(1);
  await change({ password: "another" });
  await show(form(NAME + SECRET));
  expect((await signIn()).text).toContain("Signed in");
});

test("an app that takes seconds for each step, asks for the code with status 401 and leaves after a pause", async () => {
  await change({ totp: SEED });
  const slowly = (status) => (response) => sleep(2500).then(() => void response.writeHead(status).end());
  for (const [path, status] of Object.entries({ "/1": 200, "/2": 401, "/3": 200 })) site.route(path, slowly(status));
  const steps = [`<h1>Log in</h1>${NAME}`, SECRET, "<input name=code aria-label=Kód>"];
  await show(`<form id=f></form><script>
    const steps = ${JSON.stringify(steps)}; let at = 0;
    const draw = () => at < 3 ? f.innerHTML = steps[at] + "<button>Next</button>" : setTimeout(() => location = "/session", 2000);
    f.onsubmit = (event) => { event.preventDefault(); fetch("/" + ++at, {method: "POST", body: new URLSearchParams(new FormData(f))}).then(draw) };
    draw()</script>`);
  expect(await signIn()).toMatchObject({ isError: false, text: expect.stringMatching(/Inbox.*Signed in/s) });
  expect(["/1", "/2", "/3"].flatMap(sent)).toEqual([
    { user: "ada" },
    { pw: PASSWORD },
    { code: expect.stringMatching(/^\d{6}$/) },
  ]);
});

test("a form that an app draws a while after it has loaded is waited for", async () => {
  await show(
    `<body><script>setTimeout(() => document.body.innerHTML = ${JSON.stringify(form(NAME + SECRET))}, 2000)</script>`,
  );
  expect((await signIn()).text).toContain("Signed in");
  let arrive;
  site.route("/logo", () => new Promise((resolve) => (arrive = resolve)));
  await show(`<div id=box hidden>${form(NAME + SECRET)}</div><img src=/logo onerror="box.hidden = false">`);
  const signing = signIn();
  await sleep(500);
  arrive("");
  expect((await signing).text).toContain("Signed in");
});

test("a sign-in over a socket is waited for, and one that is not answered is not repeated", async () => {
  const over = (reply) =>
    `${scripted("socket.send(body.toString())")}<script>const socket = new WebSocket("ws://${host}/socket"); socket.onmessage = () => { ${reply} }</script>`;
  await show(over(`setTimeout(() => document.body.innerHTML = "${INBOX}", 2000)`));
  expect((await signIn()).text).toContain("Signed in");
  await show(over(""));
  expect((await signIn()).text).toContain("cannot be told");
  expect((await login()).blocked.why).toBe("unclear");
});

test("a sign-in in a window that closes itself has worked", async () => {
  site.route("/close-me", "<script>close()</script>");
  await show(
    `<button onclick="open('${site.page(form(NAME + SECRET, "/close-me"), host)}', '', 'popup')">Connect</button>`,
  );
  await agent.click('"Connect"');
  expect(await signIn()).toMatchObject({ isError: false, text: expect.stringContaining("Signed in") });
});

test("the console says that a login is stored, drops the error before that, and edits it", async () => {
  const page = await (await startViewer())((await bridge.owner("console", "--print")).stdout, PHONE);
  await page.getByRole("button", { name: "Logins" }).tap();
  await page.getByText("Add a login").tap();
  await page.getByLabel("User name").fill("ada");
  await page.getByLabel("Password", { exact: true }).fill("first");
  host = "console.invalid";
  for (const [typed, role, words] of [
    ["*.invalid", "alert", "one site"],
    [`http://${host}`, "status", "Stored ada"],
  ]) {
    await page.getByLabel("Site of the sign-in page").fill(typed);
    await page.keyboard.press("Enter");
    await page.getByRole(role).filter({ hasText: words }).waitFor();
  }
  expect(await page.getByRole("alert").count()).toBe(0);

  const row = page.getByRole("listitem").filter({ hasText: host });
  await change({ auto: true });
  await row.getByText("Edit").tap();
  await row.getByLabel("New password").fill("second");
  await page.keyboard.press("Enter");
  await page.getByText("The new password is stored.").waitFor();
  await show(form(NAME + SECRET));
  await signIn();
  expect(sent("/session")).toEqual([{ user: "ada", pw: "second" }]);
});
