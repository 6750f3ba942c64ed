import type { FloorRule, RequestKind } from "../protocol/floor.ts";

export type ChromeRule = Omit<chrome.declarativeNetRequest.Rule, "id">;
type Condition = ChromeRule["condition"];

/** Chrome takes no more expressions than this, and refuses a whole set that has more. */
const MOST_EXPRESSIONS = 1000;

/** A condition that names no types covers all but a tab's own navigation. */
const CONDITIONS: Record<RequestKind, Condition[]> = {
  page: [{ resourceTypes: ["main_frame"] }],
  read: [{}],
  write: [
    { excludedResourceTypes: ["websocket"], excludedRequestMethods: ["get", "head", "options"] },
    { resourceTypes: ["websocket", "webtransport"] },
  ],
};
const EVERYTHING: Condition = { excludedResourceTypes: ["webbundle"] };

/** The part of a floor that is about these kinds of request, as Chrome's rules for the requests in `scope`. */
export function chromeRules(floor: FloorRule[], kinds: RequestKind[], scope: Condition): ChromeRule[] {
  const whole =
    kinds.length === Object.keys(CONDITIONS).length ? [EVERYTHING] : kinds.flatMap((kind) => CONDITIONS[kind]);
  return floor.flatMap(({ priority, stops, domains: requestDomains, regex: regexFilter }) => {
    const rule = (type: "allow" | "block", condition: Condition): ChromeRule => ({
      // Between equals, Chrome prefers to allow.
      priority: priority * 2 + (type === "block" ? 2 : 1),
      action: { type },
      condition: { requestDomains, regexFilter, ...condition, ...scope },
    });
    const stopped = kinds.filter((kind) => stops.includes(kind));
    if (stopped.length === kinds.length) return whole.map((condition) => rule("block", condition));
    const blocks = stopped.flatMap((kind) => CONDITIONS[kind]).map((condition) => rule("block", condition));
    return priority ? [...whole.map((condition) => rule("allow", condition)), ...blocks] : blocks;
  });
}

const supported = new Map<string, Promise<boolean>>();

function isSupported(regex: string): Promise<boolean> {
  const answer =
    supported.get(regex) ?? chrome.declarativeNetRequest.isRegexSupported({ regex }).then((one) => one.isSupported);
  supported.set(regex, answer);
  return answer;
}

/**
 * Makes a set of rules one that Chrome takes. Where an expression cannot be had, its rule errs towards stopping: it
 * allows nothing, or stops all of its domains. `coarse` names those.
 */
export async function withinLimits(rules: ChromeRule[]): Promise<{ rules: ChromeRule[]; coarse: string[] }> {
  const usable = await Promise.all(
    rules.map(({ condition: { regexFilter } }) => !regexFilter || isSupported(regexFilter)),
  );
  // A range has no domain to fall back on, so ranges are served first.
  const expressions = rules
    .filter(({ condition }, at) => condition.regexFilter && usable[at])
    .sort((a, b) => Number(Boolean(a.condition.requestDomains)) - Number(Boolean(b.condition.requestDomains)));
  const exact = new Set(expressions.slice(0, MOST_EXPRESSIONS));
  const coarse = new Set<string>();
  const fitted = rules.flatMap((rule) => {
    const { regexFilter, ...condition } = rule.condition;
    if (!regexFilter || exact.has(rule)) return [rule];
    for (const domain of condition.requestDomains ?? ["a range of addresses"]) coarse.add(domain);
    if (rule.action.type === "allow") return [];
    const anyAddress = regexFilter.includes("\\[") ? { urlFilter: "://[" } : {};
    return [{ ...rule, condition: { ...condition, ...(!condition.requestDomains && anyAddress) } }];
  });
  return { rules: fitted, coarse: [...coarse] };
}
