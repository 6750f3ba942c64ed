import { randomBytes } from "node:crypto";
import { z } from "zod";
import { BridgeError, messageOf } from "../errors.ts";
import { printable } from "../text.ts";
import type { StepData } from "./program.ts";

export const outcomeSchema = z.enum(["done", "not-sent", "uncertain"]);
export type Outcome = z.output<typeof outcomeSchema>;

/** How one action of a batch ended. */
export const stepResultSchema = z.object({ outcome: outcomeSchema, code: z.string().optional() });
export type StepResult = z.output<typeof stepResultSchema>;

export const SOURCE_ID = /^operation:[a-z0-9]{12,40}$/;
export const FILE_NAME = /^[a-z]+-[0-9a-f-]{36}\.[a-z0-9]{1,10}$/;

export const fileSchema = z.object({
  /** The generated name, which is also the handle. */
  file: z.string().regex(FILE_NAME),
  /** What the site called it. Metadata only. */
  name: z.string(),
  mime: z.string(),
  bytes: z.int().min(0),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  /** The page it came from, with secrets masked. */
  page: z.string().optional(),
  /** Set where the result also shows these bytes as an image block. */
  contentIndex: z.int().optional(),
});
export type FileInfo = z.output<typeof fileSchema>;

export const resultSchema = z.object({
  content: z.array(
    z.union([
      z.object({ type: z.literal("text"), text: z.string() }),
      z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
    ]),
  ),
  isError: z.boolean().optional(),
  _meta: z.object({
    pikobot: z.object({
      sourceId: z.string(),
      outcome: outcomeSchema,
      files: z.array(fileSchema),
      code: z.string().optional(),
      /** The name of the tab in which a browser call ended. */
      tab: z.string().optional(),
      /** From `mcp_artifact_read`: the page of text exactly as the file has it, and where the next one starts. */
      text: z.string().optional(),
      nextOffset: z.int().nullable().optional(),
      /** From `browser_batch`: one for every action, and what the page at the end needs the owner for. */
      steps: z.array(stepResultSchema).optional(),
      wantsOwner: z.string().optional(),
      /** From `browser_run`: the run. */
      run: z.string().optional(),
      /** For a step of a run. It never leaves the connector. */
      data: z.custom<StepData>().optional(),
      /** Files that a later result will bring, and downloads that were not captured. */
      pendingFiles: z.int().optional(),
      lostFiles: z.int().optional(),
    }),
  }),
});
export type ToolResult = z.output<typeof resultSchema>;

/** Sorts by time, and is short because every result names it. */
export function newSourceId(): string {
  const random = randomBytes(6).readUIntBE(0, 6).toString(36).padStart(10, "0");
  return `operation:${Date.now().toString(36).padStart(9, "0")}${random}`;
}

/** Marks a website's text. The page cannot close the mark: it cannot know the id, and look-alikes are defused. */
export function fence(text: string): string {
  const tag = `page-${randomBytes(4).toString("hex")}`;
  return `<${tag}>\n${printable(text).replace(/<(?=\s*\/?\s*(page|owner)-)/gi, "‹")}\n</${tag}>`;
}

/** Marks the owner's own words. They stand outside any page's mark, where no page's text ever does. */
export function ownersWords(text: string): string {
  const tag = `owner-${randomBytes(4).toString("hex")}`;
  return `<${tag}>${printable(text)}</${tag}>`;
}

export function textResult(sourceId: string, text: string): ToolResult {
  return { content: [{ type: "text", text }], _meta: { pikobot: { sourceId, outcome: "done", files: [] } } };
}

/** A part of a file's text. */
export function excerptResult(
  sourceId: string,
  text: string,
  nextOffset: number | null,
  remarks: string[] = [],
): ToolResult {
  const result = textResult(sourceId, [fence(text), ...remarks, `nextOffset: ${nextOffset}`].join("\n"));
  Object.assign(result._meta.pikobot, { text, nextOffset });
  return result;
}

export function failure(sourceId: string, outcome: Outcome, error: unknown, detail = ""): ToolResult {
  const code = error instanceof BridgeError ? error.code : "failed";
  const lines = [`error ${code}: ${printable(messageOf(error))}`, detail, `sourceId ${sourceId} (${outcome})`];
  return {
    content: [{ type: "text", text: lines.filter(Boolean).join("\n") }],
    isError: true,
    _meta: { pikobot: { sourceId, outcome, files: [], code } },
  };
}

export function withSteps(result: ToolResult, steps?: StepResult[]): ToolResult {
  return steps ? { ...result, _meta: { pikobot: { ...result._meta.pikobot, steps } } } : result;
}

export function uncertain(fact: string): BridgeError {
  return new BridgeError("uncertain", fact, "The action may have happened: look at the page before trying again.");
}

export function textOf(result: ToolResult): string {
  return result.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}
