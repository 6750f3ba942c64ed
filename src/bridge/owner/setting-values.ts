import { misuse } from "../../errors.ts";
import { type Settings, settingsSchema } from "../../protocol/settings.ts";
import { oneLine, unwrapPasted } from "../../text.ts";
import { isToolName } from "../../tools/table.ts";

const DEFAULTS: Record<string, unknown> = { port: 8931, ...settingsSchema.parse({}) };
const FLAGS: Record<string, boolean> = {
  true: true,
  on: true,
  yes: true,
  1: true,
  false: false,
  off: false,
  no: false,
  0: false,
};

/** The setting that a person means, however they case or join its words. */
export function settingName(typed: string): string {
  const name = Object.keys(DEFAULTS).find(
    (known) => known.toLowerCase() === typed.trim().toLowerCase().replace(/[-_]/g, ""),
  );
  if (name) return name;
  throw misuse(`There is no setting "${oneLine(typed, 60)}".`, `These exist: ${Object.keys(DEFAULTS).join(", ")}.`);
}

function convert(name: string, typed: string): unknown {
  const initial = DEFAULTS[name];
  if (name === "notifyCommand") return typed.trim();
  const text = unwrapPasted(typed);
  if (typeof initial === "boolean") return FLAGS[text.toLowerCase()] ?? text;
  if (typeof initial === "string") return text.replace(/\/+$/, "").toLowerCase();
  if (Array.isArray(initial)) return text.split(/[\s,]+/).filter(Boolean);
  const [, digits, unit = ""] =
    /^(\d+(?:\.\d+)?)\s*(?:([kmg])(?:i?b)?|b)?$/i.exec(text.replace(/(?<=\d)[,_](?=\d{3}\b)/g, "")) ?? [];
  if (!digits || (unit && !name.endsWith("Bytes"))) return text;
  return unit ? Math.round(Number(digits) * 1024 ** (1 + "kmg".indexOf(unit.toLowerCase()))) : Number(digits);
}

/** A setting's value as people type it: `500MB`, `off`, `browser_click, browser_type`. */
export function parseSetting(typedName: string, typed?: string): { name: string; value?: unknown } {
  const name = settingName(typedName);
  if (typed === undefined) return { name };
  const value = convert(name, typed);
  const unknown = Array.isArray(value)
    ? value.find((tool) => !isToolName(tool) || !tool.startsWith("browser_"))
    : undefined;
  if (unknown)
    throw misuse(
      `There is no browser tool "${oneLine(unknown, 60)}".`,
      "Give names such as browser_click, separated by commas.",
    );
  const trial = name === "port" ? { consolePort: value || -1 } : { [name]: value };
  const issue = settingsSchema.safeParse(trial).error?.issues[0];
  if (!issue) return { name, value };
  const example =
    name === "consoleUrl"
      ? "Give an origin such as https://desk.example.ts.net."
      : `Its default is ${JSON.stringify(DEFAULTS[name])}.`;
  throw misuse(
    `"${oneLine(typed, 60)}" is no value for ${name}${name === "consoleUrl" ? "" : ` (${issue.message})`}.`,
    example,
  );
}

/** Whether the change of a setting from `before` to what `chosen` holds only takes something from agents. */
export function restricts(name: string, before: Settings, chosen: Record<string, unknown>): boolean {
  const after = settingsSchema.parse(chosen);
  if (name === "confirmTools") return before.confirmTools.every((tool) => after.confirmTools.includes(tool));
  const strictness = ({ askBeforeCarrying }: Settings) => ["never", "unknown-sites", "all"].indexOf(askBeforeCarrying);
  if (name === "askBeforeCarrying") return strictness(after) >= strictness(before);
  return (name === "typePasswords" || name === "remoteResume") && !after[name];
}
