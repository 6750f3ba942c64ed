import type { History } from "../protocol/connector.ts";
import { formatTarget, parseTarget } from "../protocol/target.ts";
import { PLACEHOLDER, TARGET_KEYS } from "../tools/steps.ts";

type Action = History["actions"][number];
/** JavaScript's source. */
type Code = string;

const quoted = (text: string): Code =>
  text.includes('"') && !/['\\\p{Cc}\u2028\u2029]/u.test(text) ? `'${text}'` : JSON.stringify(text);
const member = (key: string): Code =>
  /^[\p{L}_][\p{L}\p{N}_]*$/u.test(key) ? `values.${key}` : `values[${JSON.stringify(key)}]`;
const joined = (parts: Array<string | { code: Code }>): Code => {
  const merged: typeof parts = [];
  for (const part of parts)
    merged.push(typeof part === "string" && typeof merged.at(-1) === "string" ? merged.pop() + part : part);
  return (
    merged.flatMap((part) => (typeof part !== "string" ? part.code : part ? quoted(part) : [])).join(" + ") || '""'
  );
};

function decoded(part: string): string[] {
  try {
    return [part, decodeURIComponent(part), decodeURIComponent(part.replaceAll("+", " "))];
  } catch {
    return [part];
  }
}

/** Writes recorded steps as a program. A value stands only for a whole text, name or part of an address. */
export class Recording {
  readonly used = new Set<string>();

  constructor(private readonly values: Record<string, string>) {}

  private valueFor(...forms: string[]): Code | undefined {
    const blank = forms.map((form) => new RegExp(`^${PLACEHOLDER.source}$`, "u").exec(form)?.[1]).find(Boolean);
    const key = blank ?? Object.keys(this.values).find((one) => this.values[one] && forms.includes(this.values[one]));
    if (key) this.used.add(key);
    return key && member(key);
  }

  private address(url: string): Code {
    const [, host = "", rest = ""] = /^(\w+:\/\/[^/?#]*)?(.*)$/s.exec(url) ?? [];
    const parts = rest.split(/([/?&=#])/).map((part, at, all) => {
      const code = at % 2 === 0 && all[at + 1] !== "=" && this.valueFor(...decoded(part));
      return code ? { code: `encodeURIComponent(${code})` } : part;
    });
    return this.valueFor(url) ?? joined([host, ...parts]);
  }

  private target(typed: string): Code {
    const query = parseTarget(typed);
    if (typeof query === "number") return quoted(typed);
    const [name, within] = [query.name, query.within].map((words) => words && this.valueFor(words));
    if (!name && !within) return quoted(typed);
    const part = (code: Code | undefined, words = "") =>
      code ? { code: `JSON.stringify(${code})` } : words && JSON.stringify(words);
    const role = formatTarget({ role: query.role }) + (query.role && query.name ? " " : "");
    return joined([role, part(name, query.name), query.within ? " in " : "", part(within, query.within)]);
  }

  private argument(key: string, value: unknown): Code {
    if (Array.isArray(value)) return `[${value.map((item) => this.argument(key, item)).join(", ")}]`;
    if (typeof value === "object" && value) return this.object(value);
    if (typeof value !== "string") return JSON.stringify(value) ?? "null";
    if (TARGET_KEYS.includes(key)) return this.target(value);
    return key === "url" ? this.address(value) : (key !== "function" && this.valueFor(value)) || quoted(value);
  }

  private object(input: object): Code {
    return `{ ${Object.entries(input)
      .map(([key, value]) => `${key}: ${this.argument(key, value)}`)
      .join(", ")} }`;
  }

  private statement({ name, input }: Action): Code {
    const tool = name.replace("browser_", "");
    const call = (step: string, ...keys: string[]): Code => {
      const rest = Object.fromEntries(Object.entries(input).filter(([key]) => !keys.includes(key)));
      const args = [
        ...keys.map((key) => this.argument(key, input[key])),
        ...(Object.keys(rest).length ? [this.object(rest)] : []),
      ];
      return `await ${step}(${args.join(", ").replace(/(^|, )null$/, "")})`;
    };
    if (tool === "get_text" && !input.fromOffset && !input.maxChars) return `log(${call("text", "target")})`;
    if (tool === "wait_for" && Object.keys(input).join() === "text") return call("wait", "text");
    if (tool === "fill_form") {
      const field = ({ target, value }: Record<string, string>) =>
        `  ${this.key(target ?? "")}: ${this.argument("value", value)},`;
      return `await fill({\n${(input.fields as Array<Record<string, string>>).map(field).join("\n")}\n})`;
    }
    const [step, ...keys] = STEPS[tool] ?? [];
    return step
      ? call(step, ...keys)
      : `await tool(${quoted(tool)}${Object.keys(input).length ? `, ${this.object(input)}` : ""})`;
  }

  private key(typed: string): Code {
    const code = this.target(typed);
    return code === quoted(typed) ? code : `[${code}]`;
  }

  /** What the recorded run ended with, as far as that would be the same for other values. */
  private check({ path, phrases = [] }: NonNullable<History["ending"]>, typed: string[]): Code | undefined {
    const varies = (text: string) =>
      [...Object.values(this.values), ...typed].some((one) => one.length > 2 && text.includes(one));
    const text = phrases.find((phrase) => !varies(phrase));
    const general = (part: string) => (/\d/.test(part) || decoded(part).some(varies) ? "*" : part);
    const ending = { ...(text && { text }), ...(path && { path: path.split("/").map(general).join("/") }) };
    const parts = Object.entries(ending).map(([key, value]) => `${key}: ${quoted(value)}`);
    return parts.length ? `await expect({ ${parts.join(", ")} })` : undefined;
  }

  program({ actions, ending }: History): { code: Code; checks: boolean } {
    const statements = actions.map((action) => `${this.statement(action)};`);
    const typed = actions.flatMap(({ input }) =>
      [input.text, Object(input.fields).map?.(({ value }: { value: string }) => value)].flat(),
    );
    const check =
      ending &&
      this.check(
        ending,
        typed.filter((one) => typeof one === "string"),
      );
    const lines = [...statements, ...(check ? ["// How the recorded run ended.", `${check};`] : [])];
    return { code: lines.join("\n"), checks: Boolean(check) };
  }
}

/** For each tool, its step and the arguments that the step takes one by one. */
const STEPS: Record<string, string[]> = {
  navigate: ["goto", "url"],
  navigate_back: ["back"],
  click: ["click", "target"],
  type: ["type", "target", "text"],
  select_option: ["select", "target", "values"],
  press_key: ["press", "key"],
  hover: ["hover", "target"],
  drag: ["drag", "startTarget", "endTarget"],
  scroll: ["scroll", "target"],
  handle_dialog: ["dialog", "accept", "promptText"],
  file_upload: ["upload", "target", "files"],
  sign_in: ["signIn", "account"],
};
