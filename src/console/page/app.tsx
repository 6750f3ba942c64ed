import { type JSX, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { productTitle } from "../../protocol/profile.ts";
import { Activity } from "./activity.tsx";
import { address, followAddress, openView } from "./address.ts";
import { Agents } from "./agents.tsx";
import { connection, followBridge, post, toast } from "./api.ts";
import { useOnce, type ViewProps } from "./controls.tsx";
import { Devices } from "./devices.tsx";
import { Files } from "./files.tsx";
import { Glance } from "./glance.tsx";
import { Logins } from "./logins.tsx";
import { Phone } from "./phone.tsx";
import { Report } from "./report.tsx";
import { useShared } from "./shared-value.ts";
import { Sites } from "./sites.tsx";
import { guardTaps, repeats } from "./tap-guard.ts";
import { Toast } from "./toast.tsx";
import { handoffsOf, Waiting } from "./waiting.tsx";
import { Watch } from "./watch.tsx";

const QUIET_MS = 5 * 60_000;

/** On a narrow screen the report comes first, unless an agent was at work or waiting when the view was opened. */
function Live({ state }: ViewProps): JSX.Element {
  const [quiet] = useState(() =>
    state.agents.every(({ lastUse, ownPause }) => !ownPause && !(state.now - Date.parse(lastUse ?? "") < QUIET_MS)),
  );
  return (
    <div class={`columns ${quiet ? "at-rest" : ""}`}>
      <Watch state={state} />
      <Report state={state} />
      <Glance state={state} />
    </div>
  );
}

const DevicesAndPhone = ({ state }: ViewProps): JSX.Element => (
  <>
    <Devices state={state} />
    <Phone state={state} />
  </>
);

const VIEWS = { Live, Activity, Sites, Agents, Logins, Files, Devices: DevicesAndPhone };
type ViewName = keyof typeof VIEWS;
const NAMES = Object.keys(VIEWS) as ViewName[];

const addressed = (): ViewName | undefined => NAMES.find((name) => name.toLowerCase() === address.value.name);

function PauseSwitch({ state }: ViewProps): JSX.Element {
  const [busy, once] = useOnce();
  const resumedBy = useRef<Event>(null);
  const toggle = (click: MouseEvent) => {
    // The second half of a double click on Resume was not meant for the brake.
    if (!state.paused && repeats(click, resumedBy.current)) return;
    resumedBy.current = state.paused ? click : null;
    once(() => post(state.paused ? "/api/lift" : "/api/pause"));
  };
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={state.paused}
      aria-busy={busy}
      // The brake never waits.
      data-instant={state.paused ? undefined : ""}
      disabled={state.you.watchOnly}
      onClick={toggle}
    >
      <span class="track" />
      {state.paused ? "Paused" : "Pause"}
    </button>
  );
}

function Views({ state }: ViewProps): JSX.Element {
  useShared(address);
  const current = addressed() ?? "Live";
  const View = VIEWS[current];
  return (
    <>
      <nav aria-label="Views">
        {NAMES.map((name) => (
          <button
            type="button"
            key={name}
            aria-current={name === current ? "page" : undefined}
            onClick={() => openView(name.toLowerCase())}
          >
            {name}
          </button>
        ))}
      </nav>
      <View state={state} />
    </>
  );
}

const showWaiting = () => document.querySelector("main")?.scrollTo(0, 0);

function App(): JSX.Element {
  const { state, signedOut, offline } = useShared(connection);
  const waiting = state ? state.approvals.length + handoffsOf(state).length : 0;
  const title = productTitle(state?.profile);
  useEffect(() => void (document.title = `${waiting ? `(${waiting}) ` : ""}${title} console`), [waiting, title]);
  return (
    <>
      <header>
        <img src="/icon.svg" alt="" width="28" height="28" />
        <h1>{state?.profile ?? "Pikobot"}</h1>
        {state?.you.watchOnly && <span class="badge">Watch only</span>}
        {waiting > 0 && (
          <button type="button" class="primary calling" data-instant onClick={showWaiting}>
            {waiting} waiting
          </button>
        )}
        {state && <PauseSwitch state={state} />}
      </header>
      <main>
        {offline && (
          <p class="banner bad" role="alert">
            The bridge cannot be reached, so what you see may be old. Trying again…
          </p>
        )}
        {signedOut && (
          <section class="card empty">
            <h2>Not signed in</h2>
            <p>{signedOut} For a new link, run this on the desktop:</p>
            <code>browser-bridge console</code>
          </section>
        )}
        {!state && !signedOut && !offline && (
          <p class="empty" role="status">
            Loading…
          </p>
        )}
        {state && <Waiting state={state} />}
        {state && <Views state={state} />}
      </main>
      <Toast />
    </>
  );
}

addEventListener("hashchange", () => {
  followAddress();
  toast.set(undefined);
  // Anything but a view may be the code of a link.
  if (!addressed()) location.reload();
});
guardTaps();
followBridge();
render(<App />, document.body);
