import type { z } from "zod";
import { BridgeError } from "../errors.ts";
import { readPrivate, writePrivate } from "./private-files.ts";

const FORMAT_VERSION = 1;
const REPAIR = "Correct it, or restore it from a backup.";

function decode(bytes: Buffer): string {
  const utf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  return new TextDecoder(utf16 ? "utf-16le" : "utf-8").decode(bytes);
}

/** Errors name the place of a fault and never quote the text, which may hold secrets. */
export function parseState<T>(label: string, text: string, schema: z.ZodType<T>): T {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw new BridgeError("bad-state", `${label} is cut short or is not valid JSON.`, REPAIR);
  }
  const { version, ...fields } = Object(parsed);
  if (typeof version === "number" && version > FORMAT_VERSION)
    throw new BridgeError("bad-state", `${label} was written by a newer release.`, "Upgrade pikobot-browser-bridge.");
  if (version !== FORMAT_VERSION) throw new BridgeError("bad-state", `${label} has no format version.`, REPAIR);
  const result = schema.safeParse(fields);
  if (result.success) return result.data;
  const place = result.error.issues[0]?.path.join(".") || "its top level";
  throw new BridgeError("bad-state", `${label} has a missing, unknown or wrong value at ${place}.`, REPAIR);
}

export function formatState(value: object): string {
  return `${JSON.stringify({ version: FORMAT_VERSION, ...value }, null, 2)}\n`;
}

/** A private, versioned JSON file. */
export class StateFile<T extends object> {
  constructor(
    readonly path: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  find(): T | undefined {
    const bytes = readPrivate(this.path);
    return bytes && parseState(this.path, decode(bytes), this.schema);
  }

  read(): T {
    const value = this.find();
    if (!value) throw new BridgeError("bad-state", `${this.path} is missing.`, "Restore it from a backup.");
    return value;
  }

  write(value: T, options?: { fsync: boolean }): void {
    writePrivate(this.path, formatState(value), options);
  }
}
