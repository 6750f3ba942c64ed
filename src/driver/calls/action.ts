import type { DriverCall, Report } from "../../protocol/driver.ts";
import type { Step } from "../network/request.ts";
import type { Tab } from "../tabs/tab.ts";

/** What a page sends as it loads is its own doing. */
const NAVIGATING = new Set(["browser_navigate", "browser_navigate_back", "browser_tabs"]);

type Facts = Pick<Report, "action" | "record" | "actedAt">;

interface Entering {
  text?: string;
  values?: string[];
  fields?: Array<{ value: string }>;
  submit?: boolean;
}

/** Tells a tab of the input that it is about to get, so that the writes which follow can be put down to it. */
export function noteAction(tab: Tab, step: Step, { tool, args, sourceId }: DriverCall, facts: Facts): void {
  if (NAVIGATING.has(tool)) return tab.causes.begin({ step });
  const { text, values = [], fields = [], submit } = args as Entering;
  const typing = (text !== undefined || fields.length > 0) && !submit;
  const typed = [text ?? [], values, fields.map(({ value }) => value)].flat();
  // The OK of a page's dialog finishes the action that raised it.
  const raised = tool === "browser_handle_dialog" ? tab.causes.latest.action : undefined;
  const words = facts.action ?? raised?.words ?? tool.replace("browser_", "").replaceAll("_", " ");
  facts.actedAt ??= tab.url;
  const action = { words, record: facts.record ?? raised?.record, from: tab.url, sourceId, typing };
  tab.causes.begin({ step, action });
  tab.activity.noteTyped(typed);
}
