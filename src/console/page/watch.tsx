import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { TabInfo } from "../../protocol/driver.ts";
import { Annotate, draft, freeze } from "./annotate.tsx";
import { post } from "./api.ts";
import { Action, type ViewProps } from "./controls.tsx";
import { DriveControls, LostInput } from "./drive.tsx";
import { driveHandlers, focus } from "./drive-input.ts";
import { usePicture } from "./picture.ts";
import { useShared } from "./shared-value.ts";

function TabPicker({ state: { tabs: all, driver, you, watched } }: ViewProps): JSX.Element | null {
  const tabs = all.filter(({ agent }) => agent === (driver?.agent ?? agent));
  const pick = (id: string) =>
    post("/api/screen/tab", { tab: id || undefined, agent: tabs.find((one) => one.id === id)?.agent });
  if (tabs.length < 2) return null;
  return (
    <select
      aria-label="Tab to show"
      data-instant
      value={tabs.find(({ id }) => id === watched.tab)?.id ?? ""}
      disabled={you.watchOnly || (driver && driver.device !== you.id)}
      onChange={({ currentTarget }) => pick(currentTarget.value)}
    >
      <option value="">Follow the agent and its popups</option>
      {tabs.map(({ id, agent, title, url }) => (
        <option key={id} value={id}>
          {agent}: {title || url}
        </option>
      ))}
    </select>
  );
}

type StepInProps = ViewProps & { tab?: TabInfo; sentTo?: string };

function StepIn({ state: { driver, you }, tab, sentTo }: StepInProps): JSX.Element {
  const sent = sentTo && `Sent. ${sentTo} gets it with its next result.`;
  return (
    <fieldset class="actions" disabled={you.watchOnly || !tab}>
      {!driver && (
        <Action class="primary" run={() => post("/api/control", { agent: tab?.agent })}>
          Drive
        </Action>
      )}
      <Action run={() => tab && freeze(tab)}>Annotate</Action>
      <span class="quiet" role="status">
        {driver ? `${driver.name} is driving.` : (sent ?? (tab?.dialog && "The page shows a dialog."))}
      </span>
    </fieldset>
  );
}

function useToggle(): [on: boolean, toggle: () => void] {
  const [on, set] = useState(false);
  return [on, () => set(!on)];
}

/** The agent's tab, live, with the ways to step in. */
export function Watch({ state }: ViewProps): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const frozen = useShared(draft);
  const [sentTo, setSentTo] = useState<string>();
  const [[full, toggleFull], [zoomed, toggleZoom], [fingerDrags, toggleDrags]] = [
    useToggle(),
    useToggle(),
    useToggle(),
  ];
  const picture = usePicture(canvas, frozen !== undefined);
  const driving = state.driver?.device === state.you.id;
  const tab = state.tabs.find(({ id }) => id === picture.tab);

  const { at } = useShared(focus) ?? {};
  useEffect(() => {
    const stage = canvas.current?.parentElement;
    if (!zoomed || !driving || !at || !stage) return;
    const scale = stage.scrollWidth / picture.width;
    stage.scrollTo(at.x * scale - stage.clientWidth / 2, at.y * scale - stage.clientHeight / 2);
  }, [zoomed, at?.x, at?.y]);

  const thaw = (sent: boolean) => {
    setSentTo(sent ? frozen?.agent : undefined);
    draft.set(undefined);
  };
  return (
    <section
      class={`card watch ${full ? "full" : ""} ${driving || frozen ? "handled" : ""}`}
      aria-label="The agent's tab"
    >
      <div class="actions">
        <h2 class="grow">
          {tab && !frozen ? tab.title || "Untitled" : "The agent's tab"}
          <small>{frozen ? frozen.agent : tab && `${tab.agent} · ${tab.url}`}</small>
        </h2>
        <button type="button" class="touch" data-instant aria-pressed={zoomed} onClick={toggleZoom}>
          Zoom
        </button>
        <button type="button" data-instant aria-pressed={full} onClick={toggleFull}>
          Full screen
        </button>
      </div>
      {frozen ? (
        <Annotate frozen={frozen} zoomed={zoomed} onDone={thaw} />
      ) : (
        <>
          <div class={`stage ${zoomed ? "zoomed" : ""}`} tabIndex={zoomed ? 0 : undefined}>
            <canvas
              {...(driving && driveHandlers(picture, fingerDrags))}
              ref={canvas}
              hidden={picture.reason !== undefined}
              role="img"
              aria-label="Live picture of the tab"
            />
            {picture.reason && <p class="empty">{picture.reason}</p>}
          </div>
          <LostInput />
          <TabPicker state={state} />
          {driving ? (
            <DriveControls
              key={state.driver?.agent}
              agent={state.driver?.agent ?? ""}
              tab={tab}
              fingerDrags={fingerDrags}
              onFingerDrags={toggleDrags}
            />
          ) : (
            <StepIn state={state} tab={tab} sentTo={sentTo} />
          )}
        </>
      )}
    </section>
  );
}
