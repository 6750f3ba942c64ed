import { misuse } from "../../../errors.ts";
import { fieldKey, type Login, type LoginChange } from "../../../protocol/logins.ts";
import type { Fields } from "../../../protocol/questions.ts";
import { checkName } from "../../../protocol/record.ts";
import { oneLine } from "../../../text.ts";
import { canonicalSeed } from "./one-time-codes.ts";

const LONGEST = 4096;
const MOST_FIELDS = 20;

function changedFields(before: Fields, { fields = [], removeFields = [] }: LoginChange): Fields | undefined {
  const named = (name: string) => (field: Fields[number]) => fieldKey(field[0]) === fieldKey(name);
  let after = before;
  for (const name of removeFields) {
    if (!before.some(named(name)))
      throw misuse(`The login has no field "${oneLine(name, 80)}".`, "See: browser-bridge logins list");
    after = after.filter((field) => !named(name)(field));
  }
  for (const [name, value] of fields) {
    if (!fieldKey(name) || /\p{Cc}/u.test(name + value))
      throw misuse("A field needs its label and its value, on one line.", "Write it like this: Branch=042");
    after = [...after.filter((field) => !named(name)(field)), [name.trim(), value]];
  }
  if (after.length > MOST_FIELDS) throw misuse(`A login may have ${MOST_FIELDS} further fields at most.`);
  return after.length ? after : undefined;
}

const setsPassword = ({ password, passwordCommand }: LoginChange): boolean =>
  (password ?? passwordCommand) !== undefined;
const setsCode = ({ totp, codeCommand }: LoginChange): boolean => (totp ?? codeCommand) !== undefined;

/** The login after the change. Throws where that would not be a whole login. */
export function changed(before: Login, change: LoginChange): Login {
  const { password, passwordCommand, totp, codeCommand, removeCode, auto = before.auto, agents, fields = [] } = change;
  const texts = [before.username, password, passwordCommand, totp, codeCommand, ...fields.flat()];
  if (texts.some((text = "") => text.length > LONGEST))
    throw misuse(`Each part of a login may be ${LONGEST} characters at most.`);
  if ([totp, codeCommand, removeCode || undefined].filter((one) => one !== undefined).length > 1)
    throw misuse(
      "A one-time code comes from one place.",
      "Give only one of --code-command, --totp-stdin and --no-code.",
    );
  if (codeCommand?.trim() === "") throw misuse("The command for the code is empty.");
  const newCode = setsCode(change) || removeCode;
  // A wrong further field gets the password refused.
  const putRight = before.blocked?.why === "code" ? newCode : setsPassword(change) || fields.length > 0;
  const after: Login = {
    ...before,
    ...(setsPassword(change) && {
      password: password || undefined,
      passwordCommand: passwordCommand?.trim() || undefined,
    }),
    ...(newCode && { totp: totp === undefined ? undefined : canonicalSeed(totp), codeCommand: codeCommand?.trim() }),
    fields: changedFields(before.fields ?? [], change),
    auto,
    agents: agents ? [...new Set(agents.map((name) => checkName("agent", name)))] : before.agents,
    forms: change.forgetForms ? undefined : before.forms,
    blocked: change.retry || putRight ? undefined : before.blocked,
  };
  if (!after.password === !after.passwordCommand)
    throw misuse("A login needs a password, from one place.", "Give either --password-command or --password-stdin.");
  return after;
}

/** Such a change takes effect even where it cannot be stored. */
export function onlyRestricts(before: Login, { auto, agents, ...rest }: LoginChange): boolean {
  const narrows =
    !agents || (agents.length > 0 && (!before.agents.length || agents.every((name) => before.agents.includes(name))));
  return narrows && !auto && Object.values(rest).every((value) => value === undefined);
}

/** For the audit. */
export function describeChange(change: LoginChange, { agents }: Login): string {
  const said = [
    setsPassword(change) && "new password",
    setsCode(change) && "new source of codes",
    change.removeCode && "no codes",
    (change.fields ?? change.removeFields) && "fields changed",
    change.auto !== undefined && (change.auto ? "used without asking" : "asks each time"),
    change.agents && (agents.length ? `only for ${agents.join(" ")}` : "for every agent"),
    change.forgetForms && "answers about forms forgotten",
    change.retry && "may be tried again",
  ];
  return said.filter(Boolean).join(", ") || "unchanged";
}
