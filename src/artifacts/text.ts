import { BridgeError } from "../errors.ts";
import { wholeCharacter } from "../text.ts";
import { chunksOf } from "../vault/chunks.ts";
import type { Artifact } from "./cache.ts";

const MAX_CHARS = 10_000;

const encodings = new WeakMap<Artifact, string>();

function knownLabel(label = ""): string | undefined {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

/** UTF-16 by its mark, or by the zero bytes that its ASCII characters have. */
function utf16In(head: Buffer): string | undefined {
  const mark = head.subarray(0, 2).toString("hex");
  if (mark === "fffe" || mark === "feff") return mark === "fffe" ? "utf-16le" : "utf-16be";
  const zeros = (parity: number) =>
    head.filter((byte, at) => byte === 0 && at % 2 === parity).length / (head.length / 2);
  if (zeros(1) > 0.4 && zeros(0) < 0.02) return "utf-16le";
  return zeros(0) > 0.4 && zeros(1) < 0.02 ? "utf-16be" : undefined;
}

/** Decided once from the whole file, so that every page of it is read the same way. */
async function encodingOf({ path, charset, info }: Artifact): Promise<string> {
  const declared = knownLabel(charset);
  const strict = new TextDecoder("utf-8", { fatal: true });
  const isUtf8 = (chunk?: Buffer): boolean => {
    try {
      return strict.decode(chunk, { stream: chunk !== undefined }) !== undefined;
    } catch {
      return false;
    }
  };
  const legacy = declared && declared !== "utf-8" ? declared : "windows-1252";
  let first = true;
  for await (const chunk of chunksOf(path)) {
    if (first) {
      const head = chunk.subarray(0, 4096);
      const wide = utf16In(head) ?? (declared?.startsWith("utf-16") ? declared : undefined);
      if (wide) return wide;
      if (head.includes(0) || head.filter((byte) => byte < 8).length > 4 || head.subarray(0, 5).toString() === "%PDF-")
        throw new BridgeError(
          "not-text",
          `${info.file} is not text (${info.mime}).`,
          "Copy it with mcp_import and open it on your machine.",
        );
      if (head.subarray(0, 3).toString("hex") === "efbbbf") return "utf-8";
      first = false;
    }
    if (!isUtf8(chunk)) return legacy;
  }
  // Servers declare Latin-1 by default, whatever they send. Valid UTF-8 is hardly ever anything else.
  return declared === "iso-2022-jp" || !isUtf8() ? legacy : "utf-8";
}

/** One page of a text file. Offsets count UTF-16 units, and a page never splits a character. */
export async function readText(
  artifact: Artifact,
  fromOffset = 0,
  maxChars = MAX_CHARS,
): Promise<{ text: string; nextOffset: number | null }> {
  const encoding = encodings.get(artifact) ?? (await encodingOf(artifact));
  encodings.set(artifact, encoding);
  const decoder = new TextDecoder(encoding);
  const length = Math.min(maxChars, MAX_CHARS);
  let skipped = 0;
  let text = "";
  let ended = true;
  for await (const chunk of chunksOf(artifact.path)) {
    if (skipped + text.length <= fromOffset) [skipped, text] = [skipped + text.length, ""];
    text += decoder.decode(chunk, { stream: true });
    ended = skipped + text.length <= fromOffset + length + 2;
    if (!ended) break;
  }
  if (ended) text += decoder.decode();
  const start = wholeCharacter(text, fromOffset - skipped);
  const fitting = wholeCharacter(text, start + length);
  const end = fitting > start ? fitting : start + 2;
  return { text: text.slice(start, end), nextOffset: end < text.length ? skipped + end : null };
}
