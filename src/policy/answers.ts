import type { Likeness, RememberedAnswer, SiteRules } from "../protocol/rules.ts";

/** Stands for any value. */
export const ANY = "*";
/** The detail of a body that could not be looked into. No answer allows such a request. */
export const UNSEEN_BODY = "body=(not examined)";

/** Equal for things that are alike. */
export function likenessKey({ kind, site, method, path, operation, by, details, persisted }: Likeness): string {
  // The id of an earlier release's answer is a digest of the first five.
  return JSON.stringify([
    kind,
    site,
    method,
    path,
    operation,
    ...(details || persisted ? [by, details, persisted] : []),
  ]);
}

const nameOf = (detail: string): string => detail.slice(0, detail.indexOf("="));

/** Whether a request has the same names as were answered for, and the same value wherever one was kept. */
function hasDetails(answered: string[], details: string[]): boolean {
  const [kept, given, names] = [new Set(answered), new Set(details), new Set(details.map(nameOf))];
  return (
    details.every((detail) => kept.has(detail) || kept.has(`${nameOf(detail)}=${ANY}`)) &&
    answered.every(
      (detail) => given.has(detail) || (detail === `${nameOf(detail)}=${ANY}` && names.has(nameOf(detail))),
    )
  );
}

function covers(answer: RememberedAnswer, like: Likeness): boolean {
  const { by, details = [], persisted, operation } = like;
  if ((["kind", "site", "method", "path", "operation"] as const).some((part) => answer[part] !== like[part]))
    return false;
  if (answer.answer === "read") return persisted !== undefined && answer.persisted === persisted;
  if (answer.answer === "allow" && details.includes(UNSEEN_BODY)) return false;
  if (answer.details) return answer.by === by && hasDetails(answer.details, details);
  // An earlier release kept no details. Its "allow" stands only where there are none that could name another operation.
  const isSettled = (detail: string) =>
    detail.endsWith(`=${ANY}`) || (operation && /^(query|operationName|method|jsonrpc)=/.test(detail));
  return answer.answer === "drop" || details.every(isSettled);
}

/** What the owner has answered for good about things like this one. The strictest answer wins. */
export function rememberedAnswer({ answers = [] }: SiteRules, like: Likeness): RememberedAnswer["answer"] | undefined {
  const given = answers.filter((answer) => covers(answer, like)).map(({ answer }) => answer);
  return (["drop", "read", "allow"] as const).find((answer) => given.includes(answer));
}
