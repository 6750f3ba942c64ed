import { BridgeError } from "../errors.ts";
import { type ToolResult, withSteps } from "../protocol/result.ts";
import { oneLine } from "../text.ts";
import { parseCall } from "./arguments.ts";
import { isToolName, type StepTool, TOOL_SETS, type ToolCall } from "./table.ts";

/** One checked action of a batch or a routine. */
export type Step = ToolCall<StepTool>;

/** In a routine, `{{KEY}}` stands for a value. */
export const PLACEHOLDER = /\{\{\s*([\p{L}_][\p{L}\p{N}_-]*)\s*\}\}/gu;

/** The arguments that name an element. The last three are Playwright MCP's names for them. */
export const TARGET_KEYS = ["target", "startTarget", "endTarget", "next"];

/** The tool that an action names, with or without `browser_`. */
export function stepTool(name: string): StepTool {
  const tool = [name.trim(), `browser_${name.trim()}`].find(isToolName);
  if (!tool)
    throw new BridgeError("unknown-tool", `There is no tool "${oneLine(name, 60)}".`, "Use one from the tool list.");
  if (tool === "browser_batch")
    throw new BridgeError("bad-arguments", "A batch cannot hold a batch.", "List its actions in the outer one.");
  if (!tool.startsWith("browser_") || tool === "browser_run")
    throw new BridgeError("bad-arguments", `${tool} cannot be a step.`, "Call it by itself.");
  return tool as StepTool;
}

/** Whether the step's set is on is decided when its turn comes. */
export function parseStep({ name, input }: { name: string; input?: unknown }): Step {
  return parseCall(stepTool(name), input, TOOL_SETS) as Step;
}

/** Checks every action, so that a slip in a late one does not leave a job half done. */
export function parseSteps(actions: Array<{ name: string; input?: unknown }>): Step[] {
  return actions.map((action, at) => {
    try {
      return parseStep(action);
    } catch (error) {
      if (!(error instanceof BridgeError)) throw error;
      throw new BridgeError(error.code, `Step ${at + 1} of ${actions.length}: ${error.message}`, "No step was run.");
    }
  });
}

/** Where a batch as a whole was refused or lost, each of its steps shares that outcome. */
export function withEveryStep(result: ToolResult, tool: string, args: unknown): ToolResult {
  const { actions } = Object(args);
  const { steps, outcome } = result._meta.pikobot;
  if (steps || tool !== "browser_batch" || !Array.isArray(actions)) return result;
  return withSteps(
    result,
    actions.map(() => ({ outcome })),
  );
}
