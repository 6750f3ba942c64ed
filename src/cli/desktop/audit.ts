import { Audit } from "../../bridge/state/audit.ts";
import { Root } from "../../bridge/state/root.ts";
import { BridgeError } from "../../errors.ts";
import { canonicalPattern } from "../../policy/pattern.ts";
import { eventOf } from "../../protocol/audit-text.ts";
import type { AuditEntry } from "../../protocol/owner.ts";
import { oneLine } from "../../text.ts";
import { sleep } from "../../waiting.ts";
import { rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, printJson, say } from "../terminal.ts";
import { pastTime, wholeNumber } from "../values.ts";

type Options = Partial<Record<"agent" | "site" | "since" | "until" | "limit" | "words", string>> & {
  verify?: boolean;
  follow?: boolean;
};

const FOLLOW_MS = 400;

function lineOf(entry: AuditEntry): string {
  const { time, by, agent, tool, action, record, outcome, url, detail } = entry;
  const who = agent && by ? `owner ${eventOf(entry)} for ${agent}` : `${agent ?? "owner"} ${eventOf(entry)}`;
  return oneLine([time, who, tool, action, record && `in "${record}"`, outcome, url, detail].filter(Boolean).join(" "));
}

export async function audit({ options }: Invocation<Options>): Promise<void> {
  const log = new Audit(new Root(rootPath(options)).check().directory);
  const { agent, site, since, until, json, follow } = options;
  if (options.verify) {
    const verdict = log.verify();
    if (json) printJson({ intact: !verdict.fault, ...verdict });
    if (verdict.fault)
      throw new BridgeError(
        "bad-audit",
        `The audit log is broken at ${verdict.fault}.`,
        `The ${verdict.lines} lines before that are intact.`,
      );
    return json ? undefined : print(`The audit log is intact: ${verdict.lines} lines.`);
  }
  const limit = wholeNumber("--limit", options.limit ?? "1000", 10_000_000);
  const filter = {
    agent,
    words: options.words,
    site: site && canonicalPattern(site),
    since: since && pastTime(since),
    until: until && pastTime(until),
    limit,
  };
  let entries = log.read(filter);
  if (entries.length === limit) say(`These are the newest ${limit}. Add --limit for more.`);
  if (json && !follow) return printJson(entries);
  for (let after = 0; ; entries = log.read({ ...filter, after, limit: Number.POSITIVE_INFINITY })) {
    for (const entry of entries) json ? printJson(entry) : print(lineOf(entry));
    if (!follow) return;
    after = entries.at(-1)?.seq ?? after;
    await sleep(FOLLOW_MS);
  }
}
