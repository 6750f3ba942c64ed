import { createHash } from "node:crypto";
import { BridgeError } from "../../errors.ts";
import { likenessKey } from "../../policy/answers.ts";
import { canonicalPattern } from "../../policy/pattern.ts";
import { onceKey } from "../../policy/sites.ts";
import type { RuleChange, SitesView } from "../../protocol/owner.ts";
import { describeLikeness } from "../../protocol/question-text.ts";
import type { Likeness, RememberedAnswer, Rule, SiteRules } from "../../protocol/rules.ts";
import { oneLine, unwrapPasted } from "../../text.ts";
import type { Store } from "../state/store.ts";
import { isLooser, meaningOf, ruleInForce } from "./rule-meaning.ts";

const LIST = "See: browser-bridge sites list";

const idOf = (like: Likeness): string => createHash("sha256").update(likenessKey(like)).digest("hex").slice(0, 8);
const lineOf = (detail: string) => ({ event: "rule", by: "owner", detail }) as const;

export function sitesView({ rules: { answers, ...rules }, once }: Store): SitesView {
  const untilRestart = [...new Set([...once].map((key) => key.replace(onceKey("", true), "")))];
  return {
    ...rules,
    ...(answers?.length && { answers: answers.map((answer) => ({ id: idOf(answer), ...answer })) }),
    ...(untilRestart.length && { untilRestart }),
  };
}

/** Sets or forgets a rule. Either ends an allowance until restart. Without a rule to forget, `disown` is tried. */
export function saveRule(
  store: Store,
  typed: string,
  rule: Rule | "forget",
  disown?: (site: string) => boolean,
): RuleChange {
  const pattern = canonicalPattern(typed);
  const before = store.rules;
  const replaced = before.rules.find((other) => other.pattern === pattern)?.rule;
  const others = before.rules.filter((other) => other.pattern !== pattern);
  const onceKeys = [true, false].map((isPrivate) => onceKey(pattern, isPrivate)).filter((key) => store.once.has(key));
  if (rule === "forget" && !replaced && !onceKeys.length) {
    if (!disown?.(pattern)) throw new BridgeError("no-rule", `There is no rule for ${pattern}.`, LIST);
    store.recordRestriction(lineOf(`forget ${pattern}, which is unknown now`));
    return {
      pattern,
      loosens: false,
      meaning: ["It counts as unknown, so agents write to it only with your consent."],
    };
  }
  const after = { ...before, rules: rule === "forget" ? others : [...others, { pattern, rule }] };
  const loosens = isLooser(ruleInForce(after, pattern), ruleInForce(before, pattern));
  const detail = `${rule} ${pattern}${replaced ? `, which was ${replaced}` : ""}`;
  store.saveRules(after, { line: lineOf(detail), restricts: !loosens });
  for (const key of onceKeys) store.once.delete(key);
  if (onceKeys.length) store.changes.notify();
  const ended = onceKeys.length ? ["It is no longer allowed until restart."] : [];
  return { pattern, replaced, loosens, meaning: [...ended, ...meaningOf(typed, pattern, before, after)] };
}

export function saveDefault(store: Store, rule: SiteRules["default"]): void {
  const restricts = !isLooser(rule, store.rules.default);
  store.saveRules({ ...store.rules, default: rule }, { line: lineOf(`default ${rule}`), restricts });
}

export function rememberAnswer(store: Store, remembered: RememberedAnswer): void {
  const { answer } = remembered;
  const others = (store.rules.answers ?? []).filter((other) => likenessKey(other) !== likenessKey(remembered));
  store.saveRules(
    { ...store.rules, answers: [...others, remembered] },
    { line: lineOf(`always ${answer} ${describeLikeness(remembered)}`), restricts: answer === "drop" },
  );
}

/** The owner is asked about such things again. Returns the answer that was forgotten. */
export function forgetAnswer(store: Store, id: string): RememberedAnswer {
  const { answers = [], ...rules } = store.rules;
  const found = answers.find((answer) => idOf(answer) === unwrapPasted(id).toLowerCase());
  if (!found) throw new BridgeError("no-rule", `No remembered answer has the id "${oneLine(id, 40)}".`, LIST);
  const others = answers.filter((answer) => answer !== found);
  store.saveRules(
    { ...rules, ...(others.length && { answers: others }) },
    { line: lineOf(`forget always ${found.answer} ${describeLikeness(found)}`), restricts: found.answer !== "drop" },
  );
  return found;
}
