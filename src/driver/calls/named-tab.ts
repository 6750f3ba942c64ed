import { BridgeError } from "../../errors.ts";
import type { DriverCall } from "../../protocol/driver.ts";
import { parseTarget } from "../../protocol/target.ts";
import { TARGET_KEYS } from "../../tools/steps.ts";
import type { Tab } from "../tabs/tab.ts";

/** Stands for a tab that is opened for the call. */
export const NEW_TAB = "new";

function refsIn(args: unknown): number[] {
  return Object.entries(Object(args)).flatMap(([key, value]) => {
    if (key === "fields" && Array.isArray(value)) return value.flatMap(refsIn);
    const parsed = TARGET_KEYS.includes(key) && typeof value === "string" ? parseTarget(value) : undefined;
    return typeof parsed === "number" ? parsed : [];
  });
}

/** The tab that a call names, or else the one in which its first ref was seen. */
export function tabMeantBy({ tab: name, args }: DriverCall, tabs: Tab[]): Tab | undefined {
  const [ref] = refsIn(args);
  if (name === undefined)
    return ref === undefined
      ? undefined
      : tabs.find(({ frames }) => frames.docs().some(({ elements }) => elements.has(ref)));
  const [tab, twin] = tabs.filter((one) => one.name === name.trim().toLowerCase());
  return twin ? undefined : tab;
}

export const noSuchTab = (): BridgeError =>
  new BridgeError(
    "tab-gone",
    "You have no tab of that name: it may have been closed.",
    "List yours with browser_tabs.",
  );
