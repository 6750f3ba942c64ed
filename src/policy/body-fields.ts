import { parse as parseJson } from "lossless-json";
import type { Fields } from "../protocol/questions.ts";

/** As much of a request's body as is at hand. */
export interface Body {
  bytes: Buffer;
  whole: boolean;
  /** Its content type. */
  type: string;
  /** That of the form which sent it, where the type names none. */
  charset?: string;
}

export function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export function textOf({ bytes, type, charset }: Omit<Body, "whole">): string {
  const label = /charset="?([\w-]+)/i.exec(type)?.[1] ?? charset;
  return (attempt(() => new TextDecoder(label)) ?? new TextDecoder()).decode(bytes);
}

function flatten(value: unknown, path: string, fields: Fields): Fields {
  const isList = Array.isArray(value);
  const entries = isList || value?.constructor === Object ? Object.entries(value as object) : undefined;
  if (entries?.length) for (const [key, inner] of entries) flatten(inner, path ? `${path}.${key}` : key, fields);
  else fields.push([path || "body", entries ? (isList ? "[]" : "{}") : String(value)]);
  return fields;
}

/** Undefined for what is not JSON, or could be read in two ways. */
export function jsonFields(text: string, path = ""): Fields | undefined {
  return /"(__proto__|constructor)"/.test(text) ? undefined : attempt(() => flatten(parseJson(text), path, []));
}

// A form's bytes are in its page's charset, which `FormData` and `URLSearchParams` cannot be told. So these two cut the
// body up as Latin-1, in which a character is a byte, and each piece is decoded afterwards.

function urlencodedFields(raw: string): Fields {
  const bytesOf = (text: string) =>
    text.replaceAll("+", " ").replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return raw
    .split("&")
    .filter(Boolean)
    .map((pair) => [bytesOf(pair.replace(/=.*/s, "")), bytesOf(pair.replace(/^[^=]*=?/, ""))]);
}

function multipartFields(raw: string, type: string): Fields | undefined {
  const [, ...parts] = `\r\n${raw}`.split(`\r\n--${/boundary="?([^";]+)/i.exec(type)?.[1]}`);
  if (!parts.pop()?.startsWith("--")) return undefined;
  const fields = parts.flatMap((part): Fields => {
    const end = part.indexOf("\r\n\r\n");
    const [name, file] = ["name", "filename"].map(
      (key) => new RegExp(`; ${key}="([^"]*)"`).exec(part.slice(0, end))?.[1],
    );
    return name === undefined ? [] : [[name, file === undefined ? part.slice(end + 4) : `(file ${file})`]];
  });
  return fields.length === parts.length ? fields : undefined;
}

/** The fields of a form or of JSON. Undefined where the body has none that can be relied on. */
export function fieldsIn(body: Body): Fields | undefined {
  const { bytes, type, whole } = body;
  // Chrome leaves out the bytes of a file from disk, and nothing else of its form.
  if (!whole && !/form-data/i.test(type)) return undefined;
  if (!bytes.length && whole) return [];
  const json = /^\s*[[{]/.test(bytes.toString("latin1", 0, 100));
  if (json || !/form-data|urlencoded/i.test(type)) return jsonFields(textOf(body));
  const raw = bytes.toString("latin1");
  const decode = (text: string) =>
    /[^ -~]/.test(text) ? textOf({ ...body, bytes: Buffer.from(text, "latin1") }) : text;
  const fields = /form-data/i.test(type) ? multipartFields(raw, type) : urlencodedFields(raw);
  return fields?.map(([name, value]) => [decode(name), decode(value)]);
}
