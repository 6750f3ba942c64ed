import { Fragment, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../errors.ts";
import { aimedAt, productTitle } from "../../protocol/profile.ts";
import { spelledOut } from "../../protocol/question-text.ts";
import type { Fields } from "../../protocol/questions.ts";
import { Rpc } from "../../protocol/rpc.ts";
import type { LinkProblem } from "../link.ts";
import { READING_DOWNLOADS } from "../saved-files.ts";
import type { ToolbarActions, ToolbarPage, ToolbarView } from "../toolbar-protocol.ts";

/** A button that has just come to lie under the mouse takes no click for this long. */
const SETTLING_MS = 600;

const PROBLEMS: Record<LinkProblem, string> = {
  unpaired: "Run browser-bridge extension install, and paste the line from pairing.txt in the folder that it prints.",
  away: "The bridge is not running. Start it with: browser-bridge serve",
  stranger: "What answers on the bridge's port is not your bridge. Run browser-bridge doctor.",
  "other-profile":
    "The bridge belongs to another Chrome profile. To move it here, run browser-bridge extension install.",
  "shared-profile":
    "Another bridge uses this Chrome profile. In chrome://extensions, remove the copy of Pikobot that does not belong here, and load it into its own Chrome profile.",
  "too-soon": "The bridge is making sure that no other uses this Chrome profile. That takes a few seconds.",
  reload: "The bridge is of another version. Update this extension, or the package.",
  "old-extension":
    "This extension is too old for the bridge. Press Update in chrome://extensions, with Developer mode on.",
  "old-bridge": "This extension is too new for the bridge. Upgrade pikobot-browser-bridge, and restart the bridge.",
};

let view: ToolbarView | undefined;
let failure = "";
let tabId: number | undefined;

const port = chrome.runtime.connect();
const page: ToolbarPage = {
  show(next) {
    view = next;
    draw();
  },
};
const rpc = new Rpc<ToolbarActions>((message) => port.postMessage(message), page);
port.onMessage.addListener((message) => rpc.receive(message));
port.onDisconnect.addListener(() => location.reload());
const worker = rpc.remote;

async function act(request: Promise<unknown>): Promise<void> {
  failure = await request.then(() => "", messageOf);
  draw();
}

function FieldList({ fields }: { fields: Fields }) {
  return (
    <dl>
      {fields.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{spelledOut(name)}</dt>
          <dd>{spelledOut(value)}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

function Question({ question, settled }: { question: ToolbarView["questions"][number]; settled: boolean }) {
  const { id, title, url, remarks, fields, moreFields, needsCode } = question;
  return (
    <section>
      <h2>{title}</h2>
      <p class="quiet">{url}</p>
      <FieldList fields={fields} />
      {moreFields.length > 0 && (
        <details>
          <summary>{moreFields.length} more fields</summary>
          <FieldList fields={moreFields} />
        </details>
      )}
      {[...remarks, ...(needsCode ? ["Enter the code in the console."] : [])].map((remark) => (
        <p class="quiet" key={remark}>
          {remark}
        </p>
      ))}
      <div class="row">
        <button
          type="button"
          class="main"
          disabled={!settled || needsCode}
          onClick={() => act(worker.answer(id, true))}
        >
          Approve
        </button>
        <button type="button" disabled={!settled} onClick={() => act(worker.answer(id, false))}>
          Deny
        </button>
      </div>
    </section>
  );
}

function Agent({ name, tabs, waitsFor, settled }: ToolbarView["agents"][number] & { tabs: number; settled: boolean }) {
  const doing = tabs ? `Working in ${tabs} tab${tabs > 1 ? "s" : ""}` : "Idle";
  return (
    <div class="row">
      <div class="grow">
        <b>{name}</b>
        <div class="quiet">{waitsFor === undefined ? doing : `Waits for you: ${waitsFor}`}</div>
      </div>
      {tabs > 0 && (
        <button type="button" onClick={() => act(worker.goTo(name))}>
          Go to tab
        </button>
      )}
      {waitsFor !== undefined && (
        <button type="button" class="main" disabled={!settled} onClick={() => act(worker.resume(name))}>
          Hand back
        </button>
      )}
    </div>
  );
}

function Lending({ tabId, view: { agents, owners }, settled }: { tabId: number; view: ToolbarView; settled: boolean }) {
  const [chosen, choose] = useState<string>();
  const [owner, agent] = [owners[tabId], chosen ?? agents[0]?.name];
  if (owner !== undefined)
    return (
      <section class="row">
        <span class="grow">This tab is with {owner}.</span>
        <button type="button" disabled={!settled} onClick={() => act(worker.takeBack(tabId))}>
          Take it back
        </button>
      </section>
    );
  if (agent === undefined) return null;
  return (
    <section class="row">
      <select class="grow" aria-label="Agent" value={agent} onChange={(event) => choose(event.currentTarget.value)}>
        {agents.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <button type="button" disabled={!settled} onClick={() => act(worker.lend(tabId, agent))}>
        Lend this tab
      </button>
    </section>
  );
}

function DownloadChecking() {
  const [granted, setGranted] = useState(false);
  const look = async () => setGranted(await chrome.permissions.contains(READING_DOWNLOADS));
  useEffect(() => void look(), []);
  const toggle = () => act(chrome.permissions[granted ? "remove" : "request"](READING_DOWNLOADS).finally(look));
  return (
    <section class="row">
      <span class="grow quiet">Downloads that state no length are {granted ? "" : "not "}checked by Chrome.</span>
      <button type="button" onClick={toggle}>
        {granted ? "Stop checking" : "Check them"}
      </button>
    </section>
  );
}

function Popup({ view }: { view: ToolbarView }) {
  const { profile, problem, fromStore, paused, agents, questions, owners } = view;
  const layout = JSON.stringify([
    paused,
    questions.map(({ id }) => id),
    agents.map(({ waitsFor }) => waitsFor),
    owners[tabId ?? -1],
  ]);
  const [settledLayout, settle] = useState(layout);
  useEffect(() => {
    const timer = setTimeout(() => settle(layout), SETTLING_MS);
    return () => clearTimeout(timer);
  }, [layout]);
  const settled = layout === settledLayout;
  return (
    <main>
      <header>
        <h1>{productTitle(profile) + (paused ? " is paused" : "")}</h1>
        {!problem && (
          <button
            type="button"
            disabled={paused && !settled}
            onClick={() => act(paused ? worker.resume() : worker.pause())}
          >
            {paused ? "Resume" : "Pause"}
          </button>
        )}
      </header>
      {problem && (
        <section>
          <p>{aimedAt(profile, PROBLEMS[problem])}</p>
          {fromStore && (
            <input
              type="password"
              aria-label="Line from pairing.txt"
              onChange={(event) => act(worker.pair(event.currentTarget.value))}
            />
          )}
        </section>
      )}
      {questions.map((question) => (
        <Question key={question.id} question={question} settled={settled} />
      ))}
      {agents.length > 0 && (
        <section>
          {agents.map((agent) => (
            <Agent
              key={agent.name}
              {...agent}
              tabs={Object.values(owners).filter((name) => name === agent.name).length}
              settled={settled}
            />
          ))}
        </section>
      )}
      {tabId !== undefined && <Lending tabId={tabId} view={view} settled={settled} />}
      {!problem && <DownloadChecking />}
      {failure && <section role="alert">{failure}</section>}
    </main>
  );
}

function draw(): void {
  if (view) render(<Popup view={view} />, document.body);
}

chrome.tabs.query({ active: true, currentWindow: true }).then(([tab]) => {
  tabId = tab?.id;
  draw();
});
