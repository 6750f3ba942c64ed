import { buildSync } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { keyOf } from "../src/driver/sign-in/doubt.ts";
import { verdictOn } from "../src/driver/sign-in/verdict.ts";
import { startViewer } from "./support/console.ts";
import { REPO } from "./support/processes.ts";
import { startSite } from "./support/site.ts";

const field = (label, more = "") => `<p><label>${label} <input ${more}></label></p>`;
const secret = (label = "Password", more = "") => field(label, `type=password ${more}`);
const form = (inside, more = "") => `<form method=post ${more}>${inside}</form>`;
const button = (words, more = "") => `<button ${more}>${words}</button>`;
const [MAIL, PAIR] = [field("Email"), field("Email") + secret()];
const MARKED = (name, word) => field(name, "autocomplete=username") + secret(word, "autocomplete=current-password");

let page;
/** What the page's script makes of this markup. */
async function surveyOf(html, given = {}) {
  await page.evaluate((markup) => (document.documentElement.innerHTML = markup), html);
  return page.evaluate((before) => globalThis.signIn.surveySignIn(before), given);
}

/** The standing, the labels of the fields for name, password and code, and the button. */
async function judged(html) {
  const { form: found } = await surveyOf(html);
  if (!found) return "none";
  const label = (id) => found.fields.find((one) => one.id === id)?.label ?? "-";
  const labels = [found.username, found.password, found.code?.[0]].map(label).join("|");
  return `${found.standing.is} ${labels} <${found.button?.label ?? ""}>${found.extras.map((id) => ` +${label(id)}`).join("")}`;
}

beforeAll(async () => {
  const site = await startSite();
  site.route("/", "");
  page = await (await startViewer())(`http://127.0.0.1:${site.port}/`);
  const entryPoints = [`${REPO}/src/page/sign-in/survey.ts`];
  const [script] = buildSync({ entryPoints, bundle: true, write: false, globalName: "signIn" }).outputFiles;
  await page.addScriptTag({ content: script.text });
});

describe("a form that shows that it signs in", () => {
  test.each([
    ["in Hungarian", form(field("Név") + secret("Jelszó") + button("Belépés")), "Név|Jelszó|- <Belépés>"],
    [
      "by a button of several words",
      form(PAIR + button("Secure Member Login")),
      "Email|Password|- <Secure Member Login>",
    ],
    ["in Thai, with no form", field("ชื่อ") + secret("รหัส") + button("เข้าสู่ระบบ"), "ชื่อ|รหัส|- <เข้าสู่ระบบ>"],
    [
      "by its markup and where it is sent, in a language that no list has",
      form(MARKED("Igama", "Iphasiwedi") + button("Ngena"), "action=/users/sign_in"),
      "Igama|Iphasiwedi|- <Ngena>",
    ],
    [
      "with a link for a button",
      form(`${PAIR}<a href=/help>Help</a> <a href="javascript:go()">Log in</a>`),
      "Email|Password|- <Log in>",
    ],
    ["with a div for a button", `${PAIR}<div style="cursor:pointer">ログイン</div>`, "Email|Password|- <ログイン>"],
    [
      "after a button for a link by mail",
      form(PAIR + button("Email me a sign-in link") + button("Sign in")),
      "Email|Password|- <Sign in>",
    ],
    [
      "after the same in German",
      form(PAIR + button("Anmeldelink senden") + button("Anmelden")),
      "Email|Password|- <Anmelden>",
    ],
    [
      "after another provider's button",
      form(PAIR + button("Sign in with Acme") + button("Sign in to Help Desk")),
      "Email|Password|- <Sign in to Help Desk>",
    ],
    ["with its button outside", form(PAIR, "id=f") + button("Log in", "form=f"), "Email|Password|- <Log in>"],
    [
      "that keeps autofill out",
      form(MAIL + secret("Password", "autocomplete=new-password readonly") + button("Log in")),
      "Email|Password|- <Log in>",
    ],
    [
      "with a code beside it",
      form(PAIR + field("Authenticator code") + button("Log in")),
      "Email|Password|Authenticator code <Log in>",
    ],
    ["with a further field", form(field("Company") + PAIR + button("Log in")), "Email|Password|- <Log in> +Company"],
    [
      "whose password is named as a code is",
      form(MAIL + secret("Password or OTP", "name=otp") + button("Log in")),
      "Email|Password or OTP|- <Log in>",
    ],
    [
      "in a form that wraps the page",
      form(`<header><input type=search>${button("Search")}</header><div>${field("Address") + secret("Pick a password") + button("Join")}</div>
        <div>${PAIR + button("Log in")}</div><footer>${field("News") + button("Subscribe")}</footer>`),
      "Email|Password|- <Log in>",
    ],
    [
      "in a row with a sign-up",
      form(field("Address") + secret("Pick a password") + button("Join") + PAIR + button("Log in")),
      "Email|Password|- <Log in>",
    ],
    [
      "whose password is marked as a code",
      form(MAIL + secret("Geheim", "autocomplete=one-time-code") + button("Log in")),
      "Email|Geheim|- <Log in>",
    ],
    [
      "that is all of a page about signing in",
      `<title>Log in</title>${form(MAIL + button("Next"))}`,
      "Email|-|- <Next>",
    ],
    [
      "in a page's form whose buttons are all links",
      form(`<div>${PAIR}<a href=#>Log in</a></div><div>${field("News")}<a href=#>Sign up</a></div>`),
      "Email|Password|- <Log in>",
    ],
    [
      "that asks for the name and a further field first",
      `<title>Log in</title><h1>Log in</h1>${form(field("Tenant") + MAIL + button("Next"))}`,
      "Email|-|- <Next> +Tenant",
    ],
    [
      "under a heading for those who have registered",
      form(`<h2>Registrierte Kunden</h2>${PAIR + button("Anmelden")}`),
      "Email|Password|- <Anmelden>",
    ],
    ["that asks for the name first", `<h1>Sign in</h1>${form(MAIL + button("Next"))}`, "Email|-|- <Next>"],
  ])("%s", async (_, html, expected) => expect(await judged(html)).toBe(`sign-in ${expected}`));
});

test.each([
  ["a lone password", form(secret() + button("Sign in")), "step"],
  ["a lone code", form(field("Code", "autocomplete=one-time-code") + button("OK")), "step"],
  ["a password in a language that no list has", form(secret("Iphasiwedi") + button("Susa i-akhawunti")), "step"],
  ["a name and password with nothing to tell them by", form(PAIR + button("Continue")), "doubtful"],
  [
    "the same in a language that no list has",
    form(field("Igama") + secret("Iphasiwedi") + button("Bhalisa")),
    "doubtful",
  ],
  [
    "a sign-up that has a lesser button to sign in",
    form(PAIR + button("Continue") + button("Log in", "type=button")),
    "doubtful",
  ],
  ["a German sign-up whose button could mean either", form(field("Vorname") + PAIR + button("Anmelden")), "doubtful"],
  [
    "a marked form on a page that is signed in",
    `<a href=/logout>x</a>${form(MARKED("Igama", "Iphasiwedi") + button("Susa"))}`,
    "doubtful",
  ],
  ...[
    ["alone", "", "", "Vala i-akhawunti"],
    ["with a link for a lost password", "<a href=/forgot-password>Ukhohliwe?</a>", "class=login-form", "Vala"],
    ["with a button that only goes on", "<h1>Vala i-akhawunti</h1><a href=/forgot>?</a>", "", "OK"],
    ["that borrows the word login", "<h1>Shintsha i-login yakho</h1>", "", "Shintsha i-login"],
    ["at an address below the sign-in's", "", "action=/login/imeyili", "Gcina"],
    ["at an address below the sessions'", "", "action=/sessions/qeda", "Qeda"],
  ].map(([kind, more, marks, words]) => [
    `a marked form in a language that no list has, ${kind},`,
    form(more + MARKED("Igama", "Iphasiwedi") + button(words, "id=login-submit"), marks),
    "doubtful",
  ]),
  [
    "a marked name in such a language",
    form(`${field("Imeyili", "autocomplete=username") + button("Shintsha")}<a href=/forgot>?</a>`),
    "doubtful",
  ],
  ["a form for both signing in and up", form(`<h1>Log in or register</h1>${PAIR + button("Submit")}`), "doubtful"],
  [
    "a nameless field on a page about signing in",
    `<title>Log in</title><h1>Log in</h1>${form(field("Who") + button("Next"))}`,
    "doubtful",
  ],
  ["a form that changes the login", form(PAIR + button("Update login")), "doubtful"],
  ["the same by its heading", form(`<h1>Change your login</h1>${PAIR + button("OK")}`), "doubtful"],
  ["a form whose only button sends a link", form(PAIR + button("Send me a login link")), "doubtful"],
  ["a sign-up with the classes of a sign-in", form(PAIR + button("Next"), "class=login-form"), "doubtful"],
  ["a marked form that closes the account", form(MARKED("User", "Password") + button("Close my account")), "other"],
  ["a name for a link by mail", `<h1>Log in</h1>${form(MAIL + button("Email me a login link"))}`, "none"],
  [
    "a sign-up in other words, with a link to sign in",
    form(`${PAIR + button("Claim your offer")}<a href=#>Log in</a>`),
    "doubtful",
  ],
  ["a form with only a link to the sign-in page", `<div>${PAIR}<a href=/login>Log in</a></div>`, "doubtful"],
  ["a sign-up by its label", form(MAIL + secret("Choose a password") + button("Next")), "other"],
  ["a sign-up by its address", form(PAIR + button("Next"), "action=/users/register"), "other"],
  ["a sign-up in Korean", form(PAIR + button("회원가입")), "other"],
  ["a marked form that deletes the account", form(MARKED("Käyttäjä", "Salasana") + button("Poista tili")), "other"],
  ["a form that closes the account in Chinese", form(secret("密码") + button("注销账号")), "other"],
  ["a change of password", form(secret("A") + secret("B") + button("OK")), "other"],
  ["a card's secret number", form(secret("CVC") + button("Next")), "other"],
  [
    "a card's code in clear",
    form(field("Number", "autocomplete=cc-number") + field("Security code") + button("Next")),
    "none",
  ],
  ["an address for a code", form(field("Email", "type=email name=otp_target") + button("Next")), "none"],
  ["a coupon", form(field("Discount code") + button("OK")), "none"],
  ["a Dutch newsletter", form(`<h2>Nieuwsbrief</h2>${MAIL + button("Aanmelden")}`), "none"],
  [
    "a forgotten password",
    `<title>Login</title>${form(`<h2>Forgot your password?</h2>${MAIL + button("Send")}`)}`,
    "none",
  ],
])("%s gets nothing unasked", async (_, html, standing) => expect((await judged(html)).split(" ")[0]).toBe(standing));

test("a hidden field that is called a code takes one only after the password", async () => {
  const part = async (passwordLabel?) =>
    (await surveyOf(form(secret("Κωδικός") + button("OK")), { passwordLabel })).form.part;
  expect([await part(), await part("Κωδικός"), await part("Password")]).toEqual(["password", "password", "code"]);
});

test("a code beside a picture is a CAPTCHA", async () => {
  const picture = "<p><label>Verification code <input></label><canvas width=90 height=30></canvas></p>";
  const { form: found, obstacle } = await surveyOf(form(PAIR + picture + button("Log in")));
  expect([found.code, obstacle]).toEqual([undefined, "CAPTCHA"]);
});

test("an answer about a form holds for it on another day, and for no other form", async () => {
  const key = async (words, action) =>
    keyOf((await surveyOf(form(secret() + button(words), `action="${action}"`))).form, "");
  const known = await key("OK", "/gate/81f2?state=a");
  expect(await key("OK", "/gate/77c0?state=b")).toBe(known);
  expect([await key("Done", "/gate/81f2"), await key("OK", "/close/81f2")]).not.toContain(known);
});

describe("what a site made of a password", () => {
  const LOGIN = form(field("Igama") + secret("Iphasiwedi") + button("Log in"), "action=/session");
  const MENU = "<a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a> <a href=/d>D</a>";
  test.each([
    ["a way to sign out", "<a href=/logout>Phuma</a> 3 builds failed", {}, "accepted"],
    ["a welcome by name", "Willkommen, ada", {}, "accepted"],
    ["a cookie and the account's menu", "<button>ada</button> Sawubona", { setsCookie: true }, "accepted"],
    ["a cookie and words that cannot be read", "Akulungile", { setsCookie: true }, "unclear"],
    ["the same with the name, among the site's links", `${MENU} Akulungile, ada`, { setsCookie: true }, "unclear"],
    ["the same below a link to the dashboard", "<a href=/d>Dashboard</a> Akulungile", { setsCookie: true }, "unclear"],
    ["the same below the welcome that was there before", "<h1>Welcome</h1>Akulungile", { setsCookie: true }, "unclear"],
    ["a refusal in English that no list foresees", "Nope, that is not it.", { setsCookie: true }, "unclear"],
    ["a refusal beside a way to sign out", "Wrong password. <a href=/logout>Cancel</a>", {}, "refused"],
    ["such words from the page's own script", "Akulungile", { sent: "no", status: undefined }, "unclear"],
    ["a code that is asked for with an error status", form(field("TOTP") + button("OK")), { status: 401 }, "accepted"],
    [
      "a cookie and a history of logins",
      `Hello ${MENU} <a href=/e>Login history</a>`,
      { setsCookie: true },
      "accepted",
    ],
    ["a security question", form(field("Igama lenja") + button("OK")), { setsCookie: true }, "unclear"],
    ["a further secret", form(secret("PIN") + button("OK")), { setsCookie: true }, "unclear"],
    ["the password alone again", form(secret("Iphasiwedi") + button("OK")), { setsCookie: true }, "refused"],
    ["the form again", LOGIN, { setsCookie: true }, "refused"],
    ["a refusal in Polish", "Nieprawidłowe hasło.", { setsCookie: true }, "refused"],
    ["status 403", "Sawubona, ada", { status: 403 }, "refused"],
    ["status 404", MENU, { status: 404, setsCookie: true }, "unclear"],
    ["status 503 with the form", LOGIN, { status: 503 }, "unclear"],
    ["no answer", LOGIN, { status: "failed" }, "unclear"],
    ["a page that shows nothing either way", "Sawubona", {}, "unclear"],
    ["the form's own word for the password", "Iphasiwedi ayilungile, ada", { setsCookie: true }, "unclear"],
    ["a link back", "Hayi. <a href=/>Zama futhi</a>", { setsCookie: true }, "unclear"],
    ["a home page that offers to sign in", `${MENU} <a href=/in>Log in</a>`, { setsCookie: true }, "unclear"],
    ["something marked as an error", `${MENU} <p class=flash-error>Hayi</p>`, { setsCookie: true }, "unclear"],
    ["a wait for the owner's phone", "Approve this on your phone, ada", { setsCookie: true }, "unclear"],
    ["a form that stays on a page with a socket", LOGIN, { sent: "maybe", status: undefined }, "unclear"],
    ["a form that sent nothing", LOGIN, { sent: "no", status: undefined }, "unsent"],
  ])("%s", async (_, html, exchange, expected) => {
    const [before, after] = [
      await surveyOf(`<h1>Welcome</h1>${LOGIN}`),
      await surveyOf(html, { account: "ada", passwordLabel: "Iphasiwedi" }),
    ];
    expect(verdictOn(before, [after], { sent: "yes", status: 200, ...exchange }).is).toBe(expected);
  });
});
