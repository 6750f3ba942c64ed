// The entry of the reader process. It may read only its own folder, and can neither write nor start a program.
import { buffer } from "node:stream/consumers";
import type { Format, ReaderAnswer, ReaderRequest, Section, Sections } from "./protocol.ts";

const OPENERS: Record<Format, () => Promise<{ open(bytes: Buffer): Promise<Sections> }>> = {
  pdf: () => import("./pdf.ts"),
  docx: () => import("./word.ts"),
  xlsx: () => import("./excel.ts"),
};

async function read({ format, page, ms, characters }: ReaderRequest): Promise<ReaderAnswer> {
  const [{ open }, bytes] = await Promise.all([OPENERS[format](), buffer(process.stdin)]);
  try {
    const { count, read } = await open(bytes);
    const sections: Section[] = [];
    let length = 0;
    const isEnough = (more: number) => performance.now() > ms || length + more > characters;
    for (let number = page ?? 1; number <= Math.min(page ?? count, count); number++) {
      const section = await read(number, { picked: page !== undefined, isEnough });
      sections.push(section);
      length += section.text.length;
      if (isEnough(0)) break;
    }
    return { count, sections };
  } catch (error) {
    return { fault: Object(error).name === "PasswordException" ? "encrypted" : "damaged" };
  }
}

// The libraries warn on the console, and standard output is for the answer alone.
console.log = console.info = console.error;
const answer = await read(JSON.parse(process.argv[2] ?? ""));
process.stdout.write(JSON.stringify(answer), () => process.exit());
