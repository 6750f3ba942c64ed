import { BridgeError } from "../errors.ts";
import { oneLine } from "../text.ts";
import { flatSchema, outline } from "./catalog.ts";
import { forgive, type Shape, unquoted } from "./slips.ts";
import { isToolName, TOOLS, type ToolCall, type ToolName, type ToolSet } from "./table.ts";

/** Playwright MCP's arguments that only describe a call. Prompts written for it send them; they change nothing here. */
const DESCRIPTIVE = ["element", "startElement", "endElement"];

function carryOver(given: unknown, dropped: string[]): unknown {
  if (typeof given !== "object" || given === null || Array.isArray(given)) return given;
  const kept = Object.entries(given).filter(([key, value]) => value !== null && !dropped.includes(key));
  return Object.fromEntries(kept);
}

const shapes = new Map<ToolName, Shape>();

function shapeOf(tool: ToolName): Shape {
  const shape = shapes.get(tool) ?? flatSchema(TOOLS[tool].schema);
  shapes.set(tool, shape);
  return shape;
}

function normalise(tool: ToolName, given: unknown): unknown {
  const dropped = tool === "browser_take_screenshot" ? [...DESCRIPTIVE, "scale"] : DESCRIPTIVE;
  const args = forgive(carryOver(unquoted(given || {}), dropped), shapeOf(tool));
  const { fields } = Object(args);
  if (tool !== "browser_fill_form" || !Array.isArray(fields)) return args;
  const carried = fields.map((field) => carryOver(field, [...DESCRIPTIVE, "name", "type"]));
  return forgive({ ...Object(args), fields: carried }, shapeOf(tool));
}

/** The one way from a request to a call: only tools in the table and in `sets`, with only their own arguments. */
export function parseCall(name: string, given: unknown, sets: readonly ToolSet[], agent = "AGENT"): ToolCall {
  if (!isToolName(name))
    throw new BridgeError("unknown-tool", `There is no tool "${oneLine(name, 60)}".`, "Use one from the tool list.");
  const { set, schema } = TOOLS[name];
  if (!sets.includes(set))
    throw new BridgeError(
      "tool-off",
      `${name} is in the "${set}" set, which is off for this agent.`,
      `The owner can turn it on with: browser-bridge agents tools ${agent} ${[...sets.filter((on) => on !== "core"), set]}`,
    );
  const parsed = schema.safeParse(normalise(name, given));
  if (parsed.success) return { tool: name, args: parsed.data } as ToolCall;
  const faults = parsed.error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ` : "") + message);
  const next = `${name} takes ${outline(flatSchema(schema))}.`;
  throw new BridgeError("bad-arguments", `${oneLine(faults.join("; "), 300)}.`, next);
}
