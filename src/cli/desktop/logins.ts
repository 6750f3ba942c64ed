import { misuse } from "../../errors.ts";
import { describeBlock, type LoginChange, type LoginRow } from "../../protocol/logins.ts";
import type { Fields } from "../../protocol/questions.ts";
import { oneLine, shellWord } from "../../text.ts";
import type { Invocation } from "../spec.ts";
import { list as printList, readSecret, readStdin, say } from "../terminal.ts";
import { asOwner, restrictAsOwner } from "./as-owner.ts";

interface Options {
  username?: string;
  passwordCommand?: string;
  passwordStdin?: boolean;
  codeCommand?: string;
  totpStdin?: boolean;
  /** False after `--no-code`. */
  code?: boolean;
  field?: string[];
  fieldStdin?: string;
  removeField?: string;
  auto?: boolean;
  ask?: boolean;
  agents?: string;
  allAgents?: boolean;
  forgetForms?: boolean;
}

const nameOf = ({ username, origin }: LoginRow): string => oneLine(`${username} at ${origin}`);

function partsOf(row: LoginRow): string {
  return [
    row.passwordFrom === "command" ? "password from a command" : "password in the vault",
    row.codeFrom && `code from a ${row.codeFrom}`,
    row.fields.length && `fills ${row.fields.join(" and ")}`,
    row.auto ? "automatic" : "asks each time",
    row.agents.length && `only for ${row.agents.join(" ")}`,
    row.forms.length && `${row.forms.length} form(s) answered`,
    row.blocked && describeBlock(row.blocked),
  ]
    .filter(Boolean)
    .join(", ");
}

/** From a pipe, the password is the first line, a field the last, and the seed is between. A password keeps its spaces. */
async function readSecrets(
  { passwordStdin, totpStdin, fieldStdin }: Options,
  needsPassword: boolean,
): Promise<{ password?: string; totp?: string; field?: string }> {
  if ((passwordStdin || totpStdin || fieldStdin) && !process.stdin.isTTY) {
    const lines = (await readStdin()).replace(/[\r\n]+$/, "").split(/\r\n?|\n/);
    const password = passwordStdin ? lines.shift() : undefined;
    const field = fieldStdin && lines.pop();
    if (fieldStdin && !field) throw misuse(`The input has no line for ${oneLine(fieldStdin, 80)}.`);
    return { password, field, totp: totpStdin ? lines.join(" ") : undefined };
  }
  const asked = (wanted: unknown, what: string, flag: string) => (wanted ? readSecret(false, what, flag) : undefined);
  return {
    password: await asked(
      needsPassword || passwordStdin,
      "The password",
      "--password-stdin, or give --password-command",
    ),
    totp: await asked(totpStdin, "The seed for one-time codes", "--totp-stdin"),
    field: await asked(fieldStdin, oneLine(fieldStdin ?? ""), "--field-stdin"),
  };
}

function parseField(text: string): Fields[number] {
  const [, label, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!label) throw misuse("--field needs a label and a value.", "Write it like this: --field Branch=042");
  return [label, value];
}

async function changeIn(options: Options, needsPassword: boolean): Promise<LoginChange> {
  const { passwordCommand, codeCommand, auto, ask, allAgents, forgetForms, removeField, fieldStdin } = options;
  const agents = options.agents?.split(/[\s,]+/).filter(Boolean);
  if (agents?.length === 0) throw misuse("--agents names no agent.", "For every agent: logins edit --all-agents");
  if (auto && ask) throw misuse("Give either --auto or --ask.");
  if (agents && allAgents) throw misuse("Give either --agents or --all-agents.");
  const fields = (options.field ?? []).map(parseField);
  const { field, ...secrets } = await readSecrets(options, needsPassword);
  if (fieldStdin && field) fields.push([fieldStdin, field]);
  return {
    ...secrets,
    passwordCommand,
    codeCommand,
    removeCode: options.code === false || undefined,
    fields: fields.length ? fields : undefined,
    removeFields: removeField === undefined ? undefined : [removeField],
    auto: ask ? false : auto,
    agents: allAgents ? [] : agents,
    forgetForms,
  };
}

function report(row: LoginRow, { password, passwordCommand, codeCommand }: LoginChange): void {
  say(`Stored ${nameOf(row)}: ${oneLine(partsOf(row))}.`);
  if (password !== password?.trim()) say("The password begins or ends with a space, which was kept.");
  if (row.origin.startsWith("http:")) say("That site is not encrypted, so the password can be read on its way there.");
  for (const problem of row.problems) say(problem);
  if (passwordCommand ?? codeCommand)
    say(
      `Try its command as the bridge runs it: browser-bridge logins test ${shellWord(row.origin)} --username ${shellWord(row.username)}`,
    );
}

export async function add({ args: [site = ""], options }: Invocation<Options>): Promise<void> {
  const { username, passwordCommand } = options;
  if (!username) throw misuse("A login needs a user name.", "Add --username NAME.");
  const change = await changeIn(options, passwordCommand === undefined);
  report(await asOwner(options, (owner) => owner.addLogin({ site, username, ...change })), change);
}

export async function edit({ args: [site = ""], options }: Invocation<Options>): Promise<void> {
  const change = await changeIn(options, false);
  if (Object.values(change).every((value) => value === undefined))
    throw misuse("Nothing to change was named.", "See: browser-bridge logins edit --help");
  report(await restrictAsOwner(options, (owner) => owner.changeLogin(site, options.username ?? null, change)), change);
}

export async function list({ options }: Invocation): Promise<void> {
  const { logins } = await asOwner(options, (owner) => owner.status());
  printList(logins, options.json, "No login is stored.", (row) => [row.origin, row.username, partsOf(row)]);
  if (!options.json) for (const row of logins) for (const problem of row.problems) say(`${nameOf(row)}: ${problem}`);
}

export async function retry({ args: [site = ""], options }: Invocation<Options>): Promise<void> {
  const row = await asOwner(options, (owner) => owner.changeLogin(site, options.username ?? null, { retry: true }));
  say(`${nameOf(row)} may be tried again.`);
}

export async function remove({ args: [site = ""], options }: Invocation<Options>): Promise<void> {
  say(`Removed ${nameOf(await restrictAsOwner(options, (owner) => owner.removeLogin(site, options.username)))}.`);
}
