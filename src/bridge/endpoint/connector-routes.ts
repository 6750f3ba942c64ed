import type { ServerResponse } from "node:http";
import type { ArtifactCache } from "../../artifacts/cache.ts";
import { BridgeError } from "../../errors.ts";
import { checkRemoteResume, pauseOf } from "../../policy/pause.ts";
import { connectorRequestSchema, type Hello } from "../../protocol/connector.ts";
import { chunksOf } from "../../vault/chunks.ts";
import type { Dispatcher } from "../calls/dispatcher.ts";
import type { Journal } from "../calls/journal.ts";
import type { LiveSessions } from "../calls/live-sessions.ts";
import type { RateLimiter } from "../calls/rate-limiter.ts";
import type { Uploads } from "../files/uploads.ts";
import type { HandoffParts } from "../owner/handoff.ts";
import { handOff } from "../owner/handoff.ts";
import { resume } from "../owner/pausing.ts";

const STALLED_READER_MS = 30_000;

export interface ConnectorParts extends HandoffParts {
  sessions: LiveSessions;
  dispatcher: Dispatcher;
  rateLimiter: RateLimiter;
  journal: Journal;
  cache: ArtifactCache;
  uploads: Uploads;
  /** The agent whose tab the owner is driving from the console. */
  drivenAgent(): string | undefined;
}

async function stream(file: string, offset: number, bytes: number, response: ServerResponse): Promise<void> {
  response.setTimeout(STALLED_READER_MS, () => response.destroy());
  response.writeHead(200, {
    "content-type": "application/octet-stream",
    "content-length": Math.max(0, bytes - offset),
  });
  let written = (_?: unknown): void => {};
  response.once("close", () => written());
  for await (const chunk of chunksOf(file, offset)) {
    if (response.destroyed) return;
    await new Promise((resolve) => {
      written = resolve;
      response.write(chunk, resolve);
    });
  }
  response.setTimeout(0).end();
}

function resumeFromServer({ store, drivenAgent }: ConnectorParts, agent: string, note?: string): { resumed: boolean } {
  const pause = pauseOf(store.pauses, agent);
  if (!pause) return { resumed: false };
  if (drivenAgent() === agent)
    throw new BridgeError("paused", "The owner is driving from the console.", "Wait until they hand back.");
  checkRemoteResume(pause, store.settings.remoteResume);
  return { resumed: resume(store, "server", note, agent) };
}

/** Answers one of the connector's own requests. None of them widens what an agent may do. */
export async function serveConnector(
  parts: ConnectorParts,
  agent: string,
  body: unknown,
  response: ServerResponse,
): Promise<unknown> {
  const { store, sessions, dispatcher, rateLimiter, cache, journal, uploads } = parts;
  const parsed = connectorRequestSchema.safeParse(body);
  if (!parsed.success)
    throw new BridgeError(
      "old-bridge",
      "The desktop's bridge does not understand this request.",
      "Run the same release on both sides.",
    );
  const request = parsed.data;
  const leavesLine =
    request.op === "outcome"
      ? !journal.has(agent, request.sourceId)
      : ["read", "pause", "resume", "run-ended"].includes(request.op);
  if (leavesLine) rateLimiter.charge(agent);
  switch (request.op) {
    case "hello":
      sessions.touch(agent, request.session);
      return {
        agent,
        profile: store.config.name,
        tools: store.activeGrant(agent)?.tools ?? [],
        paused: pauseOf(store.pauses, agent)?.reason,
      } satisfies Hello;
    case "bye":
      return sessions.end(agent, request.session);
    case "call":
      sessions.touch(agent, request.session);
      if (request.after && !journal.has(agent, request.after)) await journal.arrival(agent, request.after);
      // A wait whose caller has gone would take the owner's note with it.
      if (request.tool === "mcp_status")
        response.once("close", () => response.writableEnded || dispatcher.cancel(agent, request.sourceId));
      return { result: await dispatcher.call({ ...request, agent, session: request.session ?? "" }) };
    case "outcome":
      return { result: journal.fate(agent, request.sourceId, request.lease) };
    case "cancel":
      return dispatcher.cancel(agent, request.sourceId);
    case "read": {
      const artifact = cache.find(agent, request.file, request.sourceId);
      store.audit.write({
        event: "import",
        agent,
        sourceId: request.sourceId,
        url: artifact.info.page,
        detail: request.file,
      });
      response.once("finish", () => cache.noteFetched(artifact));
      return cache.reading(artifact, () => stream(artifact.path, request.offset, artifact.info.bytes, response));
    }
    case "upload":
      if (!store.activeGrant(agent)?.tools.includes("upload"))
        throw new BridgeError("tool-off", "The upload set is off for this agent.", "Ask the owner to turn it on.");
      return uploads.receive(agent, request);
    case "run-ended": {
      const { sourceId, code: detail } = request;
      dispatcher.runs.end(sourceId);
      return (
        request.routine &&
        store.audit.write({ event: "routine", agent, sourceId, outcome: detail ? "failed" : "done", detail })
      );
    }
    case "history":
      return dispatcher.history(agent, request.withinMs);
    case "pause":
      return handOff(parts, agent, request.reason, false);
    case "resume":
      return resumeFromServer(parts, agent, request.note);
  }
}
