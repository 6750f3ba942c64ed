import type { ArtifactCache } from "../../artifacts/cache.ts";
import type { ConsoleServer } from "../../console/server.ts";
import type { Tunnels } from "../../pair/tunnels.ts";
import type { Carrying } from "../carrying/carrying.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import type { ExtensionServer } from "../extension/server.ts";
import type { Inbox } from "../files/inbox.ts";
import type { Neighbours } from "../profiles/neighbours.ts";
import type { Approvals } from "./approvals.ts";
import type { Notifier } from "./notifier.ts";
import type { Phone } from "./phone/phone.ts";
import type { SelfTest } from "./self-test.ts";

/** What commands need of a bridge that is running. */
export interface RunningBridge {
  supervisor: DriverSupervisor;
  approvals: Approvals;
  cache: ArtifactCache;
  carrying: Carrying;
  inbox: Inbox;
  notifier: Notifier;
  phone: Phone;
  tunnels: Tunnels;
  extension: ExtensionServer;
  neighbours: Neighbours;
  ports(): number[];
  console(): ConsoleServer;
  selfTest(): Promise<SelfTest>;
  stop(): Promise<void>;
}
