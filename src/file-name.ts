import { oneLine, wholeCharacter } from "./text.ts";

/** A name as metadata: its last path part, without anything unseen, of a length that a file system takes. */
export function safeName(given: string): string {
  let name = oneLine(given.split(/[/\\]/).at(-1) ?? "").replace(/^[. ]+|(?<![. ])[. ]+$/g, "");
  const extension = /\.[a-z0-9]{1,10}$/i.exec(name)?.[0] ?? "";
  let stem = name.slice(0, name.length - extension.length).slice(0, 240);
  while (Buffer.byteLength(stem + extension) > 200) stem = stem.slice(0, wholeCharacter(stem, stem.length - 1));
  name = (stem + extension).toWellFormed().replace(/[. ]+$/, "");
  return name || "download";
}

/** The names to try for a file, in order: `a.pdf`, `a (2).pdf` and so on. */
export function* namesFor(given: string): Generator<string, never> {
  const name = safeName(given).replace(/^-/, "_");
  yield name;
  for (let count = 2; ; count++) yield name.replace(/(\.[^.]*)?$/, ` (${count})$1`);
}
