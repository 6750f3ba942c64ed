import { keepLinkEnd } from "../../connector/link-end.ts";
import { MARKER } from "../../pair/remote.ts";
import type { Invocation } from "../spec.ts";
import { print } from "../terminal.ts";
import { instanceOf } from "./open.ts";

export function linkEnd({ options }: Invocation<{ bridge?: string; port?: string; socket?: string }>): Promise<void> {
  const { bridge = "", port, socket } = options;
  return keepLinkEnd(instanceOf(options), bridge, socket ? { socket } : { port: Number(port) }, (probe) =>
    print(MARKER + JSON.stringify(probe)),
  );
}
