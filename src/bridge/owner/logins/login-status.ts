import { describeBlock, type Login, type LoginRow } from "../../../protocol/logins.ts";
import { shellWord } from "../../../text.ts";
import type { Grant } from "../../state/root.ts";
import type { Store } from "../../state/store.ts";
import { siteOf } from "./stored-logins.ts";

/** No call runs for longer. */
const ATTEMPT_MS = 60_000;

/** An attempt is unconfirmed from the moment that its secret is handed out. */
export const isUnderWay = ({ blocked }: Login): boolean =>
  blocked?.why === "unconfirmed" && Date.parse(blocked.since) > Date.now() - ATTEMPT_MS;

function hindrance({ name, tools }: Grant): string | undefined {
  const sets = [...tools.filter((set) => !/^(core|script|login)$/.test(set)), "login"].join(",");
  const remedy = `To change that: browser-bridge agents tools ${shellWord(name)} ${sets}`;
  if (tools.includes("script"))
    return `${name} cannot use it, because it has the tool set script, which could read the password. ${remedy}`;
  return tools.includes("login") ? undefined : `${name} cannot use it, because it lacks the tool set login. ${remedy}`;
}

function problemsOf(store: Store, { agents }: Login): string[] {
  const grants = store.activeGrants();
  const named = agents.flatMap((name) => {
    const grant = grants.find((one) => one.name === name);
    return (
      (grant
        ? hindrance(grant)
        : `It is kept for ${name}, but no such agent is paired. See: browser-bridge agents list`) ?? []
    );
  });
  if (agents.length || grants.some((grant) => !hindrance(grant))) return named;
  return grants.length
    ? grants.flatMap((grant) => hindrance(grant) ?? []).slice(0, 3)
    : ["No agent may use it yet, since none is paired. Pair one with --tools login."];
}

export function rowOf(store: Store, login: Login): LoginRow {
  const {
    origin,
    username,
    auto,
    agents,
    blocked,
    passwordCommand,
    codeCommand,
    totp,
    fields = [],
    forms = [],
  } = login;
  return {
    origin,
    username,
    auto,
    agents,
    blocked: isUnderWay(login) ? undefined : blocked,
    passwordFrom: passwordCommand ? "command" : "vault",
    codeFrom: codeCommand ? "command" : totp ? "seed" : undefined,
    fields: fields.map(([name]) => name),
    forms: forms.map(({ about, allowed }) => ({ about, allowed })),
    problems: problemsOf(store, login),
  };
}

export function blockedWarning({
  origin,
  username,
  blocked,
}: Pick<Login, "origin" | "username" | "blocked">): string[] {
  if (!blocked) return [];
  const command = `browser-bridge logins retry ${shellWord(siteOf(origin))} --username ${shellWord(username)}`;
  return [`The login ${username} at ${siteOf(origin)} is ${describeBlock(blocked)}. Check it, then run: ${command}`];
}

export function warningsOn(row: LoginRow): string[] {
  const problems = row.problems.map((problem) => `The login ${row.username} at ${siteOf(row.origin)}: ${problem}`);
  return [...blockedWarning(row), ...problems];
}
