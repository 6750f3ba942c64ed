import { BridgeError } from "../../errors.ts";
import type { Approval } from "../../protocol/owner.ts";
import { aimedAt } from "../../protocol/profile.ts";
import {
  answersFor,
  coverageOf,
  describeLikeness,
  remarksOn,
  spelledOut,
  wishOf,
} from "../../protocol/question-text.ts";
import type { Fields } from "../../protocol/questions.ts";
import { oneLine } from "../../text.ts";
import { nameToType } from "../../vault/profiles.ts";
import { rootPath } from "../places.ts";
import type { Invocation, Run } from "../spec.ts";
import { print, printJson, readSecret, say } from "../terminal.ts";
import { asOwner, restrictAsOwner } from "./as-owner.ts";

const FROM_NOW_ON = { allow: "allowed", drop: "dropped", read: "a read" };

const fieldLines = (fields: Fields): string[] =>
  fields.map(([name, value]) => `    ${spelledOut(name)}: ${spelledOut(value)}`);

function describe(approval: Approval, whole: boolean, root: string): string {
  const { id, agent, expires } = approval;
  const more = approval.kind === "request" ? approval.moreFields : [];
  const profile = nameToType(root);
  const seconds = Math.max(0, Math.round((Date.parse(expires) - Date.now()) / 1000));
  return [
    oneLine(`${id} ${agent}${profile ? ` in "${profile}"` : ""} asks to ${wishOf(approval)} (${seconds} s left)`),
    ...("url" in approval && approval.url
      ? [`  ${"method" in approval ? `${approval.method} ` : ""}${spelledOut(approval.url)}`]
      : []),
    ...fieldLines("fields" in approval ? approval.fields : []),
    ...(whole || !more.length
      ? fieldLines(more)
      : [`    and ${more.length} more: ${aimedAt(profile, `browser-bridge approvals show ${id}`)}`]),
    ...remarksOn(approval).map((remark) => `  ${oneLine(remark)}`),
    ...(coverageOf(approval) ? [`  --always would answer for: ${oneLine(coverageOf(approval))}`] : []),
    ...("like" in approval && approval.like.persisted
      ? ["  --read would mark this query as one that only reads."]
      : []),
  ].join("\n");
}

const open = (options: Invocation["options"]): Promise<Approval[]> => asOwner(options, (owner) => owner.approvals());
const named = (all: Approval[], id: string) => all.find((one) => one.id === id.trim().toLowerCase());

export async function list({ options }: Invocation): Promise<void> {
  const approvals = await open(options);
  if (options.json) printJson(approvals);
  else if (approvals.length)
    print(approvals.map((approval) => describe(approval, false, rootPath(options))).join("\n\n"));
  else say("Nothing is waiting for you.");
}

export async function show({ args: [id = ""], options }: Invocation): Promise<void> {
  const approval = named(await open(options), id);
  if (!approval)
    throw new BridgeError(
      "no-approval",
      `No question "${oneLine(id, 40)}" is open.`,
      "See: browser-bridge approvals list",
    );
  if (options.json) printJson(approval);
  else print(describe(approval, true, rootPath(options)));
}

export const answer =
  (approve: boolean): Run =>
  async ({ args: [id = ""], options }: Invocation<{ always?: boolean; read?: boolean; codeStdin?: boolean }>) => {
    const { codeStdin, read } = options;
    const always = read ? "read" : (options.always ?? false);
    const approval = named(await open(options), id);
    const wantsCode = approve && approval?.kind === "code";
    const code = wantsCode ? await readSecret(codeStdin, "The code that the site sent you", "--code-stdin") : undefined;
    await restrictAsOwner(options, (owner) => owner.answer(id, approve, always, code));
    say(approve ? "Approved." : "Denied.");
    const stored = always && approval ? answersFor(approval, read ? "read" : approve ? "allow" : "drop") : [];
    for (const one of stored)
      say(oneLine(`From now on this is always ${FROM_NOW_ON[one.answer]}: ${describeLikeness(one)}`));
  };

export async function forget({ args: [id = ""], options }: Invocation): Promise<void> {
  const forgotten = await restrictAsOwner(options, (owner) => owner.forgetAnswer(id));
  say(oneLine(`Forgotten: always ${forgotten.answer} ${describeLikeness(forgotten)}`));
}
