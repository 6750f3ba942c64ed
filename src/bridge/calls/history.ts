import { type History, STEPS_REMEMBERED } from "../../protocol/connector.ts";
import type { Report, TargetNames } from "../../protocol/driver.ts";
import { MASK, maskCards, maskKnown } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { PLACEHOLDER, type Step, TARGET_KEYS } from "../../tools/steps.ts";
import type { StepTool } from "../../tools/table.ts";
import type { Store } from "../state/store.ts";
import { Ending } from "./ending.ts";

/** An agent looks around with these. A routine has no use for them. */
const LOOKING_AROUND: StepTool[] = [
  "browser_snapshot",
  "browser_find",
  "browser_take_screenshot",
  "browser_console_messages",
  "browser_network_requests",
];
const TYPED_KEYS = ["text", "value", "replace", "key"];
const LONGEST_TEXT = 4000;
/** Stands for a value that is not kept. It is numbered when the routine is written. */
const blank = (kind: string): string => `{{${kind}}}`;

/** Each agent's latest steps that succeeded, with names for refs and without secrets. They are kept in memory only. */
export class StepHistory {
  private readonly agents = new Map<string, Array<{ name: string; input: object; at: number }>>();
  private readonly endings = new Map<string, Ending>();

  constructor(private readonly store: Store) {}

  /** A `look` only shows what the steps before it led to. */
  add(agent: string, { tool, args }: Step, report: Report, look = false): void {
    const { targets = { names: {}, secret: [] } } = report;
    const ending = this.endings.get(agent) ?? new Ending();
    this.endings.set(agent, ending);
    ending.note(tool, report);
    if (
      look ||
      ("time" in args && args.time === 0) ||
      LOOKING_AROUND.includes(tool) ||
      ("action" in args && args.action === "list")
    )
      return;
    const steps = this.agents.get(agent) ?? [];
    // A tab's name means nothing in a later run.
    const { tab: _, ...input } = args;
    steps.push({ name: tool, input: this.recorded(input, targets), at: Date.now() });
    this.agents.set(agent, steps.slice(-STEPS_REMEMBERED));
  }

  /** Leaves out the steps of an earlier agent of the same name. */
  recent(agent: string, withinMs: number): History {
    const since = Math.max(Date.now() - withinMs, Date.parse(this.store.activeGrant(agent)?.created ?? "") || 0);
    const steps = (this.agents.get(agent) ?? []).filter(({ at }) => at >= since);
    let count = 0;
    const text = JSON.stringify(steps.map(({ name, input }) => ({ name, input })));
    const ending = steps.length
      ? this.endings.get(agent)?.describe((words) => maskKnown(words, this.store.secrets()))
      : undefined;
    return { ending, actions: JSON.parse(text.replace(PLACEHOLDER, (_, kind) => blank(`${kind}_${++count}`))) };
  }

  private recorded(args: object, targets: TargetNames): object {
    const secret = targets.secret.includes(Object(args).target ?? "");
    const kept = (key: string, value: unknown): unknown => {
      if (Array.isArray(value)) return value.map((item) => kept(key, item));
      if (typeof value === "object" && value) return this.recorded(value, targets);
      if (typeof value !== "string") return value;
      if (TARGET_KEYS.includes(key)) return targets.names[value] ?? value;
      if (key === "files") return blank("FILE");
      const typesSecret = secret && TYPED_KEYS.includes(key) && !(key === "key" && /^(Enter|Tab|Escape)$/.test(value));
      if (typesSecret || key === "promptText") return blank("SECRET");
      if (value.length > LONGEST_TEXT || value.match(PLACEHOLDER)) return blank("TEXT");
      const masked = maskCards(maskUrls(maskKnown(value, this.store.secrets())));
      if (masked === value) return value;
      return key === "url" ? masked.replace(new RegExp(`${MASK}(\\d{4})?`, "g"), blank("SECRET")) : blank("SECRET");
    };
    return Object.fromEntries(Object.entries(args).map(([key, value]) => [key, kept(key, value)]));
  }
}
