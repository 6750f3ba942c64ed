import type { Artifact } from "../../artifacts/cache.ts";
import { readText } from "../../artifacts/text.ts";
import { messageOf } from "../../errors.ts";
import { maskCards } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { defuse } from "../../text.ts";
import type { Step } from "../../tools/steps.ts";
import type { Answer, ComposeParts, Running } from "./compose.ts";

const READ_MS = 10_000;
const SHOWN_CHARS = 4000;
/** A batch shows this many first pages, which share the room of two. */
const MOST_PAGES = 8;

const isPdf = ({ info }: Artifact): boolean => info.mime === "application/pdf" || info.file.endsWith(".pdf");

/** Where a step led to a PDF that Chrome would have displayed, or whose address it opened, adds the first page. */
export async function withFirstPage(
  { inbox, cache }: ComposeParts,
  { sourceId, deadline }: Running,
  answer: Answer,
  last?: Step,
): Promise<Answer> {
  const opened = last !== undefined && "url" in last.args;
  const downloads = inbox.downloadsOf(sourceId);
  const shown = (answer.steps ? downloads : answer.error ? [] : downloads.slice(-1))
    .flatMap(({ artifact, inline, step }) =>
      artifact && isPdf(artifact) && (inline || (step?.opens ?? opened)) ? { artifact, step } : [],
    )
    .slice(0, MOST_PAGES);
  const msLeft = () => Math.min(READ_MS, deadline - performance.now());
  if (!shown.length || msLeft() < 2000 || answer.error?.code === "paused") return answer;
  // The tab has stayed where it was, and a view of that would pass for the address that was asked for.
  const [page, notes] = opened && !answer.steps ? [[], []] : [[...answer.page], [...answer.notes]];
  const maxChars = Math.min(SHOWN_CHARS, Math.floor((2 * SHOWN_CHARS) / shown.length));
  for (const { artifact, step } of shown) {
    const about = (note: string) => (step ? `Step ${step.number}: ${note}` : note);
    try {
      if (msLeft() < 2000) throw new Error("The call had no time left for it.");
      const read = () => readText(artifact, { page: 1, maxChars }, msLeft());
      const { text, nextOffset, remarks } = await cache.reading(artifact, read);
      page.push(...(step ? [`(step ${step.number}, its PDF)`] : []), defuse(maskCards(maskUrls(text))));
      const rest = nextOffset === null ? "" : `, up to offset ${nextOffset}`;
      notes.push(...[`That is the PDF's first page${rest}. mcp_artifact_read has all of it.`, ...remarks].map(about));
    } catch (error) {
      notes.push(about(`The PDF's first page is not shown. ${messageOf(error)}`));
    }
  }
  return { ...answer, page, notes: [...notes, "The tab stays on its earlier page."] };
}
