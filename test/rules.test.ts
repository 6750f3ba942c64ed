import fs from "node:fs";
import path from "node:path";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { allText, atTerminal, must, until } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { OWN_EXTENSION, startWorld } from "./support/world.ts";

let site, chrome, agent, show, bridge;
beforeAll(async () => {
  ({ site, chrome, agent, show, bridge } = await startWorld({ tools: "debug,vision" }));
  await bridge.owner("sites", "deny", "HTTPS://Denied.invalid./any/path");
  await bridge.owner("sites", "confirm", "bank.invalid");
  await bridge.owner("sites", "read-only", "mail.invalid");
});

const addressOf = (view) => view.page.split("\n")[0].split(" · ").at(-1);
const payment = (path) =>
  show(
    `<form method=post action=${path}><input name=to value=Ann><input type=hidden name=csrf_token value=s3cr3t><button>Pay</button></form><button onclick="navigator.sendBeacon('/beacon')">Track</button>`,
    "bank.invalid",
  );
const pixelAt = async (x, y) => {
  const shot = (await agent.ok("browser_take_screenshot")).raw.content[1].data;
  const read = `(b) => { const c = new OffscreenCanvas(1, 1).getContext("2d"); c.drawImage(b, -${x}, -${y}); return [...c.getImageData(0, 0, 1, 1).data] }`;
  return chrome.evaluate(
    chrome.worker,
    `fetch("data:image/png;base64,${shot}").then((r) => r.blob()).then(createImageBitmap).then(${read})`,
  );
};
const resumeAtTerminal = async () => {
  const terminal = atTerminal(["--instance", bridge.instance, "mcp", "resume", "browser-remote"]);
  return { code: await terminal.exited, said: terminal.stdout };
};

describe("sites", () => {
  test("a popup that gets past the guard is shut", async () => {
    const view = await show(
      `<div id=host></div><button onclick="link.click()">Go</button><script>const link = host.attachShadow({mode: "closed"}).appendChild(document.createElement("a")); link.href = "http://denied.invalid/past"; link.target = "_blank"; link.click = HTMLElement.prototype.click</script>`,
    );
    await agent.click(view.ref("Go"));
    await until(async () =>
      (await bridge.json("audit")).some(({ event, url }) => event === "refusal" && url?.includes("/past")),
    );
    await until(async () => !(await chrome.tabs()).some(({ url }) => url.includes("denied")));
    expect((await agent.see()).page).toContain("Go");
  });

  test("a rule takes effect at once, and nothing of a forbidden tab is shown", async () => {
    await show("<title>Private title</title>Private words", "later.invalid");
    await bridge.owner("sites", "deny", "later.invalid");
    for (const tool of [
      "browser_snapshot",
      "browser_take_screenshot",
      "browser_get_text",
      "browser_pdf_save",
      "browser_console_messages",
    ])
      expect(await agent.call(tool)).toMatchObject({ code: "site-denied", page: "", files: [] });
    expect((await agent.ok("browser_tabs", { action: "list" })).text).not.toMatch(/Private|later/);
    await show("Elsewhere");
    expect((await agent.call("browser_navigate_back")).code).toBe("site-denied");
  });

  test("private addresses need a rule, and the bridge's own ports are never allowed", async () => {
    const local = `http://127.0.0.1:${site.port}`;
    await agent.click(
      (
        await show(
          `<button onclick="fetch('${local}/inner'); fetch('http://0x7f.1:${site.port}/inner'); fetch('http://a.localhost:${site.port}/inner')">Go</button>`,
        )
      ).ref("Go"),
    );
    expect(site.hits("/inner")).toEqual([]);
    const asking = agent.call("browser_navigate", { url: `localhost:${site.port}/inner` });
    expect(await bridge.approval()).toMatchObject({ kind: "site", private: true, site: `localhost:${site.port}` });
    const unanswered = await asking;
    expect(unanswered).toMatchObject({ code: "approval-needed", outcome: "not-sent" });
    expect(unanswered.text).toMatch(new RegExp(`localhost means the desktop.*sites allow localhost:${site.port}`));
    expect(unanswered.text).toContain("The owner has been asked");
    expect(site.hits("/inner")).toEqual([]);
    await bridge.owner("sites", "deny", `localhost:${site.port}`);
    expect(await bridge.json("approvals", "list")).toEqual([]);
    await bridge.owner("sites", "forget", `localhost:${site.port}`);
    expect(
      await agent.call("browser_navigate", { url: site.page("Intranet words", `rebound.invalid:${site.port}`) }),
    ).toMatchObject({ isError: true, page: "" });
    await bridge.owner("sites", "allow", "127.0.0.0/8");
    expect((await agent.go(`${local}/inner`)).page).toContain("Elsewhere");
    for (const url of [bridge.url, (await bridge.json("status")).console])
      expect((await agent.call("browser_navigate", { url })).text).toContain("own port");
    await bridge.owner("sites", "forget", "127.0.0.0/8");
  });

  test("under ask, the owner answers once, always or no, and a stranger's frame loads unseen", async () => {
    await bridge.owner("sites", "default", "ask");
    const visit = async (url, ...answer) => {
      const going = agent.call("browser_navigate", { url });
      await bridge.owner("approvals", answer[0], (await bridge.approval()).id, ...answer.slice(1));
      return going;
    };
    expect((await visit("http://no.invalid/", "deny")).code).toBe("site-denied");
    expect(site.hitsOn("no.invalid")).toEqual([]);
    const frame = site.page("<body style=background:red><button>Framed words</button>", "widget.invalid");
    const view = await visit(
      site.page(`<body style=margin:0><iframe src=${frame}></iframe>`, "www.once.invalid"),
      "approve",
    );
    expect(view.page).toContain("its site is not allowed");
    expect(site.hitsOn("widget.invalid")).toHaveLength(1);
    expect(
      (await agent.ok("browser_get_text")).text + (await agent.ok("browser_find", { text: "Framed" })).page,
    ).not.toContain("Framed");
    expect((await agent.call("browser_mouse_click_xy", { x: 30, y: 20 })).outcome).toBe("not-sent");
    expect(await pixelAt(200, 100)).toEqual([255, 255, 255, 255]);
    const wrapped = await show(
      `<body style=margin:0><div role=button aria-label=Wrapper style=width:300px id=host></div><script>host.attachShadow({mode: "closed"}).innerHTML = "<iframe src=${frame}></iframe>"</script>`,
      "www.once.invalid",
    );
    expect(await pixelAt(200, 100)).toEqual([255, 255, 255, 255]);
    for (const click of [agent.call("browser_mouse_click_xy", { x: 30, y: 20 }), agent.click(wrapped.ref("Wrapper"))])
      expect((await click).outcome).toBe("not-sent");
    await agent.go("http://shop.once.invalid/");
    await visit("http://always.invalid/", "approve", "--always");
    expect(
      (await bridge.json("sites", "list")).rules
        .map(({ pattern }) => pattern)
        .filter((pattern) => /once|always|^no/.test(pattern)),
    ).toEqual(["always.invalid"]);
  });
  afterEach(() => bridge.owner("sites", "default", "allow"));

  test("a page that is refused in a loop does not flood the audit", async () => {
    const view = await show(
      `<button onclick="Promise.allSettled(Array.from({length: 300}, () => fetch('/flood', {method: 'POST'}))).then(() => this.append('!'))">Go</button><a href=/ onclick="previousSibling.onclick(); return false">Start</a>`,
      "mail.invalid",
    );
    await agent.click(view.ref("Start"));
    await agent.ok("browser_wait_for", { text: "Go!" });
    expect(site.hits("/flood")).toEqual([]);
    const lines = (await bridge.json("audit", "--limit", "1000")).filter(({ url }) => url?.endsWith("/flood"));
    expect(lines.length).toBeLessThanOrEqual(101);
    expect(lines.at(-1).detail).toContain("left out");
  });

  test("a grant only narrows the rules", async () => {
    await bridge.pair(["--name", "narrow", "--site", "shop.invalid", "--site", "denied.invalid", "--read-only"], {
      entry: "narrow",
    });
    const narrow = await bridge.connect("narrow");
    for (const url of ["http://other.invalid", "http://denied.invalid"])
      expect((await narrow.call("browser_navigate", { url })).code).toBe("site-denied");
    const buying = narrow.click((await narrow.go(site.page("<button>Buy</button>"))).ref("Buy"));
    await bridge.owner("approvals", "deny", (await bridge.approval()).id);
    expect((await buying).code).toBe("read-only");
  });
});

describe("confirm", () => {
  test("a write waits for the owner, who sees its fields, and then goes out once", async () => {
    const view = await payment("/pay");
    await agent.click(view.ref("Track"));
    const paying = agent.click(view.ref("Pay"));
    const approval = await bridge.approval();
    expect(approval).toMatchObject({
      method: "POST",
      url: "http://bank.invalid/pay",
      fields: [
        ["to", "Ann"],
        ["csrf_token", "•••"],
      ],
    });
    expect(site.hits("/pay")).toEqual([]);
    await bridge.owner("approvals", "approve", approval.id);
    expect((await paying).page).toContain("Elsewhere");
    expect(site.hits("/pay").map(({ body }) => String(body))).toEqual(["to=Ann&csrf_token=s3cr3t"]);
    expect(site.hits("/beacon")).toEqual([]);
  });

  test.each([
    ["denial", async ({ id }) => bridge.owner("approvals", "deny", id)],
    ["a pause", () => bridge.owner("pause").then(() => bridge.owner("resume"))],
    ["a shutdown", () => bridge.serving.stop().then(bridge.serve)],
    [
      "the bridge's death",
      async () => {
        // The backend then finds all of its pipes closed at once, which is the worst case.
        const { backendPid } = (await bridge.json("status")).browser;
        if (!OWN_EXTENSION) process.kill(backendPid, "SIGSTOP");
        await bridge.serving.stop("SIGKILL");
        if (!OWN_EXTENSION) process.kill(backendPid, "SIGCONT");
        await bridge.serve();
      },
    ],
    [
      "a logout, which signals the backend too,",
      async () => {
        if (!OWN_EXTENSION) process.kill((await bridge.json("status")).browser.backendPid, "SIGTERM");
        await until(async () => !(await bridge.json("status")).browser.backendPid);
        await bridge.serving.stop().then(bridge.serve);
      },
    ],
  ])("%s fails a held request", async (_, end) => {
    const paying = agent.click((await payment("/unsent")).ref("Pay"));
    await end(await bridge.approval());
    await paying;
    await show("After");
    expect(site.hits("/unsent")).toEqual([]);
    expect(await bridge.json("approvals", "list")).toEqual([]);
  });

  test("no answer means no", async () => {
    await bridge.owner("config", "set", "confirmSeconds", "0.3");
    expect((await agent.click((await payment("/unsent")).ref("Pay"))).text).toContain("did not answer in time");
    await bridge.owner("config", "unset", "confirmSeconds");
    expect(site.hits("/unsent")).toEqual([]);
  });

  test("a named tool always needs approval", async () => {
    const view = await show(`<button onclick="this.append('!')">Buy</button>`);
    await bridge.owner("config", "set", "confirmTools", "browser_click");
    for (const [answer, expected] of [
      ["deny", "approval-needed"],
      ["approve", "Buy → Buy!["],
    ]) {
      const clicking = agent.click(view.ref("Buy"));
      await bridge.owner("approvals", answer, (await bridge.approval()).id);
      expect((await clicking).text).toContain(expected);
    }
    await bridge.owner("config", "unset", "confirmTools");
  });
});

describe("handoff", () => {
  const postFrom = (tab, url) =>
    chrome.evaluate(
      tab,
      `console.log("private-log"); fetch("${url}", {method: "POST", mode: "no-cors"}).then(() => "sent", () => "stopped")`,
    );
  /** Clicks with the real mouse until a write goes through. Input just after the agent's own does not count. */
  const takeOver = async (tab) => {
    await chrome.send("Target.activateTarget", { targetId: tab });
    await until(async () => {
      await chrome.clickAtDesk(tab);
      return (await postFrom(tab, "/session")) === "sent";
    });
  };
  test("the owner is told, signs in past the rules, and nothing from that time reaches the agent", async () => {
    const told = path.join(bridge.home, "told");
    await bridge.owner("config", "set", "notifyCommand", `printf '%s|%s' "$PIKOBOT_REASON" "$PIKOBOT_TAB" > ${told}`);
    site.route("/during", attachment("x"));
    const view = await show(`<title>Sign in</title><button>Old</button>`, "mail.invalid");
    await agent.ok("mcp_handoff", { reason: "Please $(touch x); sign in" });
    await until(() => fs.existsSync(told) && fs.readFileSync(told, "utf8") === "Please $(touch x); sign in|Sign in");
    expect((await agent.call("browser_snapshot")).text).toMatch(/^error paused:.*sign in/);
    expect(bridge.serving.stderr).toContain("sign in (tab: Sign in)\nWhen you are done: browser-bridge resume");
    expect((await bridge.tryOwner(["status"])).stdout).toContain("default waits for you");

    const tab = await chrome.tabAt(addressOf(view));
    const post = (url) => postFrom(tab, url);
    expect(await post("/session")).toBe("stopped");
    await takeOver(tab);
    expect(await post("http://denied.invalid/x")).toBe("stopped");
    const local = post(`http://127.0.0.1:${site.port}/x`);
    await bridge.owner("approvals", "deny", (await bridge.approval()).id);
    expect(await local).toBe("stopped");
    await chrome.evaluate(tab, `location = "/during"`);
    await until(() => site.hits("/during").length);

    const waiting = agent.ok("mcp_status", { waitSeconds: 30 });
    await bridge.owner("resume", "--note", "You are in");
    expect(await waiting).toMatchObject({ files: [], text: expect.stringMatching(/<(owner-\w+)>You are in<\/\1>/) });
    expect((await agent.click(view.ref("Old"))).code).toBe("stale-ref");
    expect(
      (await agent.ok("browser_console_messages", { all: true })).text +
        (await agent.ok("browser_network_requests", { all: true })).text,
    ).not.toMatch(/private-log|session/);
  });

  test("the owner's click in one tab loosens nothing in another", async () => {
    const other = await chrome.tabAt(addressOf(await show("Left open", "mail.invalid")));
    const view = await agent.ok("browser_tabs", { action: "new", url: site.page("Sign in", "mail.invalid") });
    const tab = await chrome.tabAt(addressOf(view));
    await agent.ok("mcp_handoff", { reason: "Sign in" });
    await takeOver(tab);
    expect(await postFrom(other, "/there")).toBe("stopped");
    await bridge.owner("resume");
    await agent.ok("browser_tabs", { action: "close" });
  });

  test("typing that a dialog cuts short does not go on into a pause, as if the owner typed", async () => {
    const view = await show(
      `<input aria-label=Note id=note oninput="if (value === 'ab') alert('Wait')">`,
      "bank.invalid",
    );
    const tab = await chrome.tabAt(addressOf(view));
    const typed = await agent.call("browser_type", { target: view.ref("Note"), text: "abcdef", slowly: true });
    expect(typed).toMatchObject({ code: "interrupted", outcome: "done", text: expect.stringContaining("last 4") });
    await agent.ok("browser_handle_dialog", { accept: true });
    await agent.ok("mcp_handoff", { reason: "Look" });
    expect([await postFrom(tab, "/faked"), await chrome.evaluate(tab, "note.value")]).toEqual(["stopped", "ab"]);
    await bridge.owner("resume");
  });

  test("a call that is still running at the desktop's pause stays under the rules", async () => {
    let finish;
    site.route("/slow-step", () => new Promise((resolve) => (finish = resolve)));

    const running = agent.click((await show(`<a href=/slow-step>Slow</a>`, "bank.invalid")).ref("Slow"));
    await until(() => finish);
    await bridge.owner("pause");
    finish(`<script>fetch("/unasked", {method: "POST"}).catch(() => fetch("/was-stopped"))</script>`);
    await running;
    await until(() => site.hits("/was-stopped").length + site.hits("/unasked").length);
    expect(site.hits("/unasked")).toEqual([]);
    await bridge.owner("resume");
  });

  test("a file that was asked for during a pause is the owner's, even if it comes afterwards", async () => {
    let finish;
    site.route("/owners", (...given) =>
      new Promise((resolve) => (finish = resolve)).then(() => attachment("x")(...given)),
    );
    const tab = await chrome.tabAt(addressOf(await show("Files")));
    await bridge.owner("pause");
    await chrome.evaluate(tab, `void (location = "/owners")`);
    await until(() => finish);
    await bridge.owner("resume");
    finish();
    const after = [await agent.see(), await agent.see()];
    expect(after.map(({ files, text }) => [files, /download|captured/.test(text)])).toEqual([
      [[], false],
      [[], false],
    ]);
  });

  test("a revoked agent leaves no tab or pause to a later one of its name", async () => {
    await bridge.pair(["--name", "twice"], { entry: "first" });
    const first = await bridge.connect("first");
    const url = site.page("First agent's page");
    await first.go(url);
    await first.ok("mcp_handoff", { reason: "Stuck" });
    await bridge.owner("agents", "revoke", "twice");
    await until(async () => !(await chrome.tabs()).some((tab) => tab.url === url));
    await bridge.pair(["--name", "twice"], { entry: "second" });
    const second = await bridge.connect("second");
    expect((await second.ok("mcp_status")).text).toContain("Running");
    expect((await second.ok("browser_tabs", { action: "list" })).text).not.toContain(url);
  });

  test("a running call finishes and queued ones are void", async () => {
    let finish;
    site.route("/long", () => new Promise((resolve) => (finish = resolve)));
    const view = await show(`<a href=/long>Slow</a><button onclick="fetch('/queued')">Next</button>`);
    const [running, queued] = [agent.click(view.ref("Slow")), agent.click(view.ref("Next"))];
    await until(() => finish);
    await bridge.owner("pause");
    await bridge.owner("resume");
    finish("Done");
    expect([(await running).outcome, (await queued).code, site.hits("/queued")]).toEqual(["done", "paused", []]);
  });

  test("the server lifts only its own pause, at a terminal, and a pause survives a restart", async () => {
    await must(bridge.server(["pause", "browser-remote"]));
    await bridge.serving.stop("SIGKILL").then(bridge.serve);
    await until(async () => (await agent.call("browser_snapshot")).code === "paused");
    expect((await bridge.server(["resume", "browser-remote"])).stderr).toContain("terminal");
    await bridge.owner("config", "set", "remoteResume", "false");
    expect((await resumeAtTerminal()).code).toBe(1);
    await bridge.owner("config", "unset", "remoteResume");
    expect((await resumeAtTerminal()).code).toBe(0);
    expect((await bridge.json("status")).browser.connected).toBe(false);
    await bridge.owner("pause");
    expect(await resumeAtTerminal()).toMatchObject({ code: 1, said: expect.stringContaining("desktop paused") });
    await bridge.owner("resume");
  });

  // Ours has Pause on its toolbar button instead.
  test.skipIf(OWN_EXTENSION)("Disconnect in the extension is a desktop pause", async () => {
    await show("At work");
    await chrome.disconnect();
    await until(async () => (await bridge.json("status")).paused);
    expect((await agent.call("browser_navigate", { url: "about:blank" })).text).toContain("disconnected it in Chrome");
    await bridge.owner("resume");
    await show("Back");
  });
});

test("the audit has it all but no page's words, filters, and notices tampering", async () => {
  const all = await bridge.json("audit", "--limit", "100000");
  expect([...new Set(all.map(({ event }) => event))]).toEqual(
    expect.arrayContaining([
      "call",
      "result",
      "page",
      "file",
      "refusal",
      "approval",
      "pause",
      "resume",
      "pairing",
      "rule",
      "takeover",
    ]),
  );
  expect(allText(bridge.root, /vault|scratch|run/)).not.toMatch(/s3cr3t|Private words|Private title/);
  expect(
    new Set(
      (await bridge.json("audit", "--agent", "narrow", "--site", "shop.invalid", "--since", "1h")).map(
        ({ agent, url }) => agent + new URL(url).host,
      ),
    ),
  ).toEqual(new Set(["narrowshop.invalid"]));
  await agent.ok("mcp_handoff", { reason: "\u001b[2J\nforged line" });
  expect((await bridge.owner("audit")).stdout).toContain("pause [2J forged line");
  await bridge.serving.stop();
  await bridge.owner("audit", "--verify");
  const file = path.join(bridge.root, "audit.log");
  const lines = fs.readFileSync(file, "utf8").split("\n");
  for (const changed of [
    lines.with(5, lines[5].replace('"time":"2', '"time":"1')),
    lines.toSpliced(5, 1),
    lines.slice(1),
    lines.toSpliced(-2, 1),
  ]) {
    fs.writeFileSync(file, changed.join("\n"));
    expect(await bridge.tryOwner(["audit", "--verify"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/edited|removed/),
    });
  }
});
