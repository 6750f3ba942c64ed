import { z } from "zod";
import { BridgeError } from "../errors.ts";

const pauseSchema = z.strictObject({
  /** `server` covers both the agent's handoff and the server's `mcp pause`. */
  by: z.enum(["server", "desktop"]),
  reason: z.string(),
  since: z.string(),
  /** The agent needs the owner in its tab. */
  handoff: z.boolean().optional(),
  /** Stored by the first release, and no longer read. */
  takenOver: z.boolean().optional(),
});
export type Pause = z.output<typeof pauseSchema>;

export const pausesSchema = z.strictObject({
  everyone: pauseSchema.optional(),
  agents: z.record(z.string(), pauseSchema),
  /** What was said on resuming, until the agent has been told. */
  notes: z.record(z.string(), z.strictObject({ from: z.enum(["server", "desktop"]), text: z.string() })),
});
export type Pauses = z.output<typeof pausesSchema>;

/** An agent's handoff or drive, which a pause of everyone neither replaces nor ends. */
export function ownPause({ agents }: Pauses, agent: string): Pause | undefined {
  return Object.hasOwn(agents, agent) ? agents[agent] : undefined;
}

export function pauseOf(pauses: Pauses, agent: string): Pause | undefined {
  return pauses.everyone ?? ownPause(pauses, agent);
}

/** Throws unless the server may lift this pause. */
export function checkRemoteResume(pause: Pause, remoteResume: boolean): void {
  const next = "Ask the owner to run on the desktop: browser-bridge resume";
  if (pause.by === "desktop") throw new BridgeError("paused", "The desktop paused this agent.", next);
  if (!remoteResume) throw new BridgeError("paused", "The owner has turned off resuming from the server.", next);
}
