import fs from "node:fs";
import type { ArtifactCache } from "../../artifacts/cache.ts";
import { BridgeError } from "../../errors.ts";
import type { Report } from "../../protocol/driver.ts";
import { aimedAt } from "../../protocol/profile.ts";
import type { StepManner } from "../../protocol/program.ts";
import {
  type FileInfo,
  failure,
  fence,
  ownersWords,
  type StepResult,
  type ToolResult,
  textResult,
} from "../../protocol/result.ts";
import { maskKnown } from "../../redact/mask.ts";
import { defuse, printable, size } from "../../text.ts";
import type { Addressed, Inbox } from "../files/inbox.ts";
import { takeNote } from "../owner/pausing.ts";
import type { Store } from "../state/store.ts";
import type { LiveSessions } from "./live-sessions.ts";

export interface Caller {
  sourceId: string;
  agent: string;
  session: string;
  /** Set for a step of a run. */
  manner?: StepManner;
}

export interface ComposeParts {
  store: Store;
  inbox: Inbox;
  cache: ArtifactCache;
  sessions: LiveSessions;
}

/** What the steps of one call share. */
export interface Running extends Caller {
  deadline: number;
  /** The agent's count of pauses when the call arrived. A pause ends it, even one that is over by the next step. */
  pauses: number;
  cancelled: AbortSignal;
  /** Called when the driver is given a step. */
  onSent?(): void;
}

/** What a call, or all the steps of a batch, came to. */
export interface Answer
  extends Pick<Report, "outcome" | "error" | "notes" | "page" | "wantsOwner" | "tab" | "severalTabs"> {
  steps?: StepResult[];
}

function resumeNotes(store: Store, agent: string): string[] {
  const note = takeNote(store, agent);
  if (!note) return [];
  const resumed = "The pause is over. Refs from before it are void: take a snapshot.";
  if (!note.text) return [resumed];
  return [
    resumed,
    note.from === "desktop"
      ? ownersWords(note.text)
      : `Note from whoever resumed on the server: ${JSON.stringify(note.text)}`,
  ];
}

/** Makes a result from an answer and from what has arrived for the agent. Only a call with a step that succeeded delivers files. */
export function compose(
  { store, inbox, cache, sessions }: ComposeParts,
  { sourceId, agent, session, manner }: Caller,
  { outcome, error, steps, tab, severalTabs, ...report }: Answer,
  everything = false,
): ToolResult {
  const hide = (text: string) => maskKnown(printable(text), store.secrets());
  const others = sessions.live(agent).filter((other) => other !== session);
  // What another process, or a call that is running beside this one, has asked for is left to it.
  const isElsewhere = (item: Addressed) =>
    (!everything && others.includes(item.session ?? "")) ||
    (item.sourceId !== sourceId && sessions.isRunning(item.sourceId));
  const delivers = !error || (steps?.[0]?.outcome === "done" && error.code !== "paused");
  const { taken, left } = inbox.take(agent, delivers ? store.settings.maxFilesPerResult : 0, isElsewhere);
  const resumed = resumeNotes(store, agent);
  const aimed = (words: string) => aimedAt(store.config.name, words);
  const notes = [...report.notes.map(aimed), ...resumed];
  const page = [...report.page];
  const files: FileInfo[] = [];
  const images: ToolResult["content"] = [];
  let lost = 0;
  for (const { artifact, shown, note, owner, page: words, failed, step, sourceId: cause } of taken) {
    if (owner !== undefined) notes.push(ownersWords(owner));
    if (words) page.push(words);
    if (note && !artifact) notes.push(note);
    if (failed) lost++;
    if (!artifact) continue;
    const { info } = artifact;
    if (!cache.has(artifact)) {
      notes.push("expired: a file left the cache before it was delivered. Do not repeat the action without looking.");
      lost++;
      continue;
    }
    cache.noteDelivered(artifact, sourceId);
    if (shown) images.push({ type: "image", data: fs.readFileSync(artifact.path, "base64"), mimeType: info.mime });
    files.push({ ...info, page: hide(info.page ?? ""), ...(shown && { contentIndex: images.length }) });
    notes.push(`file ${info.file} (${size(info.bytes)})${note ? `. ${note}.` : ""}`);
    const origin = step && cause === sourceId ? ` (step ${step.number}, ${info.file})` : "";
    if (info.file.startsWith("download"))
      page.push(`Downloaded: ${defuse(JSON.stringify(info.name))}, ${info.mime}${origin}`);
  }
  if (left) notes.push(`${left} more file(s) have arrived. Get them with mcp_status.`);
  const pending = inbox.pending(agent, isElsewhere);
  notes.push(...pending);
  if (tab && severalTabs && !notes.some((note) => note.includes(`"${tab}"`))) notes.push(`tab ${tab}`);

  const body = hide([page.length ? fence(page.join("\n")) : "", ...notes].filter(Boolean).join("\n"));
  // It is what a file is fetched by, and what a doubt is looked up by.
  const needsId = files.length > 0 || outcome !== "done";
  const result = error
    ? failure(sourceId, outcome, new BridgeError(error.code, hide(aimed(error.message))), body)
    : textResult(sourceId, [body, needsId && `sourceId ${sourceId}`].filter(Boolean).join("\n") || "Done.");
  result.content.push(...images);
  const [pendingFiles, lostFiles] = [left + pending.length || undefined, lost || undefined];
  const wantsOwner = steps && report.wantsOwner;
  Object.assign(result._meta.pikobot, { outcome, tab, files, steps, wantsOwner, pendingFiles, lostFiles });
  if (manner) {
    // A step's own words are its data, so those of the report are a PDF's first page.
    const words = [...report.page, ...taken.flatMap((item) => item.page ?? [])];
    const remarks = taken.flatMap(({ owner, note, artifact }) =>
      [owner === undefined ? [] : ownersWords(owner), note ? `${artifact?.info.file ?? ""} ${note}`.trim() : []].flat(),
    );
    const delivered = hide([...(words.length ? [fence(words.join("\n"))] : []), ...resumed, ...remarks].join("\n"));
    result._meta.pikobot.data = { page: [], notes: [], delivered };
  }
  return result;
}
