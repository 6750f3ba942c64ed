import { describeAnswer, spelledOut } from "../../protocol/question-text.ts";
import { type Rule, SITE_DEFAULTS } from "../../protocol/rules.ts";
import { nameToType } from "../../vault/profiles.ts";
import { rootPath } from "../places.ts";
import type { Invocation, Run } from "../spec.ts";
import { print, printJson, say, table } from "../terminal.ts";
import { oneOf } from "../values.ts";
import { asOwner, restrictAsOwner } from "./as-owner.ts";
import { inEveryProfile } from "./which-profile.ts";

/** The brake asks nothing first. */
export const pause = inEveryProfile(async ({ options }: Invocation) => {
  await restrictAsOwner(options, (owner) => owner.pause());
  const profile = nameToType(rootPath(options));
  say(`Paused${profile ? ` "${profile}"` : ""}. No agent can act or look until: browser-bridge resume`);
});

export async function resume({ options }: Invocation<{ note?: string; agent?: string }>): Promise<void> {
  say(
    (await asOwner(options, (owner) => owner.resume(options.note ?? "", options.agent)))
      ? "Resumed."
      : "Nothing was paused.",
  );
}

export async function listSites({ options }: Invocation): Promise<void> {
  const { sites } = await asOwner(options, (owner) => owner.status());
  if (options.json) return printJson(sites);
  const { rules, untilRestart = [], answers = [] } = sites;
  print(
    table([
      ...rules.map(({ rule, pattern }) => [rule, pattern]),
      ...untilRestart.map((site) => ["allow", `${site} (until restart)`]),
      [sites.default, "(every other public site)"],
    ]),
  );
  if (!answers.length) return;
  print(`\n${table(answers.map((one) => [one.id, `always ${one.answer}`, spelledOut(describeAnswer(one))]))}`);
  say("To be asked again about one of those: browser-bridge approvals forget ID");
}

export const setRule =
  (rule: Rule | "forget"): Run =>
  async ({ args: [typed = ""], options }) => {
    const { pattern, meaning } = await restrictAsOwner(options, (owner) => owner.changeRule(typed, rule));
    say([rule === "forget" ? `${pattern} has no rule now.` : `${pattern}: ${rule}`, ...meaning].join("\n"));
  };

export async function setDefault({ args: [typed = ""], options }: Invocation): Promise<void> {
  const rule = oneOf("a default", typed, SITE_DEFAULTS);
  await restrictAsOwner(options, (owner) => owner.setDefault(rule));
  say(`Public sites without a rule: ${rule}`);
}
