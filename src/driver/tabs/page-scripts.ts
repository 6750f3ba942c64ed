import { randomUUID } from "node:crypto";
import { type PageState, type Reply, WORLD_GLOBAL } from "../../protocol/page.ts";

/** Put in by the build: the bundled text of each script that runs in a page or worker. */
declare const SCRIPTS: { isolated: string; page: string; worker: string };

/** Names the events between a frame's two worlds. A later driver finds our script in a page by it. */
const CHANNEL = "pikobot";

function invoke(script: string, values: Record<string, unknown>): string {
  return `((${Object.keys(values)})=>{${script}})(${Object.values(values).map((value) => JSON.stringify(value))})`;
}

export const PAGE_WORLD = `window[Symbol.for("${CHANNEL}")]`;

const driver = randomUUID();

/** A world outlasts a loss of the debugger. This driver's script stays in it, and with that the agent's refs. */
export const isolatedScript = (): string =>
  `globalThis.${WORLD_GLOBAL}?.driver==="${driver}"||${invoke(SCRIPTS.isolated, { channel: CHANNEL, driver })}`;
export const pageScript = (key: string, initial: PageState, afterMenu = false): string =>
  `${PAGE_WORLD}?${updateScript(key, initial, afterMenu)}:${invoke(SCRIPTS.page, { channel: CHANNEL, key, initial })}`;
export const workerScript = (): string => invoke(SCRIPTS.worker, { channel: CHANNEL, initial: { paused: false } });
/** Tells our script, in a frame or a worker, how far the driver has got with what it asked. */
export const replyScript = (id: number, step: Reply): string =>
  `globalThis[Symbol.for("${CHANNEL}:reply")](${id},"${step}")`;
export const updateScript = (key: string, state: PageState, afterMenu = false): string =>
  `${PAGE_WORLD}?.update("${key}",${JSON.stringify(state)},${afterMenu})`;
