import { codeOf } from "../../../errors.ts";
import type { PhoneSettings } from "../../../protocol/phone.ts";

// ntfy's HTTP API: https://docs.ntfy.sh/publish/ and https://docs.ntfy.sh/subscribe/api/

const PUBLISH_MS = 10_000;
/** The server sends a keepalive every 45 s. */
const SILENCE_MS = 60_000;
/** The server takes 4,096 bytes as a message. A line of its stream has some more around that. */
const MESSAGE_BYTES = 3000;
const LONGEST_LINE = 64 * 1024;

export interface Push {
  title: string;
  message: string;
  click?: string;
  /** Each button's label, and what it posts to the topic for answers. */
  buttons?: Record<string, string>;
}

/** Its message names neither the topic nor anything that the server said. */
export class NtfyFailure extends Error {
  constructor(
    message: string,
    /** Whether the same request could succeed later. */
    readonly passing = true,
  ) {
    super(message);
  }
}

/** A topic's name may be 64 characters at most. */
const answersTopic = ({ topic }: PhoneSettings): string => `${topic.slice(0, 56)}-answers`;

function refusal(status: number): NtfyFailure {
  if (status === 429) return new NtfyFailure("says that its rate or daily limit is reached");
  if (status === 401 || status === 403) return new NtfyFailure("refuses access to the topic", false);
  return new NtfyFailure(`answers with status ${status}`, status >= 500);
}

async function ask(phone: PhoneSettings, path: string, init: RequestInit): Promise<Response> {
  const headers: HeadersInit = phone.token ? { authorization: `Bearer ${phone.token}` } : {};
  const response = await fetch(`${phone.server}/${path}`, { ...init, headers, redirect: "manual" }).catch((error) => {
    throw new NtfyFailure(`cannot be reached (${codeOf(error.cause) ?? "no answer"})`);
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw refusal(response.status);
}

function fitted(message: string): string {
  const { read } = new TextEncoder().encodeInto(message, new Uint8Array(MESSAGE_BYTES));
  return read < message.length ? `${message.slice(0, read)}…\nThis is cut short. The console has all of it.` : message;
}

export async function publish(phone: PhoneSettings, { buttons = {}, message, ...push }: Push): Promise<void> {
  // The buttons hold no access token, since everyone who can read the push would get it.
  const url = `${phone.server}/${answersTopic(phone)}`;
  const actions = Object.entries(buttons).map(([label, body]) => ({ action: "http", label, url, body, clear: true }));
  const body = JSON.stringify({ topic: phone.topic, priority: 4, ...push, message: fitted(message), actions });
  const response = await ask(phone, "", { method: "POST", body, signal: AbortSignal.timeout(PUBLISH_MS) });
  const { event } = Object(await response.json().catch(() => ({})));
  if (event !== "message") throw new NtfyFailure("does not answer as an ntfy server does", false);
}

export interface NtfyEvent {
  event: string;
  id: string;
  message?: string;
  /** When the server took it, in seconds by its own clock. */
  time: number;
}

function parseEvent(line: string): NtfyEvent {
  try {
    const { event, id, message, time } = JSON.parse(line);
    return { event: String(event), id: String(id), message: String(message ?? ""), time: Number(time) };
  } catch {
    throw new NtfyFailure("does not answer as an ntfy server does");
  }
}

/** The events of the topic for answers, from after the message `since`. It ends when the connection does or falls silent. */
export async function* answers(phone: PhoneSettings, since: string, stop: AbortSignal): AsyncIterable<NtfyEvent> {
  const over = new AbortController();
  const end = () => over.abort();
  const silence = setTimeout(end, SILENCE_MS).unref();
  stop.addEventListener("abort", end);
  try {
    const path = `${answersTopic(phone)}/json?since=${encodeURIComponent(since)}`;
    const reader = (await ask(phone, path, { signal: over.signal })).body
      ?.pipeThrough(new TextDecoderStream())
      .getReader();
    for (let rest = ""; rest.length < LONGEST_LINE; silence.refresh()) {
      const chunk = await reader?.read().catch(() => undefined);
      if (!chunk || chunk.done) return;
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) if (line.trim()) yield parseEvent(line);
    }
  } finally {
    clearTimeout(silence);
    stop.removeEventListener("abort", end);
    end();
  }
}
