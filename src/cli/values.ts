import { misuse } from "../errors.ts";
import { oneLine, unwrapPasted } from "../text.ts";
import { TOOL_SETS, type ToolSet } from "../tools/table.ts";

const UNITS: Array<[RegExp, number]> = [
  [/^s(ec(ond)?s?)?$/, 1],
  [/^m(in(ute)?s?)?$/, 60],
  [/^h((ou)?rs?)?$/, 3600],
  [/^d(ays?)?$/, 86_400],
  [/^w(eeks?)?$/, 604_800],
  [/^y(ears?)?$/, 31_536_000],
];

/** Milliseconds, from `90m`, `2 days` or `1h30m`. */
function duration(text: string): number | undefined {
  const parts = [...text.toLowerCase().matchAll(/(\d+(?:\.\d+)?)\s*([a-z]+)\s*|(.)/gsu)];
  const total = parts.reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? Number.NaN),
    0,
  );
  return total > 0 && total < 100 * 31_536_000 ? total * 1000 : undefined;
}

export function expiryAfter(typed: string): string | null {
  const text = unwrapPasted(typed);
  if (text.toLowerCase() === "never") return null;
  const ms = duration(text);
  if (ms) return new Date(Date.now() + ms).toISOString();
  throw misuse(`"${oneLine(typed, 40)}" is not a duration.`, "Give one such as 90m, 12h, 30d or never.");
}

export function pastTime(typed: string): string {
  const text = unwrapPasted(typed);
  const ms = duration(text.replace(/ ago$/, ""));
  const time = ms
    ? Date.now() - ms
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? Date.parse(text.length === 10 ? `${text}T00:00` : text)
      : Number.NaN;
  if (Number.isNaN(time))
    throw misuse(`"${oneLine(typed, 40)}" is not a time.`, "Give one such as 2h, 3d, 2031-01-28 or 2031-01-28T14:30.");
  return new Date(time).toISOString();
}

export function wholeNumber(flag: string, typed: string, most: number): number {
  const value = /^\s*\d+\s*$/.test(typed) ? Number(typed) : 0;
  if (value >= 1 && value <= most) return value;
  throw misuse(`${flag} takes a whole number from 1 to ${most}.`);
}

export function oneOf<Choice extends string>(what: string, typed: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((known) => known === unwrapPasted(typed).toLowerCase());
  if (choice) return choice;
  throw misuse(`"${oneLine(typed, 40)}" is not ${what}.`, `Choose from: ${choices.join(", ")}.`);
}

export function toolSets(typed: string): ToolSet[] {
  const named = typed
    .split(/[\s,+]+/)
    .filter(Boolean)
    .map((name) => oneOf("a tool set", name, TOOL_SETS));
  return TOOL_SETS.filter((set) => set === "core" || named.includes(set));
}

export function jsonObject(text: string): Record<string, unknown> {
  try {
    const value = JSON.parse(text.trim() || "{}");
    if (typeof value === "object" && value && !Array.isArray(value)) return value;
  } catch {
    // Reported below, without quoting what may be typed text.
  }
  throw misuse(
    "The arguments are not a JSON object.",
    `Put them in single quotes, with straight double quotes inside: '{"url":"example.com"}'`,
  );
}
