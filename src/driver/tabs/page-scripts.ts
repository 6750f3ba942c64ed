import { randomUUID } from "node:crypto";
import type { FloorRule } from "../../protocol/floor.ts";
import { type PageState, type Reply, WORLD_GLOBAL } from "../../protocol/page.ts";

/** Put in by the build: the bundled text of each script that runs in a page or worker. */
declare const SCRIPTS: { isolated: string; page: string; floor: string; worker: string };

/** Names the events between a frame's two worlds. A later driver finds our script in a page by it. */
const CHANNEL = "pikobot";

function invoke(script: string, values: Record<string, unknown>): string {
  return `((${Object.keys(values)})=>{${script}})(${Object.values(values).map((value) => JSON.stringify(value))})`;
}

/** A page may declare a global of its own under a built-in's name, so a script keeps those that it began with. */
function withBuiltIns(script: string): string {
  const names = script.match(
    /(?<![\w$.])([A-Z][A-Za-z]{2,}|(add|dispatch)Event(Listener)?|origin|performance)(?![\w$])/g,
  );
  // A tab that is lent has run its page's scripts already, and `URL` is the name that pages take most.
  const kept = [...new Set(names)].map((name) => (name === "URL" ? "webkitURL:URL=globalThis.URL" : name));
  return `const{${kept}}=globalThis;${script}`;
}

const [PAGE_SCRIPT, WORKER_SCRIPT] = [withBuiltIns(SCRIPTS.page), withBuiltIns(SCRIPTS.worker)];

export const PAGE_WORLD = `window[Symbol.for("${CHANNEL}")]`;

const driver = randomUUID();

/** A world outlasts a loss of the debugger. This driver's script stays in it, and with that the agent's refs. */
export const isolatedScript = (): string =>
  `globalThis.${WORLD_GLOBAL}?.driver==="${driver}"?${WORLD_GLOBAL}.call("cameBack",[]):${invoke(SCRIPTS.isolated, { channel: CHANNEL, driver })}`;
export const pageScript = (key: string, initial: PageState, afterMenu = false): string =>
  `${PAGE_WORLD}?${updateScript(key, initial, afterMenu)}:${invoke(PAGE_SCRIPT, { channel: CHANNEL, key, initial })}`;
export const floorScript = (key: string, floor: FloorRule[], detachable: boolean): string =>
  invoke(SCRIPTS.floor, { channel: CHANNEL, key, floor, detachable });
export const workerScript = (): string => invoke(WORKER_SCRIPT, { channel: CHANNEL, initial: { paused: false } });
/** Tells our script, in a frame or a worker, how far the driver has got with what it asked. */
export const replyScript = (id: number, step: Reply): string =>
  `globalThis[Symbol.for("${CHANNEL}:reply")](${id},"${step}")`;
export const updateScript = (key: string, state: PageState, afterMenu = false): string =>
  `${PAGE_WORLD}?.update("${key}",${JSON.stringify(state)},${afterMenu})`;
