import { beforeAll, describe, expect, test } from "vitest";
import { libraryPage, packageFiles } from "./support/libraries.ts";
import { until } from "./support/processes.ts";
import { startWorld } from "./support/world.ts";

let site, chrome, bridge, agent, show;
beforeAll(async () => {
  ({ site, chrome, bridge, agent, show } = await startWorld({ tools: "script" }));
});

/** What the page's own script says, which no view has had a hand in. */
const inPage = async (expression) =>
  decodeURIComponent(
    /=(\S*)=/.exec(
      (await agent.ok("browser_evaluate", { function: `() => "=" + encodeURIComponent(${expression}) + "="` })).page,
    )[1],
  );
const type = (target, text, more) => agent.call("browser_type", { target, text, ...more });
const fill = (values) =>
  agent.call("browser_fill_form", { fields: Object.entries(values).map(([target, value]) => ({ target, value })) });
const choose = (target, ...values) => agent.call("browser_select_option", { target, values });
const succeeds = async (result) =>
  expect((await result).text).not.toMatch(/^error|altered|could not be read|does not show/);

const HOST = "<div id=host style='height:260px;border:1px solid'></div>";

describe("code editors", () => {
  const OLD = `// first\n${"// filler\n".repeat(300)}old();`;
  const CODE = 'function pay(sum) {\n  if (sum > 0) {\n      send("€", [sum]);\n  }\n\n}\n// done (really';
  const monaco = (name) => {
    const files = packageFiles(site, `${name}/min/vs`);
    return site.page(`${HOST}<script src=${files}/loader.js></script><script>require.config({paths: {vs: "${files}"}});
      require(["vs/editor/editor.main"], () => { const editor = monaco.editor.create(host, {value: ${JSON.stringify(OLD)}, language: "java"}); window.stored = () => editor.getValue() })</script>`);
  };
  test.each(
    Object.entries({
      "Monaco with an EditContext": () => monaco("monaco-editor"),
      "Monaco with a textarea": () => monaco("monaco-editor-old"),
      "CodeMirror 5": () =>
        libraryPage(
          site,
          HOST,
          `import CodeMirror from "codemirror5"; import "codemirror5/lib/codemirror.css"; import "codemirror5/mode/javascript/javascript.js"; import "codemirror5/addon/edit/closebrackets.js";
          const editor = CodeMirror(host, {value: ${JSON.stringify(OLD)}, lineNumbers: true, autoCloseBrackets: true}); window.stored = () => editor.getValue()`,
        ),
      "CodeMirror 6": () =>
        libraryPage(
          site,
          HOST,
          `import {EditorView, basicSetup} from "codemirror"; import {javascript} from "@codemirror/lang-javascript";
          const view = new EditorView({doc: ${JSON.stringify(OLD)}, extensions: [basicSetup, javascript(), EditorView.theme({"&": {height: "250px"}})], parent: host}); window.stored = () => view.state.doc.toString()`,
        ),
    }),
  )("%s takes code whole, a few words, and text at the caret", async (_, page) => {
    await agent.go(await page());
    await agent.ok("browser_wait_for", { text: "filler" });
    const target = /^\s*textbox.*\[(e\d+)\]/m.exec((await agent.see()).page)?.[1];
    await succeeds(type(target, CODE));
    expect(await inPage("stored()")).toBe(CODE);
    await succeeds(type(undefined, ")\n  more();"));
    await succeeds(type(target, "sum >= 10", { replace: "sum > 0" }));
    expect(await inPage("stored()")).toBe(`${CODE.replace("> 0", ">= 10")})\n  more();`);
    expect((await type(target, "x", { replace: "sum" })).code).toBe("ambiguous");
  });

  test("a terminal is sent the text and nothing else", async () => {
    await agent.go(
      await libraryPage(
        site,
        HOST,
        `import {Terminal} from "@xterm/xterm"; import "@xterm/xterm/css/xterm.css"; window.sent = "";
        const terminal = new Terminal({rows: 10}); terminal.open(host); terminal.write("ready$ "); terminal.onData((data) => { sent += data; terminal.write(data) })`,
      ),
    );
    const target = /^\s*textbox.*\[(e\d+)\]/m.exec((await agent.see()).page)?.[1];
    await succeeds(type(target, "ls -l 'é'", { submit: true }));
    await succeeds(type(undefined, "cd a\n  pwd"));
    expect(await inPage("sent")).toBe("ls -l 'é'\rcd a\r  pwd");
  });
});

describe("rich text", () => {
  const START = '<p>Sail on <strong>Friday</strong>, see <a href="https://a.invalid/">the ticket</a>. It is paid.</p>';
  test.each(
    Object.entries({
      ProseMirror: `import {EditorState} from "prosemirror-state"; import {EditorView} from "prosemirror-view"; import {DOMParser} from "prosemirror-model"; import {schema} from "prosemirror-schema-basic"; import {exampleSetup} from "prosemirror-example-setup"; import "prosemirror-view/style/prosemirror.css";
        const doc = DOMParser.fromSchema(schema).parse(host); host.textContent = "";
        const view = new EditorView(host, {state: EditorState.create({doc, plugins: exampleSetup({schema, menuBar: false})})});
        window.runs = () => view.state.doc.content.content.map((block) => block.content.content.map(({text, marks}) => marks.length ? "<" + text + ">" : text).join("")).join("\\n")`,
      Quill: `import Quill from "quill"; import "quill/dist/quill.core.css"; const quill = new Quill(host);
        window.runs = () => quill.getContents().ops.map(({insert, attributes}) => attributes ? "<" + insert + ">" : insert).join("").trimEnd()`,
      Lexical: `import {createEditor, $getRoot, $createParagraphNode, $createTextNode as text} from "lexical"; import {registerRichText} from "@lexical/rich-text";
        const editor = createEditor({onError: reportError}); host.contentEditable = true; host.style.whiteSpace = "pre-wrap"; editor.setRootElement(host); registerRichText(editor);
        editor.update(() => $getRoot().append($createParagraphNode().append(text("Sail on "), text("Friday").setFormat("bold"), text(", see "), text("the ticket").setFormat("italic"), text(". It is paid."))));
        window.runs = () => editor.getEditorState().toJSON().root.children.map(({children}) => children.map(({text = "\\n", format}) => format ? "<" + text + ">" : text).join("")).join("\\n")`,
      "plain contenteditable": `host.contentEditable = true;
        window.runs = () => { const copy = host.cloneNode(true); for (const one of copy.querySelectorAll("a,strong,b")) one.replaceWith("<" + one.textContent + ">"); document.body.append(copy); const text = copy.innerText; copy.remove(); return text.replaceAll("\\u00a0", " ").replace(/\\n+/g, "\\n").trim() }`,
    }),
  )("%s keeps its markup when words are replaced, and takes paragraphs", async (_, script) => {
    const view = await agent.go(await libraryPage(site, `<div id=host>${START}</div>`, script));
    const target = /textbox.*\[(e\d+)\]/.exec(view.page)[1];
    await succeeds(type(target, "see the ticket. It is not paid", { replace: "see the ticket. It is paid" }));
    await succeeds(type(target, "Monday", { replace: "Friday" }));
    await succeeds(type(target, "the fare", { replace: "the ticket" }));
    expect(await inPage("runs()")).toBe("Sail on <Monday>, see <the fare>. It is not paid.");
    expect(await type(target, "x", { replace: "Tuesday" })).toMatchObject({ code: "not-found", outcome: "not-sent" });
    expect((await type(target, "One.\n  Two.")).text).toMatch(/replaced 2 link\(s\) or other markup/);
    await succeeds(type(undefined, " Three."));
    expect(await inPage("runs()")).toBe("One.\n  Two. Three.");
  });

  test("a block that drops line breaks says so, and takes them as keys", async () => {
    const html = `<main></main><script>function add() { const block = document.querySelector("main").appendChild(document.createElement("p"));
      Object.assign(block, {contentEditable: true, ariaLabel: "Block", oninput() { if (block.children.length) block.textContent += "" }, onkeydown(event) { if (event.key === "Enter") { add().focus(); return false } }}); return block } add()</script>`;
    expect(await type((await show(html)).ref("Block"), "Up\nDown")).toMatchObject({
      code: "not-applied",
      text: expect.stringContaining("slowly"),
    });
    await succeeds(type((await show(html)).ref("Block"), "Up\nDown", { slowly: true }));
    expect(await inPage("document.querySelector('main').innerText")).toBe("Up\n\nDown");
  });
});

test("a canvas grid takes keys, and letters never reach a page that has no field in focus", async () => {
  await show(`<body onkeydown="window.keys = (window.keys ?? '') + event.key + ' '"><button onclick="window.keys = 'pressed'">Erase</button><canvas tabindex=0 aria-label=Sheet></canvas>
    <input aria-label=User onkeydown="if (event.key === 'Enter') pin.focus()"><input id=pin type=password>`);
  expect(await type(undefined, "e#")).toMatchObject({ code: "not-editable", outcome: "not-sent" });
  expect(await type('"Erase"', "x")).toMatchObject({ code: "not-editable", outcome: "not-sent" });
  await succeeds(type('"Sheet"', "Я1\n"));
  await succeeds(type(undefined, "2\t"));
  expect(await inPage("keys")).toBe("Я 1 Enter 2 Tab ");
  expect((await type('"User"', "ann\nhunter2", { slowly: true })).code).toBe("password-field");
  expect((await type(undefined, "hunter2")).code).toBe("password-field");
  expect(await inPage("pin.value")).toBe("");
});

test("text is read back from the field that stands in for an unseen one, and not for one that is seen", async () => {
  await show(`<label for=to>An</label><textarea id=to onfocus=chips.focus() style="position: absolute; left: -5000px; opacity: 0"></textarea>
    <input id=chips> <input aria-label=Betreff onfocus=other.focus()><input id=other>`);
  await succeeds(type('"An"', "ida@example.invalid"));
  expect(await inPage("chips.value")).toBe("ida@example.invalid");
  expect((await type('"Betreff"', "Angebot")).code).toBe("not-applied");
});

test("what a field made of the text is told, and a loss is never submitted", async () => {
  await show(`<form action=/cut><input aria-label=Short maxlength=5></form><input type=number aria-label=Count>
    <input aria-label=Phone oninput="value = value.replace(/(\\d{3})(\\d+)/, '($1) $2')"><input aria-label=Fixed value=same oninput="value = 'same'">
    <input type=date aria-label=Locked readonly><input type=checkbox aria-label=Stuck onclick="return false">
    <input id=city aria-label=City><select aria-label=Country onchange="city.value = ''"><option>Peru<option>Chile</select>
    <input aria-label=Sum onchange="value = Number(value)"><div id=own role=textbox aria-label=Own style="height:30px"></div>
    <script>(own.editContext = new EditContext()).ontextupdate = () => own.textContent = own.editContext.text</script>
    <textarea aria-label=Note>Card 4111 1111 1111 1111, due soon</textarea>`);
  expect(await type('"Short"', "abcdefgh", { submit: true })).toMatchObject({
    code: "not-applied",
    outcome: "done",
    text: expect.stringContaining("only 5 of the 8"),
  });
  expect(site.hits("/cut")).toEqual([]);
  expect(await type('"Phone"', "5550199")).toMatchObject({
    isError: false,
    page: expect.stringContaining('holds "(555) 0199"'),
  });
  for (const target of ['"Count"', '"Fixed"']) expect((await type(target, "many")).code).toBe("not-applied");
  expect(await type('"Locked"', "2031-02-02")).toMatchObject({ code: "not-editable", outcome: "not-sent" });
  expect((await fill({ '"Stuck"': true })).text).toMatch(/^error not-applied.*still unchecked/);
  expect((await agent.click('"Stuck"')).text).toContain("still unchecked");
  expect((await fill({ '"City"': "Lima", '"Country"': "Chile" })).text).toMatch(/^error not-applied.*Field 1 changed/s);
  expect(await fill({ '"Sum"': "9.50" })).toMatchObject({
    isError: false,
    page: expect.stringContaining('holds "9.5"'),
  });
  for (const text of ["first", "second"]) await succeeds(type('"Own"', text));
  expect(await inPage("own.textContent")).toBe("second");
  // Whether masked words are there would tell them, digit by digit.
  expect((await type('"Note"', "x", { replace: "Card 4111 1" })).code).toBe("not-found");
  await succeeds(type('"Note"', "later", { replace: "soon" }));
  expect(await inPage("document.querySelector('textarea').value")).toBe("Card 4111 1111 1111 1111, due later");
});

test("change fires once for a finished field, and keys are real in any script", async () => {
  await show(`<script>log = ""</script><p onchange="log += event.target.value + ';'"><input aria-label=A><input aria-label=B onchange="save.disabled = false"><button id=save disabled>Save</button></p>
    <input aria-label=Street onkeyup="window.heard = value">`);
  await succeeds(type('"A"', "one"));
  expect(await inPage("log")).toBe("one;");
  await succeeds(fill({ '"B"': "two" }));
  await succeeds(agent.click('"Save"'));
  expect(await inPage("log")).toBe("one;two;");
  for (const text of ["Улица", "東京🙂"]) {
    await succeeds(type('"Street"', text, { slowly: true }));
    expect(await inPage("heard")).toBe(text);
  }
});

test("a value is spread over its boxes, whether or not the page moves the focus", async () => {
  const boxes = (name, length, count) =>
    `<input aria-label=${name} maxlength=${length} size=3>${`<input maxlength=${length} size=3>`.repeat(count - 1)}`;
  await show(
    `<p oninput="event.target.nextElementSibling?.focus()">${boxes("Gift", 1, 4)}</p><p>${boxes("Sort", 2, 3)}</p>`,
  );
  expect(await type('"Gift"', "48215")).toMatchObject({ code: "bad-arguments", outcome: "not-sent" });
  await succeeds(fill({ '"Gift"': "4821", '"Sort"': "20-31-45" }));
  expect(await inPage("[...document.querySelectorAll('input')].map(({value}) => value)")).toBe("4,8,2,1,20,31,45");
});

test("a named field that the page draws anew as its turn comes is looked up again", async () => {
  const anew = `<section><h2>Address</h2><label>Town <input id=town></label></section>`;
  await agent.go(
    site.page(
      `<label>Name <input></label><div id=rest><label>Town <input onfocus="rest.innerHTML = '${anew}'"></label></div>`,
    ),
  );
  await succeeds(fill({ '"Name"': "Kim", '"Town"': "Leeds" }));
  expect(await inPage("town.value")).toBe("Leeds");
});

test("dropdowns that a page draws are opened, searched and scrolled for their option", async () => {
  site.route("/towns", (_, { query }) =>
    ["Bath", "Bathgate"]
      .filter((town) => town.startsWith(query.get("q")))
      .map((town) => `<li role=option>${town}`)
      .join(""),
  );
  await show(`<script>picked = []</script><p>Green</p>
    <button id=plan aria-label=Plan aria-haspopup=listbox onclick="ariaExpanded = plans.hidden; plans.hidden = !plans.hidden">Free</button>
    <ul id=plans role=listbox hidden onclick="picked.push(plan.textContent = event.target.textContent); hidden = true; plan.ariaExpanded = false"><li role=option>Team plus<li role=option>Team</ul>
    <div id=colour style="cursor:pointer" onclick="colours.hidden = false">Colour</div><div id=colours hidden onclick="picked.push(colour.textContent = event.target.textContent); hidden = true"><div>Red</div><div>Green</div></div>
    <input id=town role=combobox aria-label=Town onmousedown="towns.hidden = false" onkeyup="fetch('/towns?q=' + value).then((answer) => answer.text()).then((html) => towns.innerHTML = html)">
    <ul id=towns hidden onclick="picked.push(town.value = event.target.textContent); hidden = true"></ul>
    <div id=year role=combobox tabindex=0 aria-label=Year aria-controls=years onclick="years.hidden = false; years.onscroll()">-</div>
    <div id=years hidden style="height:100px;overflow:auto" onclick="picked.push(year.textContent = event.target.textContent); hidden = true"
      onscroll="const first = Math.floor(scrollTop / 20); this.firstChild.style.paddingTop = first * 20 + 'px'; this.firstChild.innerHTML = [0, 1, 2, 3, 4].map((n) => '<div role=option style=height:20px>' + (2000 + first + n) + '</div>').join('')"><div style="height:600px;box-sizing:border-box"></div></div>`);
  expect(await choose('"Plan"', "Gold")).toMatchObject({ code: "not-found", page: "Team plus | Team" });
  expect(await inPage("plans.hidden")).toBe("true");
  await succeeds(fill({ '"Plan"': "team", '"Town"': "Bath" }));
  await succeeds(choose('"Colour"', "Green"));
  await succeeds(choose('"Year"', "2021"));
  expect(await inPage("picked")).toBe("Team,Bath,Green,2021");
});

test.each([
  ["native drags", {}],
  ["its own drags after a hold", { forceFallback: true, delay: 400 }],
])("Sortable with %s reorders a list and moves a card to an empty one far below", async (_, options) => {
  const list = (name, cards) =>
    `<div role=listbox aria-label=${name} id=${name} style="min-height:160px;width:200px;background:#eee">${cards.map((card) => `<div role=option style="height:40px">${card}</div>`).join("")}</div>`;
  await agent.go(
    await libraryPage(
      site,
      `${list("Open", ["Ash", "Birch", "Cedar"])}<div style="height:1500px"></div>${list("Shut", [])}`,
      `import Sortable from "sortablejs"; for (const list of [Open, Shut]) Sortable.create(list, {group: "all", animation: 150, ...${JSON.stringify(options)}})`,
    ),
  );
  await agent.ok("browser_drag", { startTarget: 'option "Ash"', endTarget: 'option "Cedar"' });
  await agent.ok("browser_drag", { startTarget: 'option "Birch"', endTarget: 'listbox "Shut"' });
  expect(await inPage("Open.textContent + '/' + Shut.textContent")).toBe("CedarAsh/Birch");
});

test("a list that swaps rows only past their middle takes a drop on a neighbour, downwards and upwards", async () => {
  const parts = ["version", "data", "scroll-parent", "widget", "widgets/mouse", "widgets/sortable"];
  await agent.go(
    await libraryPage(
      site,
      `<ul id=trees>${["Ash", "Birch", "Cedar"].map((name) => `<li style="height:30px">${name}`).join("")}</ul>`,
      `window.jQuery = require("jquery"); ${parts.map((part) => `require("jquery-ui/ui/${part}.js")`).join(";")}; jQuery(trees).sortable()`,
    ),
  );
  await agent.ok("browser_drag", { startTarget: '"Birch"', endTarget: '"Cedar"' });
  expect(await inPage("trees.textContent")).toBe("AshCedarBirch");
  await agent.ok("browser_drag", { startTarget: '"Cedar"', endTarget: '"Ash"' });
  expect(await inPage("trees.textContent")).toBe("CedarAshBirch");
});

test("a list that moves only by the wheel scrolls, and says when it is at its end", async () => {
  await show(
    `<div style="position:fixed;inset:0" onwheel="window.y = Math.max(0, Math.min(5000, (window.y ?? 0) + event.deltaY)); textContent = 'From row ' + Math.round(y / 50)">From row 0</div>`,
  );
  expect((await agent.ok("browser_scroll")).page).toMatch(/From row 1\d/);
  expect((await agent.ok("browser_scroll", { direction: "bottom" })).page).toContain("From row 100");
  expect((await agent.ok("browser_scroll")).text).toContain("does not scroll any further");
});

test("a click that Chrome confirms and the page never gets is not done", async () => {
  const url = site.page(`<button onclick="fetch('/arrived')">Send</button>`);
  await agent.go(url);
  await chrome.inTab(await chrome.tabAt(url), async (tab) => {
    await tab("Input.setIgnoreInputEvents", { ignore: true });
    expect(await agent.click('"Send"')).toMatchObject({
      outcome: "uncertain",
      text: expect.stringContaining("did not reach"),
    });
    await tab("Input.setIgnoreInputEvents", { ignore: false });
  });
  expect(site.hits("/arrived")).toEqual([]);
  expect((await agent.click('"Send"')).outcome).toBe("done");
  expect(site.hits("/arrived")).toHaveLength(1);
});

test("a page is refused the owner's clipboard, even where the owner has let it read that", async () => {
  const origin = `http://127.0.0.1:${site.port}`;
  await bridge.owner("sites", "allow", "127.0.0.1");
  await chrome.send("Browser.grantPermissions", { origin, permissions: ["clipboardReadWrite"] });
  const url =
    origin +
    site.route(
      "/paste",
      `<button onclick="navigator.clipboard.readText().then(() => 'read', ({name}) => name).then((text) => this.append(' ' + text))">Paste</button>`,
    );
  await agent.go(url);
  expect((await agent.click('"Paste"')).page).toContain("Paste NotAllowedError");
  const own = await chrome.open(`${url}?own`);
  await until(() => chrome.evaluate(own, "navigator.clipboard?.readText().then(() => true, () => false)"));
  await chrome.close(own);
});

test("slips with one clear meaning are forgiven, and others are not", async () => {
  await show(
    `<form action=/slips><input name=n aria-label=Name value=old><select name=s aria-label=Size><option>1<option>2</select></form>`,
  );
  await agent.ok("browser_select_option", { target: '"Size"', values: 2 });
  await agent.ok("browser_fill_form", { fields: JSON.stringify({ target: '"Name"', value: 7 }) });
  await agent.ok("browser_press_key", { key: "Ctrl-A" });
  await agent.ok("browser_scroll", { direction: "Down", target: "" });
  await agent.ok("browser_wait_for", { time: "0.01", text: "" });
  for (const [tool, args] of [
    ["browser_type", { text: "x", submit: "maybe" }],
    ["browser_wait_for", { time: "1,5" }],
    ["browser_press_key", { key: "a-b" }],
  ])
    expect((await agent.call(tool, args)).code).toBe("bad-arguments");
  await agent.ok("browser_batch", {
    actions: JSON.stringify([{ name: "type", input: '{"text": "[1]", "submit": "True"}' }]),
  });
  expect(Object.fromEntries(site.hits("/slips")[0].query)).toEqual({ n: "[1]", s: "2" });
});

test("an input that only catches keys gets keys, and a cover that is closing is waited for", async () => {
  const view =
    await show(`<input aria-label=Shell style="opacity:0;height:1px;box-sizing:border-box" onkeydown="out.append(event.key); value = ''"><p id=out></p>
    <button onclick="cover.hidden = false; let n = 0; (function fade() { cover.title = n; ++n < 25 ? requestAnimationFrame(fade) : cover.remove() })()">Pick</button>
    <button onclick="out.append('Sent')">Send</button><div id=cover hidden style="position:fixed;inset:0"></div>`);
  expect((await agent.ok("browser_type", { target: view.ref("Shell"), text: "ls", submit: true })).page).toContain(
    "lsEnter",
  );
  const actions = ["Pick", "Send"].map((name) => ({ name: "click", input: { target: view.ref(name) } }));
  expect((await agent.ok("browser_batch", { actions })).page).toContain("Sent");
});

test("text that is meant for a hidden field never lands in the one that has the focus", async () => {
  const view =
    await show(`<label for=old>Description</label><textarea id=old>two hours</textarea><textarea id=notes aria-label=Notes></textarea>
    <button onclick="old.inert = true; notes.focus()">Lock</button><button onclick="old.style.display = 'none'">Hide</button>`);
  const edit = { target: view.ref("Description"), replace: "two", text: "three" };
  expect((await agent.ok("browser_type", edit)).page).toContain("three hours");
  await agent.click(view.ref("Lock"));
  expect((await agent.call("browser_type", { ...edit, replace: "three" })).isError).toBe(true);
  await agent.click(view.ref("Hide"));
  const { page } = await agent.see();
  expect(page).toMatch(/\nDescription\s+textbox "Notes" \[/);
});

test("an answer waits for a section that a script slides open", async () => {
  const view =
    await show(`<button>More</button><div id=box style="overflow:hidden;height:0"><p>First<p style="margin-top:200px">Last</div>
    <script>document.querySelector("button").onclick = () => { const began = performance.now(); (function step() {
      const share = Math.min(1, (performance.now() - began) / 450); box.style.height = share ** 3 * 300 + "px"; if (share < 1) requestAnimationFrame(step) })() }</script>`);
  expect((await agent.click(view.ref("More"))).page).toContain("Last");
});

test("it also waits where the slide stands still between whole pixels", async () => {
  const view =
    await show(`<button>More</button><div id=box hidden style="overflow:hidden"><p>First<p style="margin-top:100px">Last</div>
    <script>document.querySelector("button").onclick = () => { box.hidden = false; box.style.height = "0px"; let height = 0;
      const timer = setInterval(() => { box.style.height = (height += 50) + "px"; if (height === 200) clearInterval(timer) }, 55) }</script>`);
  expect((await agent.click(view.ref("More"))).page).toContain("Last");
});
