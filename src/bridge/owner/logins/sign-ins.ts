import { BridgeError } from "../../../errors.ts";
import {
  BLOCKS,
  type FormField,
  isRefused,
  type Login,
  type LoginRequest,
  type LoginValues,
  type LoginVerdict,
  type Missing,
  storedName,
} from "../../../protocol/logins.ts";
import { shellWord } from "../../../text.ts";
import { checkWanted, grantOf } from "../../calls/permission.ts";
import type { Store } from "../../state/store.ts";
import type { Approvals } from "../approvals.ts";
import type { Notifier } from "../notifier.ts";
import { Consents, failed, notYet, stepOf, type Use } from "./consents.ts";
import { secretFrom } from "./login-commands.ts";
import { blockedWarning, isUnderWay } from "./login-status.ts";
import { freshCode, unspentCode } from "./one-time-codes.ts";
import { CommandFailed } from "./secret-command.ts";
import { editLogin, siteOf, storedLogin, usableBy } from "./stored-logins.ts";

/** The least time that a password manager is left after a wait for the owner. */
const MANAGER_MS = 6000;

interface Parts {
  store: Store;
  approvals: Approvals;
  notifier: Notifier;
  /** Resolves once the driver has the latest state. */
  enforced(): Promise<unknown>;
}

const codeSource = ({ totp, codeCommand }: Login): string | undefined => totp ?? codeCommand;
/** A code that the owner types is not the login's, so a wrong one does not block it. */
const isStored = (login: Login, { part }: LoginRequest): boolean =>
  part === "password" || part === "field" || (part === "code" && codeSource(login) !== undefined);

/** What the login has for the fields beside its own, and those that would be sent empty. */
function extrasFor(login: Login, fields: FormField[]): Pick<LoginValues, "extras"> & Missing {
  const values = new Map(login.fields);
  const stored = (field: FormField) => values.get(storedName([...values.keys()], field) ?? "");
  return {
    extras: fields.flatMap((field) => (stored(field) ? [[field.id, stored(field) as string]] : [])),
    missing: fields.filter((field) => !field.filled && stored(field) === undefined),
  };
}

/** Hands the driver the values of stored logins. Nothing that it throws holds a secret. */
export class SignIns {
  private readonly consents: Consents;
  /** The last code of each seed or command. Sites take a code only once. */
  private readonly spent = new Map<string, string>();

  constructor(private readonly parts: Parts) {
    this.consents = new Consents(parts.store, parts.approvals);
  }

  /** Answers within `ms`. The login then stays blocked until `ended` says what the site made of the values. */
  async values(request: LoginRequest, ms: number): Promise<LoginValues | Missing> {
    const { store, enforced } = this.parts;
    const { agent, origin, url, part, codeField } = request;
    const deadline = performance.now() + ms;
    const left = () => deadline - performance.now();
    const asked = this.usable(request);
    const { username } = asked;
    const named = { ...request, account: username };
    // A field for a code beside the password is often only for the accounts that have one.
    const wantsCode = part === "code" || Boolean(codeField && (codeSource(asked) || codeField.required));
    const { extras, missing } = extrasFor(asked, [...request.extras, ...(codeField && !wantsCode ? [codeField] : [])]);
    if (missing.length) return { missing };
    const use = this.consents.useOf(request, asked);
    await this.consents.approve(request, use, asked, ms - MANAGER_MS);

    // Much may change during each of these waits.
    const login = this.usable(named);
    const password =
      part === "password"
        ? (login.password ?? (await this.run(request, "password", login.passwordCommand ?? "", left())))
        : undefined;
    const code = wantsCode ? await this.code(request, login, use, left) : undefined;
    checkWanted(store, agent);
    if (use.given.has(stepOf(request)) || this.usable(named).blocked)
      throw failed("Another call is using this login.", "Look at the page.");
    use.given.add(stepOf(request));
    const detail = `${password && code ? "password and code" : part} of ${username}`;
    store.audit.write({ event: "sign-in", agent, url, outcome: use.approved ? "approved" : "automatic", detail });
    const isSecret = ({ masked, label, question }: FormField) => masked || question || /[?？؟]/.test(label);
    const hidden = extras.filter(([id]) => request.extras.some((field) => field.id === id && isSecret(field)));
    for (const secret of [password, ...hidden.map(([, value]) => value)])
      if (secret) store.revealed.add(origin, "password", secret);
    if (code) {
      store.revealed.add(origin, "code", code);
      this.spent.set(codeSource(login) ?? "", code);
    }
    if (isStored(login, request)) await this.block(login, "unconfirmed");
    else store.changes.notify();
    await enforced();
    return { username, password, code, extras };
  }

  async ended(request: LoginRequest, verdict: LoginVerdict): Promise<void> {
    const { store, notifier } = this.parts;
    const { agent, origin, url, part, account = "" } = request;
    const login = storedLogin(store, { origin, username: account });
    if (verdict !== "accepted") this.consents.end(request);
    if (!login) return;
    if (verdict !== "accepted")
      store.recordRestriction({ event: "sign-in", agent, url, outcome: verdict, detail: `${part} of ${account}` });
    if (part === "username" || !isStored(login, request) || login.blocked?.why !== "unconfirmed") return;
    const why = verdict === "refused" ? part : verdict === "unclear" ? verdict : undefined;
    await this.block(login, why);
    if (!why) return;
    const reason = blockedWarning({ ...login, blocked: { why, since: "" } }).join();
    notifier.send({ event: "warning", agent, site: siteOf(origin), reason });
  }

  private block(login: Login, why?: NonNullable<Login["blocked"]>["why"]): Promise<void> {
    const blocked = why && { why, since: new Date().toISOString() };
    return editLogin(this.parts.store, login, (current) => ({ ...current, blocked }), { restricts: true });
  }

  private usable(request: LoginRequest): Login {
    const { store } = this.parts;
    const site = siteOf(request.origin);
    const stored = (usableBy(store, grantOf(store, request.agent)) ?? []).filter(
      ({ origin }) => origin === request.origin,
    );
    const wanted = request.account?.trim() || this.consents.current(request)?.username;
    const exact = stored.filter(({ username }) => username === (wanted ?? username));
    const [login, another] = exact.length
      ? exact
      : stored.filter(({ username }) => username.toLowerCase() === wanted?.toLowerCase());
    const accounts = `Name one as account: ${stored.map(({ username }) => JSON.stringify(username)).join(", ")}.`;
    if (!stored.length)
      throw new BridgeError("no-login", `No login that you may use is stored for ${site}.`, "Call mcp_handoff.");
    if (!login) throw new BridgeError("no-login", `That account is not stored for ${site}.`, accounts);
    if (another) throw new BridgeError("ambiguous", `Several logins are stored for ${site}.`, accounts);
    if (isUnderWay(login)) throw failed("Another call is using this login.", "Look at the page again in a minute.");
    if (login.blocked && isRefused(login))
      throw failed(`The stored login is not tried again, because ${BLOCKS[login.blocked.why]}.`);
    return login;
  }

  private async code(request: LoginRequest, login: Login, use: Use, left: () => number): Promise<string> {
    const source = codeSource(login);
    if (!source) return this.consents.typedCode(request, use, left());
    const code = login.totp
      ? await freshCode(source, this.spent.get(source), left())
      : await unspentCode((ms) => this.run(request, "code", source, ms), this.spent.get(source), left());
    if (!code) throw notYet("The current one-time code has been used, and the next is not due yet.");
    return code;
  }

  private run(
    { agent, origin, url }: LoginRequest,
    part: "password" | "code",
    command: string,
    ms: number,
  ): Promise<string> {
    const { store, notifier } = this.parts;
    const site = siteOf(origin);
    return secretFrom(store, part, command, ms).catch((error) => {
      if (!(error instanceof CommandFailed)) throw error;
      const reason = `The command for the ${part} of ${site} ${error.message}. The password manager may be locked.`;
      store.recordRestriction({ event: "sign-in", agent, url, outcome: "failed", detail: reason });
      notifier.send({
        event: "warning",
        agent,
        site,
        reason: `${reason} Try it: browser-bridge logins test ${shellWord(site)}`,
      });
      throw failed(reason, "Ask the owner to unlock it, or call mcp_handoff.");
    });
  }
}
