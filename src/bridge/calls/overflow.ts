import { randomUUID } from "node:crypto";
import { maskKnown } from "../../redact/mask.ts";
import { printable, wholeCharacter } from "../../text.ts";
import type { Answer, ComposeParts, Running } from "./compose.ts";

/** How much of the page's words a batch's answer holds, and how much of that is from its end. */
const BATCH_CHARACTERS = 30_000;
const END_CHARACTERS = 12_000;

/** Cuts the middle out of a batch's answer that is too long, and gives the whole of it as a file. */
export async function withinBudget({ store, inbox }: ComposeParts, running: Running, answer: Answer): Promise<Answer> {
  const { agent, session, sourceId } = running;
  if (!answer.steps || answer.page.reduce((sum, line) => sum + line.length, 0) <= BATCH_CHARACTERS) return answer;
  const whole = maskKnown(printable(answer.page.join("\n")), store.secrets());
  const file = { id: randomUUID(), agent, session, sourceId, name: "batch.txt", mime: "text/plain" };
  // Where no file can be kept, a long answer is better than a loss.
  if (!(await inbox.addText({ ...file, kind: "page", page: store.lastPage(agent) ?? "" }, whole))) return answer;
  const [from, to] = [BATCH_CHARACTERS - END_CHARACTERS, whole.length - END_CHARACTERS].map((at) =>
    wholeCharacter(whole, at),
  );
  const note = `That leaves out characters ${from} to ${to} of ${whole.length}. Read them in the .txt file with mcp_artifact_read.`;
  return { ...answer, page: [whole.slice(0, from), "(left out)", whole.slice(to)], notes: [...answer.notes, note] };
}
