import type { Line, LinePart } from "../protocol/view.ts";

/** A line of a view with its refs in place. Lines with the same key stand for the same element. */
export interface Shown extends Pick<Line, "text" | "pinned" | "margin" | "region" | "steady" | "live"> {
  key: string;
  /** Its key and its text as its document gave them. */
  source: string;
  popup?: string;
  /** The lines that it sums up. */
  covers?: Shown[];
  parts?: Array<Omit<LinePart, "id"> & { key: string }>;
}

export const REFS = /\[e\d+\]/g;
