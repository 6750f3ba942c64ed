import type { JSX } from "preact";
import { describeBlock, type LoginChange, type LoginRow } from "../../protocol/logins.ts";
import { Action, Check, Confirmed, Form, Panel, type ViewProps } from "./controls.tsx";
import { postAndTell } from "./told.ts";

type Change = (edit: LoginChange, success?: string) => Promise<unknown>;

const SeedField = ({ children }: { children: string }): JSX.Element => (
  <label class="field">
    {children}
    <input name="totp" type="password" autocomplete="off" />
  </label>
);

function Edit({ login: { fields, codeFrom }, change }: { login: LoginRow; change: Change }): JSX.Element {
  return (
    <details>
      <summary>Edit</summary>
      <Form submit={({ password }) => change({ password }, "The new password is stored.")}>
        <label class="field">
          New password
          <input required name="password" type="password" autocomplete="off" />
        </label>
        <button type="submit">Save password</button>
      </Form>
      <Form submit={({ totp }) => change({ totp }, "The new seed is stored.")}>
        <SeedField>New seed for codes</SeedField>
        <button type="submit">Save seed</button>
        {codeFrom && (
          <Confirmed verb="Remove codes" run={() => change({ removeCode: true }, "The login now has no codes.")} />
        )}
      </Form>
      <Form submit={({ label = "", value = "" }) => change({ fields: [[label, value]] }, `${label} is stored.`)}>
        <label class="field">
          Label of a further field
          <input required name="label" placeholder="Branch" autocomplete="off" />
        </label>
        <label class="field">
          Its value
          <input name="value" autocomplete="off" autocapitalize="off" />
        </label>
        <button type="submit">Save field</button>
        {fields.map((name) => (
          <Confirmed key={name} verb={`Remove ${name}`} run={() => change({ removeFields: [name] })} />
        ))}
      </Form>
    </details>
  );
}

function Login({ login }: { login: LoginRow }): JSX.Element {
  const { origin: site, username, passwordFrom, codeFrom, auto, agents, blocked, fields, forms, problems } = login;
  const change: Change = (edit, success) =>
    postAndTell("/api/logins/change", { site, username, ...edit }, success ? () => success : undefined);
  return (
    <li class="stacked">
      <div class="heading">
        <span class="grow">
          <b>{username}</b> at {site}
          <small>
            Password from {passwordFrom === "command" ? "a command" : "the vault"}
            {codeFrom && `, code from a ${codeFrom}`}
            {fields.length > 0 && `, fills ${fields.join(" and ")}`}
          </small>
        </span>
        <Confirmed
          verb="Remove"
          label={`Remove ${username} at ${site}`}
          run={() => postAndTell("/api/logins/remove", { site, username })}
        />
      </div>
      {blocked && (
        <div class="actions">
          <span class="grow">It is {describeBlock(blocked)}.</span>
          <Action run={() => change({ retry: true })}>Try it again</Action>
        </div>
      )}
      {problems.map((problem) => (
        <p class="quiet" key={problem}>
          {problem}
        </p>
      ))}
      <Check on={auto} save={(on) => change({ auto: on })}>
        Use it without asking
      </Check>
      <Form
        key={agents.join()}
        submit={({ names = "" }) => change({ agents: names.split(/[\s,]+/).filter(Boolean) }, "The agents are stored.")}
      >
        <label class="field">
          Only for these agents
          <input name="names" defaultValue={agents.join(" ")} placeholder="Any agent" autocapitalize="off" />
        </label>
        <button type="submit">Save agents</button>
      </Form>
      {forms.length > 0 && (
        <div class="actions">
          <span class="grow">
            {forms.map(({ about, allowed }) => (
              <small key={about}>
                {allowed ? "Fills" : "Never fills"}: {about}
              </small>
            ))}
          </span>
          <Action run={() => change({ forgetForms: true })}>Forget these answers</Action>
        </div>
      )}
      <Edit login={login} change={change} />
    </li>
  );
}

export function Logins({ state }: ViewProps): JSX.Element {
  const add = ({ totp, ...login }: Record<string, string>) =>
    postAndTell<LoginRow>("/api/logins", { ...login, totp: totp || undefined }, (row) =>
      [`Stored ${row.username} at ${row.origin}.`, ...row.problems].join(" "),
    );
  return (
    <Panel
      state={state}
      title="Stored logins"
      about="The desktop fills these in for agents, which never see the secrets."
    >
      <ul class="rows">
        {state.logins.map((login) => (
          <Login key={`${login.origin} ${login.username}`} login={login} />
        ))}
      </ul>
      <details>
        <summary>Add a login</summary>
        <p class="quiet">
          Its password goes into the bridge's vault. To take it from a password manager, run{" "}
          <code>browser-bridge logins add</code> at the desk.
        </p>
        <Form submit={add}>
          <label class="field">
            Site of the sign-in page
            <input required name="site" placeholder="accounts.example.com" autocapitalize="off" />
          </label>
          <label class="field">
            User name
            <input required name="username" autocomplete="off" autocapitalize="off" />
          </label>
          <label class="field">
            Password
            <input required name="password" type="password" autocomplete="off" />
          </label>
          <SeedField>Seed for one-time codes, if any</SeedField>
          <button type="submit" class="primary">
            Store login
          </button>
        </Form>
      </details>
    </Panel>
  );
}
