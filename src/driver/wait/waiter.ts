import type { BridgeError } from "../../errors.ts";
import type { DriverCall } from "../../protocol/driver.ts";
import type { Step } from "../network/request.ts";
import type { Doc } from "../tabs/document.ts";
import type { Asking } from "../view/reading.ts";

/** What waiting needs of a call. */
export interface Waiter extends Asking {
  readonly request: DriverCall;
  readonly step: Step;
  readonly outcome: { readonly sentAt?: number };
  readonly deadline: number;
  readonly cancelled: boolean;
  readonly notes: string[];
  obstacle(): BridgeError | undefined;
  top(): Promise<Doc>;
  checkWanted(): void;
}
