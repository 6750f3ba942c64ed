import { BridgeError, misuse } from "../../../errors.ts";
import { canonicalPattern } from "../../../policy/pattern.ts";
import { isRefused, type Login, type LoginChange, type NewLogin, type OfferedLogin } from "../../../protocol/logins.ts";
import { oneLine, unwrapPasted } from "../../../text.ts";
import type { Grant } from "../../state/root.ts";
import type { Change, Store } from "../../state/store.ts";
import { changed, describeChange, onlyRestricts } from "./login-change.ts";

export type LoginName = Pick<Login, "origin" | "username">;

export const siteOf = (origin: string): string => origin.replace(/^https:\/\//, "");
export const isSame = (a: LoginName, b: LoginName): boolean => a.origin === b.origin && a.username === b.username;
const lineOf = ({ origin, username }: Login, what: string) =>
  ({ event: "login", by: "owner", url: origin, detail: `${what}: ${username}` }) as const;

/** A site as people type it, as the one origin that a login is for. It is https unless they wrote `http://`. */
function originOf(typed: string): string {
  const text = unwrapPasted(typed);
  const address = /^[a-z][a-z0-9+.-]*:\/\//i.test(text) ? text : `https://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.host.includes("*"))
    throw misuse("A login is for one site.", "Give the host of its sign-in page, such as accounts.example.com.");
  canonicalPattern(url.host);
  return url.origin;
}

/** Undefined for an agent that may not sign in. A script could read a password out of its field. */
export function usableBy({ vault: { logins = [] } }: Store, { name, tools }: Grant): Login[] | undefined {
  if (!tools.includes("login") || tools.includes("script")) return undefined;
  return logins.filter(({ agents }) => !agents.length || agents.includes(name));
}

export function offeredTo(store: Store, grant: Grant): OfferedLogin[] | undefined {
  return usableBy(store, grant)?.map(({ origin, username, blocked, fields = [], forms = [] }) => ({
    origin,
    username,
    refused: isRefused({ blocked }),
    fields: fields.map(([name]) => name),
    forms: forms.map(({ key, allowed }) => ({ key, allowed })),
  }));
}

export const storedLogin = (store: Store, name: LoginName): Login | undefined =>
  store.vault.logins?.find((one) => isSame(one, name));

export function editLogin(store: Store, name: LoginName, edit: (login: Login) => Login, change: Change): Promise<void> {
  return store.changeVault(
    ({ logins }) => ({ logins: logins?.map((one) => (isSame(one, name) ? edit(one) : one)) }),
    change,
  );
}

async function applyChange(store: Store, before: Login, change: LoginChange): Promise<Login> {
  const after = changed(before, change);
  await editLogin(store, before, (current) => changed(current, change), {
    restricts: onlyRestricts(before, change),
    line: lineOf(before, describeChange(change, after)),
  });
  return after;
}

/** A login of the same site and name keeps whatever is not given anew. */
export async function addLogin(store: Store, { site, username: typed, ...change }: NewLogin): Promise<Login> {
  const username = typed.trim();
  if (!username || /\p{Cc}/u.test(username)) throw misuse("A login needs a user name, on one line.");
  const name = { origin: originOf(site), username };
  const known = storedLogin(store, name);
  if (known) return applyChange(store, known, change);
  const login = changed({ ...name, auto: false, agents: [] }, change);
  await store.changeVault(({ logins = [] }) => ({ logins: [...logins.filter((one) => !isSame(one, login)), login] }), {
    line: lineOf(login, login.auto ? "added, used without asking" : "added"),
  });
  return login;
}

/** A site that is given without a scheme also finds an `http://` login. */
export function findLogin({ vault: { logins = [] } }: Store, site: string, username?: string): Login {
  const origins = [originOf(site), ...(site.includes("://") ? [] : [originOf(`http://${unwrapPasted(site)}`)])];
  const [found, ...others] = logins.filter(
    (one) => origins.includes(one.origin) && one.username === (username?.trim() ?? one.username),
  );
  if (!found)
    throw new BridgeError(
      "no-login",
      `No such login is stored for ${oneLine(site, 80)}.`,
      "See: browser-bridge logins list",
    );
  if (!others.length) return found;
  const names = [found, ...others].map((one) => `${one.username} at ${one.origin}`).join(", ");
  throw misuse(`Several logins fit: ${names}.`, "Choose one by its whole address and --username.");
}

export function changeLogin(
  store: Store,
  site: string,
  username: string | undefined,
  change: LoginChange,
): Promise<Login> {
  return applyChange(store, findLogin(store, site, username), change);
}

export async function removeLogin(store: Store, site: string, username?: string): Promise<Login> {
  const login = findLogin(store, site, username);
  await store.changeVault(({ logins }) => ({ logins: logins?.filter((one) => !isSame(one, login)) }), {
    restricts: true,
    line: lineOf(login, "removed"),
  });
  return login;
}
