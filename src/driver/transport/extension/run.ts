import type { CdpMessage } from "../../../protocol/cdp.ts";
import type { BridgeMethods, DriverMethods } from "../../../protocol/driver.ts";
import type { ExtensionMethods, TabEvents } from "../../../protocol/extension.ts";
import type { Remote } from "../../../protocol/rpc.ts";
import { DriverContext } from "../../context.ts";
import { Driver } from "../../driver.ts";
import { Tracer } from "../../tracer.ts";
import { Connection } from "../connection.ts";
import { ExtensionTransport } from "./transport.ts";

export interface RunningDriver extends Omit<TabEvents, "cancelled"> {
  methods: DriverMethods;
  start(): Promise<void>;
  receive(message: CdpMessage): void;
  /** The extension has gone, or has been let go of. */
  close(): void;
}

/** A driver for our own extension. It runs inside the bridge, which holds the extension's socket. */
export async function makeDriver(
  bridge: Remote<BridgeMethods>,
  extension: Remote<ExtensionMethods>,
  send: (message: CdpMessage) => void,
): Promise<RunningDriver> {
  const tracer = new Tracer(bridge.trace);
  const connection = new Connection(send, tracer);
  const transport = new ExtensionTransport(connection, extension);
  const driver = new Driver(new DriverContext(transport, bridge, tracer, await bridge.state()));
  return {
    methods: driver.methods(),
    start: () => driver.start(),
    receive: (message) => connection.receive(message),
    attached: (tab) => transport.attached(tab),
    detached: (...tab) => transport.detached(...tab),
    close: () => {
      driver.close();
      connection.closeAll();
    },
  };
}
