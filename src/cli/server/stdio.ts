import { randomUUID } from "node:crypto";
import { serveAgent } from "../../connector/stdio.ts";
import type { Invocation } from "../spec.ts";
import { connectorOf } from "./open.ts";

export function stdio({ args: [name], options }: Invocation): Promise<void> {
  return serveAgent(connectorOf(options, name, { session: randomUUID(), answerMs: 44_000 }));
}
