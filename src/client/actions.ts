import { z } from "zod";
import { BridgeError, messageOf } from "../errors.ts";
import { oneLine } from "../text.ts";
import { unquoted } from "../tools/slips.ts";
import { PLACEHOLDER, parseStep, type Step, TARGET_KEYS } from "../tools/steps.ts";
import { actionSchema } from "../tools/table.ts";
import { webAddress } from "../tools/web-address.ts";

const routineSchema = z.object({ actions: z.array(actionSchema).min(1) });

export const badRoutine = (fact: string, next = ""): BridgeError => new BridgeError("bad-routine", fact, next);

/** A value is escaped for the place where it stands, so that it cannot become part of the step's own syntax. */
function escaped(key: string, before: string, value: string): string {
  if (key === "function") throw badRoutine("A value may not stand in a script.", "Type it into a field instead.");
  if (key === "replace" && !value)
    throw badRoutine("The words to replace are empty.", "That would replace the whole field.");
  if (key === "fields") throw badRoutine("A value may not stand for a whole field.", 'Put it in the field\'s "value".');
  if (TARGET_KEYS.includes(key)) {
    const quoted = (before.replace(/\\./g, "").match(/"/g)?.length ?? 0) % 2 === 1;
    return quoted ? JSON.stringify(value).slice(1, -1) : JSON.stringify(value);
  }
  if (key !== "url" || before === "") return value;
  const inHost = !/[/?#]/.test(before.replace(/^\w+:\/\//, ""));
  if (inHost ? /^[\w.-]+(:\d+)?$/.test(value) : !/^\.\.?$/.test(value) || /[?#]/.test(before))
    return inHost ? value : encodeURIComponent(value.toWellFormed());
  throw badRoutine(`A value cannot stand in that part of the address.`, "Put a slash before it, or check the value.");
}

/** A string would be read as JSON where a list belongs, and a value must not be. */
const asList = (key: string, given: unknown): unknown =>
  typeof given === "string" && /^(values|files|fields|modifiers)$/.test(key) ? [unquoted(given)].flat() : given;

function fill(given: unknown, key: string, values: Map<string, string>): unknown {
  if (Array.isArray(given)) return given.map((item) => fill(item, key, values));
  if (typeof given === "object" && given)
    return Object.fromEntries(
      Object.entries(given).map(([name, inner]) => [name, fill(asList(name, inner), name, values)]),
    );
  if (typeof given !== "string") return given;
  return given.replace(PLACEHOLDER, (_, name: string, at: number) =>
    escaped(key, given.slice(0, at), values.get(name) ?? ""),
  );
}

export const placeholdersIn = (actions: unknown): string[] =>
  [...(JSON.stringify(actions) ?? "").matchAll(PLACEHOLDER)].map(([, name = ""]) => name);

/** Throws unless each of the names has a value, and each value that is not `spare` is used. */
export function checkValues(names: string[], given: Record<string, string>, spare: string[]): void {
  const [wanted, values] = [new Set(names), new Set(Object.keys(given))];
  const missing = [...wanted].filter((name) => !values.has(name));
  if (missing.length)
    throw badRoutine(`No value is given for ${missing.join(", ")}.`, `Add one, as in: --set ${missing[0]}=VALUE`);
  const unused = [...values.keys()].filter((name) => !wanted.has(name) && !spare.includes(name));
  if (unused.length)
    throw badRoutine(
      `The routine has no value ${oneLine(unused[0] ?? "", 60)}.`,
      `Its values are: ${[...wanted].join(", ") || "none"}.`,
    );
}

/** The routine's steps with their values filled in. Every step is checked before the first one runs. */
export function fillRoutine(routine: unknown, given: Record<string, string>, spare: string[] = []): Step[] {
  const parsed = routineSchema.safeParse(routine);
  if (!parsed.success) {
    const [, index] = parsed.error.issues[0]?.path ?? [];
    throw badRoutine(
      typeof index === "number" ? `Step ${index + 1} is not an action.` : "The routine has no actions.",
      'A routine looks like {"actions": [{"name": "browser_navigate", "input": {"url": "…"}}]}.',
    );
  }
  const values = new Map(Object.entries(given).map(([name, value]) => [name, String(value)]));
  checkValues(placeholdersIn(parsed.data.actions), given, spare);
  return parsed.data.actions.map(({ name, input = {} }, index) => {
    try {
      const step = parseStep({ name, input: fill(input, "", values) });
      if ("url" in step.args && step.args.url !== undefined) webAddress(step.args.url);
      return step;
    } catch (error) {
      throw badRoutine(`Step ${index + 1}: ${messageOf(error)}`);
    }
  });
}
