import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { encode } from "uqr";
import type { PhoneInvitation } from "../../protocol/phone.ts";
import { Action, Check, Confirmed, Form, Panel, type ViewProps } from "./controls.tsx";
import { postAndTell } from "./told.ts";

function Invitation({ url, appLink, warnings }: PhoneInvitation): JSX.Element {
  const { data, size } = encode(appLink, { border: 2 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <div class="banner">
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="QR code that subscribes the Android app">
        <path d={squares.join("")} />
      </svg>
      <p>
        Scan this or <a href={appLink}>open it</a> on Android, or subscribe to <code>{url}</code> in the ntfy app. It is
        shown only now. {warnings.join(" ")}
      </p>
    </div>
  );
}

export function Phone({ state }: ViewProps): JSX.Element {
  const [invitation, setInvitation] = useState<PhoneInvitation>();
  const { phone } = state;
  const add = async ({ url, token }: Record<string, string>) =>
    setInvitation(await postAndTell("/api/phone", { url, token: token || undefined }));
  const test = () => postAndTell("/api/phone/test", {}, () => "The server has taken a test message.");
  return (
    <Panel
      state={state}
      title="Pushes to your phone"
      about="The ntfy server, and whoever knows the topic, can read your questions and answer them."
    >
      {phone ? (
        <>
          {invitation && <Invitation {...invitation} />}
          <div class="actions">
            <span class="grow">
              {phone.server} {phone.problem && <span class="badge bad">down</span>}
            </span>
            <Action run={test}>Send a test</Action>
            <Confirmed verb="Remove" label="Remove the phone" run={() => postAndTell("/api/phone/remove", {})} />
          </div>
          <Check on={phone.details} save={(on) => postAndTell("/api/phone/details", { on })}>
            Also push addresses, fields and reasons
          </Check>
        </>
      ) : (
        <Form submit={add}>
          <label class="field">
            ntfy server
            <input required name="url" placeholder="https://ntfy.sh" autocapitalize="off" />
          </label>
          <label class="field">
            Access token, if it needs one
            <input name="token" type="password" autocomplete="off" />
          </label>
          <button type="submit" class="primary">
            Add phone
          </button>
        </Form>
      )}
    </Panel>
  );
}
