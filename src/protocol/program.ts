import { z } from "zod";
import type { Row } from "./rows.ts";

// What the connector, which runs a program, and the desktop, which runs each of its steps as a call, agree on.

const words = z.string().max(10_000);

/** What tells a row from the others of its list, however that has been redrawn. */
export const rowIdentitySchema = z.object({
  /** What the list is known by, and where the row stood in it. */
  list: words,
  y: z.number(),
  texts: z.array(words).max(1000),
  links: z.array(words).max(1000),
  /** A text and a link that no other row had. */
  keys: z.array(words).max(2),
  /** How many rows that read just the same stood before it. */
  twin: z.int().min(0),
});
export type RowIdentity = z.output<typeof rowIdentitySchema>;

/** Makes a call a step of a run. It changes what the answer holds, and never what the call may do. */
export const stepMannerSchema = z.object({
  run: z.string().max(100),
  /** The run is a routine, whose names match exactly and are waited for. */
  routine: z.boolean().optional(),
  /** The tab in which the step before it ended. */
  lastTab: z.string().max(40).optional(),
  /**
   * - `has`: only whether the target is there.
   * - `rows`: the rows as data, and no file.
   * - `answer`: waits for the owner and the site to answer the step before.
   * - `view`: shows the page, as a call that is no step would.
   */
  asks: z.enum(["has", "rows", "answer", "view"]).optional(),
  /** Names one reading of a list, which may take several calls. It ends early at the row that it `seeks`. */
  reading: z.string().max(100).optional(),
  seeks: rowIdentitySchema.optional(),
  /** By target, the row or the ref that it lies in. */
  within: z.record(z.string(), z.union([rowIdentitySchema, z.int()])).optional(),
  /** For `answer`: the questions to wait for. */
  questions: z.array(z.string().max(40)).max(50).optional(),
});
export type StepManner = z.output<typeof stepMannerSchema>;

export interface Write {
  method: string;
  /** Its host and path. */
  place: string;
  status?: number;
}

/** What only a program is told of a step. */
export interface StepFacts {
  alerts?: string[];
  writes?: Write[];
  unchanged?: boolean;
  /** It ended in another document, or at another address. */
  newPage?: boolean;
  /** A field is marked as wrong, or the browser's own check of the form has kept it from being sent. */
  invalid?: boolean;
  /** The page shows a sign-in form that a stored login would be used on. */
  maySignIn?: boolean;
  /** A write of the step is waiting for the owner. */
  awaitsOwner?: boolean;
  has?: boolean;
  nextOffset?: number;
  list?: { signature: string; startedAt: string; headings: string[]; rows: Row[]; more: boolean };
}

/** A step's answer, in place of the text that a model would read. */
export interface StepData extends StepFacts {
  page: string[];
  notes: string[];
  url?: string;
  message?: string;
  halted?: string;
  wantsOwner?: string;
  /** The questions to the owner that the step has left open, and after a wait for them, whether all were approved. */
  questions?: string[];
  approved?: boolean;
  /** What else has arrived for the agent, such as a note of the owner's. It is marked already. */
  delivered?: string;
}
