import type { JSX } from "preact";
import type { AgentRow } from "../../protocol/owner.ts";
import type { ConsoleState } from "../backend.ts";
import { post } from "./api.ts";
import { Action, type ViewProps } from "./controls.tsx";
import { ProfileBadge, Question } from "./question.tsx";
import { ago } from "./time.tsx";

/** The agents that wait for the owner's hands. */
export const handoffsOf = ({ agents, driver }: ConsoleState): AgentRow[] =>
  agents.filter(({ name, ownPause }) => ownPause && driver?.agent !== name);

function Handoff({ state, agent: { name, ownPause } }: ViewProps & { agent: AgentRow }): JSX.Element {
  const takeOver = async () => (await post("/api/control", { agent: name })) && (location.hash = "live");
  return (
    <section class="card ask">
      <h2>
        <ProfileBadge name={state.profile} />
        {name} {ownPause?.by === "server" ? "needs you" : "is paused"}
      </h2>
      <p>
        <q>{ownPause?.reason}</q> <span class="quiet">{ago(ownPause?.since)}</span>
      </p>
      <fieldset class="actions" disabled={state.you.watchOnly}>
        <Action class="primary" run={takeOver}>
          Take over
        </Action>
        <Action run={() => post("/api/lift", { agent: name })}>Let it go on</Action>
      </fieldset>
    </section>
  );
}

/** What needs the owner now. It stands above every view. */
export function Waiting({ state }: ViewProps): JSX.Element {
  const tunnels = state.tunnels.flatMap(({ host, problem }) =>
    problem ? `The tunnel to ${host} is down. ${problem}` : [],
  );
  return (
    <div class="waiting" aria-live="polite">
      {handoffsOf(state).map((agent) => (
        <Handoff key={agent.name} state={state} agent={agent} />
      ))}
      {state.approvals.map((approval) => (
        <Question key={approval.id} approval={approval} locked={state.you.watchOnly} profile={state.profile} />
      ))}
      {state.paused && <p class="banner">Every agent is paused: {state.pauseReason}.</p>}
      {[state.browser.problem ?? [], tunnels, state.warnings].flat().map((warning) => (
        <p class="banner bad" key={warning}>
          {warning}
        </p>
      ))}
    </div>
  );
}
