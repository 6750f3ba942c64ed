/**
 * A step is one intention, written out for each side: `bridge` and `playwright` as tool calls, `cli` as agent-browser's
 * commands. `words` are the page's words that it aims at. The peers may be given a CSS selector that a model would first
 * have to work out.
 */
const tool = (name, input) => ({ name: `browser_${name}`, input });
const named = (role, name) => `${role ? `${role} ` : ""}${JSON.stringify(name)}`;

export const go = (url) => ({
  bridge: [tool("navigate", { url })],
  playwright: [tool("navigate", { url })],
  cli: [["open", url]],
});

/** The bridge has to know by itself when the page has answered. */
export const wait = (text) => ({
  bridge: [],
  playwright: [tool("wait_for", { text, time: 30 })],
  cli: [["wait", "--text", text]],
});

export const press = (key) => ({
  bridge: [tool("press_key", { key })],
  playwright: [tool("press_key", { key })],
  cli: [["press", key]],
});

export const click = (name, { role, css, within, doubleClick } = {}) => ({
  words: [name],
  bridge: [tool("click", { target: named(role, name) + (within ? ` in "${within}"` : ""), doubleClick })],
  playwright: [tool("click", { target: css ?? `role=${role}[name=${JSON.stringify(name)}]`, doubleClick })],
  cli: css
    ? [
        ["wait", css],
        // Node-RED counts the presses itself, and agent-browser's dblclick sends one.
        ...Array(doubleClick ? 2 : 1).fill(["click", css]),
      ]
    : [["find", "role", role, "click", "--name", name, "--exact"]],
});

/** `fields` are `[name, selector, text]`. */
export const fill = (...fields) => ({
  words: fields.map(([name]) => name),
  bridge: fields.map(([name, , text]) => tool("type", { target: named("textbox", name), text })),
  playwright: [
    tool("fill_form", { fields: fields.map(([name, target, value]) => ({ name, target, type: "textbox", value })) }),
  ],
  cli: fields.map(([, css, text]) => ["fill", css, text]),
});

export const select = (name, css, value, within) => ({
  words: [name],
  bridge: [tool("select_option", { target: `${named("", name)} in "${within}"`, values: [value] })],
  playwright: [tool("select_option", { target: css, values: [value] })],
  cli: [["select", css, value]],
});

export const drag = ([from, fromCss], [to, toCss], words) => ({
  words,
  bridge: [tool("drag", { startTarget: from, endTarget: to })],
  playwright: [tool("drag", { startTarget: fromCss, endTarget: toCss })],
  cli: [["drag", fromCss, toCss]],
});

/** For the peers: a script in the page, where that is their shortest way. */
export const script = (body, more) => ({
  playwright: [tool("evaluate", { function: `async () => { ${body} }`, ...more })],
  cli: [["eval", `(async () => { ${body} })()`]],
});

/** One call of the bridge, for which the peers take these steps. */
export const either = (words, name, input, ...peers) => ({
  words,
  bridge: [tool(name, input)],
  playwright: peers.flatMap((step) => step.playwright),
  cli: peers.flatMap((step) => step.cli),
});

/** A call of Playwright MCP as a line of Playwright code. */
export function asCode({ name, input }) {
  const text = JSON.stringify;
  const at = (target) => `page.locator(${text(target)})`;
  const lines = {
    browser_navigate: () => `page.goto(${text(input.url)})`,
    browser_wait_for: () => `page.getByText(${text(input.text)}).first().waitFor()`,
    browser_press_key: () => `page.keyboard.press(${text(input.key)})`,
    browser_click: () => `${at(input.target)}.${input.doubleClick ? "dblclick" : "click"}()`,
    browser_fill_form: () =>
      input.fields.map(({ target, value }) => `${at(target)}.fill(${text(value)})`).join("; await "),
    browser_select_option: () => `${at(input.target)}.selectOption(${text(input.values)})`,
    browser_drag: () => `${at(input.startTarget)}.dragTo(${at(input.endTarget)})`,
    browser_evaluate: () => `page.evaluate(${input.function})`,
  };
  return `await ${lines[name]()};`;
}
