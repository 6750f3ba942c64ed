// Runs the steps in the opening comment of a page of test/corpus, and writes down what the reader made of each.
import fs from "node:fs";
import path from "node:path";
import { parseTarget } from "../../src/protocol/target.ts";
import { MARKS, mark } from "../../src/protocol/view.ts";
import { diff } from "../../src/view/diff.ts";
import { rowData, tabulate } from "../../src/view/table.ts";
import { REPO } from "./processes.ts";

export const CORPUS = path.join(REPO, "test/corpus");

export const corpusPages = () =>
  fs
    .readdirSync(CORPUS, { recursive: true })
    .filter((file) => file.endsWith(".html"))
    .sort();

export const expectedFile = (page) => path.join(CORPUS, page.replace(/html$/, "txt"));

class Visit {
  private readonly refs = new Map();
  private readonly toldAt = new Map();
  private shown = [];
  private shownAt = 0;
  private serial = 0;

  constructor(
    private readonly tab,
    private readonly call,
  ) {}

  private withRefs = (text) =>
    text.replace(MARKS, (_, id) => {
      if (!this.refs.has(Number(id))) this.refs.set(Number(id), this.refs.size + 1);
      this.toldAt.set(Number(id), this.serial);
      return `[e${this.refs.get(Number(id))}]`;
    });

  private idOf = (ref) => [...this.refs].find(([, number]) => number === ref)[0];

  private async read(request) {
    const reading = await this.call("read", request);
    this.serial = reading.serial;
    return reading;
  }

  private async look() {
    const reading = await this.read({ mode: "view" });
    const before = this.shown;
    this.shown = reading.lines.map((line) => ({
      ...line,
      key: String(line.id),
      source: `${line.id} ${line.text}`,
      text: this.withRefs(line.text),
      parts: line.parts.map((part) => ({ ...part, key: String(part.id) })),
    }));
    const seconds = (performance.now() - this.shownAt) / 1000;
    this.shownAt = performance.now();
    const away = new Set(reading.pushedOut.map(({ id, text }) => `${id} ${text}`));
    return { reading, changes: diff(before, this.shown, { away, seconds }) };
  }

  async rest() {
    for (let turn = 0; turn < 8; turn++)
      if (!(await this.call("rest", { ms: 250, stake: "view", ignored: ["marker"] })).unrest) break;
    await this.call("endStep");
  }

  private async matches(typed, purpose) {
    const [, name = typed, row] = /^(.*) in (e\d+)$/.exec(typed) ?? [];
    const root = row && this.idOf(parseTarget(row));
    const { lines } = await this.read({ mode: "target", root, target: { ...parseTarget(name), purpose } });
    const best = lines.filter(({ fit }) => fit?.rank !== undefined);
    const code = best.length === 1 ? undefined : best.length ? "ambiguous" : "not-found";
    return { code, id: best[0]?.id, lines: lines.filter(({ fit }) => fit).map(({ text }) => this.withRefs(text)) };
  }

  private async resolve(typed, purpose) {
    const ref = parseTarget(typed);
    if (typeof ref === "number") {
      const id = this.idOf(ref);
      await this.call("vouch", id, this.toldAt.get(id));
      return id;
    }
    const { code, id, lines } = await this.matches(typed, purpose);
    if (code) throw { code, about: lines.join("\n") };
    return id;
  }

  private async press(id) {
    const { x, y } = await this.call("aim", id, true);
    await this.tab.mouse.click(x, y);
    await this.rest();
  }

  /** Each step takes the rest of its line, and gives the lines of its answer. */
  readonly steps = {
    view: async () => {
      const { above, below, covered } = (await this.look()).reading;
      const facts = [above > 0.02 && "more above", below > 0.02 && "more below", covered && `${covered} covered`];
      return [...this.shown.map(({ text }) => text), ...facts.filter(Boolean).map((fact) => `-- ${fact}`)];
    },
    changes: async () => (await this.look()).changes,
    text: async (target) => {
      const { lines } = await this.read({
        mode: "text",
        root: target ? await this.resolve(target, "read") : undefined,
      });
      return lines.map(({ text, hidden }) => (hidden ? `(${hidden}:) ${text}` : text));
    },
    find: async (words) =>
      (await this.read({ mode: "find", words })).lines.map(({ text, distance, pane }) => {
        const where = distance < 0 ? " -- above" : distance >= 1 ? " -- below" : "";
        return this.withRefs(text) + where + (pane ? " in its pane" : "");
      }),
    rows: async (target) => {
      if (!(await this.call("findList", target ? await this.resolve(target, "read") : undefined))) return ["no list"];
      const { headings, rows } = await this.call("readRows", -1e9, 100);
      return tabulate(headings, rows).map((cells) => JSON.stringify(cells));
    },
    /** The rows as a program gets them, each with a ref. */
    data: async () => {
      await this.call("findList");
      const { headings, rows } = await this.call("readRows", -1e9, 100, true);
      return rowData(headings, rows).map(({ id, ...row }) => this.withRefs(`${JSON.stringify(row)} ${mark(id)}`));
    },
    target: async (typed, purpose = "press") => {
      const { code, lines } = await this.matches(typed, purpose);
      return [code ?? [], lines].flat();
    },
    field: (typed) => this.steps.target(typed, "fill"),
    click: async (target) => this.steps.press(target).then(this.steps.changes),
    /** A click that is a step of a batch, after which the agent is shown nothing. */
    press: async (target) => this.press(await this.resolve(target, "press")).then(() => []),
    choose: async (words) => {
      const [target, label] = words.split(" = ");
      const id = await this.resolve(target, "fill");
      if ((await this.call("field", id)).kind === "select") await this.call("choose", id, [label], true);
      else {
        await this.call("beforeOpening");
        await this.press(id);
        const { match, several, listed } = await this.call("findOption", id, label, true);
        if (!match) throw { code: several ? "ambiguous" : "not-found", about: listed };
        await this.press(match.id);
      }
      return this.steps.changes();
    },
    scroll: async (direction) => {
      await this.call("scroll", direction);
      await this.rest();
      return this.steps.view();
    },
    /** What the page does by itself. */
    run: async (script) => this.tab.evaluate(script).then(() => []),
    pin: async (place) => {
      const [x, y] = place.split(",").map(Number);
      const has = ({ left, top, right, bottom }) => x >= left && x <= right && y >= top && y <= bottom;
      return [
        this.withRefs((await this.call("spots")).findLast(({ boxes }) => boxes.some(has))?.description ?? "nothing"),
      ];
    },
  };
}

/** The page's view, and the answer to each line of its opening comment that starts with `>`. */
export async function transcript({ tab, call, open }, page) {
  const html = fs.readFileSync(path.join(CORPUS, page), "utf8");
  const steps = [...(/^<!--(.*?)-->/s.exec(html)?.[1] ?? "").matchAll(/^> (\w+) ?(.*)$/gm)];
  await tab.mouse.move(1279, 719);
  await open(page);
  const visit = new Visit(tab, call);
  if (html.includes("/libraries/")) await tab.waitForFunction("window.ready?.() ?? true").then(() => visit.rest());
  const lines = await visit.steps.view();
  const refused = (error) => (error.code ? [error.code, ...(error.about?.split("\n") ?? [])] : Promise.reject(error));
  for (const [line, name, rest] of steps) lines.push(line, ...(await visit.steps[name](rest).catch(refused)));
  return `${lines.join("\n").replace(MARKS, "[e]").trimEnd()}\n`;
}
